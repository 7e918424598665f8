package sortbuf_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/spindle/spindle/shuffle/internal/segment"
	"github.com/spindle/spindle/shuffle/internal/sortbuf"
)

var shapes = map[string]func(r *rand.Rand, i int) []byte{
	"random":  func(r *rand.Rand, _ int) []byte { return fmt.Appendf(nil, "%016x%084d", r.Uint64(), 0) },
	"sorted":  func(_ *rand.Rand, i int) []byte { return fmt.Appendf(nil, "%010d", i) },
	"hot key": func(r *rand.Rand, _ int) []byte { return fmt.Appendf(nil, "key%d", r.IntN(100)/98) },
	"urls": func(r *rand.Rand, _ int) []byte {
		return fmt.Appendf(nil, "https://www.example.org/articles/%d/comments/page/%d", r.IntN(1000), r.IntN(1000))
	},
	"nested": func(r *rand.Rand, _ int) []byte { return bytes.Repeat([]byte{0}, r.IntN(200)) },
}

func fill(tb testing.TB, shape string, count int) (*sortbuf.Buffer, [][]byte) {
	buffer, err := sortbuf.New(256<<20, 1)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(buffer.Free)
	r, keys := rand.New(rand.NewPCG(1, 2)), make([][]byte, count)
	for i := range keys {
		keys[i] = shapes[shape](r, i)
	}
	return buffer, keys
}

func TestSortAgreesWithTheLibrary(t *testing.T) {
	for shape := range shapes {
		buffer, keys := fill(t, shape, 30_000)
		for _, key := range keys {
			buffer.Add(0, key, nil)
		}
		run := buffer.Sort()[0]
		slices.SortFunc(keys, bytes.Compare)
		for i, want := range keys {
			if got, _ := run.Record(i); !bytes.Equal(got, want) {
				t.Fatalf("%s: record %d is %q, want %q", shape, i, got, want)
			}
		}
	}
}

func TestAddDoesNotAllocate(t *testing.T) {
	buffer, keys := fill(t, "random", 1)
	if allocations := testing.AllocsPerRun(1000, func() { buffer.Add(0, keys[0], keys[0]) }); allocations != 0 {
		t.Errorf("%v allocations a record", allocations)
	}
}

func BenchmarkSortAndWrite(b *testing.B) {
	for shape := range shapes {
		b.Run(shape, func(b *testing.B) {
			buffer, keys := fill(b, shape, 1_000_000)
			for b.Loop() {
				buffer.Reset()
				for _, key := range keys {
					buffer.Add(0, key, nil)
				}
				buffer.Sort()[0].WriteTo(segment.NewWriter(io.Discard, false))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(keys)), "ns/record")
		})
	}
}
