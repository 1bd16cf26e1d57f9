package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// shownStatuses is the order in which counts are given.
var shownStatuses = []result.Status{result.Fail, result.Error, result.Pass, result.Skip}

// totals is a line such as "2 failed, 310 passed".
func totals(report *result.Report) string {
	var parts []string
	for _, status := range shownStatuses {
		if n := report.Count(status); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", participles[status]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no case ran")
}

// origin says which run a report is of.
func origin(report *result.Report) string {
	text := fmt.Sprintf("seed %d", report.Seed)
	if report.Lane != "" {
		text += ", lane " + report.Lane
	}
	if report.Shard != "" {
		text += ", shard " + report.Shard
	}
	return text
}

// deviceTable has a header, then a row of counts for each device that has cases.
func deviceTable(report *result.Report) [][]string {
	counts := map[string]map[result.Status]int{}
	var ids []string
	for i := range report.Cases {
		c := &report.Cases[i]
		if counts[c.Device] == nil {
			ids, counts[c.Device] = append(ids, c.Device), map[result.Status]int{}
		}
		counts[c.Device][c.Status]++
	}
	slices.SortFunc(ids, compareDevices)
	rows := [][]string{{"device", "model"}}
	for _, status := range shownStatuses {
		rows[0] = append(rows[0], participles[status])
	}
	for _, id := range ids {
		row := []string{id, modelOf(report, id)}
		for _, status := range shownStatuses {
			row = append(row, fmt.Sprint(counts[id][status]))
		}
		rows = append(rows, row)
	}
	return rows
}

// compareDevices puts the emulator first and the host last.
func compareDevices(a, b string) int {
	rank := map[string]int{"emu": -1, result.Host: 1}
	return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(a, b))
}

func modelOf(report *result.Report, id string) string {
	at := slices.IndexFunc(report.Devices, func(d result.Device) bool { return d.ID == id })
	if at < 0 {
		return ""
	}
	d := report.Devices[at]
	if d.Driver == "" {
		return fmt.Sprintf("%s, sm_%d", d.Model, d.Arch)
	}
	return fmt.Sprintf("%s, sm_%d, driver %s", d.Model, d.Arch, d.Driver)
}

// problem is one thing that is wrong, with all the cases that show it.
type problem struct {
	cases []*result.Case
	// finding is that of the first case. It is nil where the case has only a reason.
	finding *result.Finding
}

// problemsOf has the faults, then the reasons why cases were not judged, then the warnings.
func problemsOf(report *result.Report) []*problem {
	type identity struct {
		kernel, what, file string
		line, rank         int
	}
	var problems []*problem
	known := map[identity]*problem{}
	note := func(c *result.Case, f *result.Finding, id identity) {
		p := known[id]
		if p == nil {
			p = &problem{finding: f}
			problems, known[id] = append(problems, p), p
		}
		if len(p.cases) == 0 || p.cases[len(p.cases)-1] != c {
			p.cases = append(p.cases, c)
		}
	}
	for i := range report.Cases {
		c := &report.Cases[i]
		explained := false
		for j := range c.Findings {
			f := &c.Findings[j]
			explained = explained || !f.Warning
			note(c, f, identity{c.Kernel, string(f.Kind), f.File, f.Line, rankOf(c, f)})
		}
		switch {
		case c.Status == result.Error:
			note(c, nil, identity{what: firstLine(c.Reason), rank: rankOf(c, nil)})
		case c.Status == result.Fail && !explained:
			note(c, nil, identity{kernel: c.Kernel, file: c.File, line: c.Line})
		}
	}
	slices.SortStableFunc(problems, func(a, b *problem) int { return a.rank() - b.rank() })
	return problems
}

// The ranks of problems, gravest first.
const (
	faultRank = iota
	unjudgedRank
	warningRank
)

func rankOf(c *result.Case, f *result.Finding) int {
	switch {
	case f != nil && f.Warning:
		return warningRank
	case f == nil && c.Status == result.Error:
		return unjudgedRank
	}
	return faultRank
}

func (p *problem) rank() int { return rankOf(p.cases[0], p.finding) }

func (p *problem) headline() string {
	if p.finding != nil {
		return p.finding.Headline()
	}
	return participles[p.cases[0].Status] + ": " + firstLine(p.cases[0].Reason)
}

// text is the whole problem, as its first case has it.
func (p *problem) text() string {
	c := *p.cases[0]
	if p.finding == nil {
		return explain(&c, nil)
	}
	c.Reason = ""
	return explain(&c, []result.Finding{*p.finding})
}

// extent names the first case, and counts the others.
func (p *problem) extent() string {
	text := p.cases[0].Name + " on " + p.cases[0].Device
	if len(p.cases) > 1 {
		text += ", and " + count(len(p.cases)-1, "more case")
	}
	return text
}

// shorten cuts long text, and says where the rest is.
func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return fmt.Sprintf("%s\n[%d more bytes are in the JSON report]", strings.ToValidUTF8(text[:most], ""), len(text)-most)
}
