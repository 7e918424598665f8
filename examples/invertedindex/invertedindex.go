// Package invertedindex lists, for each word, the files that hold it and how
// often they do.
package invertedindex

import (
	"fmt"
	"iter"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spindle/spindle/mrclient"
)

// Flags are the job's parameters.
type Flags struct {
	StopWords string `flag:"stop-words" help:"a file of words to leave out"`
}

// posting sorts by file, so that a file's counts arrive together.
type posting struct {
	File  string `json:"file"`
	Count int64  `json:"count"`
}

type entry struct {
	Word  string    `json:"word"`
	Files []posting `json:"files"`
}

// Job writes a line of JSON for each word.
var Job = mrclient.Define("invertedindex", "List the files that hold each word, as JSON Lines", Flags{},
	func(flags Flags) (mrclient.Job[string, posting], error) {
		job := mrclient.Job[string, posting]{
			Inputs:       []mrclient.Input[string, posting]{mrclient.ReadAll(mrclient.Lines(), flags.findWords)},
			CombineGroup: combine,
			Reducer:      mrclient.ReduceTo(list),
			Output:       mrclient.JSONLinesOutput(),
		}
		if flags.StopWords != "" {
			job.Files = []string{flags.StopWords + "#" + stopWordsName}
		}
		return job, nil
	})

const stopWordsName = "stop-words"

// words are runs of letters, accents and digits, in lower case.
func words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	})
}

func (f Flags) findWords(t *mrclient.Task, lines iter.Seq[string], emit func(string, posting)) error {
	stop, err := f.readStopWords(t)
	if err != nil {
		return err
	}
	stopped := t.Counter("InvertedIndex", "STOP_WORDS")
	for line := range lines {
		here := posting{t.File(), 1}
		for word := range words(line) {
			if stop[word] {
				stopped.Add(1)
			} else {
				emit(word, here)
			}
		}
	}
	return nil
}

func (f Flags) readStopWords(t *mrclient.Task) (map[string]bool, error) {
	if f.StopWords == "" {
		return nil, nil
	}
	path, err := t.SideFile(stopWordsName)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("the stop words in %s are not UTF-8 text: save the file as UTF-8", f.StopWords)
	}
	stop := map[string]bool{}
	for word := range words(string(text)) {
		stop[word] = true
	}
	return stop, nil
}

// combine adds up each file's counts.
func combine(_ *mrclient.Task, _ string, postings mrclient.Values[posting], emit func(posting)) error {
	sum, _ := postings.Next()
	for next := range postings.All() {
		if next.File != sum.File {
			emit(sum)
			sum = posting{File: next.File}
		}
		sum.Count += next.Count
	}
	emit(sum)
	return nil
}

func list(t *mrclient.Task, word string, postings mrclient.Values[posting], emit func(entry, struct{})) error {
	e := entry{Word: word}
	err := combine(t, word, postings, func(p posting) { e.Files = append(e.Files, p) })
	emit(e, struct{}{})
	return err
}
