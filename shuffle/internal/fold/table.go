// Package fold combines a map's values by key, in a hash table, before they
// reach the sort.
package fold

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/spindle/spindle/internal/task"
	"github.com/spindle/spindle/shuffle/internal/memory"
)

const (
	// batchSize is how many records are prefetched together.
	batchSize = 32
	minSlots  = 256
	// trialKeys is how many keys the table takes in before it asks whether it
	// pays. Uniform keys repeat late, so an early verdict would be wrong.
	trialKeys = 1 << 20
	// maxLongKey is the longest key that is worth copying into the table.
	maxLongKey = 4 << 10
)

type slot[V any] struct {
	key   packedKey
	value V
}

// batch holds records whose slots are on their way into the cache.
type batch[V any] struct {
	records  [batchSize]slot[V]
	homes    [batchSize]uint32
	count    int
	longKeys []byte
}

// Table folds values of a type that holds no pointers.
//
// A big table misses the cache on most rare keys, so records are not probed as
// they come: Add fills one batch while the slots of the one before are being
// prefetched. When the table is full it is drained into its sink. If by then
// too few records have met their key again, it steps aside, and later records
// go straight to the sink.
type Table[V any] struct {
	filling, waiting *batch[V]
	// shift turns a hash into an index of slots, whose length is a power of two.
	shift    uint
	slots    []slot[V]
	keys     int
	combine  func(a, b V) V
	sink     func(key []byte, value V)
	seed     maphash.Seed
	region   memory.Region
	maxSlots int
	// longKeys holds each long key behind its two-byte length.
	longKeys   []byte
	longRegion memory.Region
	sinceDrain int
	asideNow   bool
	guard      task.EmitGuard
	stats      Stats
	err        error
}

// Stats counts what the table took in and what it passed on. Records that went
// straight to the sink are in neither.
type Stats struct {
	In, InKeyBytes, Out, OutKeyBytes int64
}

// New makes a table that uses at most size bytes. The sink borrows its key.
func New[V any](size int, combine func(a, b V) V, sink func(key []byte, value V)) (*Table[V], error) {
	t := &Table[V]{filling: new(batch[V]), waiting: new(batch[V]), combine: combine, sink: sink, seed: maphash.MakeSeed()}
	// Half is for slots; growing needs half as much again; the rest is for long keys.
	fitting := min(size/2, 1<<31) / t.slotSize()
	t.maxSlots = max(minSlots, 1<<bits.Len(uint(fitting))>>1)
	var err error
	if t.longRegion, err = memory.Map(max(size/4, 4*batchSize*maxLongKey)); err != nil {
		return nil, err
	}
	t.longKeys = t.longRegion[:0]
	if t.resize(minSlots); t.err != nil {
		t.Free()
		return nil, t.err
	}
	return t, nil
}

func (t *Table[V]) slotSize() int { return int(unsafe.Sizeof(slot[V]{})) }

// Add folds value into key's. The key is copied.
func (t *Table[V]) Add(key string, value V) {
	t.guard.Enter()
	if !canOverread(key) || t.asideNow {
		t.addUnusual(key, value)
		t.guard.Leave()
		return
	}
	packed, b := packByOverread(key), t.filling
	i := b.count % batchSize
	b.records[i] = slot[V]{packed, value}
	b.homes[i] = uint32(packed.mix() >> (t.shift & 63))
	if b.count++; b.count == batchSize {
		t.rotate()
	}
	t.guard.Leave()
}

func (t *Table[V]) addUnusual(key string, value V) {
	if t.asideNow || len(key) > maxLongKey {
		t.sink(unsafe.Slice(unsafe.StringData(key), len(key)), value)
		return
	}
	b := t.filling
	var packed packedKey
	if len(key) <= maxInline {
		packed = packByCopy(key)
	} else {
		packed = packedKey{maphash.String(t.seed, key), longTag | uint64(len(b.longKeys))}
		b.longKeys = append(binary.LittleEndian.AppendUint16(b.longKeys, uint16(len(key))), key...)
	}
	b.records[b.count] = slot[V]{packed, value}
	b.homes[b.count] = uint32(packed.hash() >> t.shift)
	if b.count++; b.count == batchSize {
		t.rotate()
	}
}

// rotate starts prefetching for the batch just filled, and probes the one before.
func (t *Table[V]) rotate() {
	var offsets [batchSize]uint32
	for i := range offsets {
		offsets[i] = t.filling.homes[i] * uint32(t.slotSize())
	}
	memory.Prefetch(unsafe.Pointer(unsafe.SliceData(t.slots)), offsets[:])
	t.probe(t.waiting)
	t.filling, t.waiting = t.waiting, t.filling
	if t.keys > len(t.slots)/2 || cap(t.longKeys)-len(t.longKeys) < 3*batchSize*maxLongKey {
		t.makeRoom()
	}
}

func (t *Table[V]) probe(b *batch[V]) {
	slots, mask, keyBytes := t.slots, uint32(len(t.slots)-1), 0
	for i := range b.records[:b.count] {
		record, at := &b.records[i], b.homes[i]
		if record.key.isLong() {
			keyBytes += t.probeLong(record, at, longKey(b.longKeys, record.key))
			continue
		}
		keyBytes += int(record.key.high>>56) - 1
		for ; ; at = (at + 1) & mask {
			s := &slots[at]
			if (s.key.low^record.key.low)|(s.key.high^record.key.high) == 0 {
				s.value = t.combine(s.value, record.value)
				break
			}
			if s.key.high == 0 {
				*s = *record
				t.keys++
				break
			}
		}
	}
	t.sinceDrain += b.count
	t.stats.In += int64(b.count)
	t.stats.InKeyBytes += int64(keyBytes)
	b.count, b.longKeys = 0, b.longKeys[:0]
}

func (t *Table[V]) probeLong(record *slot[V], at uint32, key []byte) (keyBytes int) {
	for ; ; at = (at + 1) & uint32(len(t.slots)-1) {
		s := &t.slots[at]
		if s.key.low == record.key.low && s.key.isLong() && string(longKey(t.longKeys, s.key)) == string(key) {
			s.value = t.combine(s.value, record.value)
			return len(key)
		}
		if s.key.high == 0 {
			*s = slot[V]{packedKey{record.key.low, longTag | uint64(len(t.longKeys))}, record.value}
			t.longKeys = append(binary.LittleEndian.AppendUint16(t.longKeys, uint16(len(key))), key...)
			t.keys++
			return len(key)
		}
	}
}

func longKey(store []byte, key packedKey) []byte {
	stored := store[key.high&^longTag:]
	return stored[2 : 2+binary.LittleEndian.Uint16(stored)]
}

func (t *Table[V]) makeRoom() {
	// The waiting batch's homes hold only for the table as it is now.
	t.probe(t.waiting)
	pays := t.sinceDrain > t.keys+t.keys/4
	canGrow := t.keys > len(t.slots)/2 && len(t.slots) < t.maxSlots && cap(t.longKeys)-len(t.longKeys) >= 3*batchSize*maxLongKey
	if canGrow && (pays || t.keys < trialKeys) {
		// Small tables grow faster, to be rehashed less often.
		growth := 2
		if len(t.slots) < 1<<19 {
			growth = 8
		}
		t.resize(min(len(t.slots)*growth, t.maxSlots))
		return
	}
	t.drain()
	clear(t.slots)
	t.asideNow = !pays
}

func (t *Table[V]) resize(count int) {
	region, err := memory.Map(count * t.slotSize())
	if err != nil {
		t.err, t.asideNow = err, true
		return
	}
	old, oldRegion := t.slots, t.region
	t.region, t.slots, t.shift = region, memory.As[slot[V]](region), uint(64-bits.TrailingZeros(uint(count)))
	for i := range old {
		if old[i].key.high == 0 {
			continue
		}
		at := int(old[i].key.hash() >> t.shift)
		for t.slots[at].key.high != 0 {
			at = (at + 1) & (count - 1)
		}
		t.slots[at] = old[i]
	}
	oldRegion.Free()
}

func (t *Table[V]) drain() {
	var inline [16]byte
	for i := range t.slots {
		s := &t.slots[i]
		if s.key.high == 0 {
			continue
		}
		var key []byte
		if s.key.isLong() {
			key = longKey(t.longKeys, s.key)
		} else {
			key = s.key.unpack(&inline)
		}
		t.stats.OutKeyBytes += int64(len(key))
		t.sink(key, s.value)
	}
	t.stats.Out += int64(t.keys)
	t.keys, t.sinceDrain, t.longKeys = 0, 0, t.longKeys[:0]
}

// Finish sends all that the table holds to the sink, and frees it.
func (t *Table[V]) Finish() error {
	t.probe(t.waiting)
	t.probe(t.filling)
	t.drain()
	t.Free()
	return t.err
}

// Stats counts up to the last batch probed.
func (t *Table[V]) Stats() Stats { return t.stats }

// Free releases the memory, dropping what it holds.
func (t *Table[V]) Free() {
	t.slots, t.longKeys, t.asideNow = nil, nil, true
	t.region.Free()
	t.longRegion.Free()
}
