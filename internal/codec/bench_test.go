package codec

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

// logLines shrinks about as much as a server's log does.
func logLines(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	pages := rand.NewZipf(random, 1.2, 1, 1<<20)
	var text []byte
	for line := 0; len(text) < size; line++ {
		text = fmt.Appendf(text, "10.0.%d.%d [%d] \"GET /item/%x HTTP/1.1\" 200 %d\n",
			random.IntN(8), random.IntN(256), 1_700_000_000+line/50, pages.Uint64()*2654435761, random.IntN(9000))
	}
	return text
}

func BenchmarkStreams(b *testing.B) {
	text := logLines(8 << 20)
	for _, c := range []*Codec{Gzip, Deflate, Zstd, Snappy, LZ4} {
		file := compress(b, c, text)
		b.Run(c.Name+"/write", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				w, err := c.NewWriter(io.Discard)
				if err != nil {
					b.Fatal(err)
				}
				writeAndClose(b, w, text)
			}
			b.ReportMetric(float64(len(text))/float64(len(file)), "ratio")
		})
		b.Run(c.Name+"/read", func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			buffer := make([]byte, 256<<10)
			for b.Loop() {
				r, err := c.NewReader(bytes.NewReader(file))
				for err == nil {
					_, err = r.Read(buffer)
				}
				if err != io.EOF { //nolint:errorlint // a wrapped EOF is a failure, not the end
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkPieces has the sizes of a SequenceFile's values, and of its blocks.
func BenchmarkPieces(b *testing.B) {
	for _, c := range []*Codec{Gzip, Deflate, Zstd, Snappy, LZ4} {
		for _, size := range []int{100, 1 << 20} {
			text := logLines(size)
			compressor, err := c.NewCompressor()
			if err != nil {
				b.Fatal(err)
			}
			b.Run(fmt.Sprint(c.Name, "/compress/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					if _, err := compressor.Compress(text); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run(fmt.Sprint(c.Name, "/expand/", size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				expander, stored, room := c.NewExpander(), compress(b, c, text), []byte(nil)
				for b.Loop() {
					if room, err = expander.Expand(room, stored, 1<<30); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
