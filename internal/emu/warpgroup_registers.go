package emu

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// A wgmma owns its registers from its fence to its wait. Where its sums are used too early, ptxas mends the code, so the
// emulator gives the right values and warns. Where A is changed too early, ptxas says nothing, and results are wrong.

const mended = ", so the results are right but may come more slowly"

// issue notes that the warp has started a wgmma.
func (m *groupMember) issue() {
	s := m.waitsAt
	m.latest = m.committed + 1
	if setter := s.Matrix.Unfenced; setter != nil {
		const unfenced = "the sums of this wgmma are set at %v, with no wgmma.fence between: ptxas adds one" + mended
		m.warn(s, unfenced, setter.At)
	} else if !m.fenced {
		m.warn(s, "no wgmma.fence comes before this wgmma: ptxas adds one"+mended)
	}
}

func (m *groupMember) rememberFactor(tiles []simd.Vector) {
	if m.factors == nil {
		m.factors = map[*program.Matrix][4]simd.Vector{}
	}
	m.factors[m.waitsAt.Matrix] = [4]simd.Vector(tiles)
}

// changesFactor reports whether a ReplaceFactor has other bits than its wgmma took.
func (m *groupMember) changesFactor(s *program.Step) bool {
	taken, hasRun := m.factors[s.Matrix.Pending.Matrix]
	for i, v := range s.Sources {
		if hasRun && v.Lo != program.Zero && m.warp.registers[v.Lo] != taken[i] {
			return true
		}
	}
	return false
}

// touch is beside a step that, on some path, uses the registers of a wgmma too early.
func (m *groupMember) touch(s *program.Step, lanes uint32) {
	group := min(m.latest, m.committed+1-s.Matrix.Count)
	if group <= m.finished {
		return
	}
	missing := "wgmma.wait_group that covers it"
	if group > m.committed {
		missing = "wgmma.commit_group and wait_group"
	}
	if s.Matrix.Action == program.ReplaceFactor {
		const replaced = "changes the registers that the wgmma at %v may still be reading A from, with no %s"
		if w := m.warp; !w.program.IsTriton && m.changesFactor(s) {
			w.log.report(w.finding(result.Race, s, simd.FirstLane(lanes), replaced, s.Matrix.Pending.At, missing))
		}
		return
	}
	const used = "uses the sums of the wgmma at %v with no %s: ptxas adds a wait" + mended
	m.warn(s, used, s.Matrix.Pending.At, missing)
	// That wait also ends the reads of shared memory.
	m.warp.order.Wait(race.MatrixReads, lanes, race.Uncommitted)
}

// warn, like touch, leaves Triton alone, whose users do not place these fences and waits.
func (m *groupMember) warn(s *program.Step, format string, args ...any) {
	w, key := m.warp, findingKey{kind: result.Serialised, at: s.At}
	if w.program.IsTriton || !w.log.isNew(key, 0) {
		return
	}
	f := w.finding(result.Serialised, s, 0, format, args...)
	f.Warning = true
	w.log.record(entry{key: key, finding: &f})
}
