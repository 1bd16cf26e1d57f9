package session

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/front"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/view"
)

// Report gives some of the session's cases the devices that have been used, and the text of the cells.
func (s *Session) Report(cases []result.Case) *result.Report {
	return &result.Report{
		Name: "kspec notebook", Seed: s.defaults.Seed, Devices: s.usedDevices(),
		Cases: cases, LeftOut: s.leftOut, Sources: maps.Clone(s.sources),
	}
}

// finish writes the reports that a magic was asked for, and returns the error with which its cases end the cell.
func (r *execution) finish(cases []result.Case, reports *front.Reports, seed uint64, of ...*subject) error {
	report, all := r.Report(cases), together(of)
	report.Seed, report.LeftOut, report.Digests = seed, all.LeftOut, front.Digests(all.Files)
	r.leftOut = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.leftOut, all.LeftOut))))
	front.AttachSources(report, ".")
	err := reports.Write(report)
	failure := verdict(cases)
	if failure == nil {
		return err
	}
	failure.Value = errors.Join(failure, err).Error()
	return failure
}

// verdict has enough for a reader who sees only the error, as with nbclient.
func verdict(cases []result.Case) *Error {
	switch (&result.Report{Cases: cases}).Verdict() {
	case result.Pass:
		return nil
	case result.Fail:
		return &Error{Failed, failures(cases)}
	}
	why := reasons(cases, result.Error)
	if why == nil {
		why = reasons(cases, result.Skip)
	}
	return &Error{NotJudged, cmp.Or(strings.Join(why, "\n"), "no case ran")}
}

// failures has a line for each kernel or spec that failed, with its first fault.
func failures(cases []result.Case) string {
	failed := slices.DeleteFunc(slices.Clone(cases), func(c result.Case) bool { return c.Status != result.Fail })
	var lines []string
	for _, same := range view.GroupBy(failed, view.TitleOf) {
		why := strings.Join(strings.Fields(reasons(same.Items, result.Fail)[0]), " ")
		lines = append(lines, fmt.Sprintf("%s: %.300s", same.Key, why))
	}
	return strings.Join(lines, "\n")
}

// reasons says why cases have a status, each reason once.
func reasons(cases []result.Case, status result.Status) (why []string) {
	for _, c := range cases {
		reason := c.Reason
		if fault := judge.FirstFault(c.Findings); fault != nil {
			reason = fault.Headline()
		}
		if c.Status == status && !slices.Contains(why, reason) {
			why = append(why, reason)
		}
	}
	return why
}

// anyJudged is false after a compile error, which the cell's error says better than a grid would.
func anyJudged(cases []result.Case) bool {
	return slices.ContainsFunc(cases, func(c result.Case) bool { return c.Status == result.Pass || c.Status == result.Fail })
}

// tally is the verdict on some cases in a line, and why any were skipped.
func tally(name string, cases []result.Case) view.View {
	report := &result.Report{Cases: cases}
	status := report.Verdict()
	views := []view.View{view.Verdict(status, fmt.Sprintf("%s, %d of %d cases%s", name, report.Count(status), len(cases), view.Caveats(cases)))}
	for _, reason := range reasons(cases, result.Skip) {
		views = append(views, view.Note("skipped: "+reason))
	}
	return view.Stack(views...)
}

// printOutput passes on the device printf of one case, since the others would repeat it.
func (r *execution) printOutput(cases []result.Case) {
	if at := slices.IndexFunc(cases, func(c result.Case) bool { return c.Printed != "" }); at >= 0 {
		r.print("stdout", cases[at].Printed)
	}
}
