package record

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

const mib = 1 << 20

// layout describes files too big or too many to write: where their blocks are, and how they start.
type layout struct {
	vfs.FS
	files  []vfs.Info
	blocks map[vfs.Path][]vfs.Block
	head   string
}

type headOnly struct {
	io.ReadSeeker
	io.Closer
}

func (l *layout) Open(vfs.Path) (io.ReadSeekCloser, error) {
	return headOnly{strings.NewReader(l.head), io.NopCloser(nil)}, nil
}

func (l *layout) Blocks(file vfs.Info) ([]vfs.Block, error) { return l.blocks[file.Path], nil }

func (l *layout) addLocal(count int, suffix string, size int64) *layout {
	for range count {
		path := vfs.LocalPath(fmt.Sprintf("/in/%05d%s", len(l.files), suffix))
		l.files = append(l.files, vfs.Info{Path: path, Size: size, BlockSize: 32 * mib})
	}
	return l
}

// addRemote takes the hosts of each block, such as "a1 b2", whose letters are their racks.
func (l *layout) addRemote(size, blockSize int64, hostsOfBlocks ...string) *layout {
	path := vfs.Path{Scheme: vfs.HDFS, Authority: "namenode", Name: fmt.Sprintf("/in/%05d", len(l.files))}
	l.files = append(l.files, vfs.Info{Path: path, Size: size, BlockSize: blockSize})
	if l.blocks == nil {
		l.blocks = map[vfs.Path][]vfs.Block{}
	}
	for i, hosts := range hostsOfBlocks {
		block := vfs.Block{Offset: int64(i) * blockSize, Length: min(blockSize, size-int64(i)*blockSize)}
		for host := range strings.FieldsSeq(hosts) {
			block.Replicas = append(block.Replicas, vfs.Replica{Host: host, Rack: host[:1]})
		}
		l.blocks[path] = append(l.blocks[path], block)
	}
	return l
}

func (l *layout) splits(t *testing.T, pairs ...string) []Split {
	t.Helper()
	splits, err := Splits(l, configure(t, pairs...), l.files)
	must(t, err)
	return splits
}

func local(count int, suffix string, size int64) *layout {
	return new(layout).addLocal(count, suffix, size)
}

func sizes(splits []Split) (all []int64) {
	for _, split := range splits {
		all = append(all, split.Size())
	}
	return all
}

func TestSplitSizes(t *testing.T) {
	least, most := conf.SplitMinSize.Name()+"=", conf.SplitMaxSize.Name()+"="
	times := func(count int, size int64) []int64 { return slices.Repeat([]int64{size}, count) }
	utf16 := local(1, "", 300)
	utf16.head = "\xff\xfea\x00"
	for name, test := range map[string]struct {
		layout *layout
		pairs  []string
		want   []int64
	}{
		"within the slop":        {local(1, "", 210), []string{most + "100"}, []int64{110, 100}},
		"beyond the slop":        {local(1, "", 211), []string{most + "100"}, []int64{100, 100, 11}},
		"least outranks most":    {local(1, "", 300), []string{most + "10", least + "150"}, times(2, 150)},
		"gzip is whole":          {local(1, ".gz", 300), []string{most + "100"}, times(1, 300)},
		"UTF-16 is whole":        {utf16, []string{most + "100"}, times(1, 300)},
		"bzip2 is cut":           {local(1, ".bz2", 1024*mib), nil, times(32, 32*mib)},
		"bzip2 with overlap":     {local(1, ".bz2", 1024*mib), []string{conf.RecordDelimiter.Name() + "=##"}, times(1, 1024*mib)},
		"local blocks":           {local(1, "", 96*mib), nil, times(3, 32*mib)},
		"big local input":        {local(1, "", 4096*mib), nil, times(32, 128*mib)},
		"a key stops growth":     {local(1, "", 1024*mib), []string{least + "1"}, times(32, 32*mib)},
		"HDFS keeps its blocks":  {new(layout).addRemote(1024*mib, 32*mib), nil, times(32, 32*mib)},
		"tiny files share a map": {local(20, "", 100), nil, times(1, 2000)},
		"packing off":            {local(20, "", 100), []string{conf.PackSmallFiles.Name() + "=false"}, times(20, 100)},
		"only empty files":       {local(3, "", 0), nil, times(1, 0)},
		"no files":               {new(layout), nil, times(1, 0)},
	} {
		if got := sizes(test.layout.splits(t, test.pairs...)); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestMiddlingInputsAreSharedEvenlyAmongEightMaps(t *testing.T) {
	for name, l := range map[string]*layout{
		"one file": local(1, "", 500*mib), "small files": local(8000, "", 3000), "small gzip files": local(3000, ".gz", 500),
	} {
		if got := sizes(l.splits(t)); len(got) != wantedMaps || got[len(got)-1] < got[0]*9/10 {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTooManySplitsAreRefusedBeforeTheyAreMade(t *testing.T) {
	l := local(1, "", 1<<40)
	_, err := Splits(l, configure(t, conf.SplitMaxSize.Name()+"=1"), l.files)
	wantError(t, err, "1099511627776 splits", "limit is 100000", conf.SplitMinSize.Name(), conf.MaxSplits.Name())
}

func hosts(split Split) string {
	var names []string
	for _, replica := range split.Replicas {
		names = append(names, replica.Host)
	}
	return strings.Join(names, " ")
}

func TestReplicasAreTheHostsWithMostOfTheBytes(t *testing.T) {
	l := new(layout).addRemote(305, 100, "a1 b1", "b2 a1", "a2 b2", "c1 b2")
	for pair, want := range map[string][]string{
		conf.SplitMinSize.Name() + "=1":   {"b2 a2", "a1 b1", "b2 a1"},
		conf.SplitMinSize.Name() + "=200": {"a1", "b2 a2"},
	} {
		var got []string
		for _, split := range l.splits(t, pair) {
			got = append(got, hosts(split))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pair, got, want)
		}
	}
}

func TestSmallFilesArePackedByHostAndThenByRack(t *testing.T) {
	for name, test := range map[string]struct {
		host  func(i int) string
		place func(vfs.Replica) string
	}{
		"host": {func(i int) string { return fmt.Sprint("a", i%4) }, func(r vfs.Replica) string { return r.Host }},
		"rack": {func(i int) string { return fmt.Sprint("ab"[i%2:][:1], i) }, func(r vfs.Replica) string { return r.Rack }},
	} {
		l := new(layout)
		for i := range 800 {
			l.addRemote(10_000, 128*mib, test.host(i))
		}
		splits := l.splits(t)
		if len(splits) != wantedMaps {
			t.Errorf("by %s: %d splits", name, len(splits))
		}
		for _, split := range splits {
			for _, r := range split.Ranges {
				if got, want := test.place(l.blocks[r.File][0].Replicas[0]), test.place(split.Replicas[0]); got != want {
					t.Fatalf("a file on %s %s is in a split for %s", name, got, want)
				}
			}
		}
	}
}

func TestSplitsCoverEveryByteOnceLargestFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 200 {
		l := new(layout)
		for range random.IntN(60) {
			size := random.Int64N(1 << random.IntN(28))
			if random.IntN(2) == 0 {
				l.addLocal(1, []string{"", ".gz", ".bz2"}[random.IntN(3)], size)
			} else {
				l.addRemote(size, 16*mib, fmt.Sprint("a", random.IntN(3), " b", random.IntN(3)))
			}
		}
		splits := l.splits(t, fmt.Sprint(conf.SplitMaxSize.Name(), "=", mib+random.IntN(64*mib)))
		if !slices.IsSortedFunc(splits, func(a, b Split) int { return int(b.Size() - a.Size()) }) {
			t.Fatalf("sizes are %v", sizes(splits))
		}
		ranges := map[vfs.Path][]Range{}
		for _, split := range splits {
			for _, r := range split.Ranges {
				ranges[r.File] = append(ranges[r.File], r)
			}
		}
		for _, file := range l.files {
			own, covered := ranges[file.Path], int64(0)
			slices.SortFunc(own, func(a, b Range) int { return int(a.Offset - b.Offset) })
			for _, r := range own {
				if r.Offset != covered {
					t.Fatalf("a gap or an overlap in %v", own)
				}
				covered += r.Length
			}
			if covered != file.Size {
				t.Fatalf("%v do not cover %d bytes", own, file.Size)
			}
		}
	}
}
