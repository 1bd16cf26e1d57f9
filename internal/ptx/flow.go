package ptx

import (
	"maps"
	"slices"
)

// Flow is the ways that control can take through a kernel and the functions that it calls.
type Flow struct {
	// next and previous stay within a function, and so step over a call.
	next, previous edges
	// callees leads from a call to every instruction of what it may call, and callers leads back.
	callees, callers edges
	instructions     []*Instruction
}

type edges map[*Instruction][]*Instruction

// FlowOf takes an indirect call for a call of every function.
func (m *Module) FlowOf(entry *Function) *Flow {
	flow := &Flow{next: edges{}, previous: edges{}, callees: edges{}, callers: edges{}}
	for functions, done := []*Function{entry}, 0; done < len(functions); done++ {
		body := functions[done].Body
		for i := range body {
			in := &body[i]
			flow.instructions = append(flow.instructions, in)
			for _, to := range in.successors(i) {
				if to < len(body) {
					link(flow.next, flow.previous, in, &body[to])
				}
			}
			for _, callee := range m.callees(in) {
				if !slices.Contains(functions, callee) {
					functions = append(functions, callee)
				}
				for j := range callee.Body {
					link(flow.callees, flow.callers, in, &callee.Body[j])
				}
			}
		}
	}
	return flow
}

func link(forward, backward edges, from, to *Instruction) {
	forward[from], backward[to] = append(forward[from], to), append(backward[to], from)
}

func (m *Module) callees(in *Instruction) []*Function {
	if in.Opcode() != "call" {
		return nil
	}
	target := slices.IndexFunc(in.Operands, func(o Operand) bool { return o.Kind == Symbol })
	return slices.DeleteFunc(slices.Clone(m.Functions), func(f *Function) bool {
		return f.IsEntry || target >= 0 && f.Name != in.Operands[target].Name
	})
}

// Select lists the instructions that a test chooses.
func (f *Flow) Select(chosen func(*Instruction) bool) []*Instruction {
	return slices.DeleteFunc(slices.Clone(f.instructions), func(in *Instruction) bool { return !chosen(in) })
}

// Before has each instruction from which control can reach one of some others.
func (f *Flow) Before(others []*Instruction) map[*Instruction]bool {
	return f.beyond(others, f.previous)
}

// After has each instruction that control can reach from one of some others.
func (f *Flow) After(others []*Instruction) map[*Instruction]bool { return f.beyond(others, f.next) }

// beyond goes out through the calls that lead to the starts, then along the steps, and then into the calls that it met.
// In that order a function never returns to another call than its own.
func (f *Flow) beyond(starts []*Instruction, steps edges) map[*Instruction]bool {
	met := steps.reached(slices.AppendSeq(slices.Clip(starts), maps.Keys(f.callers.reached(starts))))
	maps.Copy(met, f.callees.reached(slices.Collect(maps.Keys(met))))
	return met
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

func (e edges) reached(pending []*Instruction) map[*Instruction]bool {
	seen := map[*Instruction]bool{}
	for pending = slices.Clone(pending); len(pending) > 0; pending = pending[1:] {
		for _, to := range e[pending[0]] {
			if !seen[to] {
				seen[to], pending = true, append(pending, to)
			}
		}
	}
	return seen
}
