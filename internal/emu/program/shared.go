package program

import "strings"

// pointee is what a register points into: the number, from 1, of a shared variable, or one of these.
type pointee int

const (
	unknown   pointee = 0
	noPointer pointee = -1
	mixed     pointee = -2
)

// either is the pointee of a register that holds one value or the other.
func either(a, b pointee) pointee {
	switch {
	case a == unknown || a == b:
		return b
	case b == unknown:
		return a
	}
	return mixed
}

// traceSharedAddresses finds the accesses whose address derives from one shared variable alone.
// Shared variables lie close together, so only this tells a long overrun from an access to a neighbour.
func (f *dataflow) traceSharedAddresses() {
	if len(f.decoder.shared) == 0 {
		return
	}
	pointees := make([]pointee, f.decoder.registers)
	pointees[Zero] = noPointer
	for r, source := range f.presets {
		pointees[r] = noPointer
		if source.shared != 0 {
			pointees[r] = pointee(source.shared)
		}
	}
	for changed := true; changed; {
		changed = false
		f.eachStep(func(s *Step) {
			s.EachDest(func(r *Reg) {
				result := noPointer
				if r == &s.Dests[0].Lo {
					result = resultOf(s, pointees)
				}
				result = either(pointees[*r], result)
				changed = changed || result != pointees[*r]
				pointees[*r] = result
			})
		})
	}
	f.eachStep(func(s *Step) {
		if s.Access != nil && s.Op != Printf && s.Op != Assert {
			s.Access.Shared = int(max(pointees[s.Sources[0].Lo], 0))
		}
	})
}

func resultOf(s *Step, pointees []pointee) pointee {
	if s.Op == Collective && s.Variant <= ShuffleIndex {
		return pointees[s.Sources[1].Lo]
	}
	if s.Op != Arith {
		return noPointer
	}
	opcode, _, _ := strings.Cut(s.Arith.Form, ".")
	if opcode == "selp" {
		return either(pointees[s.Sources[0].Lo], pointees[s.Sources[1].Lo])
	}
	result := noPointer
	for i, source := range s.Sources {
		passes := opcode == "mov" || opcode == "cvt" || opcode == "add" || opcode == "sub" && i == 0 || opcode == "mad" && i == 2
		switch own := pointees[source.Lo]; {
		case own == unknown:
			return unknown
		case own == noPointer:
		case passes && result == noPointer:
			result = own
		default:
			result = mixed
		}
	}
	return result
}
