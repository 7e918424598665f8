package typed_test

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spindle/spindle/mrclient/internal/typed"
)

type inner struct {
	Small int8
	Ratio float32 `spindle:"desc"`
}

type everything struct {
	Flag   bool
	Name   string
	Newest int64  `spindle:"desc"`
	Raw    []byte `spindle:"desc"`
	hidden uint16
	Pair   [2]inner
	Digest [2]byte `spindle:"desc"`
	Big    uint64
	Score  float64
	Last   string
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func text(r *rand.Rand) string {
	var s []byte
	for range r.IntN(4) {
		s = append(s, oneOf[byte](r, 0, 1, 'a', 0xFE, 0xFF))
	}
	return string(s)
}

func integer(r *rand.Rand) int64 {
	return oneOf(r, 0, 119, 120, 255, 256, math.MaxInt64, r.Int64()>>r.IntN(64)) ^ oneOf[int64](r, 0, -1)
}

func float(r *rand.Rand) float64 { return oneOf(r, 0, 0.5, -0.5, 3, -3, math.Inf(1), math.Inf(-1)) }

// mutate changes one field, so that the order is often decided by a late one.
func mutate(r *rand.Rand, v everything) everything {
	oneOf(r,
		func() { v.Flag = !v.Flag }, func() { v.Name = text(r) }, func() { v.Newest = integer(r) },
		func() { v.Raw = append([]byte(nil), text(r)...) }, func() { v.hidden = uint16(integer(r)) },
		func() { v.Pair[r.IntN(2)] = inner{int8(integer(r)), float32(float(r))} },
		func() { v.Digest[r.IntN(2)] = byte(integer(r)) }, func() { v.Big = uint64(integer(r)) },
		func() { v.Score = float(r) }, func() { v.Last = text(r) },
	)()
	return v
}

func compare(a, b everything) int {
	number := map[bool]int{true: 1}
	pair := func(i int) int {
		return cmp.Or(cmp.Compare(a.Pair[i].Small, b.Pair[i].Small), cmp.Compare(b.Pair[i].Ratio, a.Pair[i].Ratio))
	}
	return cmp.Or(cmp.Compare(number[a.Flag], number[b.Flag]), cmp.Compare(a.Name, b.Name), cmp.Compare(b.Newest, a.Newest),
		bytes.Compare(b.Raw, a.Raw), cmp.Compare(a.hidden, b.hidden), pair(0), pair(1), bytes.Compare(b.Digest[:], a.Digest[:]),
		cmp.Compare(a.Big, b.Big), cmp.Compare(a.Score, b.Score), cmp.Compare(a.Last, b.Last))
}

func mustFor[T any](t *testing.T, descending bool) *typed.Codec[T] {
	t.Helper()
	c, err := typed.For[T](descending)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestBytesKeepValuesAndTheirOrder(t *testing.T) {
	for descending, sign := range map[bool]int{false: 1, true: -1} {
		c, r := mustFor[everything](t, descending), rand.New(rand.NewPCG(1, 2))
		var a everything
		for range 30_000 {
			b := mutate(r, a)
			encodedA := bytes.Clone(c.Encode(&a))
			if got, want := bytes.Compare(encodedA, c.Encode(&b)), sign*compare(a, b); got != want {
				t.Fatalf("descending=%v: %+v against %+v is %d, want %d", descending, a, b, got, want)
			}
			decoded := c.Decode(encodedA)
			clear(encodedA)
			if len(decoded.Raw) == 0 {
				decoded.Raw = nil
			}
			if !reflect.DeepEqual(decoded, a) {
				t.Fatalf("descending=%v: %+v came back as %+v", descending, a, decoded)
			}
			a = b
		}
	}
}

func hashOf[T any](t *testing.T, v T) int32 {
	c := mustFor[T](t, false)
	return c.Hash(c.Encode(&v))
}

func TestHashesAreHadoops(t *testing.T) {
	for i, c := range [][2]int32{
		{hashOf(t, "a"), 128}, {hashOf(t, "é"), -1017}, {hashOf(t, ""), 1}, {hashOf(t, []byte("hello")), 127791473},
		{hashOf(t, int32(-5)), -5}, {hashOf(t, int64(7<<32+9)), 9}, {hashOf(t, uint16(300)), 300},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %d, want %d", i, c[0], c[1])
		}
	}
}

func refusal[T any]() string {
	if _, err := typed.For[T](false); err != nil {
		return err.Error()
	}
	return "accepted"
}

func TestATypeWithNoEncodingIsRefusedByItsField(t *testing.T) {
	type visit struct{ When time.Time }
	type tagged struct {
		N int `spindle:"down"`
	}
	for got, want := range map[string]string{
		refusal[map[string]int]():          "map[string]int cannot cross the shuffle",
		refusal[struct{ Tags []string }](): ".Tags, a []string, cannot",
		refusal[visit]():                   "visit.When is a time.Time",
		refusal[tagged]():                  `tagged.N has the tag spindle:"down"`,
		refusal[[1 << 20]int]():            "more than 4096",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func textOf[T any](v T) string {
	text, err := typed.TextFor[T]("|", true)
	if err != nil {
		return "no text"
	}
	line, err := text.Append(nil, &v)
	if err != nil {
		return "ambiguous"
	}
	return string(line)
}

func TestText(t *testing.T) {
	for got, want := range map[string]string{
		textOf(inner{-3, 0.1}): "-3|0.1", textOf(25e6): "25000000", textOf(1e-9): "1e-09", textOf([]byte("\xff")): "\xff",
		textOf(struct{}{}): "", textOf(time.Second): "1s", textOf([]int{1, 2}): "no text", textOf(true): "true",
		textOf(time.Unix(0, 0).UTC()): "1970-01-01T00:00:00Z", textOf([2]string{"a|b", "c"}): "ambiguous", textOf([2]string{"a", "b|c"}): "a|b|c",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoAllocationForEachRecord(t *testing.T) {
	c, v := mustFor[everything](t, false), everything{Name: "name", Raw: []byte("raw"), Last: "last"}
	if allocations := testing.AllocsPerRun(1000, func() { v = c.Decode(c.Encode(&v)) }); allocations != 0 {
		t.Errorf("%v allocations a record", allocations)
	}
}
