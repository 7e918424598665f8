package core

import (
	"container/list"
	"iter"
	"time"
)

// watchdog finds the items that have not been touched for too long. All have
// the same patience, so the order of touching is the order of deadlines, and
// every operation takes constant time.
type watchdog[Item comparable] struct {
	patience time.Duration
	queue    list.List
	elements map[Item]*list.Element
}

type watched[Item any] struct {
	item     Item
	deadline time.Time
}

// touch starts an item's time afresh.
func (w *watchdog[Item]) touch(item Item, now time.Time) {
	w.forget(item)
	if w.elements == nil {
		w.elements = map[Item]*list.Element{}
	}
	w.elements[item] = w.queue.PushBack(watched[Item]{item, now.Add(w.patience)})
}

func (w *watchdog[Item]) forget(item Item) {
	if element := w.elements[item]; element != nil {
		w.queue.Remove(element)
		delete(w.elements, item)
	}
}

// next is the earliest deadline, or is zero.
func (w *watchdog[Item]) next() time.Time {
	if w.queue.Len() == 0 {
		return time.Time{}
	}
	return w.queue.Front().Value.(watched[Item]).deadline
}

// overdue forgets and yields each item whose time is up.
func (w *watchdog[Item]) overdue(now time.Time) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for w.queue.Len() > 0 && !now.Before(w.next()) {
			item := w.queue.Front().Value.(watched[Item]).item
			if w.forget(item); !yield(item) {
				return
			}
		}
	}
}
