// Package parallel spreads numbered pieces of work over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Each does pieces 0 to n-1, in any order. Every worker calls start once, for a function that may keep
// scratch space of its own. There is at most one worker for every grain pieces, so small jobs start no goroutine.
func Each(n, grain int, start func() func(piece int)) {
	var next atomic.Int64
	work := func() {
		do := start()
		for piece := int(next.Add(1)) - 1; piece < n; piece = int(next.Add(1)) - 1 {
			do(piece)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/grain) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}
