// Package parallel spreads work on many elements over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// leastShare is the fewest elements that are worth a goroutine.
const leastShare = 16384

// Piece is the number of elements to handle at a time: few enough to stay in the cache.
const Piece = 4096

// PieceOfRows is about Piece elements, in whole rows of that many columns.
func PieceOfRows(cols int) int { return max(Piece/max(cols, 1), 1) * max(cols, 1) }

// Ranges covers elements 0 to n-1 with ranges of that length, in any order. Each worker calls begin once,
// for a function that may keep scratch space of its own. The ranges do not depend on the number of cores.
func Ranges(n, length int, begin func() func(start, end int)) {
	var taken atomic.Int64
	work := func() {
		do := begin()
		for {
			start := int(taken.Add(int64(length))) - length
			if start >= n {
				return
			}
			do(start, min(start+length, n))
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/max(length, leastShare)) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
