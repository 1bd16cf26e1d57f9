package emu

import (
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// groupMember is a warp's part in its warpgroup: four warps that meet at each wgmma and setmaxnreg.
// The last to come performs the instruction for all.
type groupMember struct {
	warp *warp
	// waitsAt is the step at which it waits for the others, or for registers.
	waitsAt *program.Step
	// extraRegisters is how many more each thread has than at first, or fewer.
	extraRegisters int
	// Groups of wgmma are counted from 1: those committed, those waited for, and the one that has the latest.
	committed, finished, latest int
	fenced                      bool
	// factors has the A that each wgmma last took from registers.
	factors map[*program.Matrix][4]simd.Vector
}

func (m *groupMember) mates() []*warp {
	all := m.warp.block.warps
	first := m.warp.index &^ (program.GroupWarps - 1)
	return all[first:min(first+program.GroupWarps, len(all))]
}

func (m *groupMember) perform(at int) bool {
	w, s := m.warp, &m.warp.program.Steps[at]
	switch s.Matrix.Action {
	case program.FenceSums:
		m.fenced = true
	case program.CommitMultiply:
		m.committed++
		w.order.Commit(race.MatrixReads, simd.AllLanes)
	case program.WaitMultiply:
		m.finished = max(m.finished, m.committed-s.Matrix.Count)
		w.order.Wait(race.MatrixReads, simd.AllLanes, s.Matrix.Count)
	default:
		m.arrive(at)
		return false
	}
	return true
}

func (m *groupMember) arrive(at int) {
	w, s := m.warp, &m.warp.program.Steps[at]
	m.waitsAt = s
	w.lanes.park(at, simd.AllLanes, atWarpgroup)
	if len(m.mates()) < program.GroupWarps {
		m.reportAbsent(fmt.Sprintf("the block leaves this one only %d", len(m.mates())))
	}
	for _, mate := range m.mates() {
		if mate.lanes.live == 0 {
			m.reportAbsent(fmt.Sprintf("warp %d exits without it", mate.index))
		}
		if other := mate.matrices.group.waitsAt; other != nil && !isSameInstruction(s, other) {
			m.reportAbsent(fmt.Sprintf("warp %d runs %s at %v", mate.index, other.Instruction.Mnemonic, other.At))
		}
	}
	switch {
	case !m.allHaveCome():
	case s.Matrix.Action == program.SetRegisters:
		m.grantRegisters()
	default:
		groupProduct{m.mates(), w.matrices.sharedRoom()}.perform()
		m.release()
	}
}

// isSameInstruction allows for a compiler that has copied the code, and for warps with different jobs that each ask
// for the same registers.
func isSameInstruction(a, b *program.Step) bool {
	x, y := a.Matrix, b.Matrix
	if a.Instruction.Mnemonic != b.Instruction.Mnemonic || x.Action == program.MultiplyAsync && a.At != b.At {
		return false
	}
	return x.Count == y.Count && x.Factors == y.Factors
}

func (m *groupMember) allHaveCome() bool {
	for _, mate := range m.mates() {
		if mate.matrices.group.waitsAt == nil {
			return false
		}
	}
	return true
}

func (m *groupMember) release() {
	for _, mate := range m.mates() {
		mate.matrices.group.waitsAt = nil
		mate.lanes.groups[0].step++
		mate.lanes.wake(atWarpgroup)
	}
}

// leave is for a warp that exits.
func (m *groupMember) leave() {
	for _, mate := range m.mates() {
		if other := &mate.matrices.group; other.waitsAt != nil {
			other.reportAbsent(fmt.Sprintf("warp %d exits without it", m.warp.index))
		}
	}
}

func (m *groupMember) reportAbsent(why string) {
	const apart = "all four warps of a warpgroup must run the same %s, but %s"
	m.warp.log.fatal(m.warp.finding(result.DivergentSync, m.waitsAt, 0, apart, m.waitsAt.Instruction.Mnemonic, why))
}

// spareRegisters is what the block's warpgroups have given up and not taken again, for each thread of one.
func (m *groupMember) spareRegisters() (spare int) {
	for i := 0; i < len(m.warp.block.warps); i += program.GroupWarps {
		spare -= m.warp.block.warps[i].matrices.group.extraRegisters
	}
	return spare
}

func (m *groupMember) wantedRegisters() int {
	return m.waitsAt.Matrix.Count - m.waitsAt.Matrix.StartsWith - m.extraRegisters
}

// grantRegisters lets each warpgroup that waits at setmaxnreg go on, if the block has enough for it.
func (m *groupMember) grantRegisters() {
	warps := m.warp.block.warps
	for i := 0; i < len(warps); i += program.GroupWarps {
		first := &warps[i].matrices.group
		asks := first.allHaveCome() && first.waitsAt.Matrix.Action == program.SetRegisters
		if asks && first.wantedRegisters() <= m.spareRegisters() {
			first.extraRegisters += first.wantedRegisters()
			first.release()
			m.grantRegisters()
			return
		}
	}
}

// explainDeadlock ends the launch if the warp waits for its warpgroup or for registers.
func (m *groupMember) explainDeadlock() {
	if m.waitsAt == nil {
		return
	}
	for _, mate := range m.mates() {
		if mate.matrices.group.waitsAt == nil {
			m.reportAbsent(mate.describeWait(mate.lanes.groups[0]))
		}
	}
	const starved = "setmaxnreg waits for ever: it needs %d more registers a thread, and the block has given up %d; " +
		"each thread starts with %d"
	first := m.waitsAt.Matrix.StartsWith
	m.warp.log.fatal(m.warp.finding(result.Hang, m.waitsAt, 0, starved, m.wantedRegisters(), m.spareRegisters(), first))
}
