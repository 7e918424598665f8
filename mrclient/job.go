package mrclient

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spindle/spindle/mrclient/internal/typed"
)

// Job is a MapReduce job whose maps emit keys of type K and values of type V.
//
// K and V may be strings, []byte, numbers, booleans, or structs and arrays of
// those. Each reduce gets its keys in ascending order, and each key's values in
// ascending order too: strings by their bytes, and structs field by field. A
// field tagged `spindle:"desc"` sorts the other way.
//
// Name and one of Map and Inputs are required.
type Job[K, V any] struct {
	// Name tells the job from the others in its executable.
	Name string
	// Summary is one line for --help.
	Summary string

	// Map is called for each line of the input paths. It must not call emit
	// from two goroutines at once.
	Map func(t *Task, line string, emit func(K, V)) error
	// Inputs replaces Map when the input is not lines, or has several parts,
	// or the mapper keeps state. See [Read], [ReadAll] and [Generate].
	Inputs []Input[K, V]

	// Combine folds two of a key's values into one. It is applied any number
	// of times, in any order, so it must be associative and commutative. With
	// no reducer, it also gives each key's result.
	Combine func(a, b V) V
	// CombineGroup is a combiner in the shape of a reducer, in place of
	// Combine. It sees some of a key's values, any number of times or never.
	CombineGroup func(t *Task, key K, values Values[V], emit func(V)) error

	// Partition picks the reduce for a key, from 0 to reduces-1. By default
	// keys are hashed as Hadoop hashes them.
	Partition func(key K, reduces int) int
	// TotalOrder gives each reduce a range of keys, so that the part files,
	// joined in order, are sorted. The ranges come from running the mapper on
	// a sample of the input beforehand.
	TotalOrder bool
	// Descending reverses the order of keys.
	Descending bool

	// Reduce is called for each key. With no reducer and no Combine, records
	// are written as they are, in order.
	Reduce func(t *Task, key K, values Values[V], emit func(K, V)) error
	// Reducer replaces Reduce when the output has other types, or the reducer
	// keeps state. See [ReduceTo] and [ReduceAll].
	Reducer Reducer[K, V]
	// Reduces, if not 0, fixes the number of reduces, whatever is configured.
	Reduces int
	// MapOnly writes what the maps emit, unsorted, and runs no reduce.
	MapOnly bool

	// Output is the format of the part files. By default it is [TextOutput].
	Output OutputFormat
	// NamedOutputs lists each [NamedOutput] that the job emits to.
	NamedOutputs []AnyNamedOutput

	// Files are side files: every task can read them, through [Task.SideFile].
	// Each is a path or URI, with "#name" after it to give it another name. A
	// bare path is on fs.defaultFS, as an input is; that of --file is always local.
	Files []string
	// Archives are like Files, but are unpacked, and tasks find a folder.
	Archives []string

	// Settings are configuration keys for this job. They beat the site files
	// and yield to -D.
	Settings map[string]string
}

// check finds the mistakes that the compiler cannot.
func (j Job[K, V]) check() error {
	for _, in := range j.Inputs {
		if in.formatErr != nil {
			return in.formatErr
		}
	}
	hasReducer := j.Reduce != nil || j.Reducer.run != nil
	shuffles := hasReducer || j.Combine != nil || j.CombineGroup != nil || j.Partition != nil || j.TotalOrder || j.Descending
	switch {
	case (j.Map == nil) == (len(j.Inputs) == 0):
		return errors.New("set either Map or Inputs")
	case slices.ContainsFunc(j.Inputs, func(in Input[K, V]) bool { return in.run == nil }):
		return errors.New("make each of Inputs with Read, ReadAll or Generate")
	case j.Combine != nil && j.CombineGroup != nil:
		return errors.New("set Combine or CombineGroup, not both")
	case j.CombineGroup != nil && !hasReducer:
		return errors.New("CombineGroup may never be called, so it needs a reducer as well")
	case j.Partition != nil && j.TotalOrder:
		return errors.New("set Partition or TotalOrder, not both")
	case j.Reduce != nil && j.Reducer.run != nil:
		return errors.New("set Reduce or Reducer, not both")
	case j.Output.kind == noOutput && len(j.NamedOutputs) > 0:
		return errors.New("NoOutput leaves NamedOutputs no folder; to have no empty part files, use TextOutput().Lazy()")
	case j.Reduces < 0:
		return errors.New("Reduces is negative") //nolint:staticcheck // a field's name
	case j.MapOnly && (shuffles || j.Reduces > 0):
		return errors.New("a MapOnly job has no shuffle, and so no combiner, partitions, order or reducer")
	}
	return nil
}

// compile checks the job and fills in its defaults.
func (j Job[K, V]) compile() (compiledJob, error) {
	if err := j.check(); err != nil {
		return nil, err
	}
	c := &code[K, V]{Job: j}
	if j.Map != nil {
		c.Inputs = []Input[K, V]{Read(Lines(), j.Map)}
	}
	switch {
	case j.Reduce != nil:
		c.Reducer = ReduceTo(j.Reduce)
	case j.Reducer.run == nil && j.Combine != nil:
		c.Reducer = ReduceTo(folding[K](j.Combine))
	case j.Reducer.run == nil:
		c.Reducer = identity[K, V]()
	}
	if j.MapOnly {
		return c, nil
	}
	var err error
	if c.keys, err = typed.For[K](j.Descending); err != nil {
		return nil, fmt.Errorf("the key type: %w", err)
	}
	if c.values, err = typed.For[V](false); err != nil {
		return nil, fmt.Errorf("the value type: %w", err)
	}
	return c, nil
}
