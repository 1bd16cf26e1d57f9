package emu

import (
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// registerFile is the registers of a warp.
type registerFile []simd.Vector

func (f registerFile) get(v program.Value, lane int) uint64 {
	return uint64(f[v.Hi][lane])<<32 | uint64(f[v.Lo][lane])
}

func (f registerFile) set(v program.Value, lane int, value uint64) {
	f[v.Hi][lane], f[v.Lo][lane] = uint32(value>>32), uint32(value)
}

func (f registerFile) fill(v program.Value, lanes uint32, value uint64) {
	if v.Hi != program.Trash {
		simd.Fill(&f[v.Hi], uint32(value>>32), lanes)
	}
	simd.Fill(&f[v.Lo], uint32(value), lanes)
}

// differing returns the lanes in which a value is not what it is in the given lane.
func (f registerFile) differing(v program.Value, lane int) uint32 {
	lo, hi := &f[v.Lo], &f[v.Hi]
	lanes := simd.Differing(lo, lo[lane])
	if v.Hi != program.Zero {
		lanes |= simd.Differing(hi, hi[lane])
	}
	return lanes
}

// evaluate performs arithmetic portably: one lane at a time, or once if the operands are the same in every lane.
func (f registerFile) evaluate(s *program.Step, lanes uint32) {
	var sources [4]program.Value
	var masks [4]uint64
	first, varying := simd.FirstLane(lanes), uint32(0)
	for i, v := range s.Sources {
		sources[i], masks[i] = v, 1<<s.Arith.Sources[i].Bits()-1
		if varying&lanes == 0 {
			varying = f.differing(v, first)
		}
	}
	dests := [2]program.Value{1: {Lo: program.Trash, Hi: program.Trash}}
	// A true predicate is stored as all ones.
	scale := [2]uint64{1, 1}
	for i, v := range s.Dests {
		dests[i] = v
		if i < len(s.Arith.Dests) && s.Arith.Dests[i] == "pred" {
			scale[i] = uint64(simd.AllLanes)
		}
	}
	for lane := range simd.EachLane(lanes) {
		x, y := s.Arith.Eval(
			f.get(sources[0], lane)&masks[0], f.get(sources[1], lane)&masks[1],
			f.get(sources[2], lane)&masks[2], f.get(sources[3], lane)&masks[3],
		)
		if varying&lanes == 0 {
			f.fill(dests[1], lanes, y*scale[1])
			f.fill(dests[0], lanes, x*scale[0])
			return
		}
		f.set(dests[1], lane, y*scale[1])
		f.set(dests[0], lane, x*scale[0])
	}
}

// truth is a predicate as a register holds it.
func truth(condition bool) uint32 {
	if condition {
		return simd.AllLanes
	}
	return 0
}
