package invariance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spindle/spindle/examples/wordcount"
	"github.com/spindle/spindle/mrclient"
)

// subject is a job, and its answer worked out with no engine.
type subject struct {
	name    string
	program mrclient.Program
	answer  func(lines []string) []string
	// ordered says that the parts, joined, are in the answer's order.
	ordered bool
}

var subjects = []subject{
	{name: "a fold in the hash table", program: wordcount.Job, answer: countWords},
	{name: "a group combiner on struct keys", program: firstFollowers, answer: findFirstFollowers},
	{name: "a total order", program: sortDescending, answer: reverseSorted, ordered: true},
}

func countWords(lines []string) (answer []string) {
	counts := map[string]int{}
	for _, word := range strings.Fields(strings.Join(lines, " ")) {
		counts[word]++
	}
	for word, count := range counts {
		answer = append(answer, fmt.Sprint(word, "\t", count))
	}
	return answer
}

type place struct {
	Position int
	Word     string
}

// firstFollowers finds the two least words that follow each word at each position.
var firstFollowers = mrclient.Job[place, string]{
	Name: "followers",
	Map: func(_ *mrclient.Task, line string, emit func(place, string)) error {
		words := strings.Fields(line)
		for i := 1; i < len(words); i++ {
			emit(place{i, words[i-1]}, words[i])
		}
		return nil
	},
	CombineGroup: func(_ *mrclient.Task, _ place, words mrclient.Values[string], emit func(string)) error {
		for _, word := range firstTwo(slices.Collect(words.All())) {
			emit(word)
		}
		return nil
	},
	Reduce: func(_ *mrclient.Task, key place, words mrclient.Values[string], emit func(place, string)) error {
		emit(key, strings.Join(firstTwo(slices.Collect(words.All())), " "))
		return nil
	},
}

func firstTwo(words []string) []string { return words[:min(2, len(words))] }

func findFirstFollowers(lines []string) (answer []string) {
	followers := map[place][]string{}
	for _, line := range lines {
		words := strings.Fields(line)
		for i := 1; i < len(words); i++ {
			key := place{i, words[i-1]}
			followers[key] = append(followers[key], words[i])
		}
	}
	for key := range maps.Keys(followers) {
		slices.Sort(followers[key])
		answer = append(answer, fmt.Sprint(key.Position, "\t", key.Word, "\t", strings.Join(firstTwo(followers[key]), " ")))
	}
	return answer
}

var sortDescending = mrclient.Job[string, struct{}]{
	Name: "descending", TotalOrder: true, Descending: true,
	Map: func(_ *mrclient.Task, line string, emit func(string, struct{})) error {
		emit(line, struct{}{})
		return nil
	},
}

func reverseSorted(lines []string) []string {
	return slices.SortedFunc(slices.Values(lines), func(a, b string) int { return cmp.Compare(b, a) })
}
