package writable

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"math"
	"testing"
)

func TestVLongIsHadoops(t *testing.T) {
	// As WritableUtils.writeVLong of Hadoop 3.4.2 writes them.
	for value, want := range map[int64]string{
		0: "00", 127: "7f", 128: "8f80", -112: "90", -113: "8770", 255: "8fff", 256: "8e0100", -257: "860100",
		1 << 32: "8b0100000000", math.MaxInt64: "887fffffffffffffff", math.MinInt64: "807fffffffffffffff",
	} {
		data := AppendVLong(nil, value)
		if got := hex.EncodeToString(data); got != want {
			t.Errorf("%d is written as %s, want %s", value, got, want)
		}
		if got, err := ReadVLong(bytes.NewReader(data)); got != value || err != nil {
			t.Errorf("%d is read as %d, %v", value, got, err)
		}
	}
}

func TestReadText(t *testing.T) {
	text := string(bytes.Repeat([]byte("é"), 100))
	data := AppendText(nil, text)
	if got, err := ReadText(bytes.NewReader(data), len(text)); got != text || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, refused := range [][]byte{data, AppendVLong(nil, -1)} {
		if _, err := ReadText(bytes.NewReader(refused), len(text)-1); err == nil {
			t.Errorf("a length out of bounds was accepted: %x", refused[:1])
		}
	}
	for cut := range data {
		want := io.ErrUnexpectedEOF
		if cut == 0 {
			want = io.EOF
		}
		if _, err := ReadText(bytes.NewReader(data[:cut]), len(text)); !errors.Is(err, want) {
			t.Errorf("cut at %d: got %v, want %v", cut, err, want)
		}
	}
}
