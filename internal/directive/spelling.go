package directive

import (
	"fmt"
	"slices"
	"strings"
)

// unknown is the error for a word that is none of those known. It names the nearest, if any is near.
func unknown(what, word string, known []string) error {
	lower := strings.ToLower(word)
	if len(known) > 0 {
		nearest := slices.MinFunc(known, func(a, b string) int {
			return distance(lower, strings.ToLower(a)) - distance(lower, strings.ToLower(b))
		})
		if distance(lower, strings.ToLower(nearest)) <= max(len(word), len(nearest))/2 {
			return fmt.Errorf("unknown %s %q; did you mean %s?", what, word, nearest)
		}
	}
	return fmt.Errorf("unknown %s %q; use one of %s", what, word, strings.Join(known, ", "))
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
