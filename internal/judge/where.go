package judge

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
)

// wrongPositions yields the flat position of every mismatch, in order.
func wrongPositions(tallies []tally) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range tallies {
			w := tallies[i].wrong
			if w == nil {
				continue
			}
			for k, word := range w.marks {
				for ; word != 0; word &= word - 1 {
					if !yield(w.first + 64*k + bits.TrailingZeros64(word)) {
						return
					}
				}
			}
		}
	}
}

// where puts the places of the mismatches into words.
func (j *job) where(tallies []tally) string {
	n, cols := j.want.Shape.Len(), j.want.Shape.Cols()
	if j.got.Len() < n {
		return fmt.Sprintf("in a sample of elements %d to %d", j.start, j.start+j.got.Len()-1)
	}
	var elements, rows, columns indexSet
	if len(j.want.Shape) < 2 {
		for flat := range wrongPositions(tallies) {
			elements.add(flat)
		}
		return only(elements.describe("element", n))
	}

	wrongColumn := make([]bool, cols)
	rowEnd := 0
	for flat := range wrongPositions(tallies) {
		elements.add(flat)
		if flat >= rowEnd {
			rows.add(flat / cols)
			rowEnd = (rows.last + 1) * cols
		}
		wrongColumn[flat-(rowEnd-cols)] = true
	}
	for col, wrong := range wrongColumn {
		if wrong {
			columns.add(col)
		}
	}
	// A stretch of the flat tensor that ignores rows is the mark of an elementwise kernel.
	if rows.count > 1 && elements.unbroken() && elements.count != rows.count*columns.count {
		return only(elements.describe("element", n))
	}
	return only(columns.describe("column", cols), rows.describe("row", n/cols))
}

func only(places ...string) string {
	places = slices.DeleteFunc(places, func(place string) bool { return place == "" })
	if len(places) == 0 {
		return ""
	}
	return "only " + strings.Join(places, " of ")
}

// longestPeriod is the largest block size, and so the longest period that is looked for.
const longestPeriod = 1024

// indexSet sums up indices that are added in increasing order.
type indexSet struct {
	count, first, last int
	// stride divides all the gaps.
	stride   int
	listed   []int
	residues [longestPeriod]bool
}

const longestList = 4

func (s *indexSet) add(index int) {
	if s.count == 0 {
		s.first = index
	}
	for gap := index - s.first; gap != 0 && s.stride != 1; {
		s.stride, gap = gap, s.stride%gap
	}
	if s.count++; s.count <= longestList {
		s.listed = append(s.listed, index)
	}
	s.last = index
	s.residues[index%longestPeriod] = true
}

func (s *indexSet) unbroken() bool { return s.count == s.last-s.first+1 }

// describe names the set as a part of n things, or returns "" if it is all of them or has no pattern.
func (s *indexSet) describe(noun string, n int) string {
	// This many indices seldom share a pattern by chance.
	const enough = 16
	switch {
	case s.count == n:
		return ""
	case s.count == 1 && s.last == n-1:
		return "the last " + noun
	case s.count == 1:
		return fmt.Sprintf("%s %d", noun, s.first)
	case s.unbroken() && s.last == n-1:
		return fmt.Sprintf("the last %d %ss", s.count, noun)
	case s.unbroken() && s.first == 0:
		return fmt.Sprintf("the first %d %ss", s.count, noun)
	case s.unbroken():
		return fmt.Sprintf("%ss %d to %d", noun, s.first, s.last)
	case s.count <= longestList:
		return noun + "s " + strings.ReplaceAll(strings.Trim(fmt.Sprint(s.listed), "[]"), " ", ", ")
	case s.stride > 1 && s.count == (s.last-s.first)/s.stride+1:
		return fmt.Sprintf("every %s %s from %d to %d", ordinal(s.stride), noun, s.first, s.last)
	case s.count < enough:
		return ""
	}
	if lanes := s.describeLanes(noun); lanes != "" {
		return lanes
	}
	if 4*(s.last-s.first) < 3*n {
		return fmt.Sprintf("some of %ss %d to %d", noun, s.first, s.last)
	}
	return ""
}

// describeLanes finds the period, a power of two, in which the indices keep to the least share, if that is at most half.
func (s *indexSet) describeLanes(noun string) (description string) {
	least := 0.51
	for period := 2; period <= min(longestPeriod, (s.last-s.first)/2); period *= 2 {
		low, high := period, 0
		for residue, present := range &s.residues {
			if present {
				low, high = min(low, residue%period), max(high, residue%period)
			}
		}
		if share := float64(high-low+1) / float64(period); share < least {
			least, description = share, fmt.Sprintf("%ss whose index modulo %d is %d", noun, period, low)
			if high > low {
				description += fmt.Sprintf(" to %d", high)
			}
		}
	}
	return description
}

func ordinal(n int) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n/10%10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprint(n, suffix)
}
