package terasort

import (
	"math"
	"testing"
)

func TestJumpingAheadEqualsStepping(t *testing.T) {
	for _, start := range []uint64{0, 1<<32 - 500, 1e12, 1<<63 - 500} {
		x := randomAfter(start)
		for n := start + 1; n < start+1000; n++ {
			if x = gensort.from(x); randomAfter(n) != x {
				t.Fatalf("after %d steps the state is %s, but the jump gives %s", n, x.hex(), randomAfter(n).hex())
			}
		}
	}
}

// A terabyte's checksum needs more than 64 bits.
func TestChecksumCarries(t *testing.T) {
	if got := (uint128{Low: math.MaxUint64}).plus(uint128{Low: 0xb}).hex(); got != "1000000000000000a" {
		t.Errorf("got %s", got)
	}
}
