// Package pi estimates π from the share of a square's points that fall inside
// its circle. It reads and writes no file: its maps make their own input, and
// answer through a counter.
package pi

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"github.com/spindle/spindle/mrclient"
)

// Driver prints the estimate, to the digit that Hadoop's example prints.
var Driver = mrclient.Driver[struct{}]{
	Name:    "pi",
	Summary: "Estimate π from SAMPLES evenly spread points in each of MAPS maps",
	Usage:   "MAPS SAMPLES",
	Jobs:    []mrclient.Program{count},
	Run:     estimate,
}

const counterGroup, inside = "Pi", "POINTS_INSIDE"

func estimate(s *mrclient.Session, _ struct{}, args []string) error {
	if len(args) != 2 {
		return mrclient.ErrUsage
	}
	maps, err := strconv.Atoi(args[0])
	if err != nil || maps < 1 {
		return fmt.Errorf("%w: MAPS is %q, not a number from 1 up", mrclient.ErrUsage, args[0])
	}
	samples, err := strconv.ParseInt(args[1], 10, 64)
	if most := math.MaxInt64 / 4 / int64(maps); err != nil || samples < 1 || samples > most {
		return fmt.Errorf("%w: SAMPLES is %q, not a number from 1 to %d", mrclient.ErrUsage, args[1], most)
	}
	result, err := s.Run(count.With(points{maps, samples}), nil, "")
	if err != nil {
		return err
	}
	pi := big.NewRat(4*result.Counters[counterGroup][inside], int64(maps)*samples)
	s.Printf("Estimated value of Pi is %s\n", pi.FloatString(20))
	return nil
}

type points struct {
	Maps   int
	PerMap int64
}

type nothing = struct{}

var count = mrclient.Define("pi", "", points{}, func(p points) (mrclient.Job[nothing, nothing], error) {
	return mrclient.Job[nothing, nothing]{
		Inputs:  []mrclient.Input[nothing, nothing]{mrclient.Generate(p.Maps, p.countInside)},
		MapOnly: true,
		Output:  mrclient.NoOutput(),
	}, nil
})

const pointsPerBatch = 1 << 22

func (p points) countInside(t *mrclient.Task, index int, _ func(nothing, nothing)) error {
	first := int64(index) * p.PerMap
	xs, ys := newHalton(2, first), newHalton(3, first)
	// Between batches a long map shows that it is alive, and stops if it is not wanted.
	for done := int64(0); done < p.PerMap && t.Context().Err() == nil; {
		var hits int64
		for stop := min(p.PerMap, done+pointsPerBatch); done < stop; done++ {
			// The conversions round each square, as Java does on every processor.
			if x, y := xs.next()-0.5, ys.next()-0.5; float64(x*x)+float64(y*y) <= 0.25 {
				hits++
			}
		}
		t.Counter(counterGroup, inside).Add(hits)
		t.SetStatus(fmt.Sprintf("%d of %d points", done, p.PerMap))
	}
	return t.Context().Err()
}
