//go:build hadoop

package hadoop_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spindle/spindle/integration/hadoop"
	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/mrtest"
)

// jvmCodecs leaves out zstd, for which Hadoop needs its native library.
var jvmCodecs = map[string]string{"gzip": "GzipCodec", "deflate": "DefaultCodec", "snappy": "SnappyCodec", "lz4": "Lz4Codec"}

const compressKey = "-Dmapreduce.output.fileoutputformat.compress"

// exchanged is a file of ours, the text that Hadoop should find in it, and a
// check of Hadoop's copies.
type exchanged struct {
	name, file, text string
	checkCopy        func(t *testing.T, file string)
}

func writeRecords[K, V any](t *testing.T, format mrclient.OutputFormat, records []mrclient.Pair[K, V], flags ...string) string {
	t.Helper()
	result := mrtest.Case{Args: append(flags, "out")}.Run(t, mrclient.Job[K, V]{
		Name: "write", MapOnly: true, Output: format,
		Inputs: []mrclient.Input[K, V]{mrclient.Generate(1, func(_ *mrclient.Task, _ int, emit func(K, V)) error {
			for _, record := range records {
				emit(record.Key, record.Value)
			}
			return nil
		})},
	})
	parts, err := filepath.Glob(filepath.Join(result.Dir, "out", "part-*"))
	must(t, err)
	return parts[0]
}

// writeLastOfMany writes lines to a named file that shares its compressor.
func writeLastOfMany(t *testing.T, lines []string, flags ...string) string {
	t.Helper()
	named := mrclient.NamedOutput[string, struct{}]{Name: "named"}
	result := mrtest.Case{Args: append(flags, "out")}.Run(t, mrclient.Job[int, int]{
		Name: "write", MapOnly: true, NamedOutputs: []mrclient.AnyNamedOutput{named},
		Inputs: []mrclient.Input[int, int]{mrclient.Generate(1, func(t *mrclient.Task, _ int, _ func(int, int)) error {
			for i := range 20 {
				named.EmitIn(t, fmt.Sprint(i), "", struct{}{})
			}
			for _, line := range lines {
				named.Emit(t, line, struct{}{})
			}
			return nil
		})},
	})
	files, err := filepath.Glob(filepath.Join(result.Dir, "out", "named-*"))
	must(t, err)
	return files[0]
}

// readRecords gives a file's records as sorted lines, read in several splits.
func readRecords[R any](t *testing.T, format mrclient.InputFormat[R], file string, show func(R) string) []string {
	t.Helper()
	lines := mrtest.Case{Args: []string{"-Dmapreduce.input.fileinputformat.split.maxsize=70000", file, "out"}}.Run(t, mrclient.Job[string, struct{}]{
		Name: "read", MapOnly: true,
		Inputs: []mrclient.Input[string, struct{}]{mrclient.Read(format, func(_ *mrclient.Task, record R, emit func(string, struct{})) error {
			emit(show(record), struct{}{})
			return nil
		})},
	}).Lines
	return slices.Sorted(slices.Values(lines))
}

func exchange[K, V any](t *testing.T, header string, records []mrclient.Pair[K, V], lines []string, flags ...string) exchanged {
	show := func(record mrclient.Pair[K, V]) string { return fmt.Sprintf("%#v %#v", record.Key, record.Value) }
	var shown []string
	for _, record := range records {
		shown = append(shown, show(record))
	}
	return exchanged{
		name: header, file: writeRecords(t, mrclient.SequenceFileOutput(), records, flags...),
		text: strings.Join(slices.Concat([]string{header}, lines, []string{""}), "\n"),
		checkCopy: func(t *testing.T, file string) {
			if got := readRecords(t, mrclient.SequenceFile[K, V](), file, show); !slices.Equal(got, slices.Sorted(slices.Values(shown))) {
				t.Errorf("%s holds %d records, not our %d: %.200q", filepath.Ext(file), len(got), len(shown), got[:min(len(got), 5)])
			}
			got := readRecords(t, mrclient.SequenceFileAsText(), file, func(r mrclient.KeyValue) string { return r.Key + "\t" + r.Value })
			if !slices.Equal(got, slices.Sorted(slices.Values(lines))) {
				t.Errorf("%s as text is not what Java shows: %.200q", filepath.Ext(file), got[:min(len(got), 9)])
			}
		},
	}
}

func pairs[K, V any](keys []K, values []V) (records []mrclient.Pair[K, V]) {
	for i, key := range keys {
		records = append(records, mrclient.Pair[K, V]{Key: key, Value: values[i]})
	}
	return records
}

func everyWritable(t *testing.T) []exchanged {
	type lines = []string
	integers := pairs([]int32{math.MinInt32, -113, 128}, []int64{math.MinInt64, -112, math.MaxInt64})
	integerLines := lines{"-2147483648\t-9223372036854775808", "-113\t-112", "128\t9223372036854775807"}
	return []exchanged{
		exchange(t, "Text BytesWritable NONE", pairs([]string{"", "é😀"}, [][]byte{{0, 0xff, 'a'}, {7}}), lines{"\t00 ff 61", "é😀\t07"}),
		exchange(t, "IntWritable LongWritable NONE", integers, integerLines),
		exchange(t, "VIntWritable VLongWritable NONE", integers, integerLines,
			"-Dmapreduce.job.output.key.class=VIntWritable", "-Dmapreduce.job.output.value.class=org.apache.hadoop.io.VLongWritable"),
		exchange(t, "ByteWritable ShortWritable NONE", pairs([]int8{-128, 127}, []int16{-32768, 258}), lines{"-128\t-32768", "127\t258"}),
		exchange(t, "BooleanWritable NullWritable NONE", pairs([]bool{true, false}, make([]struct{}, 2)), lines{"true\t(null)", "false\t(null)"}),
		exchange(t, "FloatWritable DoubleWritable NONE",
			pairs([]float32{1, 0.1, 1e7, -1.5e-4, float32(math.Inf(-1))}, []float64{9999999, 0.001, 1.25e100, math.NaN(), math.Copysign(0, -1)}),
			lines{"1.0\t9999999.0", "0.1\t0.001", "1.0E7\t1.25E100", "-1.5E-4\tNaN", "-Infinity\t-0.0"}),
		exchange[string, string](t, "Text Text NONE", nil, nil),
	}
}

func TestHadoopReadsOurOutputAndWeReadItsSequenceFiles(t *testing.T) {
	var records []mrclient.Pair[int64, string]
	var lines []string
	for i := range 3000 {
		value := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i)))[:i%65]
		if i == 1500 {
			value = fmt.Sprint(rand.New(rand.NewPCG(1, 2)).Perm(50_000)) // more than one of Hadoop's buffers
		}
		records, lines = append(records, mrclient.Pair[int64, string]{Key: int64(i), Value: value}), append(lines, fmt.Sprint(i, "\t", value))
	}
	files := append(everyWritable(t), exchange(t, "LongWritable Text NONE", records, lines))
	for name, class := range jvmCodecs {
		flags := func(more ...string) []string { return append(more, compressKey+"=true", compressKey+".codec="+name) }
		for _, kind := range []string{"RECORD", "BLOCK"} {
			chosen := flags(compressKey+".type="+kind, "-Dio.seqfile.compress.blocksize=30000")
			files = append(files,
				exchange(t, "LongWritable Text "+kind+" "+class, records, lines, chosen...),
				exchange(t, "Text NullWritable "+kind+" "+class, pairs([]string{"a", "b"}, make([]struct{}, 2)), []string{"a\t(null)", "b\t(null)"}, chosen...))
		}
		files = append(files,
			exchanged{name: "text " + name, file: writeRecords(t, mrclient.TextOutput(), records, flags()...), text: strings.Join(lines, "\n") + "\n"},
			exchanged{name: "named text " + name, file: writeLastOfMany(t, lines, flags()...), text: strings.Join(lines, "\n") + "\n"},
			exchanged{name: "no text " + name, file: writeRecords(t, mrclient.TextOutput(), records[:0], flags()...)})
	}
	var paths []string
	for _, file := range files {
		paths = append(paths, file.file)
	}
	hadoop.Output(t, hadoop.Java(t, "spindle.harness.Outputs", paths...))
	for _, file := range files {
		t.Run(file.name, func(t *testing.T) {
			text, err := os.ReadFile(file.file + ".txt")
			must(t, err)
			if string(text) != file.text {
				t.Errorf("Hadoop read %d bytes, %.300q; want %d, %.300q", len(text), text, len(file.text), file.text)
			}
			if file.checkCopy != nil {
				file.checkCopy(t, file.file+".copy")
				file.checkCopy(t, file.file+".bzip2")
			}
		})
	}
}
