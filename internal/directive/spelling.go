package directive

import (
	"fmt"
	"slices"
	"strings"
)

// UnknownError is the error for a word that is none of those known.
type UnknownError struct {
	// What is the sort of word, such as "key" or "name".
	What, Word string
	Known      []string
}

func unknown(what, word string, known []string) error { return &UnknownError{what, word, known} }

func (e *UnknownError) Error() string {
	if nearest := Nearest(e.Word, e.Known); nearest != "" {
		return fmt.Sprintf("unknown %s %q; did you mean %s?", e.What, e.Word, nearest)
	}
	return fmt.Sprintf("unknown %s %q; use one of %s", e.What, e.Word, strings.Join(e.Known, ", "))
}

// Nearest returns the known word that is most like a word, or "" if none is near.
func Nearest(word string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	away := func(other string) int { return distance(strings.ToLower(word), strings.ToLower(other)) }
	nearest := slices.MinFunc(known, func(a, b string) int { return away(a) - away(b) })
	if away(nearest) > max(len(word), len(nearest))/2 {
		return ""
	}
	return nearest
}

// isSlip reports whether a word is one slip of the fingers from another.
func isSlip(word, meant string) bool {
	return len(word) <= len(meant)+1 && distance(strings.ToLower(word), strings.ToLower(meant)) <= 1
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := range table[i] {
			if i == 0 || j == 0 {
				table[i][j] = i + j
				continue
			}
			best := min(table[i-1][j]+1, table[i][j-1]+1, table[i-1][j-1]+int(truth(a[i-1] != b[j-1])))
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				best = min(best, table[i-2][j-2]+1)
			}
			table[i][j] = best
		}
	}
	return table[len(a)][len(b)]
}

// choose finds a word among those known, in any case, and with hyphens and underscores alike.
func choose[Word ~string](what, word string, known []Word) (Word, error) {
	spellings := make([]string, len(known))
	for i, k := range known {
		spellings[i] = string(k)
		if strings.EqualFold(strings.ReplaceAll(word, "_", "-"), strings.ReplaceAll(string(k), "_", "-")) {
			return k, nil
		}
	}
	return "", unknown(what, word, spellings)
}
