package streaming

import (
	"fmt"
	"runtime"
	"testing"
)

func TestRecordsCostNoAllocation(t *testing.T) {
	const records = 100_000
	var input []byte
	for i := range records {
		input = fmt.Appendf(input, "LongValueSum:%d\t%d\n", i/2, i)
	}
	for name, args := range map[string][]string{
		"programs":   {"-mapper", "cat", "-combiner", "cat", "-reducer", "cat"},
		"offsets":    {"-mapper", "org.apache.hadoop.mapred.lib.IdentityMapper", "-reducer", "cat"},
		"a reporter": {"-mapper", `sh -c 'sed s/.*/reporter:counter:g,n,1/ >&2'`},
		"key fields": {"-mapper", "cat", "-reducer", "cat", "-Dstream.num.map.output.key.fields=2", "-numReduceTasks", "2",
			"-partitioner", "KeyFieldBasedPartitioner", "-Dmapred.text.key.partitioner.options=-k1,1",
			"-Dmapred.output.key.comparator.class=KeyFieldBasedComparator", "-Dmapred.text.key.comparator.options=-k1,1 -k2,2nr"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		run(t, files{"in": string(input)}, args...)
		runtime.ReadMemStats(&after)
		// A job's set-up takes some thousands.
		if allocations := after.Mallocs - before.Mallocs; allocations > records/4 {
			t.Errorf("%s: %d allocations for %d records", name, allocations, records)
		}
	}
}
