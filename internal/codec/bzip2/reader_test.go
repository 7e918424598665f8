package bzip2

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/spindle/spindle/internal/codec/bzip2/bzip2test"
)

// readInRanges joins what each range owns.
func readInRanges(file []byte, size int) ([]byte, error) {
	var text []byte
	for offset := 0; offset < len(file); offset += size {
		r := NewRangeReader(iotest.HalfReader(bytes.NewReader(file[offset:])), int64(offset), int64(offset+size))
		var own []byte
		for buffer := make([]byte, 1<<10); int64(len(own)) <= r.Boundary(); {
			n, err := r.Read(buffer)
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return nil, err
			}
			own = append(own, buffer[:n]...)
		}
		text = append(text, own[:min(int64(len(own)), r.Boundary())]...)
	}
	return text, nil
}

// spelling returns text whose block lists its alphabet with the bits of magic.
func spelling(magic uint64) (text []byte) {
	for bit := range magicBits {
		if magic>>(magicBits-1-bit)&1 == 1 {
			text = append(text, byte('@'+bit))
		}
	}
	return text
}

func joinedStreams() (file, text []byte) {
	pieces := [][]byte{[]byte("one\ntw"), spelling(blockMagic), []byte("ooooooo\n"), spelling(endMagic), []byte("x")}
	file = slices.Concat(bzip2test.Stream(), bzip2test.Stream(pieces[:3]...), bzip2test.Stream(), bzip2test.Stream(pieces[3:]...))
	return file, slices.Concat(pieces...)
}

func TestRangesGiveEachBlockOnceDespiteFalseMagicNumbers(t *testing.T) {
	file, want := joinedStreams()
	stored, magics := window{source: bytes.NewReader(file)}, 0
	for at, found := stored.findMagic(0, 1<<30); found; at, found = stored.findMagic(at+1, 1<<30) {
		magics++
	}
	if blocks, ends, chance := 5, 4, 2; magics != blocks+ends+chance {
		t.Fatalf("the file holds %d magic numbers", magics)
	}
	for size := 1; size <= len(file); size += 1 + size/8 {
		if got, err := readInRanges(file, size); err != nil || !bytes.Equal(got, want) {
			t.Errorf("ranges of %d bytes gave %q, %v", size, got, err)
		}
	}
}

func TestSomeRangeFindsDamage(t *testing.T) {
	pieces := [][]byte{[]byte("one\n"), []byte("two\n"), []byte("three\n")}
	file, want := bzip2test.Stream(pieces...), slices.Concat(pieces...)
	for at := range file {
		if _, err := readInRanges(file[:at], 40); at > 0 && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut at byte %d: %v", at, err)
		}
		// Some bits are unused, so a change may be harmless.
		damaged := slices.Clone(file)
		damaged[at] ^= 0x10
		if got, err := readInRanges(damaged, 40); err == nil && !bytes.Equal(got, want) {
			t.Errorf("damage at byte %d gave %q", at, got)
		}
	}
}

func TestAWholeStreamsChecksumIsChecked(t *testing.T) {
	file := bzip2test.Stream([]byte("one\n"))
	file[len(file)-2] ^= 1
	if _, err := io.ReadAll(NewReader(bytes.NewReader(file))); !errors.Is(err, errStreamSum) {
		t.Errorf("got %v", err)
	}
}

func FuzzAgreesWithTheStandardLibrary(f *testing.F) {
	file, _ := joinedStreams()
	f.Add(file, uint8(30))
	f.Add(file[:100], uint8(200))
	f.Fuzz(func(t *testing.T, file []byte, size uint8) {
		want, wantErr := io.ReadAll(bzip2.NewReader(bytes.NewReader(file)))
		got, err := io.ReadAll(NewReader(bytes.NewReader(file)))
		if len(file) > 0 && (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
		}
		if got, err := readInRanges(file, int(size)+16); wantErr == nil && (err != nil || !bytes.Equal(got, want)) {
			t.Fatalf("ranges gave %q, %v; want %q", got, err, want)
		}
	})
}
