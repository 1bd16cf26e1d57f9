package emu

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
)

// A wgmma owns its registers from its fence to its wait. What a GPU does with code that breaks this rule is up to ptxas,
// so the emulator gives the right values, and warns.

const mended = ", so the results are right but may come more slowly"

// issue notes that the warp has started a wgmma.
func (m *groupMember) issue() {
	s := m.waitsAt
	m.latest = m.committed + 1
	if setter := s.Matrix.Unfenced; setter != nil {
		const unfenced = "the sums of this wgmma are set at %v, with no wgmma.fence between: ptxas adds one" + mended
		m.warn(result.Serialised, s, unfenced, setter.At)
	} else if !m.fenced {
		m.warn(result.Serialised, s, "no wgmma.fence comes before this wgmma: ptxas adds one"+mended)
	}
}

// touch comes before a step that, on some path, uses the registers of a wgmma too early.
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
		const replaced = "overwrites the registers that the wgmma at %v has A in, with no %s: " +
			"the results are wrong unless ptxas happens to choose other registers"
		m.warn(result.Race, s, replaced, s.Matrix.Pending.At, missing)
		return
	}
	const used = "uses the sums of the wgmma at %v with no %s: ptxas adds a wait" + mended
	m.warn(result.Serialised, s, used, s.Matrix.Pending.At, missing)
	// That wait also ends the reads of shared memory.
	m.warp.order.Wait(race.MatrixReads, lanes, race.Uncommitted)
}

// warn leaves Triton alone, whose users do not place these fences and waits.
func (m *groupMember) warn(kind result.Kind, s *program.Step, format string, args ...any) {
	w, key := m.warp, findingKey{kind: kind, harmless: true, at: s.At}
	if w.program.IsTriton || !w.log.isNew(key, 0) {
		return
	}
	f := w.finding(kind, s, 0, format, args...)
	f.Warning = true
	w.log.record(entry{key: key, finding: &f})
}
