package mrclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/spindle/spindle/internal/counters"
	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/record"
	"github.com/spindle/spindle/internal/task"
)

const (
	// The input is sampled at this many places, or ten for each reduce.
	minSampleSites = 100
	maxSampleSites = 2000
	// Each place gives keysPerSite keys, drawn from what the mapper emits for
	// recordsPerSite records, or from its first maxEmitsPerSite keys.
	keysPerSite     = 100
	recordsPerSite  = 200
	maxEmitsPerSite = 10_000
	siteBytes       = 32 << 10
	// maxCut is enough of a key to divide any real input.
	maxCut = 1 << 10
)

var errSampled = errors.New("the sample is complete")

// sampleCuts picks the keys that divide the maps' output into equal ranges.
// The same input always gives the same cuts.
func (c *code[K, V]) sampleCuts(ctx context.Context, job task.Job, plan task.Plan) ([][]byte, error) {
	var keys [][]byte
	// A site gives nothing in a file that cannot be split. The range's start
	// stands in for it, and is read further for each such site.
	var heads []site
	shares := map[site]int{}
	for _, s := range sampleSites(plan.Splits, min(max(minSampleSites, 10*plan.Reduces), maxSampleSites)) {
		var found [][]byte
		var err error
		if s.offset > 0 {
			window := record.Range{File: s.within.File, Offset: s.within.Offset + s.offset, Length: min(siteBytes, s.within.Length-s.offset)}
			found, err = c.sample(ctx, job, s.input, window, 1)
		}
		if err != nil {
			return nil, err
		}
		if keys, s.offset = append(keys, found...), 0; len(found) == 0 {
			if shares[s]++; shares[s] == 1 {
				heads = append(heads, s)
			}
		}
	}
	for _, head := range heads {
		found, err := c.sample(ctx, job, head.input, head.within, shares[head])
		if err != nil {
			return nil, err
		}
		// Too few keys are repeated, so that the range weighs as its sites would.
		wanted := shares[head] * min(len(found), keysPerSite)
		for i := range wanted {
			keys = append(keys, found[i*len(found)/wanted])
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	slices.SortFunc(keys, bytes.Compare)
	cuts := make([][]byte, plan.Reduces-1)
	for i := range cuts {
		cuts[i] = keys[(i+1)*len(keys)/plan.Reduces]
	}
	return cuts, nil
}

// site is a place offset bytes into a range of one of the job's inputs.
type site struct {
	input  int
	within record.Range
	offset int64
}

// sampleSites spreads sites evenly over the splits' bytes, and over a small
// input no closer than their windows reach.
func sampleSites(splits []record.Split, count int) []site {
	// A generated range has no bytes, and counts as one window.
	weight := func(r record.Range) int64 {
		if r.File.IsZero() {
			return siteBytes
		}
		return r.Length
	}
	var total, passed, next int64
	for _, split := range splits {
		for _, r := range split.Ranges {
			total += weight(r)
		}
	}
	step := max(total/int64(count), 1<<10)
	var sites []site
	for _, split := range splits {
		for _, r := range split.Ranges {
			for ; next < passed+weight(r); next += step {
				sites = append(sites, site{split.Input, r, min(next-passed, r.Length)})
			}
			passed += weight(r)
		}
	}
	return sites
}

// sample runs a mapper on the start of a range, for that many sites' worth of
// keys. All it does but emit is dropped.
func (c *code[K, V]) sample(ctx context.Context, job task.Job, input int, r record.Range, sites int) ([][]byte, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	t := newTask(ctx, &task.Attempt{
		Assignment: task.Assignment{
			ID:    mrid.AttemptID{Task: mrid.TaskID{Job: job.Spec.ID, Type: mrid.Map}},
			Split: record.Split{Input: input, Ranges: []record.Range{r}},
		},
		Job: job, Counters: new(counters.Set), SetProgress: func(float64) {}, SetMessage: func(string) {},
		CreateOutput: func(string) (io.WriteCloser, error) { return discard{io.Discard}, nil },
	})
	t.readLimit = int64(sites) * recordsPerSite
	var reservoir [][]byte
	codec, random, emitted := c.keys.Clone(), rand.New(rand.NewPCG(uint64(r.Offset), 0)), 0
	err := task.Guard(func() error {
		return c.runMapper(t, func(key K, _ V) {
			if emitted++; emitted > sites*maxEmitsPerSite {
				stop(errSampled)
				return
			}
			encoded := codec.Encode(&key)
			encoded = encoded[:min(len(encoded), maxCut)]
			if len(reservoir) < sites*keysPerSite {
				reservoir = append(reservoir, bytes.Clone(encoded))
			} else if i := random.IntN(emitted); i < len(reservoir) {
				reservoir[i] = append(reservoir[i][:0], encoded...)
			}
		})
	})
	if err != nil && !errors.Is(context.Cause(ctx), errSampled) {
		return nil, fmt.Errorf("%w\n  %s, while sampling for TotalOrder", err, t.attempt.Where())
	}
	return reservoir, nil
}

type discard struct{ io.Writer }

func (discard) Close() error { return nil }
