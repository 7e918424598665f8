package terasort

import (
	"fmt"
	"math/bits"
)

// uint128 wraps around, as Go's own unsigned integers do.
type uint128 struct{ High, Low uint64 }

func (a uint128) plus(b uint128) uint128 {
	low, carry := bits.Add64(a.Low, b.Low, 0)
	return uint128{a.High + b.High + carry, low}
}

func (a uint128) times(b uint128) uint128 {
	high, low := bits.Mul64(a.Low, b.Low)
	return uint128{high + a.High*b.Low + a.Low*b.High, low}
}

func (a uint128) hex() string {
	if a.High == 0 {
		return fmt.Sprintf("%x", a.Low)
	}
	return fmt.Sprintf("%x%016x", a.High, a.Low)
}

// step takes a linear congruential generator from x to multiplier*x + increment.
type step struct{ multiplier, increment uint128 }

// gensort is the sort benchmark's generator. Its seed is 0.
var gensort = step{
	multiplier: uint128{0x2360ed051fc65da4, 0x4385df649fccf645},
	increment:  uint128{0x4a696d4772617952, 0x4950202020202001},
}

func (s step) from(x uint128) uint128 { return s.multiplier.times(x).plus(s.increment) }

// twice is one step that goes as far as two.
func (s step) twice() step { return step{s.multiplier.times(s.multiplier), s.from(s.increment)} }

// randomAfter is the generator's state after n steps. It takes log n, so each
// map can start at its own first row.
func randomAfter(n uint64) (x uint128) {
	for s := gensort; n > 0; s, n = s.twice(), n>>1 {
		if n&1 == 1 {
			x = s.from(x)
		}
	}
	return x
}
