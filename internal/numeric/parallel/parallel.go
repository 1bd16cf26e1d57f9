// Package parallel spreads work on many elements over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// leastShare is the fewest elements that are worth a goroutine.
const leastShare = 16384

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
