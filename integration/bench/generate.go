package bench

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	vocabularySize = 1_000_000
	zipfExponent   = 1.1
	rowSize        = 100
	rowKeySize     = 10
)

// A source appends its next record to dst.
type source func(dst []byte) []byte

// A generator makes a source that draws only on random.
type generator func(random *rand.Rand) source

// generate writes whole records, until there are at least size bytes.
func generate(w io.Writer, g generator, size int64) error {
	next := g(rand.New(rand.NewPCG(1, 2)))
	var chunk []byte
	for size > 0 {
		for chunk = chunk[:0]; int64(len(chunk)) < min(size, 1<<20); {
			chunk = next(chunk)
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
		size -= int64(len(chunk))
	}
	return nil
}

// sentences makes lines of 5 to 20 words.
func sentences(random *rand.Rand, word source) source {
	return func(dst []byte) []byte {
		for range 4 + random.IntN(16) {
			dst = append(word(dst), ' ')
		}
		return append(word(dst), '\n')
	}
}

// zipfWords draws from a vocabulary in which, as in a language, common words are short.
func zipfWords(random *rand.Rand) source {
	vocabulary := make([][]byte, vocabularySize)
	for rank := range vocabulary {
		for range len(strconv.Itoa(rank)) + 1 + random.IntN(4) {
			vocabulary[rank] = append(vocabulary[rank], 'a'+byte(random.IntN(26)))
		}
	}
	ranks := rand.NewZipf(random, zipfExponent, 1, vocabularySize-1)
	return func(dst []byte) []byte { return append(dst, vocabulary[ranks.Uint64()]...) }
}

func zipfText(random *rand.Rand) source { return sentences(random, zipfWords(random)) }

// urls makes lines of one long key, which differ only after 48 bytes.
func urls(random *rand.Rand) source {
	page := zipfWords(random)
	return func(dst []byte) []byte {
		return append(page(append(dst, "https://www.example.com/catalogue/products/item/"...)), ".html\n"...)
	}
}

// distinctWords never repeats a word: multiplying by an odd number permutes the integers.
func distinctWords(random *rand.Rand) source {
	var serial uint64
	return sentences(random, func(dst []byte) []byte {
		serial++
		return strconv.AppendUint(dst, serial*0x9e3779b97f4a7c15%(1<<48), 36)
	})
}

// ascendingWords makes text that is already in order, with each word eight times.
func ascendingWords(random *rand.Rand) source {
	serial := uint64(8 << 32)
	return sentences(random, func(dst []byte) []byte {
		serial++
		return strconv.AppendUint(dst, serial/8, 36)
	})
}

// hot gives hotRecord nine times in ten, and else what cold gives.
func hot(random *rand.Rand, hotRecord []byte, cold source) source {
	return func(dst []byte) []byte {
		if random.IntN(10) == 0 {
			return cold(dst)
		}
		return append(dst, hotRecord...)
	}
}

func hotWord(random *rand.Rand) source {
	return sentences(random, hot(random, []byte("hot"), zipfWords(random)))
}

func hotLine(random *rand.Rand) source {
	lines := randomLines(random)
	return hot(random, lines(nil), lines)
}

// binaryRows makes TeraSort's rows: 100 bytes, of which the first 10 are the key.
func binaryRows(random *rand.Rand) source {
	return func(dst []byte) []byte {
		end := len(dst) + rowSize
		for len(dst) < end {
			dst = binary.LittleEndian.AppendUint64(dst, random.Uint64())
		}
		return dst[:end]
	}
}

// randomLines makes 100-byte lines of the characters from 0 to z.
func randomLines(random *rand.Rand) source {
	rows := binaryRows(random)
	return func(dst []byte) []byte {
		dst = rows(dst)
		line := dst[len(dst)-rowSize:]
		for i, b := range line {
			line[i] = '0' + byte(uint(b)*('z'-'0'+1)>>8)
		}
		line[rowSize-1] = '\n'
		return dst
	}
}

func ascendingLines(random *rand.Rand) source {
	lines, serial := randomLines(random), 0
	return func(dst []byte) []byte {
		serial++
		dst = lines(dst)
		copy(dst[len(dst)-rowSize:], fmt.Sprintf("%0*d", rowKeySize, serial))
		return dst
	}
}

// repeated gives the documents in turn, again and again.
func repeated(documents [][]byte) generator {
	return func(*rand.Rand) source {
		turn := -1
		return func(dst []byte) []byte {
			turn++
			return append(dst, documents[turn%len(documents)]...)
		}
	}
}

// readDocuments returns the UTF-8 text files under dir, gzipped or not, each ending in a line feed.
func readDocuments(dir string) ([][]byte, error) {
	var documents [][]byte
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := readUnzipped(name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if len(text) > 0 && utf8.Valid(text) && !bytes.Contains(text, []byte{0}) {
			text = bytes.TrimPrefix(text, []byte("\ufeff"))
			documents = append(documents, append(bytes.TrimSuffix(text, []byte("\n")), '\n'))
		}
		return nil
	})
	if err == nil && len(documents) == 0 {
		err = fmt.Errorf("%s holds no UTF-8 text", dir)
	}
	return documents, err
}

func readUnzipped(name string) ([]byte, error) {
	content, err := os.ReadFile(name)
	if err != nil || !strings.HasSuffix(name, ".gz") {
		return content, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}
