// Package secondarysort groups pairs of integers by the first, and orders each
// group by the second. It needs no composite key and no comparator, because a
// key's values always arrive in order.
package secondarysort

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spindle/spindle/mrclient"
)

// Job writes what Hadoop's example does: each group under a rule.
var Job = mrclient.Job[int32, int32]{
	Name:      "secondarysort",
	Summary:   "Group pairs of integers by the first, and sort each group by the second",
	Map:       parse,
	Partition: partition,
	Reducer:   mrclient.ReduceTo(writeGroup),
}

// parse takes a missing second number for 0, and ignores any words after it.
func parse(_ *mrclient.Task, line string, emit func(int32, int32)) error {
	var pair [2]int32
	found := 0
	for word := range mrclient.Words(line) {
		number, err := strconv.ParseInt(word, 10, 32)
		if err != nil {
			return fmt.Errorf("%.40q is not a 32-bit integer; each line must start with two", word)
		}
		pair[found] = int32(number)
		if found++; found == len(pair) {
			break
		}
	}
	if found > 0 {
		emit(pair[0], pair[1])
	}
	return nil
}

// partition puts each group in the part file where Hadoop's example puts it.
func partition(first int32, reduces int) int {
	hash := int(first * 127)
	return max(hash, -hash) % reduces
}

var rule = strings.Repeat("-", 48)

func writeGroup(_ *mrclient.Task, first int32, seconds mrclient.Values[int32], emit func([]byte, struct{})) error {
	emit([]byte(rule), struct{}{})
	prefix := fmt.Appendf(make([]byte, 0, 24), "%d\t", first)
	for second := range seconds.All() {
		emit(strconv.AppendInt(prefix, int64(second), 10), struct{}{})
	}
	return nil
}
