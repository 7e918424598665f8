package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strconv"
)

var digestSeed = maphash.MakeSeed()

// A digest stands for a multiset of keys: their number and the sum of their
// hashes. Neither depends on order or on grouping, so one pass over a job's
// input gives the digest that its output must have, with no table and no sort.
type digest struct{ records, sum uint64 }

func (d *digest) add(key []byte, times uint64) {
	d.records += times
	d.sum += times * maphash.Bytes(digestSeed, key)
}

// A job says what a right answer is.
type job struct {
	// split cuts the input and the output into records.
	split bufio.SplitFunc
	// read adds the keys of an input record.
	read func(d *digest, record []byte)
	// parse returns the key of an output record, and for how many of the input's it stands.
	parse func(record []byte) (key []byte, times uint64, err error)
	// orderedBytes is how much of a key is in order, if not all of it.
	orderedBytes int
	// totalOrder extends the order within each part across the parts.
	totalOrder bool
	// grouped jobs write each key once.
	grouped bool
}

var (
	countWords   = &job{split: splitLines, read: readWords, parse: parseCount, grouped: true}
	measureWords = &job{split: splitLines, read: readWords, parse: parseCountAndBytes, grouped: true}
	sortLines    = &job{split: splitLines, read: readWhole, parse: parseWhole, totalOrder: true}
	sortRows     = &job{split: splitRows, read: readWhole, parse: parseWhole, totalOrder: true, orderedBytes: rowKeySize}
	streamLines  = &job{split: splitLines, read: readWhole, parse: parseStreamed}
)

// expect works out the digest of the right answer.
func (j *job) expect(input io.Reader) (digest, error) {
	var want digest
	records := j.scan(input)
	for records.Scan() {
		j.read(&want, records.Bytes())
	}
	return want, records.Err()
}

// check fails unless the parts, in their order, are the right answer.
func (j *job) check(want digest, parts []io.Reader) error {
	var got digest
	var previous []byte
	var keyHashes []uint64
	for i, part := range parts {
		if !j.totalOrder {
			previous = previous[:0]
		}
		records := j.scan(part)
		for records.Scan() {
			key, times, err := j.parse(records.Bytes())
			if err != nil {
				return fmt.Errorf("part %d has %q: %w", i, records.Bytes(), err)
			}
			got.add(key, times)
			if j.grouped {
				keyHashes = append(keyHashes, maphash.Bytes(digestSeed, key))
			}
			if j.orderedBytes > 0 {
				key = key[:j.orderedBytes]
			}
			if bytes.Compare(key, previous) < 0 {
				return fmt.Errorf("part %d is out of order: %q follows %q", i, key, previous)
			}
			previous = append(previous[:0], key...)
		}
		if err := records.Err(); err != nil {
			return fmt.Errorf("part %d: %w", i, err)
		}
	}
	slices.Sort(keyHashes)
	switch {
	case len(slices.Compact(keyHashes)) != len(keyHashes):
		return errors.New("a key is written more than once")
	case got.records != want.records:
		return fmt.Errorf("the output stands for %d records, and the input has %d", got.records, want.records)
	case got != want:
		return errors.New("the output's records are not the input's")
	}
	return nil
}

func (j *job) scan(r io.Reader) *bufio.Scanner {
	records := bufio.NewScanner(r)
	records.Buffer(make([]byte, 1<<20), 64<<20)
	records.Split(j.split)
	return records
}

func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return needMore(data, atEOF)
}

func splitRows(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) >= rowSize {
		return rowSize, data[:rowSize], nil
	}
	return needMore(data, atEOF)
}

func needMore(data []byte, atEOF bool) (int, []byte, error) {
	if atEOF && len(data) > 0 {
		return 0, nil, errors.New("the last record is cut short")
	}
	return 0, nil, nil
}

func readWhole(d *digest, record []byte) { d.add(record, 1) }

func readWords(d *digest, line []byte) {
	for word := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == '\t' || r == '\r' || r == '\f' }) {
		d.add(word, 1)
	}
}

func parseWhole(record []byte) ([]byte, uint64, error) { return record, 1, nil }

func parseStreamed(record []byte) ([]byte, uint64, error) {
	line, found := bytes.CutSuffix(record, []byte("\t"))
	if !found {
		return nil, 0, errors.New("no tab ends the key")
	}
	return line, 1, nil
}

// parseCount cuts off the last field, which is a number from 1 up.
func parseCount(record []byte) ([]byte, uint64, error) {
	tab := bytes.LastIndexByte(record, '\t')
	count, err := strconv.ParseUint(string(record[tab+1:]), 10, 64)
	if tab < 0 || err != nil || count == 0 {
		return nil, 0, errors.New("it does not end in a tab and a count")
	}
	return record[:tab], count, nil
}

func parseCountAndBytes(record []byte) ([]byte, uint64, error) {
	rest, size, err := parseCount(record)
	if err != nil {
		return nil, 0, err
	}
	word, count, err := parseCount(rest)
	if err == nil && size != count*uint64(len(word)) {
		err = errors.New("its bytes are not its count times its length")
	}
	return word, count, err
}
