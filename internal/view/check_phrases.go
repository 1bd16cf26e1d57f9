package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

var wholeNumber = regexp.MustCompile(`\b\d+\b`)

// phrases merges what the searches of several cases say. Those that differ only in numbers become one, with ranges.
// A phrase that only some cases have names them.
func phrases(cases []result.Case, of func(*result.Search) []string) []string {
	type saying struct {
		text string
		by   int
	}
	var sayings []saying
	for i, c := range cases {
		for _, text := range of(c.Search) {
			sayings = append(sayings, saying{text, i})
		}
	}
	var merged []string
	for _, alike := range GroupBy(sayings, func(s saying) string { return wholeNumber.ReplaceAllString(s.text, "0") }) {
		var texts []string
		var speakers []result.Case
		for i, s := range alike.Items {
			if texts = append(texts, s.text); i == 0 || s.by != alike.Items[i-1].by {
				speakers = append(speakers, cases[s.by])
			}
		}
		text := withRanges(texts)
		if len(speakers) < len(cases) {
			text += " (" + subset(speakers, cases) + ")"
		}
		merged = append(merged, text)
	}
	return merged
}

// withRanges makes "7 values" and "9 values" into "7..9 values".
func withRanges(texts []string) string {
	nth := 0
	return wholeNumber.ReplaceAllStringFunc(texts[0], func(string) string {
		var numbers []string
		for _, text := range texts {
			numbers = append(numbers, wholeNumber.FindAllString(text, -1)[nth])
		}
		nth++
		slices.SortFunc(numbers, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
		return strings.Join(slices.Compact([]string{numbers[0], numbers[len(numbers)-1]}), "..")
	})
}

// maxListed is the longest list that a phrase keeps whole.
const maxListed = 6

// abridged shortens a phrase such as "inputs: a, b, c, ..." to its first items and a count.
func abridged(phrase string) string {
	items := strings.Split(phrase, ", ")
	if len(items) <= maxListed {
		return phrase
	}
	const kept = maxListed / 2
	return fmt.Sprintf("%s and %d more", strings.Join(items[:kept], ", "), len(items)-kept)
}
