package mrtest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/spindle/spindle/internal/conf"
	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/internal/vfs"
)

// regrouping is a way that a cluster may combine a key's values, of which there
// are at least two, given other splits or spills.
type regrouping struct {
	name  string
	apply func(values [][]byte, combine func([][]byte) [][]byte, anyOrder bool) [][]byte
}

var regroupings = []regrouping{
	{"on only some of a key's values", func(values [][]byte, combine func([][]byte) [][]byte, _ bool) [][]byte {
		return append(combine(values[1:]), values[0])
	}},
	{"on its own results, in another order", func(values [][]byte, combine func([][]byte) [][]byte, anyOrder bool) [][]byte {
		again := append(combine(values[1:]), values[0])
		if !anyOrder {
			slices.SortFunc(again, bytes.Compare)
		}
		return combine(again)
	}},
}

func runAndCheckCombiner(t testing.TB, job task.Job, run func(task.Job) error) error {
	original := &regrouped{Code: job.Code}
	watched := job
	watched.Code = original
	if err := run(watched); err != nil || !original.combines.Load() || job.Spec.Output.IsZero() {
		return err
	}
	outputOf := func(variant task.Job) (output, error) {
		variant.Spec.Output = vfs.LocalPath(t.TempDir()).Join("out")
		if err := run(variant); err != nil {
			return nil, err
		}
		return readOutput(job.FS, variant.Spec.Output)
	}
	uncombined := job
	uncombined.Conf = job.Conf.Clone()
	conf.CombineEnabled.Set(uncombined.Conf, false)
	want, err := outputOf(uncombined)
	if err != nil {
		return fmt.Errorf("a combiner may never be called, and without it %w", err)
	}

	when := "as usual"
	got, err := readOutput(job.FS, job.Spec.Output)
	for _, way := range regroupings {
		if err == nil && got.differenceFrom(want) == "" {
			variant := job
			variant.Code = &regrouped{Code: job.Code, way: &way}
			got, err = outputOf(variant)
			when = way.name
		}
	}
	if err != nil {
		return fmt.Errorf("with its combiner run %s, %w", when, err)
	}
	difference := got.differenceFrom(want)
	if difference == "" {
		return nil
	}
	if again, err := outputOf(uncombined); err != nil || again.differenceFrom(want) != "" {
		t.Logf("The combiner of %s cannot be checked: the job's output changes from run to run without it.", job.Spec.Job)
		return err
	}
	return fmt.Errorf("the combiner of %s changes the answer. With the combiner run %s, %s without it.\n"+
		"A combiner runs any number of times, on any share of a key's values: for a mean, say, carry the sum and the count, and divide in the reducer",
		job.Spec.Job, when, difference)
}

// regrouped is a job's code with its combiner applied in some way, or as usual if way is nil.
type regrouped struct {
	task.Code
	way      *regrouping
	combines atomic.Bool
}

func (r *regrouped) Mapper(ctx context.Context, a *task.Attempt) task.Mapper {
	mapper := r.Code.Mapper(ctx, a)
	combiner := mapper.Combine
	r.combines.Store(combiner != nil)
	if combiner == nil || r.way == nil {
		return mapper
	}
	mapper.Folds = false
	mapper.Combine = func(key []byte, values task.Values, emit func([]byte)) (err error) {
		combine := func(some [][]byte) (combined [][]byte) {
			if err == nil {
				err = combiner(key, (*valueList)(&some), func(value []byte) { combined = append(combined, bytes.Clone(value)) })
			}
			return combined
		}
		var all [][]byte
		for value, ok := values.NextValue(); ok; value, ok = values.NextValue() {
			all = append(all, bytes.Clone(value))
		}
		for _, value := range r.way.apply(all, combine, mapper.AnyOrder) {
			emit(value)
		}
		return err
	}
	return mapper
}

type valueList [][]byte

func (l *valueList) NextValue() (value []byte, ok bool) {
	if len(*l) == 0 {
		return nil, false
	}
	value, *l = (*l)[0], (*l)[1:]
	return value, true
}
