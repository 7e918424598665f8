package mrtest

import (
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/vfs"
)

// output is the lines of a job's files, by their paths in its folder.
type output map[string][]string

func readOutput(fsys vfs.FS, dir vfs.Path) (output, error) {
	entries, err := fsys.List(dir)
	files := output{}
	for _, entry := range entries {
		name := entry.Path.Base()
		switch {
		case err != nil || strings.HasPrefix(name, "_"):
		case entry.IsDir():
			var inner output
			inner, err = readOutput(fsys, entry.Path)
			for innerName, lines := range inner {
				files[name+"/"+innerName] = lines
			}
		default:
			files[name], err = readLines(fsys, entry.Path)
		}
	}
	return files, err
}

func readLines(fsys vfs.FS, path vfs.Path) ([]string, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var reader io.ReadCloser = file
	if c := codec.ForFile(path.Name); c != nil {
		if reader, err = c.NewReader(file); err != nil {
			return nil, err
		}
		defer reader.Close()
	}
	content, err := io.ReadAll(reader)
	var lines []string
	for line := range strings.Lines(string(content)) {
		lines = append(lines, strings.TrimSuffix(line, "\n"))
	}
	return lines, err
}

func partLines(dir vfs.Path, baseName string) (lines []string, err error) {
	part := regexp.MustCompile(`^(part|` + regexp.QuoteMeta(baseName) + `-[mr])-\d+(\.\w+)?$`)
	fsys := vfs.New(conf.New())
	defer fsys.Close()
	files, err := readOutput(fsys, dir)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if part.MatchString(name) {
			lines = append(lines, files[name]...)
		}
	}
	return lines, err
}

// differenceFrom describes the first line that differs, or is empty.
func (o output) differenceFrom(other output) string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(o)), maps.Keys(other))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		got, want := o[name], other[name]
		for i := range max(len(got), len(want)) {
			if i >= len(got) || i >= len(want) || !sameButForRounding(got[i], want[i]) {
				return fmt.Sprintf("line %d of %s is %s, and %s", i+1, name, describe(got, i), describe(want, i))
			}
		}
	}
	return ""
}

func describe(lines []string, i int) string {
	if i >= len(lines) {
		return "missing"
	}
	return fmt.Sprintf("%.200q", lines[i])
}

// rounding is the relative error that sums of float32 in another order reach.
const rounding = 1e-5

// sameButForRounding lets fractions differ in their last digits, since
// floating-point addition is only nearly associative.
func sameButForRounding(a, b string) bool {
	if a == b {
		return true
	}
	number := regexp.MustCompile(`-?\d+(\.\d+)?([eE][-+]?\d+)?`)
	return slices.Equal(number.Split(a, -1), number.Split(b, -1)) &&
		slices.EqualFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(a, b string) bool {
			x, _ := strconv.ParseFloat(a, 64)
			y, _ := strconv.ParseFloat(b, 64)
			return a == b || strings.ContainsAny(a+b, ".eE") && math.Abs(x-y) <= rounding*max(math.Abs(x), math.Abs(y), rounding)
		})
}
