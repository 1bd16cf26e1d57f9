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

// collectiveUnit performs the operations in which the lanes of a warp meet.
type collectiveUnit struct{ warp *warp }

// arrive performs one at once if all the lanes that it names are here, and otherwise parks those that are.
func (u collectiveUnit) arrive(at int, lanes uint32) bool {
	w, s := u.warp, &u.warp.program.Steps[at]
	mask, first := s.Sources[0], simd.FirstLane(lanes)
	w.undefined.checkCount(mask, lanes)
	if named := w.registers[mask.Lo][first]; named&w.lanes.live == lanes && w.registers.differing(mask, first)&lanes == 0 {
		u.meet(meeting{[]group{{step: at, lanes: lanes}}, named, lanes})
		return true
	}
	if u.shuffleInGroups(at, lanes) {
		return true
	}
	for lane := range simd.EachLane(lanes) {
		if named := w.registers[mask.Lo][lane]; named>>lane&1 == 0 {
			const leftOut = "lane %d runs %s, but its mask %#08x leaves it out"
			w.log.fault(w.finding(result.DivergentSync, s, lane, leftOut, lane, s.Instruction.Mnemonic, named))
			u.meet(meeting{[]group{{step: at, lanes: lanes}}, lanes, lanes})
			return true
		}
	}
	w.lanes.park(at, lanes, atCollective)
	u.match()
	return false
}

// shuffleInGroups performs as one the shuffles of groups with masks of their own, if each is complete and reads only itself.
func (u collectiveUnit) shuffleInGroups(at int, lanes uint32) bool {
	w, s := u.warp, &u.warp.program.Steps[at]
	if s.Variant > program.ShuffleIndex || w.worker.launch.config.Portable {
		return false
	}
	masks := &w.registers[s.Sources[0].Lo]
	r := w.worker.routes.find(s.Variant, &w.registers[s.Sources[2].Lo], &w.registers[s.Sources[3].Lo], lanes)
	for lane := range simd.EachLane(lanes) {
		if members := masks[lane] & w.lanes.live; members>>r.sources[lane]&1 == 0 {
			return false
		}
	}
	groups := make([]uint32, 0, simd.Lanes)
	for rest := lanes; rest != 0; {
		named := masks[simd.FirstLane(rest)]
		members := lanes &^ simd.Differing(masks, named)
		if members != named&w.lanes.live {
			return false
		}
		groups, rest = append(groups, members), rest&^members
	}
	for _, members := range groups {
		w.cohorts.join(members)
		w.order.Exchange(members)
	}
	u.exchange(s, meeting{parties: []group{{step: at, lanes: lanes}}, members: lanes})
	return true
}

// holds reports whether lanes wait for a meeting. They wait likewise at a matrix step.
func (u collectiveUnit) holds(g group) bool {
	return g.state == atCollective && u.warp.program.Steps[g.step].Op == program.Collective
}

// waiting returns the meeting of the first lane that waits for one and is not among the tried.
func (u collectiveUnit) waiting(tried uint32, parties []group) (m meeting, found bool) {
	w := u.warp
	i := slices.IndexFunc(w.lanes.groups, func(g group) bool { return u.holds(g) && g.lanes&^tried != 0 })
	if i < 0 {
		return meeting{}, false
	}
	s, lane := &w.program.Steps[w.lanes.groups[i].step], simd.FirstLane(w.lanes.groups[i].lanes&^tried)
	m = meeting{parties: parties, named: w.registers[s.Sources[0].Lo][lane]}
	for _, g := range w.lanes.groups {
		other := &w.program.Steps[g.step]
		if !u.holds(g) || other.Instruction.Mnemonic != s.Instruction.Mnemonic {
			continue
		}
		g.lanes &^= simd.Differing(&w.registers[other.Sources[0].Lo], m.named)
		if g.lanes != 0 {
			m.parties, m.members = append(m.parties, g), m.members|g.lanes
		}
	}
	return m, true
}

// match lets every meeting whose lanes have all come take place.
func (u collectiveUnit) match() {
	for tried := uint32(0); ; {
		var parties [2]group
		m, found := u.waiting(tried, parties[:0])
		if !found {
			return
		}
		tried |= m.members
		if m.members == m.named&u.warp.lanes.live {
			u.meetParked(m)
		}
	}
}

func (u collectiveUnit) meetParked(m meeting) {
	u.meet(m)
	u.warp.lanes.remove(m.members)
	for _, party := range m.parties {
		u.warp.lanes.park(party.step+1, party.lanes, ready)
	}
}

// reportMissingLanes is for a meeting that can never be complete. If that is tolerated, those that came go on.
func (u collectiveUnit) reportMissingLanes() {
	const incomplete = "%s waits for the lanes %#08x of its mask %#08x, which never arrive"
	w := u.warp
	m, found := u.waiting(0, nil)
	if !found {
		w.matrices.reportMissingLanes()
	}
	s, missing := &w.program.Steps[m.parties[0].step], m.named&w.lanes.live&^m.members
	lane := simd.FirstLane(m.parties[0].lanes)
	f := w.finding(result.DivergentSync, s, lane, incomplete, s.Instruction.Mnemonic, missing, m.named)
	for _, other := range w.lanes.groups {
		other.lanes &= missing
		if other.lanes != 0 {
			f.Details = append(f.Details, w.describeWait(other))
		}
	}
	w.log.fault(advised(f, "move it out of the branch, or take its mask from a __ballot_sync before the branch"))
	m.named = m.members
	u.meetParked(m)
}

func (u collectiveUnit) activeMask(s *program.Step, lanes uint32) {
	w := u.warp
	w.taints.define(s.Dests, lanes)
	for _, cohort := range w.cohorts {
		part := cohort & lanes
		w.registers.fill(s.Dests[0], part, uint64(part))
		if part != 0 && part != lanes {
			w.log.hint("__activemask at %v follows a branch with no __syncwarp after it, "+
				"so it named only some of the lanes, as a GPU may", s.At)
		}
	}
}

func blend(to, from *simd.Vector, lanes uint32) {
	if lanes == simd.AllLanes {
		*to = *from
		return
	}
	for lane := range simd.EachLane(lanes) {
		to[lane] = from[lane]
	}
}

// exchange is the operands and results of a meeting, as if its lanes were at one instruction.
type exchange struct {
	// a is low half first.
	a         [2]*simd.Vector
	b, c      *simd.Vector
	undefined taint
	value     simd.Vector
	passed    uint32
}

func (u collectiveUnit) meet(m meeting) {
	w := u.warp
	s := &w.program.Steps[m.parties[0].step]
	w.cohorts.join(m.members)
	if s.Variant == program.SyncWarp {
		w.order.Sync(m.members, m.named)
		return
	}
	w.order.Exchange(m.members)
	u.exchange(s, m)
}

func (u collectiveUnit) exchange(s *program.Step, m meeting) {
	w, x := u.warp, &u.warp.worker.exchange
	u.collectOperands(m, x)
	if s.Variant <= program.ShuffleIndex {
		u.shuffle(s, m.members, x)
	} else {
		x.combine(s, m.members)
		if x.undefined.lanes != 0 {
			x.undefined.origin = x.undefined.origin.Computed()
		}
	}
	for _, party := range m.parties {
		own := &w.program.Steps[party.step]
		dests := own.Dests
		blend(&w.registers[dests[0].Lo], &x.value, party.lanes)
		if dests[1].Lo != program.Trash {
			w.registers.fill(dests[1], party.lanes&x.passed, uint64(simd.AllLanes))
			w.registers.fill(dests[1], party.lanes&^x.passed, 0)
		}
		if w.taints.active() || x.undefined.lanes != 0 {
			// A shuffle's second operand says which lane to read.
			if w.taints.touches(own.Sources[2], party.lanes) {
				x.undefined.include(w.taints.at(own.Sources[2].Lo), party.lanes)
				x.undefined.partly &^= w.taints.at(own.Sources[2].Lo).lanes & party.lanes
			}
			w.taints.define(dests, party.lanes)
			w.taints.merge(dests[0].Lo, &x.undefined, party.lanes)
		}
	}
}

func (u collectiveUnit) collectOperands(m meeting, x *exchange) {
	w := u.warp
	operandsOf := func(party group) [4]*simd.Vector {
		v := w.program.Steps[party.step].Sources
		if w.taints.touches(v[1], party.lanes) {
			x.undefined.include(w.taints.at(v[1].Lo), party.lanes)
			x.undefined.include(w.taints.at(v[1].Hi), party.lanes)
		}
		return [...]*simd.Vector{&w.registers[v[1].Lo], &w.registers[v[1].Hi], &w.registers[v[2].Lo], &w.registers[v[3].Lo]}
	}
	x.undefined.lanes, x.undefined.partly, x.passed = 0, 0, 0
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
	a, first := x.a[0], simd.FirstLane(members)
	alike := func(lane int) uint32 {
		return members &^ simd.Differing(a, a[lane]) &^ simd.Differing(x.a[1], x.a[1][lane])
	}
	ayes, sure := simd.Mask(a)&members, members&^x.undefined.lanes
	// undefined is the bits of the result that an undefined operand can change.
	result, undefined := uint32(0), truth(x.undefined.lanes != 0)
	switch s.Variant {
	case program.VoteAll:
		result, undefined = truth(ayes == members), undefined&truth(sure&^ayes == 0)
	case program.VoteAny:
		result, undefined = truth(ayes != 0), undefined&truth(sure&ayes == 0)
	case program.VoteUniform:
		result = truth(ayes == 0 || ayes == members)
	case program.VoteBallot:
		result, undefined = ayes, x.undefined.lanes
	case program.MatchAll:
		x.passed = truth(alike(first) == members)
		result = members & x.passed
	case program.Elect:
		result, x.passed = uint32(first), 1<<first
	case program.Reduce:
		total := uint64(a[first])
		for lane := range simd.EachLane(members & (members - 1)) {
			total, _ = s.Arith.Eval(total, uint64(a[lane]), 0, 0)
		}
		result = uint32(total)
	}
	x.undefined.lanes, x.undefined.partly = 0, 0
	for lane := range simd.EachLane(members) {
		x.value[lane] = result
		if s.Variant == program.MatchAny {
			x.value[lane] = alike(lane)
		}
		x.undefined.setBits(lane, undefined)
	}
}
