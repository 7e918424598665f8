package fetch

import (
	"slices"
	"testing"
	"time"

	"github.com/spindle/spindle/internal/mrid"
	"github.com/spindle/spindle/internal/task"
)

func output(index, try int, address string) task.MapOutput {
	return task.MapOutput{Attempt: mrid.AttemptID{Task: mrid.TaskID{Type: mrid.Map, Index: index}, Attempt: try}, Address: address}
}

func TestAHostIsAskedForOneBatchAtATime(t *testing.T) {
	q, now := newQueue(25, time.Minute), time.Unix(1, 0)
	for index := range 25 {
		q.announce(output(index, 0, "a"))
	}
	first, _ := q.next(now)
	if during, _ := q.next(now); len(first.maps) != 20 || len(during.maps) != 0 {
		t.Fatalf("batches of %d and %d at once, want 20 and none", len(first.maps), len(during.maps))
	}
	q.finish(first, 20, now)
	if second, _ := q.next(now); len(second.maps) != 5 || q.remaining != 5 {
		t.Errorf("then a batch of %d with %d remaining, want 5 and 5", len(second.maps), q.remaining)
	}
}

func TestOnlyTheFailingOutputIsGivenUpOn(t *testing.T) {
	q, now := newQueue(3, 10*time.Second), time.Unix(1, 0)
	for index := range 3 {
		q.announce(output(index, 0, "a"))
	}
	missing := output(1, 0, "a").Attempt
	for range 100 {
		b, wake := q.next(now)
		if len(b.maps) == 0 {
			now = wake
			continue
		}
		fetched := len(b.maps)
		if slices.Contains(b.maps, missing) {
			fetched = 0
		}
		if q.finish(b, fetched, now) {
			if b.maps[0] != missing || q.remaining != 1 || now.Before(time.Unix(11, 0)) {
				t.Errorf("gave up on %v at %v with %d remaining", b.maps, now, q.remaining)
			}
			return
		}
	}
	t.Error("never gave up")
}

func TestAMapIsFetchedOnceThoughItIsRerunMeanwhile(t *testing.T) {
	q, now := newQueue(1, 0), time.Unix(1, 0)
	q.announce(output(0, 0, "a"))
	b, _ := q.next(now)
	q.announce(output(0, 1, "b"))
	during, _ := q.next(now)
	q.finish(b, 1, now)
	if after, _ := q.next(now); len(during.maps)+len(after.maps) != 0 || q.remaining != 0 {
		t.Errorf("also asked for %v and %v, with %d remaining", during, after, q.remaining)
	}
}
