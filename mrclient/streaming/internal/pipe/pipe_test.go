package pipe

import (
	"bytes"
	"os"
	"testing"
)

// filter runs a script, and counts the lines that it writes.
func filter(tb testing.TB, script string) (p *Process, lines *int) {
	tb.Helper()
	lines = new(int)
	count := func(block []byte) error {
		for range Lines(block) {
			*lines++
		}
		return nil
	}
	p, err := Start(tb.Context(), Config{
		Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: os.Environ(),
		MaxLine: 1 << 20, Stdout: count, Stderr: count, Fed: func() {},
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(p.Close)
	return p, lines
}

var line = bytes.Repeat([]byte("x"), 99)

func TestLinesCostNoAllocation(t *testing.T) {
	const runs, batch = 20, 4 * pipeSize / 100
	p, lines := filter(t, "cat")
	if allocations := testing.AllocsPerRun(runs, func() {
		for range batch {
			p.Add(line)
			p.EndLine()
		}
	}); allocations != 0 {
		t.Errorf("%v allocations for each %d lines", allocations, batch)
	}
	if err := p.Finish(); err != nil || *lines != (runs+1)*batch {
		t.Errorf("%d lines came back, and the error %v", *lines, err)
	}
}

func TestAChildLeftBehindLosesNoOutput(t *testing.T) {
	t.Parallel()
	p, lines := filter(t, "sleep 600 & seq 30000; printf unfinished")
	if err := p.Finish(); err != nil || *lines != 30_001 || !p.LeftChildren() {
		t.Errorf("%d lines, the error %v, and left children: %v", *lines, err, p.LeftChildren())
	}
}

func BenchmarkFilter(b *testing.B) {
	// Cat moves large blocks, and cut the small ones that most programs do.
	for name, script := range map[string]string{"cat": "cat", "cut": "cut -c1-90"} {
		b.Run(name, func(b *testing.B) {
			p, _ := filter(b, script)
			b.SetBytes(int64(len(line) + 1))
			for b.Loop() {
				p.Add(line)
				p.EndLine()
			}
			if err := p.Finish(); err != nil {
				b.Fatal(err)
			}
		})
	}
}
