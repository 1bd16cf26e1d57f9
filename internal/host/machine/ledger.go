package machine

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Ledger is what the machines of one run share: its cases, and its memory. Several goroutines may use it at once.
type Ledger struct {
	known func(*result.Case, result.Finding) bool
	limit int64

	mu      sync.Mutex
	used    int64
	cases   map[string]*entry
	order   []*entry
	notes   []string
	kernels map[string]caseID
	sources sources
	// starved says which allocation was the first to pass the limit.
	starved  string
	progress Progress
}

// Progress is how far a run has come.
type Progress struct {
	// Launches counts those that ran or were skipped, and Repeats the latter.
	Launches, Repeats int
	Faults            int
	// Running names the kernel that was last started, unless it has ended.
	Running string
}

// NewLedger returns a ledger for machines that may allocate so many bytes together.
// Known, if set, tells the faults that a baseline has.
func NewLedger(memory int64, known func(*result.Case, result.Finding) bool) *Ledger {
	return &Ledger{known: known, limit: memory, cases: map[string]*entry{}, kernels: map[string]caseID{}}
}

// caseID is a kernel, a test or a program. Its name identifies it.
type caseID struct {
	name, file string
	line       int
}

// entry is a case so far.
type entry struct {
	result.Case
	refusal           error
	ending            Ending
	launches, repeats int
	hits              map[ptx.Position]int
}

// mostFindings bounds those of a case that are warnings, and those that are not.
const mostFindings = 100

// update changes a case, which it makes if need be.
func (l *Ledger) update(id caseID, change func(*entry)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.cases[id.name]
	if e == nil {
		name := plain.UTF8(id.name)
		e = &entry{hits: map[ptx.Position]int{}}
		e.Case = result.Case{Name: name, Kernel: name, Device: device.EmulatorID, File: l.sources.name(id.file), Line: id.line}
		l.cases[id.name], l.order = e, append(l.order, e)
	}
	change(e)
}

var numbers = regexp.MustCompile(`0x[0-9a-f]+|\d+`)

// isSame reports whether two findings tell of one fault. With no line to go by, it goes by their words.
func isSame(a, b result.Finding) bool {
	return a.Kind == b.Kind && a.File == b.File && a.Line == b.Line && (a.Warning && !a.Known) == (b.Warning && !b.Known) &&
		(a.Line != 0 || numbers.ReplaceAllString(a.Message, "") == numbers.ReplaceAllString(b.Message, ""))
}

// add returns the finding as the case has it.
func (l *Ledger) add(id caseID, f result.Finding) result.Finding {
	l.update(id, func(e *entry) {
		f.File, f.Source = l.sources.name(f.File), cmp.Or(f.Source, l.sources.line(f.File, f.Line))
		alike := 0
		for _, other := range e.Findings {
			if isSame(f, other) {
				f.Warning, f.Known = other.Warning, other.Known
				return
			}
			if other.Warning == f.Warning {
				alike++
			}
		}
		if !f.Warning && l.known != nil {
			earlier := e.Case
			earlier.Findings = slices.DeleteFunc(slices.Clone(e.Findings), func(f result.Finding) bool { return !f.Known })
			f.Known = l.known(&earlier, f)
			f.Warning = f.Known
		}
		if alike < mostFindings {
			e.Findings = append(e.Findings, f)
		}
		if !f.Warning {
			l.progress.Faults++
		}
	})
	return f
}

func (l *Ledger) refuse(id caseID, err error) {
	l.update(id, func(e *entry) { e.refusal = cmp.Or(e.refusal, err) })
}

func (l *Ledger) count(id caseID, outcome *Outcome) {
	l.update(id, func(e *entry) {
		if outcome.Refused {
			return
		}
		e.launches++
		l.progress.Launches++
		if outcome.Repeated {
			e.repeats++
			l.progress.Repeats++
		}
	})
}

func (l *Ledger) cover(id caseID, coverage *device.Coverage) {
	if coverage == nil {
		return
	}
	l.update(id, func(e *entry) {
		for _, line := range coverage.Lines {
			at := ptx.Position{File: line.File, Line: line.Line}
			hits := e.hits[at]
			if line.Reached {
				hits++
			}
			e.hits[at] = hits
		}
	})
}

// running notes that a kernel has started in a case, and returns what to call when it has ended.
func (l *Ledger) running(id caseID, kernel string) (ended func()) {
	started := time.Now()
	l.update(id, func(*entry) { l.progress.Running = kernel })
	return func() {
		l.update(id, func(e *entry) {
			l.progress.Running = ""
			e.Seconds += result.Number(time.Since(started).Seconds())
		})
	}
}

// Progress says how far the run has come.
func (l *Ledger) Progress() Progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.progress
}

// HasFailedTest reports whether a test has ended with a failure.
func (l *Ledger) HasFailedTest() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.order, func(e *entry) bool { return e.ending.Failure != "" })
}

// Note adds to what the report says was left out, unless that has it.
func (l *Ledger) Note(text string) {
	const mostNotes = 100
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.notes) < mostNotes && !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

// Report returns the cases so far, in the order in which they began.
func (l *Ledger) Report() *result.Report {
	l.mu.Lock()
	defer l.mu.Unlock()
	report := &result.Report{LeftOut: slices.Clone(l.notes)}
	for _, e := range l.order {
		c := e.Case
		c.Findings = slices.DeleteFunc(slices.Clone(e.Findings), e.repeatsAFault)
		if e.launches > 0 {
			c.Search = &result.Search{Trials: e.launches - e.repeats, Tried: []string{e.tried()}, Lines: l.linesOf(e)}
		}
		e.conclude(&c)
		report.Cases = append(report.Cases, c)
	}
	return report
}

// repeatsAFault reports whether a finding only warns of what the case also has as a fault.
func (e *entry) repeatsAFault(f result.Finding) bool {
	return f.Warning && !f.Known && f.Line != 0 && slices.ContainsFunc(e.Findings, func(other result.Finding) bool {
		return (!other.Warning || other.Known) && other.Kind == f.Kind && other.File == f.File && other.Line == f.Line &&
			slices.Equal(other.Details, f.Details)
	})
}

// conclude lets a test's own failure stand, unless a refusal may have caused it.
func (e *entry) conclude(c *result.Case) {
	judge.Conclude(c, e.refusal)
	switch {
	case c.Status != result.Pass:
	case e.ending.Failure != "":
		c.Status, c.Reason = result.Fail, e.ending.Failure
	case e.ending.Skip != "" || e.launches == 0 && len(c.Findings) == 0:
		c.Status, c.Reason = result.Skip, cmp.Or(e.ending.Skip, "it launched no kernel")
	}
}

func (e *entry) tried() string {
	tried := plain.Count(e.launches, "launch")
	if e.repeats > 0 {
		tried += fmt.Sprintf(", of which %d repeated an earlier one", e.repeats)
	}
	return tried
}

func (l *Ledger) linesOf(e *entry) (lines []result.Line) {
	for _, at := range slices.SortedFunc(maps.Keys(e.hits), ptx.Position.Compare) {
		if ptx.IsLibrary(at.File) {
			continue
		}
		line := result.Line{File: l.sources.name(at.File), Line: at.Line, Hits: e.hits[at]}
		if line.Hits == 0 {
			line.Source = l.sources.line(at.File, at.Line)
		}
		lines = append(lines, line)
	}
	return lines
}
