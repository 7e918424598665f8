package streaming

import (
	"archive/zip"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/vfs"
	"github.com/spindle/spindle/mrclient/mrtest"
)

type files = map[string]string

const sumByKey = `awk -F '\t' 'NR > 1 && $1 != key { print key "\t" sum; sum = 0 } { key = $1; sum += $2 } END { if (NR) print key "\t" sum }'`

// refusal is an error that came before submission.
type refusal struct{ error }

// try runs a job from "in" to "out", in a folder that holds given, none of them executable.
func try(t *testing.T, given files, args ...string) (mrtest.Result, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range given {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Contains(args, "-input") {
		args = append(args, "-input", "in")
	}
	driver, common, err := prepare(append([]string{"-output", "out", "-D", conf.JobWorkingDir.Name() + "=" + vfs.LocalPath(dir).String()}, args...))
	if err != nil {
		return mrtest.Result{}, refusal{err}
	}
	return mrtest.Case{Dir: dir, Args: common}.Try(t, driver)
}

func run(t *testing.T, given files, args ...string) mrtest.Result {
	t.Helper()
	result, err := try(t, given, args...)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func wantLines(t *testing.T, result mrtest.Result, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, result.Lines); diff != "" {
		t.Errorf("output (-want +got):\n%.2000s", diff)
	}
}

func wantError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v; want %q in it", err, text)
		}
	}
}

func numbered(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%09d\n", i)
	}
	return text.String()
}

func TestJobs(t *testing.T) {
	tenMB, long := numbered(1_000_000), strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct {
		given      files
		args, want []string
	}{
		"a key alone gets a tab": {files{"in": "b\na\t1\n"}, []string{"-mapper", "cat", "-reducer", "cat"}, []string{"a\t1", "b\t"}},
		"unless that is turned off": {files{"in": "b\na\t1\n"},
			[]string{"-mapper", "cat", "-reducer", "sed s/$/./", "-Dspindle.streaming.trailing-separator=false"}, []string{"a\t1.", "b."}},
		"a mapper may stop reading":  {files{"in": tenMB}, []string{"-mapper", "head -n 1", "-Dmapred.min.split.size=1g"}, []string{"000000000\t"}},
		"a reducer may stop reading": {files{"in": tenMB}, []string{"-mapper", "cat", "-reducer", "head -n 1"}, []string{"000000000\t"}},
		"and the next file is still read": {files{"in/a": numbered(100_000), "in/b": "b\n", "in/c": "c\n" + numbered(100_000)},
			[]string{"-mapper", "head -n 1"}, []string{"000000000\t", "b\t", "c\t"}},
		"a long line":        {files{"in": "a\t" + long + "\nb\t\n"}, []string{"-mapper", "cat", "-reducer", "cat"}, []string{"a\t" + long, "b\t"}},
		"empty input":        {files{"in/empty": ""}, []string{"-mapper", "cat", "-reducer", "wc -l"}, []string{"0\t"}},
		"output of no input": {files{"in/empty": ""}, []string{"-mapper", "echo made", "-reducer", "NONE"}, []string{"made\t"}},
		"each file has its own environment": {files{"in/a": "1\n", "in/b": "1\n2\n"},
			[]string{"-mapper", `sh -c 'echo ${mapreduce_map_input_file##*/} $map_input_length $mapreduce_task_partition $(wc -l)'`}, []string{"a 2 0 1\t", "b 4 0 2\t"}},
		"variables are not expanded": {files{"in": "1\n"}, []string{"-cmdenv", "A=x y ${user.name} $HOME", "-D", "my.key-1=v", "-mapper", "printenv A my_key_1"},
			[]string{"v\t", "x y ${user.name} $HOME\t"}},
		"settings from a file yield to -D": {files{"in": "1\n"}, []string{"-Db=3", "-conf", "testdata/settings.xml", "-mapper", "printenv a b"}, []string{"1\t", "3\t"}},
		"inputs by spaces and commas": {files{"a": "a\n", "b": "b\n", "c,d": "c\n", "e1": "e\n", "f": "f\n"},
			[]string{"-input", "a,e{1,2}", "b", "c,d", "--input=f", "-mapper", "cat"}, []string{"a\t", "b\t", "c\t", "e\t", "f\t"}},
		"a control character separates": {files{"in": "b\x012\x01x\na\x011\x01y\n"},
			[]string{"-mapper", "cat", "-D", "stream.map.output.field.separator=\x01", "-D", "stream.num.map.output.key.fields=2"}, []string{"a\x011\ty", "b\x012\tx"}},
		"keys that compare equal stay apart": {files{"in": "b\t5\na\t5\nc\t10\nd\t-1\n"}, []string{"-mapper", "cat", "-reducer", "cat", "-combiner", "cat",
			"-Dstream.num.map.output.key.fields=2", "-Dmapred.output.key.comparator.class=KeyFieldBasedComparator", "-Dmapred.text.key.comparator.options=-k2,2nr"},
			[]string{"c\t10\t", "a\t5\t", "b\t5\t", "d\t-1\t"}},
		"aggregate": {files{"in": "LongValueSum:a\t2\nLongValueSum:a\t10\nLongValueSum:a\t1\nUniqValueCount:b\tx\nUniqValueCount:b\tx\nUniqValueCount:b\t\nStringValueMax:c\t9\nStringValueMax:c\t10\n"},
			[]string{"-mapper", "cat", "-reducer", "aggregate"}, []string{"a\t13", "c\t9", "b\t2"}},
		"a script with no run bit":     {files{"in": "a\n", "bin/m.sh": "#!/bin/sh\ntr a b\n"}, []string{"-file", "bin/m.sh", "-mapper", "m.sh"}, []string{"b\t"}},
		"a script with no #! line":     {files{"in": "a\n", "m": "tr a $1\n"}, []string{"-files", "m#n", "-mapper", "./n c"}, []string{"c\t"}},
		"scripts are sent unasked":     {files{"in": "a\n", "m.sh": "#!/bin/sh\ntr a b\n", "r.sh": "tr b c\n"}, []string{"-mapper", "./m.sh", "-reducer", "sh r.sh"}, []string{"c\t"}},
		"a script after switches":      {files{"in": "a\n", "m.sh": "tr a b\n"}, []string{"-mapper", "sh -e -u m.sh", "-reducer", "sh -e -c cat"}, []string{"b\t"}},
		"a script in an archive":       {files{"in": "a\n", "z.zip": zipped(t, "bin/m", "#!/bin/sh\ntr a z\n")}, []string{"-archives", "z.zip#env", "-mapper", "env/bin/m"}, []string{"z\t"}},
		"a status loop is left behind": {files{"in": "a\n"}, []string{"-mapper", `sh -c 'while sleep 0.01; do echo reporter:status:up >&2; done & cat'`}, []string{"a\t"}},
		"any exit status":              {files{"in": "a\n"}, []string{"-mapper", "sh -c 'cat; exit 3'", "-Dstream.non.zero.exit.is.failure=false"}, []string{"a\t"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantLines(t, run(t, c.given, c.args...), c.want...)
		})
	}
}

func zipped(t *testing.T, name, content string) string {
	t.Helper()
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	file, err := archive.Create(name)
	if err == nil {
		_, _ = file.Write([]byte(content)) // Close reports it
		err = archive.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestThousandsOfInputPathsDoNotOverfillTheEnvironment(t *testing.T) {
	t.Parallel()
	given, args := files{}, []string{"-mapper", "cat", "-reducer", "wc -l"}
	for i := range 3000 {
		name := fmt.Sprintf("in/%0100d", i)
		given[name], args = "", append(args, "-input", name)
	}
	given[args[len(args)-1]] = "a\n"
	wantLines(t, run(t, given, args...), "1\t")
	_, err := try(t, given, append(args, "-Dstream.jobconf.truncate.limit=-1")...)
	wantError(t, err, "stream.jobconf.truncate.limit")
}

func TestACombinerRunsOnSortedBatches(t *testing.T) {
	t.Parallel()
	const records, keys = 400_000, 7
	var input strings.Builder
	sums := map[string]int{}
	for i := range records {
		key := fmt.Sprint("a long shared prefix ", i*i%keys)
		sums[key] += i % 3
		fmt.Fprintf(&input, "%s\t%d\n", key, i%3)
	}
	var want []string
	for _, key := range slices.Sorted(maps.Keys(sums)) {
		want = append(want, fmt.Sprint(key, "\t", sums[key]))
	}
	result := run(t, files{"in": input.String()}, "-mapper", "cat", "-combiner", sumByKey, "-reducer", sumByKey,
		"-Dmapreduce.map.memory.mb=64", "-Dmapred.min.split.size=1g")
	wantLines(t, result, want...)
	counted := counters.Values(result.Counters)
	if in, out := counted.Get(counters.CombineInputRecords), counted.Get(counters.CombineOutputRecords); in != records ||
		counted.Get(counters.MapOutputRecords) != records || out <= int64(len(want)) || out > 10*int64(len(want)) {
		t.Errorf("want a few batches that hold every record; the counters are %v", counted)
	}
}

func TestReporterLinesSetCounters(t *testing.T) {
	t.Parallel()
	script := `while read word; do echo "reporter:counter:My words,$word,2" >&2; done; echo reporter:counter:no,amount >&2; printf reporter:counter:g,n,-1 >&2`
	result := run(t, files{"in": "a\nb\na\n", "m": script}, "-mapper", "sh m")
	got := []map[string]int64{result.Counters["My words"], result.Counters["g"], result.Counters["no"]}
	if diff := cmp.Diff([]map[string]int64{{"a": 4, "b": 2}, {"n": -1}, nil}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFailuresSayWhy(t *testing.T) {
	given := files{"in/big.txt": numbered(1_000_000), "lost": "#!/no/such/python\n"}
	for name, c := range map[string]struct{ args, want []string }{
		"an early exit":   {[]string{"-mapper", "sh -c 'echo bo${x}om >&2; exit 3'"}, []string{"exit status 3: boom", "in/big.txt"}},
		"a traceback":     {[]string{"-mapper", "sh -c 'seq 1000 >&2; exit 1'"}, []string{"999\n    1000"}},
		"a signal":        {[]string{"-mapper", "cat", "-reducer", "sh -c 'kill -9 $$'"}, []string{"the reducer", "signal 9"}},
		"a combiner":      {[]string{"-mapper", "yes", "-combiner", "false", "-Dmapreduce.map.memory.mb=64"}, []string{"the combiner `false` ended with exit status 1"}},
		"a shell's pipe":  {[]string{"-mapper", "cat | sort"}, []string{"sh -c"}},
		"no interpreter":  {[]string{"-mapper", "lost"}, []string{"interpreter"}},
		"only on nodes":   {[]string{"-mapper", "no-such-program", "-Dspindle.streaming.check-commands=false"}, []string{"no-such-program", "cannot be started"}},
		"an endless line": {[]string{"-mapper", "cat /dev/zero", "-Dspindle.input.max-record-size=1m"}, []string{"spindle.input.max-record-size"}},
		"many counters":   {[]string{"-mapper", `sh -c 'sed "s/.*/reporter:counter:g,&,1/" >&2'`}, []string{"mapreduce.job.counters.max"}},
		"no function":     {[]string{"-mapper", "head -n 1", "-reducer", "aggregate"}, []string{"000000000", "LongValueSum"}},
		"silence":         {[]string{"-mapper", "sleep 600", "-Dmapreduce.task.timeout=200"}, []string{"timed out", "mapreduce.task.timeout"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := try(t, given, append(c.args, "-Dmapred.min.split.size=1g")...)
			if wantError(t, err, c.want...); err != nil && strings.Contains(err.Error(), "broken pipe") {
				t.Errorf("the cause is hidden: %v", err)
			}
		})
	}
}

func TestStatusLinesKeepATaskAlive(t *testing.T) {
	t.Parallel()
	script := "for i in $(seq 50); do echo reporter:status:busy >&2; sleep 0.05; done; cat"
	wantLines(t, run(t, files{"in": "a\n", "m": script}, "-mapper", "sh m", "-Dmapreduce.task.timeout=1500"), "a\t")
}

func TestRefusalsComeBeforeSubmission(t *testing.T) {
	given := files{"in": "a\n", "crlf.sh": "#!/bin/sh\r\ncat\r\n", "bom.sh": "\ufeff#!/bin/sh\ncat\n", "wide.sh": "\xff\xfe#\x00", "bin/m": "cat\n"}
	for line, want := range map[string]string{
		"-mapper|crlf.sh|-file|crlf.sh":                 "CRLF",
		"-mapper|sh crlf.sh":                            "CRLF",
		"-mapper|./bom.sh":                              "byte-order mark",
		"-mapper|./wide.sh":                             "UTF-16",
		"-mapper|gone.py":                               "there is no gone.py",
		"-mapper|cat|-reducer|sh gone.sh":               "there is no gone.sh",
		"-mapper|bin/m":                                 "-file bin/m and call it as m",
		"-mapper|cat|-file|gone":                        "gone does not exist",
		"-mapper|''":                                    "names no program",
		"-mapper|cat|-mapper|cat":                       "twice",
		"-reducer|wc|words":                             "goes in quotes",
		"-maper|cat":                                    "unknown flag -maper",
		"-cmdenv|A":                                     "NAME=VALUE",
		"-numReduceTasks|many":                          "whole number",
		"-mapper|com.example.MyMapper":                  "com.example.MyMapper is not supported",
		"-inputformat|com.example.Avro":                 "com.example.Avro is not supported",
		"-outputformat|NullOutputFormat":                "NullOutputFormat is not supported",
		"-partitioner|my.HashPartitioner":               "my.HashPartitioner is not supported",
		"-libjars|a.jar":                                "-libjars is not supported",
		"-inputreader|Xml":                              "-inputreader is not supported",
		"-io|typedbytes":                                "typedbytes is not supported",
		"-Dstream.map.output=rawbytes":                  "rawbytes is not supported",
		"-Dstream.map.output.field.separator=":          "is empty",
		"-Dmapred.output.key.comparator.class=my.Order": "my.Order is not supported",
		"-Dmapred.output.value.groupfn.class=my.Group":  "group.comparator.class is not supported",
		"-partitioner|KeyFieldBasedPartitioner|-Dmapred.text.key.partitioner.options=-k0": "-k0",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := try(t, given, strings.Split(line, "|")...)
			if wantError(t, err, want); !errors.As(err, new(refusal)) {
				t.Errorf("the job was submitted: %v", err)
			}
		})
	}
}
