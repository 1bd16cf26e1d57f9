package ptx

import "slices"

// Around marks each instruction of the body from which control can reach a chosen one, and each that it can reach from one.
func (f *Function) Around(chosen func(Instruction) bool) (before, after []bool) {
	// One more place stands for the body's end.
	next, previous := make([][]int, len(f.Body)+1), make([][]int, len(f.Body)+1)
	var starts []int
	for i, in := range f.Body {
		next[i] = in.successors(i)
		for _, to := range next[i] {
			previous[to] = append(previous[to], i)
		}
		if chosen(in) {
			starts = append(starts, i)
		}
	}
	return reached(previous, starts), reached(next, starts)
}

func (in *Instruction) successors(index int) (to []int) {
	for _, operand := range in.Operands {
		to = append(to, operand.Targets...)
	}
	switch in.Opcode() {
	case "bra", "brx", "ret", "exit", "trap":
		if in.Guard == nil {
			return to
		}
	}
	return append(to, index+1)
}

func reached(edges [][]int, pending []int) []bool {
	seen := make([]bool, len(edges))
	for pending = slices.Clone(pending); len(pending) > 0; pending = pending[1:] {
		for _, to := range edges[pending[0]] {
			if !seen[to] {
				seen[to], pending = true, append(pending, to)
			}
		}
	}
	return seen
}
