package aggregate

import "testing"

type listed struct{ rest [][]byte }

func (l *listed) Next() (value []byte, ok bool) {
	if ok = len(l.rest) > 0; ok {
		value, l.rest = l.rest[0], l.rest[1:]
	}
	return value, ok
}

func TestASumCostsNoAllocation(t *testing.T) {
	key, all := []byte("LongValueSum:a"), [][]byte{[]byte("2"), []byte("40")}
	values, result := new(listed), make([]byte, 0, 20)
	var err error
	allocations := testing.AllocsPerRun(100, func() {
		values.rest = all
		_, result, err = Reduce(result[:0], key, values)
	})
	if allocations > 0 || string(result) != "42" || err != nil {
		t.Errorf("got %q, %v, with %v allocations", result, err, allocations)
	}
}
