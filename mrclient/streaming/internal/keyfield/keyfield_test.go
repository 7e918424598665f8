package keyfield

import (
	"bytes"
	"cmp"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func mustParse(t *testing.T, options, separator string) Spec {
	t.Helper()
	spec, err := Parse(options, separator)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestPartsOfAKey(t *testing.T) {
	for options, want := range map[string]string{
		"-k1,1": "ab", "-k2,2": "cde", "-k 2": "cde::::f", "-k3,3": "", "-k4,9": "f", "-k2.2,2.2": "d", "-k1.2,1.5": "b::c",
		"-k2,1": "", "-n": "ab::cde::::f", "-k5": "missing", "-k4.2": "missing",
	} {
		spec := mustParse(t, options, "::")
		got, found := spec.cut([]byte("ab::cde::::f"), spec.Parts[0])
		if !found {
			got = []byte("missing")
		}
		if string(got) != want {
			t.Errorf("%s gives %q, want %q", options, got, want)
		}
	}
}

func TestParseRefusesWhatItWouldIgnore(t *testing.T) {
	for _, options := range []string{"-k", "k1", "-k0", "-k1.0", "-k1,2f", "-u", "-k1,", "-k99999999999"} {
		if _, err := Parse(options, "\t"); err == nil {
			t.Errorf("%q is accepted", options)
		}
	}
}

var leadingNumber = regexp.MustCompile(`^(-?)(\d*)(?:\.(\d*))?`)

func valueOf(text []byte) *big.Rat {
	value, _ := new(big.Rat).SetString(string(leadingNumber.ReplaceAll(leadingNumber.Find(text), []byte("${1}0${2}.${3}0"))))
	return value
}

func compareNaively(spec Spec, a, b []byte) int {
	rank := map[bool]int{true: 1}
	for _, part := range spec.Parts {
		x, xFound := spec.cut(a, part)
		y, yFound := spec.cut(b, part)
		order := bytes.Compare(x, y)
		if part.Numeric {
			order = valueOf(x).Cmp(valueOf(y))
		}
		if order = cmp.Or(rank[xFound]-rank[yFound], order); order != 0 && part.Reverse {
			return -order
		} else if order != 0 {
			return order
		}
	}
	return 0
}

func TestSortKeysKeepTheOrderAndTheKey(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"\t", "\t", "-", ".", "0", "0", "1", "9", "a", "\x00", "\xff", strings.Repeat("7", 254)}
	key := func() (key []byte) {
		for range random.IntN(7) {
			key = append(key, pieces[random.IntN(len(pieces))]...)
		}
		return key
	}
	for _, options := range []string{"-n", "-r", "-nr", "-k1,1n -k2r", "-k2,2nr -k1,1", "-r -k1,1 -k2.2,3.1n"} {
		spec := mustParse(t, options, "\t")
		for range 5000 {
			a, b := key(), key()
			x, y := spec.AppendSortKey(nil, a), spec.AppendSortKey(nil, b)
			got, want := bytes.Compare(x, y), compareNaively(spec, a, b)
			if want != 0 && got != want || (got == 0) != bytes.Equal(a, b) || !bytes.Equal(Original(x), a) {
				t.Fatalf("%s: %q against %q gives %d, want %d; the first comes back as %q", options, a, b, got, want, Original(x))
			}
		}
	}
}
