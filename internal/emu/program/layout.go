package program

import "slices"

// block is a run of steps that is entered only at its start. Until link, a branch's Target means nothing: taken does.
type block struct {
	steps []Step
	// taken is where its last step branches, and next where the rest fall through; either may be nil.
	taken, next *block
	// original is its place in the PTX, and index its place in the flowGraph.
	original, index int
	// repeats is set on the one block of a loop that jumps back to its head.
	repeats *flowLoop
}

func (b *block) last() *Step { return &b.steps[len(b.steps)-1] }

func (b *block) successors() []*block {
	return slices.DeleteFunc([]*block{b.taken, b.next}, func(s *block) bool { return s == nil })
}

// flowLoop is a Loop while it is still made of blocks, from first up to end.
type flowLoop struct {
	*Loop
	first, end int
}

// flowGraph has the reachable blocks in an order in which every edge leads forward, but for one at the end of each loop.
// Always running the lanes at the lowest step then brings diverged lanes together again as early as can be.
type flowGraph struct {
	blocks []*block
	loops  []*flowLoop
}

func (g *flowGraph) eachStep(visit func(*Step)) {
	for _, b := range g.blocks {
		for i := range b.steps {
			visit(&b.steps[i])
		}
	}
}

func ends(op Op) bool {
	return op == Exit || op == Trap || op == TooDeep || op == Refused || op == Assert
}

func layOut(steps []Step, labels []int) *flowGraph {
	blocks := splitBlocks(steps, labels)
	inside := make(map[*block]bool, len(blocks))
	for _, b := range blocks {
		inside[b] = true
	}
	g := &flowGraph{}
	g.order([]*block{blocks[0]}, inside)
	return g
}

func splitBlocks(steps []Step, labels []int) []*block {
	starts := make([]*block, len(steps)+1)
	mark := func(at int) {
		if starts[at] == nil {
			starts[at] = &block{original: at}
		}
	}
	mark(0)
	for i := range steps {
		if steps[i].Op == Branch {
			mark(labels[steps[i].Target])
		}
		if steps[i].Op == Branch || ends(steps[i].Op) {
			mark(i + 1)
		}
	}
	var blocks []*block
	for from, to := 0, 1; from < len(steps); to++ {
		if starts[to] == nil {
			continue
		}
		b := starts[from]
		b.steps, from = steps[from:to:to], to
		last := b.last()
		if last.Op == Branch {
			b.taken = starts[labels[last.Target]]
		}
		// What follows a refused step is kept, so that coverage shows it.
		if last.Guard != Zero || last.Op == Refused || last.Op != Branch && !ends(last.Op) {
			b.next = starts[to]
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (g *flowGraph) add(b *block) {
	b.index = len(g.blocks)
	g.blocks = append(g.blocks, b)
}

// order adds the blocks inside that the roots reach, each cycle among them as one stretch.
func (g *flowGraph) order(roots []*block, inside map[*block]bool) {
	for _, cycle := range components(roots, inside) {
		if head := cycle[0]; len(cycle) > 1 || slices.Contains(head.successors(), head) {
			g.orderLoop(head, cycle)
		} else {
			g.add(head)
		}
	}
}

func (g *flowGraph) orderLoop(head *block, cycle []*block) {
	loop := &flowLoop{Loop: &Loop{Index: len(g.loops)}, first: len(g.blocks)}
	g.loops = append(g.loops, loop)
	g.add(head)
	body := map[*block]bool{}
	for _, b := range cycle[1:] {
		body[b] = true
	}
	g.order(head.successors(), body)
	g.addLatch(loop, head)
	loop.end, loop.Nested = len(g.blocks), len(g.loops)-loop.Index-1
}

// addLatch makes the loop's last block the only one that jumps back, so that lanes start each iteration together.
func (g *flowGraph) addLatch(loop *flowLoop, head *block) {
	var edges []**block
	var from *block
	for _, b := range g.blocks[loop.first:] {
		for _, edge := range []**block{&b.taken, &b.next} {
			if *edge == head {
				edges, from = append(edges, edge), b
			}
		}
	}
	loop.At = from.last().At
	if len(edges) > 1 || from != g.blocks[len(g.blocks)-1] || from.taken != head {
		from = &block{steps: []Step{{Op: Branch, At: loop.At, Instruction: from.last().Instruction}}, taken: head}
		for _, edge := range edges {
			*edge = from
		}
		g.add(from)
	}
	from.repeats = loop
}

// components finds the strongly connected components by Tarjan's method, in topological order, each with its entry first.
func components(roots []*block, inside map[*block]bool) [][]*block {
	const finished = 1 << 30
	var found [][]*block
	var stack []*block
	number := map[*block]int{}
	var visit func(b *block) int
	visitAll := func(blocks []*block) int {
		// What is visited last comes first, and the compiler's own order needs the fewest jumps.
		slices.SortFunc(blocks, func(a, b *block) int { return b.original - a.original })
		lowest := finished
		for _, b := range blocks {
			if inside[b] {
				lowest = min(lowest, visit(b))
			}
		}
		return lowest
	}
	visit = func(b *block) int {
		if n, seen := number[b]; seen {
			return n
		}
		own := len(stack)
		number[b], stack = own, append(stack, b)
		if lowest := visitAll(b.successors()); lowest < own {
			return lowest
		}
		found = append(found, slices.Clone(stack[own:]))
		for _, member := range stack[own:] {
			number[member] = finished
		}
		stack = stack[:own]
		return finished
	}
	visitAll(roots)
	slices.Reverse(found)
	return found
}

// controlled returns the blocks, from first up to end, that a branch may make some lanes run and others not.
func (g *flowGraph) controlled(branch *block) (first, end int) {
	first, end = Stretch(branch.index, func(i int) (lowest, highest int) {
		lowest, highest = i+1, i+1
		for _, s := range g.blocks[i].successors() {
			lowest, highest = min(lowest, s.index), max(highest, s.index)
		}
		return lowest, highest
	})
	if first == branch.index && branch.taken.index > branch.index {
		first++
	}
	return first, end
}

// Stretch returns the shortest range of places that holds the one at start and that jumps leave only for its end.
// Jumps gives the lowest and the highest place that may follow a place.
func Stretch(start int, jumps func(int) (lowest, highest int)) (first, end int) {
	first, end = start, start+1
	for low, high := start, start; low > first || high < end; {
		at := high
		if high < end {
			high++
		} else {
			low--
			at = low
		}
		lowest, highest := jumps(at)
		first, end = min(first, lowest), max(end, highest)
	}
	return first, end
}
