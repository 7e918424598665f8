//go:build hadoop

package integration

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/spindle/spindle/integration/hadoop"
)

const (
	hadoopLib  = "org.apache.hadoop.mapred.lib."
	sumByKey   = `awk -F '\t' 'NR > 1 && $1 "" != key { print key "\t" sum; sum = 0 } { key = $1 ""; sum += $2 } END { if (NR) print key "\t" sum }'`
	eachWord   = `awk '{ for (i = 1; i <= NF; i++) print $i "\t1" }'`
	byKeyField = "mapreduce.job.output.key.comparator.class=" + hadoopLib + "KeyFieldBasedComparator"
)

// streamingCase is a job that Hadoop and Spindle must agree on.
type streamingCase struct {
	name, input string
	settings    []string
	flags       []string
	// repeatsKeys leaves out of the comparison the order of a key's values, which Hadoop does not define.
	repeatsKeys bool
}

func streamingCases() []streamingCase {
	cats := func(more ...string) []string { return append([]string{"-mapper", "cat", "-reducer", "cat"}, more...) }
	partitioned := cats("-numReduceTasks", "5", "-partitioner", hadoopLib+"KeyFieldBasedPartitioner")
	dotted := func(more ...string) []string {
		return append(more, "stream.map.output.field.separator=.", "stream.num.map.output.key.fields=4", "map.output.key.field.separator=.")
	}
	sortedBy := func(options string) []string {
		return []string{byKeyField, "stream.num.map.output.key.fields=3", "mapreduce.partition.keycomparator.options=" + options}
	}
	return []streamingCase{
		{name: "cat", input: "odd", flags: cats("-numReduceTasks", "3"), repeatsKeys: true},
		{name: "map only", input: "odd", flags: []string{"-mapper", "cat", "-reducer", "NONE"}},
		{name: "line ends in output", input: "odd", flags: []string{"-mapper", `printf 'a\r\nb\rc\td\n\n\tlast'`, "-numReduceTasks", "0"}},
		{name: "quotes", input: "odd", flags: []string{"-mapper", `printf '[%s]\n' a'b c'"d 'e'" '' $HOME \t *`, "-numReduceTasks", "0"}},
		{name: "word count", input: "words", flags: []string{"-mapper", eachWord, "-combiner", sumByKey, "-reducer", sumByKey, "-numReduceTasks", "4"}},
		{name: "a process for each file", input: "words", flags: []string{
			"-cmdenv", "GREETING=a=b", "-mapper",
			`sh -c 'echo $mapreduce_map_input_file $map_input_file $mapreduce_map_input_start $mapreduce_map_input_length $GREETING $my_own_key $mapreduce_task_ismap $mapreduce_job_reduces $mapred_task_is_map $(wc -l)'`,
		}, settings: []string{"my.own-key=x"}},
		{name: "separators", input: "dotted", flags: []string{"-mapper", "cat", "-reducer", "tr 1 :"}, settings: dotted(
			"stream.reduce.input.field.separator=<=>", "stream.reduce.output.field.separator=::", "stream.num.reduce.output.key.fields=2",
			"mapreduce.output.textoutputformat.separator=\x7f")},
		{name: "partition by two fields", input: "dotted", flags: partitioned, settings: dotted("mapred.text.key.partitioner.options=-k1,2")},
		{name: "partition by characters", input: "dotted", flags: partitioned, settings: dotted("mapreduce.partition.keypartitioner.options=-k2.2,3.1 -k 4 -k9")},
		{name: "partition by a count of fields", input: "dotted", flags: partitioned, settings: dotted("num.key.fields.for.partition=3")},
		{name: "partition with no options", input: "odd", flags: partitioned, repeatsKeys: true},
		{name: "sort by numbers", input: "numbers", flags: cats("-numReduceTasks", "2"), settings: sortedBy("-k2,2nr -k1,1 -k3,3n")},
		{name: "sort with global options", input: "numbers", flags: cats(), settings: sortedBy("-r -k1.2,1.3 -k2,2n -k3")},
		{name: "sort whole keys in reverse", input: "numbers", flags: cats(), settings: sortedBy("-r")},
		{name: "no mapper", input: "numbers", flags: []string{"-numReduceTasks", "3"}},
		{name: "identity classes", input: "numbers", repeatsKeys: true, settings: []string{"stream.map.output=text", "stream.reduce.output=text"}, flags: []string{
			"-inputformat", "KeyValueTextInputFormat", "-mapper", hadoopLib + "IdentityMapper", "-reducer", hadoopLib + "IdentityReducer"}},
		{name: "key and value input", input: "odd", settings: []string{"stream.map.input.field.separator=|"},
			flags: []string{"-inputformat", "org.apache.hadoop.mapred.KeyValueTextInputFormat", "-mapper", "cat", "-numReduceTasks", "0"}},
		{name: "offsets", input: "numbers", settings: []string{"stream.map.input.ignoreKey=false"}, flags: cats()},
		{name: "lines for each map", input: "dotted", settings: []string{"mapreduce.input.lineinputformat.linespermap=120"},
			flags: []string{"-inputformat", hadoopLib + "NLineInputFormat", "-mapper", `awk 'END { print $0, NR }'`}},
		{name: "aggregate", input: "aggregates", flags: []string{"-mapper", "cat", "-reducer", "aggregate", "-numReduceTasks", "2"}},
		{name: "lazy output", input: "odd", flags: []string{"-mapper", "sed -n $p", "-numReduceTasks", "4", "-lazyOutput"}},
		{name: "any exit status", input: "odd", settings: []string{"stream.non.zero.exit.is.failure=false"}, flags: []string{"-mapper", "sh -c 'wc -l; exit 3'"}},
	}
}

func streamingInputs() map[string]string {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	lines := func(count int, line func(i int) string) string {
		var text strings.Builder
		for i := range count {
			text.WriteString(line(i) + "\n")
		}
		return text.String()
	}
	words := func(int) string { return fmt.Sprintf("w%d é%d the", random.IntN(300), random.IntN(20)) }
	return map[string]string{
		"odd/a":   "key\nk\t2\nk\t1\nk\t\n\n\tno key\na\tb\tc\r\n spaced \nü\t€\n😀 x\tface\nlast",
		"words/a": lines(500, words), "words/b": lines(7, words), "words/c d": lines(40, words),
		"dotted/a": lines(300, func(i int) string {
			return fmt.Sprintf("%d.%d.%s.%d.v.%d", random.IntN(13), random.IntN(120), pick("é", "11", "", "abc"), i, i%7)
		}) + "short\nalso.short\n",
		"numbers/a": lines(400, func(i int) string {
			number := pick("", "-") + pick("0", "1", "007", "12", "120", "98765432109876543210") + pick("", "", ".5", ".05", ".125")
			return fmt.Sprintf("%s\t%s\t%d\tv", pick("pear", "peach", "plum", "fig", "éclair"), number, i+1)
		}),
		"aggregates/a": lines(600, func(int) string {
			function := pick("LongValueSum", "LongValueMax", "LongValueMin", "StringValueMax", "StringValueMin", "UniqValueCount", "ValueHistogram", "DoubleValueSum")
			value := fmt.Sprint(random.IntN(40) - 10)
			if function == "DoubleValueSum" {
				value += pick(".5", ".25", "e6")
			}
			return fmt.Sprintf("%s:%[1]s:%d\t%s", function, random.IntN(3), value)
		}),
	}
}

func TestStreamingMatchesHadoop(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	dir := t.TempDir() // Hadoop cannot bear the sandbox's name
	for name, content := range streamingInputs() {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	// A map for each file, and a buffer that is quick to allocate.
	shared := []string{"mapreduce.job.maps=1", "mapreduce.input.fileinputformat.split.minsize=1000000", "mapreduce.task.io.sort.mb=2"}
	call := func(c streamingCase, output string) []string {
		return slices.Concat(defines(shared...), defines(c.settings...), c.flags, []string{"-input", filepath.Join(dir, c.input), "-output", filepath.Join(dir, output)})
	}

	// Each reads the SequenceFile that the other wrote.
	cases := streamingCases()
	write := streamingCase{input: "dotted", flags: []string{"-mapper", "tr . '\t'", "-reducer", "sort", "-outputformat", "org.apache.hadoop.mapred.SequenceFileOutputFormat"}}
	read := streamingCase{flags: []string{"-inputformat", "SequenceFileAsTextInputFormat", "-mapper", "cat", "-reducer", "NONE"}}
	ours, theirs := read, read
	ours.input, theirs.input = "our-sequence", "their-sequence"
	s.run(append([]string{"streaming"}, call(write, ours.input)...)...)

	calls := [][]string{call(write, theirs.input), call(ours, "hadoop-sequence")}
	for i, c := range cases {
		calls = append(calls, call(c, fmt.Sprint("hadoop-", i)))
	}
	java := hadoop.Streaming(t, calls...)
	java.Dir = t.TempDir()
	hadoop.Output(t, java)

	compare := func(t *testing.T, c streamingCase, id string) {
		t.Parallel()
		newSandbox(t).run(append([]string{"streaming"}, call(c, "spindle-"+id)...)...)
		want, got := readParts(t, filepath.Join(dir, "hadoop-"+id), c.repeatsKeys), readParts(t, filepath.Join(dir, "spindle-"+id), c.repeatsKeys)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("-Hadoop +Spindle:\n%s", diff)
		}
	}
	t.Run("sequence files", func(t *testing.T) { compare(t, theirs, "sequence") })
	for i, c := range cases {
		t.Run(c.name, func(t *testing.T) { compare(t, c, fmt.Sprint(i)) })
	}
}

// readParts gives the lines of each file of an output, which must have some.
func readParts(t *testing.T, dir string, sortValues bool) map[string][]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "[^.]*"))
	parts, total := map[string][]string{}, 0
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		lines := slices.Collect(strings.Lines(string(content)))
		for start, end := 0, 0; sortValues && start < len(lines); start = end {
			key, _, _ := strings.Cut(lines[start], "\t")
			for end++; end < len(lines) && strings.HasPrefix(lines[end], key+"\t"); {
				end++
			}
			slices.Sort(lines[start:end])
		}
		parts[filepath.Base(path)] = lines
		total += len(lines)
	}
	if total == 0 {
		t.Fatalf("%s holds no line", dir)
	}
	return parts
}
