package emu

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	maxFindings     = 20
	maxPrintedBytes = 1 << 20
)

// findingKey makes one finding of all that a line, or a pair of lines, causes.
type findingKey struct {
	kind      result.Kind
	harmless  bool
	at, other ptx.Position
}

func pairKey(kind result.Kind, harmless bool, a, b ptx.Position) findingKey {
	if a.Compare(b) > 0 {
		a, b = b, a
	}
	return findingKey{kind, harmless, a, b}
}

func lineOf(f *result.Finding) ptx.Position { return ptx.Position{File: f.File, Line: f.Line} }

// entry is a finding, a hint or printed text, with the cluster that it came from.
type entry struct {
	cluster       int64
	hint, printed string

	finding   *result.Finding
	key       findingKey
	tolerated bool
	// width is how far apart the threads of a race are, and mayWiden is true if later clusters could add to that.
	width    race.Distance
	mayWiden bool
}

// log is what one worker has to tell.
type log struct {
	queue     *clusterQueue
	emulation device.Emulation
	// cluster is the one that the worker has reached. It stays 0 in a serial attempt.
	cluster int64
	// stopped is set once no later cluster matters.
	stopped bool
	entries []entry
	widest  map[findingKey]race.Distance
	printed int
	hinted  bool
}

func newLog(queue *clusterQueue, emulation device.Emulation) *log {
	return &log{queue: queue, emulation: emulation, widest: map[findingKey]race.Distance{}}
}

// stop lets the cluster at hand run to its end, and spares the later ones.
func (l *log) stop() {
	l.stopped = true
	l.queue.stopAt(l.cluster + 1)
}

// isNew reports whether a finding is still to be recorded, so that it is not described in vain.
func (l *log) isNew(key findingKey, width race.Distance) bool {
	widest, seen := l.widest[key]
	return !seen || width > widest
}

func (l *log) tolerates(kind result.Kind, at ptx.Position) bool {
	return l.emulation.Tolerates(result.Finding{Kind: kind, File: at.File, Line: at.Line})
}

// hasTolerated reports whether fault has returned for a kind and a line before.
func (l *log) hasTolerated(kind result.Kind, at ptx.Position) bool {
	return !l.isNew(findingKey{kind: kind, at: at}, 0)
}

// record adds a finding that isNew.
func (l *log) record(e entry) {
	l.widest[e.key] = e.width
	e.cluster = l.cluster
	e.tolerated = !e.finding.Warning && l.tolerates(e.finding.Kind, lineOf(e.finding))
	e.finding.Warning = e.finding.Warning || e.tolerated
	l.entries = append(l.entries, e)
	if !e.finding.Warning && !e.mayWiden {
		l.stop()
	}
}

// report is for a fault after which the cluster can go on.
func (l *log) report(f result.Finding) {
	if key := (findingKey{kind: f.Kind, at: lineOf(&f)}); l.isNew(key, 0) {
		l.record(entry{key: key, finding: &f})
	}
}

// fault is for one after which it goes on only if that is tolerated.
func (l *log) fault(f result.Finding) {
	if !l.tolerates(f.Kind, lineOf(&f)) {
		l.fatal(f)
	}
	l.report(f)
}

// fatal is for one after which nothing can go on.
func (l *log) fatal(f result.Finding) {
	l.report(f)
	l.stop()
	panic(halt{})
}

// hint sets Outcome.Hint, unless it is set.
func (l *log) hint(format string, args ...any) {
	if !l.hinted {
		l.hinted = true
		l.entries = append(l.entries, entry{cluster: l.cluster, hint: fmt.Sprintf(format, args...)})
	}
}

func (l *log) isFull() bool { return l.printed > maxPrintedBytes }

func (l *log) print(text string) {
	l.printed += len(text)
	l.entries = append(l.entries, entry{cluster: l.cluster, printed: text})
}

// summarise makes an outcome of the entries of all the logs.
func summarise(entries []entry) *device.Outcome {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.cluster, b.cluster) })
	outcome := &device.Outcome{}
	var printed strings.Builder
	for _, e := range entries {
		outcome.Hint = cmp.Or(outcome.Hint, e.hint)
		printed.WriteString(e.printed)
	}
	outcome.Printed = printed.String()
	if len(outcome.Printed) > maxPrintedBytes {
		outcome.Printed = outcome.Printed[:maxPrintedBytes] + "\n[more output was dropped]\n"
	}
	outcome.Findings = findingsOf(slices.DeleteFunc(entries, func(e entry) bool { return e.finding == nil }))
	return outcome
}

// findingsOf puts faults before warnings, and the widest race first, since what mends it also mends the narrower.
func findingsOf(entries []entry) (findings []result.Finding) {
	entries = withoutConsequences(withoutRepeats(entries))
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(truth(a.finding.Warning), truth(b.finding.Warning)), cmp.Compare(b.width, a.width))
	})
	seen, faults := map[findingKey]bool{}, 0
	for _, e := range entries {
		key := e.key
		if e.tolerated {
			key = findingKey{kind: e.finding.Kind, at: lineOf(e.finding)}
		}
		if !seen[key] && (e.tolerated || faults < maxFindings) {
			findings = append(findings, *e.finding)
			faults += int(truth(!e.tolerated) & 1)
		}
		seen[key] = true
	}
	return findings
}

// withoutRepeats drops what was new to its worker only because another had run the cluster that showed it first.
func withoutRepeats(entries []entry) []entry {
	all := log{widest: map[findingKey]race.Distance{}}
	return slices.DeleteFunc(entries, func(e entry) bool {
		if !all.isNew(e.key, e.width) {
			return true
		}
		all.widest[e.key] = e.width
		return false
	})
}

// withoutConsequences drops what a race only brings with it. A tolerated one accounts only for its own lines.
func withoutConsequences(entries []entry) []entry {
	anywhere, lines := false, map[ptx.Position]bool{}
	for _, e := range entries {
		if isRace := e.finding.Kind == result.Race || e.finding.Kind == result.WarpLockstep; isRace && !e.key.harmless {
			anywhere = anywhere || !e.tolerated
			lines[e.key.at], lines[e.key.other] = true, true
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool {
		return (e.finding.Kind == result.Uninitialised || e.key.harmless) && (anywhere || lines[lineOf(e.finding)])
	})
}
