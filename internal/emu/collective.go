package emu

import (
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// meeting is lanes of a warp that exchange values. Since sm_70 they may come from different instructions.
type meeting struct {
	parties []group
	// named is the member mask, and members those of its lanes that are live.
	named, members uint32
}

// collective performs a warp-wide operation at once if all that it names are here, and otherwise parks the lanes.
func (w *warp) collective(at int, lanes uint32) bool {
	s := &w.program.Steps[at]
	mask, first := s.Sources[0], firstLane(lanes)
	if named := w.registers[mask.Lo][first]; named&w.live == lanes && w.differing(mask, first)&lanes == 0 {
		w.meet(meeting{[]group{{step: at, lanes: lanes}}, named, lanes})
		return true
	}
	for lane := range eachLane(lanes) {
		if named := w.registers[mask.Lo][lane]; named>>lane&1 == 0 {
			w.fault(w.finding(result.DivergentSync, s, lane, "lane %d runs %s, but its mask %#08x leaves it out", lane, s.Instruction.Mnemonic, named))
			w.meet(meeting{[]group{{step: at, lanes: lanes}}, lanes, lanes})
			return true
		}
	}
	w.park(at, lanes, atCollective)
	w.matchCollectives()
	return false
}

// matchCollectives lets every meeting whose lanes have all come take place.
func (w *warp) matchCollectives() {
	for tried := uint32(0); ; {
		i := slices.IndexFunc(w.groups, func(g group) bool { return g.state == atCollective && g.lanes&^tried != 0 })
		if i < 0 {
			return
		}
		var parties [2]group
		m := w.gather(w.groups[i].step, firstLane(w.groups[i].lanes&^tried), parties[:0])
		if tried |= m.members; m.members != m.named&w.live {
			continue
		}
		w.meetParked(m)
	}
}

func (w *warp) meetParked(m meeting) {
	w.meet(m)
	for i := range w.groups {
		w.groups[i].lanes &^= m.members
	}
	w.groups = slices.DeleteFunc(w.groups, func(g group) bool { return g.lanes == 0 })
	for _, party := range m.parties {
		w.park(party.step+1, party.lanes, ready)
	}
}

// gather finds the lanes that wait for the same operation, with the same mask, as the given one.
func (w *warp) gather(at, lane int, parties []group) meeting {
	s := &w.program.Steps[at]
	m := meeting{parties: parties, named: w.registers[s.Sources[0].Lo][lane]}
	for _, g := range w.groups {
		if other := &w.program.Steps[g.step]; g.state == atCollective && other.Instruction.Mnemonic == s.Instruction.Mnemonic {
			if g.lanes &^= simd.Differing(&w.registers[other.Sources[0].Lo], m.named); g.lanes != 0 {
				m.parties, m.members = append(m.parties, g), m.members|g.lanes
			}
		}
	}
	return m
}

func (w *warp) reportMissingLanes() {
	g := w.groups[slices.IndexFunc(w.groups, func(g group) bool { return g.state == atCollective })]
	s, lane := &w.program.Steps[g.step], firstLane(g.lanes)
	m := w.gather(g.step, lane, nil)
	missing := m.named & w.live &^ m.members
	f := w.finding(result.DivergentSync, s, lane, "%s waits for the lanes %#08x of its mask %#08x, which never arrive", s.Instruction.Mnemonic, missing, m.named)
	for _, other := range w.groups {
		if other.lanes &= missing; other.lanes != 0 {
			f.Details = append(f.Details, w.describeWait(other))
		}
	}
	w.fault(f)
	m.named = m.members
	w.meetParked(m)
}

func blend(to, from *simd.Vector, lanes uint32) {
	if lanes == allLanes {
		*to = *from
		return
	}
	for lane := range eachLane(lanes) {
		to[lane] = from[lane]
	}
}

// exchange is the operands and results of a meeting, as if its lanes were at one instruction.
type exchange struct {
	// a is low half first.
	a      [2]*simd.Vector
	b, c   *simd.Vector
	doubt  taint
	value  simd.Vector
	passed uint32
}

func (w *warp) meet(m meeting) {
	s := &w.program.Steps[m.parties[0].step]
	if w.joinCohorts(m.members); s.Variant == program.SyncWarp {
		w.orderLanes(m.members, m.named)
		return
	}
	w.shareKnowledge(m.members)
	x := &w.exchange
	w.collectOperands(m, x)
	if s.Variant <= program.ShuffleIndex {
		w.shuffle(s, m.members, x)
	} else {
		x.combine(s, m.members)
	}
	for _, party := range m.parties {
		dests := w.program.Steps[party.step].Dests
		blend(&w.registers[dests[0].Lo], &x.value, party.lanes)
		if dests[1].Lo != program.Trash {
			w.fill(dests[1], party.lanes&x.passed, uint64(allLanes))
			w.fill(dests[1], party.lanes&^x.passed, 0)
		}
		if w.taints.active() || x.doubt.lanes != 0 {
			w.taints.define(dests, party.lanes)
			w.taints.merge(dests[0].Lo, &x.doubt, party.lanes)
		}
	}
}

func (w *warp) collectOperands(m meeting, x *exchange) {
	operandsOf := func(party group) [4]*simd.Vector {
		v := w.program.Steps[party.step].Sources
		if w.taints.active() {
			x.doubt.include(w.taints.at(v[1].Lo), party.lanes)
			x.doubt.include(w.taints.at(v[1].Hi), party.lanes)
		}
		return [...]*simd.Vector{&w.registers[v[1].Lo], &w.registers[v[1].Hi], &w.registers[v[2].Lo], &w.registers[v[3].Lo]}
	}
	x.doubt.lanes, x.doubt.partly, x.passed = 0, 0, 0
	operands := operandsOf(m.parties[0])
	for _, party := range m.parties[1:] {
		for i, own := range operandsOf(party) {
			merged := *operands[i]
			blend(&merged, own, party.lanes)
			operands[i] = &merged
		}
	}
	x.a, x.b, x.c = [2]*simd.Vector(operands[:2]), operands[2], operands[3]
}

// combine performs the operations in which every lane's operand counts for every lane's result.
func (x *exchange) combine(s *program.Step, members uint32) {
	a, first := x.a[0], firstLane(members)
	alike := func(lane int) uint32 {
		return members &^ simd.Differing(a, a[lane]) &^ simd.Differing(x.a[1], x.a[1][lane])
	}
	ayes, sure := simd.Mask(a)&members, members&^x.doubt.lanes
	// undefined is the bits of the result that an undefined operand can change.
	result, undefined := uint32(0), truth(x.doubt.lanes != 0)
	switch s.Variant {
	case program.VoteAll:
		result, undefined = truth(ayes == members), undefined&truth(sure&^ayes == 0)
	case program.VoteAny:
		result, undefined = truth(ayes != 0), undefined&truth(sure&ayes == 0)
	case program.VoteUniform:
		result = truth(ayes == 0 || ayes == members)
	case program.VoteBallot:
		result, undefined = ayes, x.doubt.lanes
	case program.MatchAll:
		x.passed = truth(alike(first) == members)
		result = members & x.passed
	case program.Elect:
		result, x.passed = uint32(first), 1<<first
	case program.Reduce:
		total := uint64(a[first])
		for lane := range eachLane(members & (members - 1)) {
			total, _ = s.Arith.Eval(total, uint64(a[lane]), 0, 0)
		}
		result = uint32(total)
	}
	x.doubt.lanes, x.doubt.partly = 0, 0
	for lane := range eachLane(members) {
		if x.value[lane] = result; s.Variant == program.MatchAny {
			x.value[lane] = alike(lane)
		}
		x.doubt.setBits(lane, undefined)
	}
}
