package words

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Every text ends where an unreadable page begins, or a little before.
func TestGapsAgreeWithAByteAtATimeAndStayWithinThePage(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[size:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		end := size - r.IntN(2)*r.IntN(100)
		content := pages[end-r.IntN(100) : end]
		var want uint64
		for i := range content {
			if content[i] = byte(r.IntN(256) >> (2 * r.IntN(3))); strings.IndexByte(" \t\n\r\f", content[i]) >= 0 {
				want |= 1 << i
			}
		}
		want |= 1 << len(content)
		text := unsafe.String(unsafe.SliceData(content), len(content))
		if fast, portable := Gaps(text), portableGaps(text); fast != want || portable != want {
			t.Fatalf("%q: got %b and portably %b, want %b", text, fast, portable, want)
		}
	}
}
