package record

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/record/internal/scan"
	"github.com/spindle/spindle/internal/vfs"
)

const (
	// slop lets a file's last split be a tenth larger rather than leave a sliver.
	slop = 1.1
	// wantedMaps is how many maps an input is shared among, when its size allows a choice.
	wantedMaps = 8
	// Local files have no real blocks, and fewer maps aggregate better, so a
	// big input's splits grow from the nominal block up to this size.
	maxLocalSplitSize = 128 << 20
	// concurrentLookups is how many files are asked about at once.
	concurrentLookups = 16
)

// inputFile is a file on its way to being cut.
type inputFile struct {
	vfs.Info
	codec     *codec.Codec
	splitSize int64
	// ranges is how many ranges the file is cut into.
	ranges int64
	blocks []vfs.Block
}

// Layout is what cutting files into splits must know of their format.
type Layout struct {
	// Whole files are never cut.
	Whole bool
	// WholeIfCompressed keeps bzip2 files whole too.
	WholeIfCompressed bool
	// Binary files are not looked into, and are whole if compressed.
	Binary bool
	// Delimiter ends the records of text. When it is empty, line ends do.
	Delimiter string
	// KeepEmpty gives a range to a file of no bytes too.
	KeepEmpty bool
}

// Splits makes the splits that OpenLines reads.
func Splits(fsys vfs.FS, c *conf.Conf, files []vfs.Info) ([]Split, error) {
	return Layout{Delimiter: conf.RecordDelimiter.Get(c)}.Splits(fsys, c, files)
}

// Splits cuts big files and packs small ones into splits, largest first. There
// is always a split, if only an empty one.
func (l Layout) Splits(fsys vfs.FS, c *conf.Conf, files []vfs.Info) ([]Split, error) {
	inputs := l.measure(c, files)
	if len(inputs) == 0 {
		if len(files) == 0 {
			return []Split{{}}, nil
		}
		return []Split{{Ranges: []Range{{File: files[0].Path}}}}, nil
	}
	if err := l.lookUp(fsys, inputs); err != nil {
		return nil, err
	}

	var alone, small []*inputFile
	var count int64
	packing, share := conf.PackSmallFiles.Get(c), fairShare(inputs)
	for _, file := range inputs {
		if packing && file.ranges == 1 && file.weight() < min(share, file.splitSize) {
			small = append(small, file)
		} else {
			alone, count = append(alone, file), count+file.ranges
		}
	}
	packs := pack(small, share)
	if count += int64(len(packs)); count > int64(conf.MaxSplits.Get(c)) {
		return nil, tooManySplits(c, count)
	}

	splits := make([]Split, 0, count)
	for _, file := range alone {
		splits = append(splits, file.cut()...)
	}
	for _, files := range packs {
		splits = append(splits, joinWhole(files))
	}
	sortBySize(splits)
	return splits, nil
}

// measure settles each file's split size by Hadoop's rule.
func (l Layout) measure(c *conf.Conf, files []vfs.Info) []*inputFile {
	var inputs []*inputFile
	for _, info := range files {
		if info.Size > 0 || l.KeepEmpty {
			inputs = append(inputs, &inputFile{Info: info, codec: codec.ForFile(info.Path.Name), ranges: 1})
		}
	}
	least, most := max(conf.SplitMinSize.Get(c), 1), conf.SplitMaxSize.Get(c)
	mayGrow := !conf.SplitMinSize.IsSet(c) && !conf.SplitMaxSize.IsSet(c) && !conf.LocalBlockSize.IsSet(c)
	grown := min(fairShare(inputs), maxLocalSplitSize)
	for _, file := range inputs {
		file.splitSize = max(least, min(most, file.BlockSize))
		// A block's worth of bzip2 is work enough for one map.
		if mayGrow && file.Path.Scheme == vfs.Local && file.codec != codec.Bzip2 {
			file.splitSize = max(file.splitSize, grown)
		}
		if l.cuts(file.codec) {
			file.ranges = countRanges(file.Size, file.splitSize)
		}
	}
	return inputs
}

// cuts reports whether files in a codec, or plain ones for nil, are read from
// the middle. A delimiter that overlaps itself is found by looking back, which
// compressed data does not allow.
func (l Layout) cuts(c *codec.Codec) bool {
	return !l.Whole && (c == nil || !l.Binary && !l.WholeIfCompressed && c == codec.Bzip2 && !scan.Overlaps(l.Delimiter))
}

// countRanges cuts while more than slop splits remain.
func countRanges(size, splitSize int64) int64 {
	whole, rest := size/splitSize, size%splitSize
	if whole > 0 && float64(splitSize+rest)/float64(splitSize) <= slop {
		return whole
	}
	return whole + 1
}

// lookUp fetches the files' blocks, and keeps UTF-16 and UTF-32 files whole.
func (l Layout) lookUp(fsys vfs.FS, files []*inputFile) error {
	var group errgroup.Group
	group.SetLimit(concurrentLookups)
	for _, file := range files {
		group.Go(func() (err error) {
			if file.blocks, err = fsys.Blocks(file.Info); err != nil || file.ranges == 1 || file.codec != nil || l.Binary {
				return err
			}
			content, err := openContent(fsys, file.Path, codec.HeadSize)
			if err != nil {
				return err
			}
			if content.recoded {
				file.ranges = 1
			}
			return content.close()
		})
	}
	return group.Wait()
}

func (f *inputFile) cut() []Split {
	splits := make([]Split, f.ranges)
	for i := range f.ranges {
		r := Range{File: f.Path, Offset: i * f.splitSize, Length: f.splitSize}
		if i == f.ranges-1 {
			r.Length = f.Size - r.Offset
		}
		var held holdings
		held.add(f.blocks, r)
		splits[i] = Split{Ranges: []Range{r}, Replicas: held.best()}
	}
	return splits
}

func joinWhole(files []*inputFile) Split {
	var held holdings
	ranges := make([]Range, len(files))
	for i, file := range files {
		ranges[i] = Range{File: file.Path, Length: file.Size}
		held.add(file.blocks, ranges[i])
	}
	return Split{Ranges: ranges, Replicas: held.best()}
}

func sortBySize(splits []Split) {
	slices.SortStableFunc(splits, func(a, b Split) int { return cmp.Compare(b.Size(), a.Size()) })
}

func tooManySplits(c *conf.Conf, count int64) error {
	advice := "raise " + conf.SplitMinSize.Name()
	if !conf.PackSmallFiles.Get(c) {
		advice += ", set " + conf.PackSmallFiles.Name() + "=true"
	}
	return fmt.Errorf("the input gives %d splits, and the limit is %d: %s, or raise %s",
		count, conf.MaxSplits.Get(c), advice, conf.MaxSplits.Name())
}
