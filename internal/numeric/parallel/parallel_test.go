package parallel

import (
	"slices"
	"testing"
)

func TestRangesCoverEachElementOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000, 100001} {
		visits := make([]int, n)
		Ranges(n, 1000, func() func(int, int) {
			return func(start, end int) {
				for i := start; i < end; i++ {
					visits[i]++
				}
			}
		})
		if i := slices.IndexFunc(visits, func(count int) bool { return count != 1 }); i >= 0 {
			t.Errorf("element %d of %d was visited %d times", i, n, visits[i])
		}
	}
}
