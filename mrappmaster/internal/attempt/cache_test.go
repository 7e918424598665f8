package attempt

import "testing"

func TestOnlyLargeMapOutputCostsTheInputItsCache(t *testing.T) {
	const mib = 1 << 20
	memory := func() (int64, error) { return 16 << 30, nil }
	for _, c := range []struct {
		name       string
		partitions []int64
		maps       int
		want       bool
	}{
		{"a sort of 1 GiB", []int64{64 * mib, 64 * mib}, 8, false},
		{"a sort of 10 GiB", []int64{64 * mib, 64 * mib}, 80, true},
		{"a word count of 10 GiB", []int64{4 * mib, 4 * mib}, 80, false},
		{"a reduce", nil, 80, false},
	} {
		if got := crowdsCache(c.partitions, c.maps, memory); got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}
