package mrclient_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/cliflags"
	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/mrtest"
)

const readings = "b 2\na 10\nb -1\na 9\nc 5\na 9\n"

// onReadings is a job whose keys and values are the two words of each line.
func onReadings() mrclient.Job[string, int] {
	return mrclient.Job[string, int]{Name: "readings", Map: func(_ *mrclient.Task, line string, emit func(string, int)) error {
		station, text, _ := strings.Cut(line, " ")
		reading, err := strconv.Atoi(text)
		emit(station, reading)
		return err
	}}
}

func wantAnswer(t *testing.T, result mrtest.Result, want string) {
	t.Helper()
	if got := strings.ReplaceAll(strings.Join(result.Lines, ","), "\t", " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOrderPartitionsAndCombiners(t *testing.T) {
	type job = mrclient.Job[string, int]
	largest := func(_ *mrclient.Task, _ string, values mrclient.Values[int], emit func(int)) error {
		emit(slices.Max(slices.Collect(values.All())))
		return nil
	}
	for want, change := range map[string]func(*job){
		"a 9,a 9,a 10,b -1,b 2,c 5": func(*job) {},
		"b 2,a 10,b -1,a 9,c 5,a 9": func(j *job) { j.MapOnly = true },
		"c 5,b -1,b 2,a 9,a 9,a 10": func(j *job) { j.Descending, j.TotalOrder, j.Reduces = true, true, 3 },
		"a 28,b 1,c 5":              func(j *job) { j.Combine = func(a, b int) int { return a + b } },
		"b -1,b 2,a 9,a 9,a 10,c 5": func(j *job) {
			j.Reduces, j.Partition = 3, func(station string, _ int) int { return strings.Index("bac", station) }
		},
		"a 10,b 2,c 5": func(j *job) {
			j.CombineGroup = largest
			j.Reduce = func(t *mrclient.Task, station string, values mrclient.Values[int], emit func(string, int)) error {
				return largest(t, station, values, func(most int) { emit(station, most) })
			}
		},
	} {
		j := onReadings()
		change(&j)
		wantAnswer(t, mrtest.Run(t, j, readings), want)
	}
}

func TestStructKeysGroupAndStructValuesSort(t *testing.T) {
	type group struct {
		Initial byte
		Even    bool `spindle:"desc"`
	}
	type reading struct {
		Value  int `spindle:"desc"`
		Offset int64
	}
	wantAnswer(t, mrtest.Run(t, mrclient.Job[group, reading]{Name: "structs", Map: func(t *mrclient.Task, line string, emit func(group, reading)) error {
		return onReadings().Map(t, line, func(station string, value int) {
			emit(group{station[0] - 'a', value%2 == 0}, reading{value, t.Offset()})
		})
	}}, readings+"a 11\n"), "0 true 10 4,0 false 11 26,0 false 9 14,0 false 9 22,1 true 2 0,1 false -1 9,2 false 5 18")
}

func TestMappersAndReducersWithStateSetUpAndClose(t *testing.T) {
	job := mrclient.Job[string, int]{
		Name: "state", Reduces: 2,
		Inputs: []mrclient.Input[string, int]{mrclient.ReadAll(mrclient.Lines(), func(_ *mrclient.Task, lines iter.Seq[string], emit func(string, int)) error {
			emit("lines", len(slices.Collect(lines)))
			return nil
		})},
		Reducer: mrclient.ReduceAll(func(t *mrclient.Task, groups iter.Seq2[string, mrclient.Values[int]], emit func(string, int)) error {
			emit("start", t.Index())
			total := 0
			for _, values := range groups {
				for value := range values.All() {
					total += value
				}
			}
			emit("total", total)
			return nil
		}),
		Partition: func(string, int) int { return 1 },
	}
	wantAnswer(t, mrtest.Run(t, job, readings, "-Dmapreduce.input.fileinputformat.split.maxsize=10"), "start 0,total 0,start 1,total 6")
}

func TestValuesAreSafeToKeepAndCannotBeReadTwice(t *testing.T) {
	type groups = iter.Seq2[string, mrclient.Values[[]byte]]
	reducing := func(reduce func(in groups)) mrclient.Program {
		job := emitting(textOutput, func(_ *mrclient.Task, emit func(string, []byte)) {
			var reused []byte
			for i := range 50_000 {
				reused = fmt.Appendf(reused[:0], "%05d", i)
				emit(string(reused[:2]), reused)
			}
		})
		job.MapOnly = false
		job.Reducer = mrclient.ReduceAll(func(_ *mrclient.Task, in groups, _ func(int, int)) error {
			reduce(in)
			return nil
		})
		return job
	}
	var kept [][]byte
	toOut().Run(t, reducing(func(in groups) {
		for _, values := range in {
			kept = slices.AppendSeq(kept, values.All())
		}
	}))
	for i := range 50_000 {
		if want := fmt.Sprintf("%05d", i); string(kept[i]) != want {
			t.Fatalf("the value %s has become %q", want, kept[i])
		}
	}
	for cause, reduce := range map[string]func(groups){
		"a key's values can be looped over only once": func(in groups) {
			for _, values := range in {
				kept = append(slices.Collect(values.All()), slices.Collect(values.All())...)
			}
		},
		"a reduce's keys can be looped over only once": func(in groups) { maps.Insert(maps.Collect(in), in) },
		"read after the next key had come":             func(in groups) { maps.Collect(in)["00"].Next() },
	} {
		wantNoOutputBecause(t, toOut(), reducing(reduce), cause)
	}
}

func TestAFailureNamesItsRecord(t *testing.T) {
	input := mrtest.Case{Files: map[string]string{"in/readings": readings + "d none\n"}}
	_, err := input.Try(t, onReadings())
	if cause, rest, _ := strings.Cut(fmt.Sprint(err), "\n"); !strings.Contains(cause, "invalid syntax") || !strings.Contains(rest, "at offset 26 of ") {
		t.Errorf("got %v", err)
	}
	job := onReadings()
	job.Reduce = func(_ *mrclient.Task, station string, _ mrclient.Values[int], emit func(string, int)) error {
		emit(station, 1/int('b'-station[0]))
		return nil
	}
	input.Files["in/readings"] = readings
	_, err = input.Try(t, job)
	for _, told := range []string{"divide by zero", `at the key "b"`, "job_test.go:"} {
		if !strings.Contains(fmt.Sprint(err), told) {
			t.Errorf("%v does not say %q", err, told)
		}
	}
}

func TestATaskHasSettingsAndHundredsOfCounters(t *testing.T) {
	var mine, queue string
	result := toOut("-Dmine=${mapreduce.job.queuename}!").Run(t, emitting(textOutput, func(t *mrclient.Task, _ func(int, int)) {
		for i := range 200 {
			t.Counter("Mine", strconv.Itoa(i)).Add(int64(i + 1))
		}
		mine, queue = t.Setting("mine"), t.Setting("mapreduce.job.queuename")
	}))
	if counted := result.Counters["Mine"]; len(counted) != 200 || counted["199"] != 200 {
		t.Errorf("counted %v", counted)
	}
	if mine != "default!" || queue != "default" {
		t.Errorf("the settings are %q and %q", mine, queue)
	}
}

// killable lets a job end the context that the test kit runs it in.
type killable struct {
	testing.TB
	ctx context.Context
}

func (k killable) Context() context.Context { return k.ctx }

func TestAKillReachesTheJobsCodeAndCommitsNothing(t *testing.T) {
	ctx, kill := context.WithCancel(t.Context())
	defer kill()
	result, err := toOut().Try(killable{t, ctx}, emitting(textOutput, func(t *mrclient.Task, emit func(int, int)) {
		emit(1, 1)
		kill()
		<-t.Context().Done()
	}))
	if left, _ := os.ReadDir(result.Dir); err == nil || len(left) > 0 {
		t.Errorf("the job ended with %v, and left %v", err, left)
	}
}

func TestAWritersFailureStopsTheMap(t *testing.T) {
	job, mapped := onReadings(), 0
	job.MapOnly = true
	job.Output = mrclient.CustomOutput(func(*mrclient.Task, io.Writer) (mrclient.RecordWriter[string, int], error) { return fullWriter{}, nil })
	job.Map = func(_ *mrclient.Task, line string, emit func(string, int)) error {
		mapped++
		emit(line, 1)
		return nil
	}
	wantNoOutputBecause(t, onFile(strings.Repeat(readings, 100)), job, "writing part-m-00000: no room")
	if mapped != 1 {
		t.Errorf("%d records were mapped", mapped)
	}
}

type fullWriter struct{}

func (fullWriter) Write(string, int) error { return errors.New("no room") }
func (fullWriter) Close() error            { return nil }

func TestADefinitionsUsageFollowsItsDefaults(t *testing.T) {
	type job = mrclient.Job[string, int]
	for want, build := range map[string]func(struct{}) (job, error){
		"[flags] IN... OUT":   func(struct{}) (job, error) { return onReadings(), nil },
		"[flags] [IN...] OUT": func(struct{}) (job, error) { panic("a flag is missing") },
	} {
		wantRefusal(t, mrclient.Define("defined", "", struct{}{}, build), "", []string{"--unknown"}, want)
	}
}

func TestAnUnusableFormatIsRefusedBeforeSubmission(t *testing.T) {
	format := mrclient.Parsed(mrclient.SequenceFile[string, []int](), func(mrclient.Pair[string, []int]) (int, error) { return 0, nil })
	result, err := onFile("").Try(t, printing(format))
	if cliflags.ExitCode(err) != 2 || !strings.Contains(err.Error(), "[]int") || result.Counters != nil {
		t.Errorf("got %v and the counters %v", err, result.Counters)
	}
}
