package mrclient

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/task"
)

const (
	namedBufferSize = 64 << 10
	// roomyFiles is how many may have a compressor of their own, which takes megabytes.
	roomyFiles = 8
	// namedGroup counts each named output's records, as Hadoop can.
	namedGroup = "org.apache.hadoop.mapreduce.lib.output.MultipleOutputs"
	// maxNameElement leaves room for the task's number and a suffix within the
	// 255 bytes that file systems allow.
	maxNameElement = 230
	maxNameLength  = 1000
)

// NamedOutput is output beside the part files, with types and a format of its
// own. Maps and reduces may emit to it, once it is listed in the job's
// NamedOutputs. Its files are committed with the rest of the job's output.
type NamedOutput[K, V any] struct {
	// Name starts the files' names: "rejects" gives rejects-m-00000 and so on,
	// and "rejects/part" gives a folder. A task that emits nothing makes no file.
	Name   string
	Format OutputFormat
}

// AnyNamedOutput is a [NamedOutput] of any types.
type AnyNamedOutput interface {
	name() string
	check(c *conf.Conf) error
}

// Emit writes a record. Like a task's own emit, it must not be called from two
// goroutines at once, and its failure fails the attempt.
func (o NamedOutput[K, V]) Emit(t *Task, key K, value V) { o.EmitIn(t, "", key, value) }

// EmitIn writes a record to a file in a subfolder of the output, such as
// "year=2024/month=01". A folder that would lead elsewhere fails the job, as do
// more files in one task than spindle.output.max-named-files.
func (o NamedOutput[K, V]) EmitIn(t *Task, folder string, key K, value V) {
	file, isOpen := t.named.byPlace[namedPlace{folder, o.Name}].(*outputFile[K, V])
	if !isOpen {
		if t.outputErr != nil {
			return
		}
		var err error
		if file, err = o.start(t, strings.Clone(folder)); err != nil {
			t.outputErr = task.Failure{Cause: fmt.Errorf("the named output %q: %w", o.Name, err)}
			return
		}
	}
	file.emit(key, value)
}

func (o NamedOutput[K, V]) start(t *Task, folder string) (*outputFile[K, V], error) {
	c, base := t.attempt.Job.Conf, o.Name
	declared, err := findNamed[K, V](t.named.declared, o.Name)
	if err != nil {
		return nil, err
	}
	if folder != "" {
		if err := checkOutputName(folder); err != nil {
			return nil, fmt.Errorf("the folder %.*q %w", maxShownKey, folder, err)
		}
		base = folder + "/" + base
	}
	if limit := conf.MaxNamedFiles.Get(c); len(t.named.files) >= limit {
		return nil, fmt.Errorf("a task may write %d named files, and %s is one more: use fewer folders or more reduces, or raise %s",
			limit, base, conf.MaxNamedFiles.Name())
	}
	format, err := bindFormat[K, V](declared.Format, namedConf(c))
	if err != nil {
		return nil, err
	}
	file := &outputFile[K, V]{
		task: t, format: format, name: t.fileName(base),
		buffer:  outputBuffer{size: namedBufferSize, frugal: len(t.named.files) >= roomyFiles},
		written: Counter{t.attempt.Counters.Counter(counters.ID{Group: namedGroup, Name: o.Name})},
	}
	t.named.add(namedPlace{folder, o.Name}, file)
	return file, nil
}

func findNamed[K, V any](declared []AnyNamedOutput, name string) (NamedOutput[K, V], error) {
	for _, candidate := range declared {
		if pointer, isPointer := candidate.(*NamedOutput[K, V]); isPointer {
			candidate = *pointer
		}
		if output, matches := candidate.(NamedOutput[K, V]); matches && output.Name == name {
			return output, nil
		}
	}
	return NamedOutput[K, V]{}, fmt.Errorf("list it, with the types %s, in the job's NamedOutputs, "+
		"and emit to it from a mapper or a reducer, never a combiner", describeTypes[K, V]())
}

// namedConf drops the settings that are about the part files' types.
func namedConf(c *conf.Conf) *conf.Conf {
	c = c.Clone()
	conf.OutputKeyClass.Set(c, "")
	conf.OutputValueClass.Set(c, "")
	return c
}

func (o NamedOutput[K, V]) name() string { return o.Name }

func (o NamedOutput[K, V]) check(c *conf.Conf) error {
	switch err := checkOutputName(o.Name); {
	case err != nil:
		return fmt.Errorf("its name %w", err)
	case o.Name == conf.OutputBaseName.Get(c):
		return errors.New("its files would be the job's part files: choose another name")
	case o.Format.kind == noOutput || o.Format.oldNames:
		return errors.New("NoOutput and WithOldNames are only for the job's Output")
	}
	return checkFormat[K, V](o.Format, namedConf(c))
}

func checkNamedOutputs(outputs []AnyNamedOutput, c *conf.Conf) error {
	for i, output := range outputs {
		if slices.ContainsFunc(outputs[:i], func(other AnyNamedOutput) bool { return other.name() == output.name() }) {
			return fmt.Errorf("two named outputs are called %q", output.name())
		}
		if err := output.check(c); err != nil {
			return fmt.Errorf("the named output %q: %w", output.name(), err)
		}
	}
	return nil
}

// checkOutputName keeps a path within the output, on any file system. Its
// error continues a sentence about the path.
func checkOutputName(name string) error {
	if len(name) > maxNameLength {
		return fmt.Errorf("is longer than %d bytes", maxNameLength)
	}
	for element := range strings.SplitSeq(name, "/") {
		switch {
		case element == "" || element == "." || element == "..":
			return errors.New(`must be a path within the output, with no empty, "." or ".." part`)
		case element == "_temporary" || element == "_SUCCESS":
			return fmt.Errorf("holds %s, which the job's commit needs for itself", element)
		case len(element) > maxNameElement:
			return fmt.Errorf("has a part longer than %d bytes", maxNameElement)
		case strings.ContainsAny(element, `\:`) || strings.ContainsFunc(element, unicode.IsControl):
			return errors.New("holds a colon, a backslash or a control character: escape it, as url.QueryEscape does")
		}
	}
	return nil
}

type namedPlace struct{ folder, name string }

type closableFile interface{ close() error }

// namedFiles are the files of named outputs that a task has open.
type namedFiles struct {
	declared []AnyNamedOutput
	byPlace  map[namedPlace]closableFile
	files    []closableFile
}

func (n *namedFiles) add(place namedPlace, file closableFile) {
	if n.byPlace == nil {
		n.byPlace = map[namedPlace]closableFile{}
	}
	n.byPlace[place], n.files = file, append(n.files, file)
}

// withNamedOutputs runs a mapper or a reducer, which may emit to declared.
func (t *Task) withNamedOutputs(declared []AnyNamedOutput, run func() error) error {
	t.named, t.attempt.EmitErr = namedFiles{declared: declared}, t.failed
	err := run()
	if failure := t.failed(); failure != nil {
		return failure
	}
	for i := 0; i < len(t.named.files) && err == nil; i++ {
		err = t.named.files[i].close()
	}
	return err
}
