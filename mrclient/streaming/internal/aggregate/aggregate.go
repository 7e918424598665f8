// Package aggregate is Hadoop Streaming's built-in reducer. A key is FUNCTION:ID,
// and the result is ID with the function of the key's values.
package aggregate

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/writable"
)

// Values are a key's values, in ascending order. Each is safe to keep.
type Values interface{ Next() ([]byte, bool) }

// Reduce returns a key's ID, and appends its result to dst.
func Reduce[V Values](dst, key []byte, values V) (id, result []byte, err error) {
	function, id, found := bytes.Cut(key, []byte(":"))
	if !found {
		function = nil
	}
	switch string(function) {
	case "LongValueSum":
		result, err = foldLongs(dst, values, 0, func(a, b int64) int64 { return a + b })
	case "LongValueMax":
		result, err = foldLongs(dst, values, math.MinInt64, func(a, b int64) int64 { return max(a, b) })
	case "LongValueMin":
		result, err = foldLongs(dst, values, math.MaxInt64, func(a, b int64) int64 { return min(a, b) })
	case "DoubleValueSum":
		result, err = sumDoubles(dst, values)
	case "StringValueMin":
		first, _ := values.Next()
		return id, append(dst, first...), nil
	case "StringValueMax":
		var last []byte
		for value, ok := values.Next(); ok; value, ok = values.Next() {
			last = value
		}
		return id, append(dst, last...), nil
	case "UniqValueCount":
		var count int64
		distinct(values, func([]byte) { count++ })
		result = strconv.AppendInt(dst, count, 10)
	case "ValueHistogram":
		result, err = histogram(dst, values)
	default:
		return nil, nil, task.Failure{Cause: fmt.Errorf("the reducer aggregate takes keys of the form FUNCTION:ID, not %.100q; the functions are "+
			"LongValueSum, LongValueMax, LongValueMin, DoubleValueSum, StringValueMax, StringValueMin, UniqValueCount and ValueHistogram", key)}
	}
	if err != nil {
		err = task.Failure{Cause: fmt.Errorf("the reducer aggregate cannot work out %.100q: %w", key, err)}
	}
	return id, result, err
}

// results lends room for a combined value, since one job's maps may run at once.
var results = sync.Pool{New: func() any { return new([]byte) }}

// Combine shortens some of a key's values, where that cannot change the result.
// What it emits is only lent.
func Combine[V Values](key []byte, values V, emit func([]byte)) (err error) {
	switch {
	case bytes.HasPrefix(key, []byte("LongValue")), bytes.HasPrefix(key, []byte("StringValue")):
		result := results.Get().(*[]byte)
		defer results.Put(result)
		_, *result, err = Reduce((*result)[:0], key, values)
		emit(*result)
		return err
	case bytes.HasPrefix(key, []byte("UniqValueCount:")):
		distinct(values, emit)
	default:
		for value, ok := values.Next(); ok; value, ok = values.Next() {
			emit(value)
		}
	}
	return nil
}

func distinct[V Values](values V, each func([]byte)) {
	var last []byte
	for first := true; ; first = false {
		value, ok := values.Next()
		if !ok {
			return
		}
		if first || !bytes.Equal(value, last) {
			each(value)
		}
		last = value
	}
}

func parseLong(text []byte) (int64, error) {
	number, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.100q is not a whole number of 64 bits", text)
	}
	return number, nil
}

func foldLongs[V Values](dst []byte, values V, result int64, fold func(a, b int64) int64) ([]byte, error) {
	for value, ok := values.Next(); ok; value, ok = values.Next() {
		number, err := parseLong(value)
		if err != nil {
			return nil, err
		}
		result = fold(result, number)
	}
	return strconv.AppendInt(dst, result, 10), nil
}

func sumDoubles[V Values](dst []byte, values V) ([]byte, error) {
	var sum float64
	for value, ok := values.Next(); ok; value, ok = values.Next() {
		number, err := strconv.ParseFloat(string(bytes.TrimSpace(value)), 64)
		if err != nil {
			return nil, fmt.Errorf("%.100q is not a number", value)
		}
		sum += number
	}
	return writable.AppendJavaFloat(dst, sum, 64), nil
}

// histogram counts each value, which may end in a tab and its weight. It gives
// how many differ, and the least, median, greatest, mean and standard deviation of the counts.
func histogram[V Values](dst []byte, values V) ([]byte, error) {
	byValue := map[string]int64{}
	for value, ok := values.Next(); ok; value, ok = values.Next() {
		weight := int64(1)
		if at := bytes.LastIndexByte(value, '\t'); at >= 0 {
			var err error
			if weight, err = parseLong(value[at+1:]); err != nil {
				return nil, err
			}
			value = value[:at]
		}
		byValue[string(value)] += weight
	}
	counts := slices.Sorted(maps.Values(byValue))
	var total, squares float64
	for _, count := range counts {
		total += float64(count)
	}
	size := len(counts)
	mean := total / float64(size)
	for _, count := range counts {
		squares += float64((float64(count) - mean) * (float64(count) - mean)) // rounded, as Java does not fuse
	}
	dst = fmt.Appendf(dst, "%d\t%d\t%d\t%d\t", size, counts[0], counts[size/2], counts[size-1])
	dst = append(writable.AppendJavaFloat(dst, mean, 64), '\t')
	return writable.AppendJavaFloat(dst, math.Sqrt(squares/float64(size)), 64), nil
}
