package record

import (
	"fmt"

	"github.com/spindle/spindle/internal/conf"
)

// Numbered makes splits for maps that read nothing. Each has one range with no
// file, whose Offset is the split's number.
func Numbered(c *conf.Conf, count int) ([]Split, error) {
	if limit := conf.MaxSplits.Get(c); count < 0 || count > limit {
		return nil, fmt.Errorf("cannot run %d maps: the number must be from 0 to %d (%s)", count, limit, conf.MaxSplits.Name())
	}
	splits := make([]Split, count)
	for i := range splits {
		splits[i].Ranges = []Range{{Offset: int64(i)}}
	}
	return splits, nil
}
