package cluster

import (
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/yarn"
)

func TestNodeSize(t *testing.T) {
	machine := yarn.Resource{MemoryMB: 12000, VCores: 12}
	for _, test := range []struct {
		nodes   int
		defines string
		want    yarn.Resource
	}{
		{1, "", machine},
		{3, "", yarn.Resource{MemoryMB: 4000, VCores: 4}},
		{20, "", yarn.Resource{MemoryMB: 1536 + 1024, VCores: 2}},
		{20, "yarn.scheduler.minimum-allocation-mb=1024", yarn.Resource{MemoryMB: 2048 + 1024, VCores: 2}},
		{20, "mapreduce.reduce.memory.mb=4096 mapreduce.map.cpu.vcores=2", yarn.Resource{MemoryMB: 1536 + 4096, VCores: 3}},
		{3, "yarn.nodemanager.resource.memory-mb=12000", yarn.Resource{MemoryMB: 12000, VCores: 4}},
	} {
		c := conf.New()
		if err := c.Override(strings.Fields(test.defines)); err != nil {
			t.Fatal(err)
		}
		if got := nodeSize(c, machine, test.nodes); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
