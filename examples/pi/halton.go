package pi

// halton is one coordinate of the Halton sequence: a counter's digits in some
// base, mirrored about the point, so that 1, 2, 3 in base 2 give 0.1, 0.01, 0.11.
// It adds and subtracts in Hadoop's order, and so rounds as Hadoop does.
type halton struct {
	base int64
	// digits[i] is worth weights[i+1], and a carry out of it takes away weights[i].
	digits  [63]int64
	weights [64]float64
	value   float64
}

func newHalton(base, count int64) *halton {
	h := &halton{base: base, weights: [64]float64{1}}
	for i := range h.digits {
		h.digits[i], count = count%base, count/base
		h.weights[i+1] = h.weights[i] / float64(base)
		h.value += float64(float64(h.digits[i]) * h.weights[i+1]) // the conversion forbids a fused multiply-add
	}
	return h
}

func (h *halton) next() float64 {
	for i := 0; ; i++ {
		h.value += h.weights[i+1]
		if h.digits[i]++; h.digits[i] < h.base {
			return h.value
		}
		h.digits[i] = 0
		h.value -= h.weights[i]
	}
}
