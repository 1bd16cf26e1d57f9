package trial

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Log adds up the trials of one case on one device.
type Log struct {
	// Judged has the trials that gave a verdict, and Failure the one to report as failed.
	Judged  []Trial
	Failure *Verdict
	// MayHang is set once a trial has shown that the kernel is not safe to send to a GPU.
	MayHang bool

	runner *Runner
	// warnings has each verdict that was the first with some warning.
	warnings []*Verdict
	accuracy []result.Accuracy
	outputs  evidences
	hits     map[result.Line]int
	printed  string

	cutShort, againstOld, oldFaults int
	oldFault                        string
}

// NewLog returns an empty log of a runner's trials.
func NewLog(r *Runner) *Log { return &Log{runner: r, hits: map[result.Line]int{}} }

// Add takes in a trial that was judged. It leaves Failure to the caller.
func (l *Log) Add(v *Verdict) {
	l.Judged, l.printed = append(l.Judged, v.Trial), cmp.Or(l.printed, v.Printed)
	l.NoteHang(v)
	if v.againstOld {
		l.againstOld++
	}
	if v.oldFault != "" {
		l.oldFaults++
		l.oldFault = cmp.Or(l.oldFault, v.oldFault)
	}
	if v.Fault() == nil {
		l.addPassed(v)
	}
	l.outputs.add(v.outputs)
	for _, a := range v.Accuracy {
		l.addAccuracy(a)
	}
	if v.Coverage == nil {
		return
	}
	for _, line := range v.Coverage.Lines {
		at := result.Line{File: line.File, Line: line.Line}
		hits := l.hits[at]
		if line.Reached {
			hits++
		}
		l.hits[at] = hits
	}
}

func (l *Log) addPassed(v *Verdict) {
	if v.cutShort {
		l.cutShort++
	}
	isNew := func(f result.Finding) bool {
		return !slices.ContainsFunc(l.warnings, func(w *Verdict) bool { return isListed(w.Findings, f) })
	}
	if slices.ContainsFunc(v.Findings, isNew) {
		l.warnings = append(l.warnings, v)
	}
}

// isListed reports whether a finding says nothing new. A baseline tells faults apart by their lines.
// Each output that is wrong is news.
func isListed(listed []result.Finding, f result.Finding) bool {
	return slices.ContainsFunc(listed, func(other result.Finding) bool {
		if !f.Warning && f.Errors != nil && other.Errors != nil && f.Errors.Tensor != other.Errors.Tensor {
			return false
		}
		return other.Kind == f.Kind && (!f.Known || other.Known && other.Line == f.Line)
	})
}

// NoteHang sets MayHang if a verdict calls for it.
func (l *Log) NoteHang(v *Verdict) {
	l.MayHang = l.MayHang || v.Has(result.Hang) || v.Has(result.DivergentSync)
}

// Warned reports whether a trial that passed had a finding of that kind.
func (l *Log) Warned(kind result.Kind) bool {
	return slices.ContainsFunc(l.warnings, func(v *Verdict) bool { return v.Has(kind) })
}

// addAccuracy merges the comparisons of one dtype. The 99th percentile is that of the worst.
func (l *Log) addAccuracy(a result.Accuracy) {
	i := slices.IndexFunc(l.accuracy, func(other result.Accuracy) bool { return other.DType == a.DType })
	if i < 0 {
		i, l.accuracy = len(l.accuracy), append(l.accuracy, result.Accuracy{DType: a.DType})
	}
	sum := &l.accuracy[i]
	for reason, count := range a.NotCompared {
		if sum.NotCompared == nil {
			sum.NotCompared = map[string]int64{}
		}
		sum.NotCompared[reason] += count
	}
	if a.Elements == 0 {
		return
	}
	sum.Elements, sum.ULPs = sum.Elements+a.Elements, sum.ULPs.Plus(a.ULPs)
	sum.MeanULP += (a.MeanULP - sum.MeanULP) * result.Number(a.Elements) / result.Number(sum.Elements)
	sum.MaxULP, sum.P99ULP, sum.BoundUsed = max(sum.MaxULP, a.MaxULP), max(sum.P99ULP, a.P99ULP), max(sum.BoundUsed, a.BoundUsed)
}

func (l *Log) compared() (elements int64) {
	for _, a := range l.accuracy {
		elements += a.Elements
	}
	return elements
}

// ErrNothingCompared is the error of trials that all passed without one element compared.
var ErrNothingCompared = errors.New("no output was compared with a reference, so nothing was judged")

// Err says why trials without a fault are still no pass.
func (l *Log) Err() error {
	isKnown := func(v *Verdict) bool {
		return slices.ContainsFunc(v.Findings, func(f result.Finding) bool { return f.Known })
	}
	switch old := l.runner.Old; {
	case l.Failure != nil:
	case !l.runner.Space.HasReference() && old == nil && len(l.Judged) > l.cutShort:
		// Shapes alone ask for no comparison, and the summary says that there was none.
	case l.compared() == 0 && !slices.ContainsFunc(l.warnings, isKnown):
		if len(l.Judged) > 0 && !slices.ContainsFunc(l.Judged, l.fitsFunction) {
			return fmt.Errorf("%w; the reference is computed whole, so it needs a smaller shape", ErrNothingCompared)
		}
		return ErrNothingCompared
	case l.outputs.err() != nil && !slices.ContainsFunc(l.warnings, isKnown):
		return l.outputs.err()
	case old != nil && l.oldFaults > l.againstOld:
		return fmt.Errorf("%s cannot stand for the reference, since it fails in %s: %s; "+
			"if it needs another launch or claims less, give it a directive of its own", old.Space.File, plain.Count(l.oldFaults, "trial"), l.oldFault)
	case old != nil && l.againstOld == 0:
		return fmt.Errorf("nothing was compared with %s, which claims none of the trials that ran whole", old.Space.File)
	}
	return nil
}

func (l *Log) fitsFunction(t Trial) bool { return !l.runner.Space.outgrowsFunction(t.Sizes) }

// Report gives a case the findings, each with the trial that shows it, and the statistics.
func (l *Log) Report(c *result.Case) {
	c.Accuracy, c.Printed = l.accuracy, l.printed
	verdicts := l.warnings
	if l.Failure != nil {
		c.Printed, verdicts = l.Failure.Printed, append([]*Verdict{l.Failure}, verdicts...)
	}
	for _, v := range verdicts {
		for _, warning := range []bool{false, true} {
			for _, f := range v.Findings {
				if f.Warning == warning && !isListed(c.Findings, f) {
					f.Details = append(slices.Clip(f.Details), "found at: "+l.runner.Space.Describe(v.Trial))
					c.Findings = append(c.Findings, f)
				}
			}
		}
	}
	if l.Failure != nil && (l.Failure.Has(result.Race) || l.Failure.Has(result.WarpLockstep)) {
		// The same race may have been harmless on an earlier trial.
		c.Findings = slices.DeleteFunc(c.Findings, func(f result.Finding) bool { return f.Kind == result.SameValueRace && f.Warning })
	}
}

// Kernel is the variant that failed, or else the first.
func (l *Log) Kernel() *Kernel {
	if l.Failure != nil {
		return l.Failure.Kernel
	}
	return l.runner.First
}

// Summary has what any run of trials can say of itself. The caller adds which trials those were.
func (l *Log) Summary() *result.Search {
	r := l.runner
	summary := &result.Search{Trials: len(l.Judged), Elements: l.compared(), Entry: l.Kernel().Entry.Name, Lines: l.lines()}
	if r.Old != nil && summary.Trials > 0 {
		summary.Tried = append(summary.Tried, fmt.Sprintf("%d trials against %s, and the other %d against the reference",
			l.againstOld, r.Old.Space.File, summary.Trials-l.againstOld))
	}
	leaveOut := func(count int64, format string, args ...any) {
		if count > 0 && l.Failure == nil {
			summary.NotTried = append(summary.NotTried, fmt.Sprintf(format, args...))
		}
	}
	if !r.Space.HasReference() && r.Old == nil {
		leaveOut(1, "the values of the outputs, since the directive has only shapes; add steps or ref to compare them")
	}
	if allowance := l.Kernel().Allowance(); allowance != "" && r.Space.HasReference() {
		leaveOut(1, "%s", allowance)
	}
	tooLarge := len(slices.DeleteFunc(slices.Clone(l.Judged), l.fitsFunction))
	leaveOut(int64(tooLarge), "the values in %s too large for the reference, which is computed whole", plain.Count(tooLarge, "trial"))
	leaveOut(int64(l.cutShort), "the results of %d of the %d trials, which an allowed or known fault ended", l.cutShort, summary.Trials)
	leaveOut(int64(l.oldFaults), "the old kernel's results in %s; %s", plain.Count(l.oldFaults, "trial"), l.oldFault)
	for _, e := range l.outputs {
		leaveOut(int64(e.slackTrials), "a close look at %s in %s, where its bound would pass %s", e.name, plain.Count(e.slackTrials, "trial"), e.slack)
	}
	notCompared := map[string]int64{}
	for _, a := range l.accuracy {
		for reason, count := range a.NotCompared {
			notCompared[reason] += count
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(notCompared)) {
		leaveOut(notCompared[reason], "%s not compared: %s", plain.Count(int(notCompared[reason]), "element"), reason)
	}
	return summary
}

// Distinct lists the values of something about the judged trials, in order.
func Distinct[T cmp.Ordered](trials []Trial, of func(Trial) T) []T {
	values := make([]T, len(trials))
	for i, t := range trials {
		values[i] = of(t)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (l *Log) lines() []result.Line {
	lines := slices.SortedFunc(maps.Keys(l.hits), func(a, b result.Line) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	// Code without line information is placed in the PTX, which a user of CUDA source never sees.
	lines = slices.DeleteFunc(lines, func(line result.Line) bool {
		return ptx.IsLibrary(line.File) || line.File == l.runner.Space.File+".ptx"
	})
	for i, line := range lines {
		lines[i].Hits = l.hits[line]
		if lines[i].Hits == 0 {
			quoted := []result.Finding{{File: line.File, Line: line.Line}}
			l.runner.First.Annotate(quoted)
			lines[i].Source = quoted[0].Source
		}
	}
	return lines
}
