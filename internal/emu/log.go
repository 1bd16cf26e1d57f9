package emu

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
)

const (
	mostFindings = 20
	mostPrinted  = 1 << 20
)

// findingKey makes one finding of all that a pair of lines causes.
type findingKey struct {
	kind      result.Kind
	at, other program.Position
}

// entry is a finding or printed text, with the cluster that it came from.
type entry struct {
	cluster int64
	key     findingKey
	finding *result.Finding
	text    string
}

// log is what one machine has to tell.
type log struct {
	entries []entry
	seen    map[findingKey]bool
	// pending is the key that isNew last accepted.
	pending findingKey
	printed int
	failed  bool
}

// isNew reports whether a finding is still to be recorded, so that it is described only once.
func (m *machine) isNew(key findingKey) bool {
	if key.other.Line != 0 && key.other.Line < key.at.Line {
		key.at, key.other = key.other, key.at
	}
	if m.seen[key] {
		return false
	}
	m.seen[key], m.pending = true, key
	return true
}

// record follows isNew. After a failure the cluster runs to its end, and later ones need not run.
func (m *machine) record(f result.Finding) {
	key := m.pending
	if !f.Warning && m.Emulation.Tolerates(f) {
		f.Warning, key = true, findingKey{kind: f.Kind, at: program.Position{File: f.File, Line: f.Line}}
	}
	m.entries = append(m.entries, entry{cluster: m.current, key: key, finding: &f})
	if !f.Warning {
		m.failed = true
		m.stopAt(m.current + 1)
	}
}

func (m *machine) report(f result.Finding) {
	if m.isNew(findingKey{kind: f.Kind, at: program.Position{File: f.File, Line: f.Line}}) {
		m.record(f)
	}
}

// fatal reports a fault after which the kernel cannot go on.
func (m *machine) fatal(f result.Finding) {
	m.report(f)
	m.stopAt(m.current + 1)
	panic(halt{})
}

// fault reports a fault after which the kernel goes on only if it is tolerated.
func (m *machine) fault(f result.Finding) {
	if !m.Emulation.Tolerates(f) {
		m.fatal(f)
	}
	m.report(f)
}

// hintKind is the key of the entry that holds Outcome.Hint.
const hintKind result.Kind = "hint"

// hint follows isNew.
func (m *machine) hint(text string) {
	m.entries = append(m.entries, entry{cluster: m.current, key: m.pending, text: text})
}

func (m *machine) print(text string) {
	if m.printed <= mostPrinted {
		m.printed += len(text)
		m.entries = append(m.entries, entry{cluster: m.current, text: text})
	}
}

func (w *warp) finding(kind result.Kind, s *program.Step, lane int, format string, args ...any) result.Finding {
	return result.Finding{Kind: kind, File: s.At.File, Line: s.At.Line, Message: fmt.Sprintf(format, args...), Details: []string{w.describeLane(lane)}}
}

func describePosition(at program.Position) string {
	return fmt.Sprintf("%s:%d", path.Base(at.File), at.Line)
}

func (w *warp) describeLane(lane int) string {
	return w.describeThread(w.block.ordinal, w.thread(lane))
}

func (l *launch) describeThread(block int64, thread int) string {
	return fmt.Sprintf("thread %v of block %v", coordinates(int64(thread), l.Block), l.blockIndex(block))
}

// outcome merges the machines' logs into what one machine would have logged.
func (l *launch) outcome() *device.Outcome {
	var entries []entry
	for _, m := range l.machines {
		entries = append(entries, m.entries...)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.cluster, b.cluster) })
	outcome := &device.Outcome{Work: l.work.Load()}
	var printed strings.Builder
	seen := map[findingKey]bool{}
	for _, e := range entries {
		if e.cluster >= l.limit.Load() {
			break
		}
		switch {
		case e.key.kind == hintKind:
			outcome.Hint = cmp.Or(outcome.Hint, e.text)
		case e.finding == nil:
			printed.WriteString(e.text)
		case !seen[e.key]:
			seen[e.key] = true
			outcome.Findings = append(outcome.Findings, *e.finding)
		}
	}
	if outcome.Printed = printed.String(); len(outcome.Printed) > mostPrinted {
		outcome.Printed = outcome.Printed[:mostPrinted] + "\n[more output was dropped]\n"
	}
	outcome.Findings = withoutConsequences(outcome.Findings)
	outcome.CutShort = l.limit.Load() != math.MaxInt64 && !outcome.Failed()
	if l.Emulation.Cover {
		outcome.Coverage = l.mergeCoverage()
	}
	if l.Emulation.Count {
		outcome.Counts = l.mergeCounts()
	}
	return outcome
}

// withoutConsequences puts failures first, and drops what a race only brings with it.
func withoutConsequences(findings []result.Finding) []result.Finding {
	if slices.ContainsFunc(findings, func(f result.Finding) bool { return f.Kind == result.Race || f.Kind == result.WarpLockstep }) {
		findings = slices.DeleteFunc(findings, func(f result.Finding) bool { return f.Kind == result.Uninitialised || f.Kind == result.SameValueRace })
	}
	slices.SortStableFunc(findings, func(a, b result.Finding) int { return cmp.Compare(truth(a.Warning), truth(b.Warning)) })
	return findings[:min(len(findings), mostFindings)]
}
