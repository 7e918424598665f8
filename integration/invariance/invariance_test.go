// Package invariance tests that no tuning changes a job's result.
package invariance

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spindle/spindle/internal/codec"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/mrclient"
	"github.com/spindle/spindle/mrclient/mrtest"
)

func TestMain(m *testing.M) {
	var programs []mrclient.Program
	for _, s := range subjects {
		programs = append(programs, s.program)
	}
	mrclient.ServeRole(programs...)
	m.Run()
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomLines have hot words, rare words, long shared prefixes, and zero and high bytes.
func randomLines(r *rand.Rand, size int) (lines []string) {
	for size > 0 {
		words := make([]string, r.IntN(8))
		for i := range words {
			words[i] = pick(r, "", "", "w", "w\x00", "\xff", "http://example.org/a/long/shared/prefix/") + strconv.Itoa(r.IntN(1<<r.IntN(20)))
		}
		lines = append(lines, strings.Join(words, " "))
		size -= len(lines[len(lines)-1]) + 1
	}
	return lines
}

var codecs = []*codec.Codec{nil, nil, nil, codec.Gzip, codec.Zstd, codec.Deflate, codec.Snappy, codec.LZ4}

// randomFiles cuts lines into a few files, each with its own codec.
func randomFiles(t *testing.T, r *rand.Rand, lines []string) map[string]string {
	files := map[string]string{}
	for some := range slices.Chunk(lines, len(lines)/pick(r, 1, 2, 7)+1) {
		name, text := fmt.Sprint("in/", len(files)), strings.Join(some, "\n")+"\n"
		if c := pick(r, codecs...); c != nil {
			var packed bytes.Buffer
			w, err := c.NewWriter(&packed)
			if err == nil {
				_, err = io.WriteString(w, text)
				err = errors.Join(err, w.Close())
			}
			if err != nil {
				t.Fatal(err)
			}
			name, text = name+c.Suffix, packed.String()
		}
		files[name] = text
	}
	return files
}

func randomSettings(r *rand.Rand, size int) (flags []string) {
	settings := map[string]any{
		"mapreduce.input.fileinputformat.split.maxsize": size/pick(r, 1, 1, 3, 20) + r.IntN(100),
		"mapreduce.task.io.sort.mb":                     pick(r, 1, 1, 2, 100),
		"mapreduce.task.io.sort.factor":                 pick(r, 2, 3, 100),
		"mapreduce.reduce.shuffle.input.buffer.percent": pick(r, 0.0001, 0.001, 0.6),
		"mapreduce.map.output.compress":                 pick(r, true, false),
		"spindle.combine.enabled":                       pick(r, true, true, false),
	}
	if c := pick(r, codecs...); c != nil {
		settings["mapreduce.output.fileoutputformat.compress"] = true
		settings["mapreduce.output.fileoutputformat.compress.codec"] = c.Class
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		flags = append(flags, fmt.Sprint("-D", key, "=", settings[key]))
	}
	return flags
}

func (s subject) check(t *testing.T, input, got, flags []string) {
	t.Helper()
	want := s.answer(input)
	if !s.ordered {
		slices.Sort(got)
		slices.Sort(want)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %d lines that are not the %d of the answer, with %s", s.name, len(got), len(want), flags)
	}
}

func TestSplitsBuffersMergesCodecsAndCombiningNeverChangeAResult(t *testing.T) {
	t.Parallel()
	var spilledTwice, combined, uncombined int
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 3))
		s, size := subjects[int(seed)%len(subjects)], pick(r, 200, 50_000, 2_500_000)
		input := randomLines(r, size)
		flags := append(randomSettings(r, size), fmt.Sprint("--reduces=", pick(r, 1, 2, 5)))
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			result := mrtest.Case{Files: randomFiles(t, r, input), Args: append(flags, "in", "out"), RunOnce: true}.Run(t, s.program)
			s.check(t, input, result.Lines, flags)
			values := counters.Values(result.Counters)
			if values.Get(counters.SpilledRecords) > values.Get(counters.MapOutputRecords) {
				spilledTwice++
			}
			if values.Get(counters.CombineInputRecords) > 0 {
				combined++
			} else if !s.ordered {
				uncombined++
			}
		})
	}
	if spilledTwice == 0 || combined == 0 || uncombined == 0 {
		t.Errorf("the seeds miss a path: %d runs spilled twice, %d combined and %d did not", spilledTwice, combined, uncombined)
	}
}

var printLines = mrclient.Driver[struct{}]{Name: "print", Run: func(s *mrclient.Session, _ struct{}, args []string) error {
	lines, err := s.ReadLines(args[0])
	s.Printf("%s", strings.Join(lines, "\n"))
	return err
}}

// These run on an embedded cluster, with the test's own executable in its containers.
func TestUberAndContainersGiveTheSameResult(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 4))
		s, size, dir := subjects[int(seed)%len(subjects)], pick(r, 50_000, 1_500_000), t.TempDir()
		input := randomLines(r, size)
		for name, content := range randomFiles(t, r, input) {
			if err := errors.Join(os.MkdirAll(filepath.Join(dir, "in"), 0o755), os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		flags := append(randomSettings(r, size), "-Dmapreduce.job.ubertask.maxmaps=1000", "-Dspindle.home="+filepath.Join(dir, "home"), "--conf="+dir)
		for _, uber := range []bool{true, false} {
			out := filepath.Join(dir, fmt.Sprint("uber ", uber))
			var result mrclient.Result
			driver := mrclient.Driver[struct{}]{Name: "one", Jobs: []mrclient.Program{s.program}, Run: func(session *mrclient.Session, _ struct{}, _ []string) (err error) {
				result, err = session.Run(s.program.(mrclient.Step), []string{filepath.Join(dir, "in")}, out)
				return err
			}}
			if code := mrclient.Run(t.Context(), driver, append(flags, fmt.Sprint("-Dmapreduce.job.ubertask.enable=", uber))); code != 0 {
				t.Fatalf("seed %d: exit %d", seed, code)
			}
			if ranUber := counters.Values(result.Counters).Get(counters.TotalLaunchedUberTasks) > 0; ranUber != uber {
				t.Errorf("seed %d: asked for uber=%t, and got %t", seed, uber, ranUber)
			}
			s.check(t, input, strings.Split(mrtest.Case{Args: []string{out}}.Run(t, printLines).Printed, "\n"), append(flags, fmt.Sprint("seed ", seed, ", uber ", uber)))
		}
	}
}
