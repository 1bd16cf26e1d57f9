package emu

import (
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// route says where each lane of a shuffle reads.
type route struct {
	// key tells the operands for which a cached route was made.
	key     uint32
	sources simd.Vector
	// inRange are the lanes whose source is within their segment.
	inRange uint32
}

func (r *route) set(lane int, variant program.Variant, b, c uint32) {
	step, clamp, segment := int(b&31), int(c&31), int(c>>8&31)
	from, bound := lane^step, lane&segment|clamp&^segment
	switch variant {
	case program.ShuffleUp:
		from = lane - step
	case program.ShuffleDown:
		from = lane + step
	case program.ShuffleIndex:
		from = lane&segment | step&^segment
	}
	if variant == program.ShuffleUp && from < bound || variant != program.ShuffleUp && from > bound {
		r.sources[lane], r.inRange = uint32(lane), r.inRange&^(1<<lane)
	} else {
		r.sources[lane], r.inRange = uint32(from), r.inRange|1<<lane
	}
}

// readers returns the lanes whose source is one of the given.
func (r *route) readers(of uint32) (lanes uint32) {
	for lane, from := range &r.sources {
		lanes |= of >> (from & 31) & 1 << (lane & 31)
	}
	return lanes
}

// routes caches those of shuffles whose lanes all have the same operands, as nearly all do.
type routes [simd.Lanes + 1]route

func (cache *routes) find(variant program.Variant, b, c *simd.Vector, lanes uint32) *route {
	first := simd.FirstLane(lanes)
	if (simd.Differing(b, b[first])|simd.Differing(c, c[first]))&lanes != 0 {
		r := &cache[simd.Lanes]
		for lane := range simd.EachLane(lanes) {
			r.set(lane, variant, b[lane], c[lane])
		}
		return r
	}
	r, key := &cache[b[first]&31], uint32(variant)<<16|c[first]&0xffff
	if r.key != key {
		r.key = key
		for lane := range simd.Lanes {
			r.set(lane, variant, b[first], c[first])
		}
	}
	return r
}

func (u collectiveUnit) shuffle(s *program.Step, members uint32, x *exchange) {
	w, undefined := u.warp, &x.undefined
	r := w.worker.routes.find(s.Variant, x.b, x.c, members)
	simd.Permute(&x.value, x.a[0], &r.sources)
	x.passed = r.inRange
	if undefined.lanes != 0 {
		undefined.lanes = r.readers(undefined.lanes) & members
	}
	if undefined.partly != 0 {
		undefined.partly = r.readers(undefined.partly) & members
		simd.Permute(undefined.bits, undefined.bits, &r.sources)
	}
	if members == simd.AllLanes {
		return
	}
	absent := r.readers(^members) & members
	simd.Fill(&x.value, 0, absent)
	if absent != 0 && w.attempt.followsUndefined {
		lane := simd.FirstLane(absent)
		from := w.undefined.newOrigin(memory.AbsentLane, s, lane, nil, int64(r.sources[lane]))
		undefined.include(&taint{lanes: absent, origin: from}, absent)
	}
}
