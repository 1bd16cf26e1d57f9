package shard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/judge"
)

// Part is one file of results, or the reason why it could not be read.
type Part struct {
	Path   string
	Report *result.Report
	Err    error
}

// Merge joins the results of shards, devices and lanes, and takes the parts' reports for its own.
// Each name in expected is a lane or a device that must be among them.
//
// The error names all that is missing, doubled or cut short. The report is made even so, with a case that is not
// judged for each such gap, so that it cannot look like a pass.
func Merge(parts []Part, expected []string) (*result.Report, error) {
	var gaps gaps
	var read []Part
	for _, part := range parts {
		if part.Err != nil {
			gaps.add(part.Path, "%v", part.Err)
		} else {
			read = append(read, part)
		}
	}
	qualifyDevices(read)
	gaps.checkShards(read)
	merged := joinHeaders(read, &gaps)
	merged.Merged, merged.Digests = len(parts), gaps.joinDigests(read)
	merged.Cases = joinCases(read, &gaps)
	gaps.checkExpected(merged, expected)

	var errs []error
	for _, gap := range gaps {
		errs = append(errs, errors.New(gap.Reason))
	}
	merged.Cases = slices.Concat(gaps, merged.Cases)
	return merged, errors.Join(errs...)
}

// gaps has a case for each thing that is wrong with a set of parts.
type gaps []result.Case

func (g *gaps) add(subject, format string, args ...any) {
	gap := result.Case{Name: "results of " + subject, Device: result.Host, Kernel: "kspec report", Status: result.Error, Reason: fmt.Sprintf(format, args...)}
	if at := slices.IndexFunc(*g, func(c result.Case) bool { return c.Name == gap.Name }); at >= 0 {
		(*g)[at].Reason += "\n" + gap.Reason
	} else {
		*g = append(*g, gap)
	}
}

// qualifyDevices tells apart devices of one name, since every machine has a cuda:0. They become LANE/cuda:0.
// Where there is no lane and the models differ, the model stands for it.
func qualifyDevices(parts []Part) {
	firstModel, varies := map[string]string{}, map[string]bool{}
	for _, part := range parts {
		for _, d := range part.Report.Devices {
			if model, seen := firstModel[d.ID]; part.Report.Lane == "" {
				varies[d.ID] = varies[d.ID] || seen && model != d.Model
				firstModel[d.ID] = d.Model
			}
		}
	}
	for _, part := range parts {
		models := map[string]string{}
		for _, d := range part.Report.Devices {
			if varies[d.ID] {
				models[d.ID] = d.Model
			}
		}
		renameDevices(part.Report, func(id string) string {
			switch {
			case id != "" && part.Report.Lane != "":
				return part.Report.Lane + "/" + id
			case models[id] != "":
				return models[id] + "/" + id
			}
			return id
		})
	}
}

func renameDevices(report *result.Report, rename func(string) string) {
	for i := range report.Devices {
		report.Devices[i].ID = rename(report.Devices[i].ID)
	}
	for i := range report.Cases {
		c := &report.Cases[i]
		c.Device, c.Pool = rename(c.Device), rename(c.Pool)
	}
	if report.Plan != nil {
		for i, id := range report.Plan.Devices {
			report.Plan.Devices[i] = rename(id)
		}
	}
}

// nameSeparator joins the names of merged runs.
const nameSeparator = " + "

func joinHeaders(parts []Part, gaps *gaps) *result.Report {
	merged := &result.Report{Sources: map[string]string{}}
	names := map[string]bool{}
	for _, part := range parts {
		r, first := part.Report, parts[0]
		if merged.Seed = first.Report.Seed; r.Seed != merged.Seed {
			gaps.add(part.Path, "%s has the seed %d, but %s has %d", part.Path, r.Seed, first.Path, merged.Seed)
		}
		for name := range strings.SplitSeq(r.Name, nameSeparator) {
			names[name] = true
		}
		merged.Seconds = max(merged.Seconds, r.Seconds)
		maps.Copy(merged.Sources, r.Sources)
		merged.LeftOut = append(merged.LeftOut, r.LeftOut...)
		for _, d := range r.Devices {
			if !slices.ContainsFunc(merged.Devices, func(old result.Device) bool { return old.ID == d.ID }) {
				merged.Devices = append(merged.Devices, d)
			}
		}
	}
	merged.LeftOut = slices.Compact(slices.Sorted(slices.Values(merged.LeftOut)))
	delete(names, "")
	merged.Name = strings.Join(slices.Sorted(maps.Keys(names)), nameSeparator)
	return merged
}

// joinCases keeps the worse of two results for one case.
func joinCases(parts []Part, gaps *gaps) []result.Case {
	type identity struct{ name, column string }
	type origin struct {
		*result.Case
		part int
	}
	kept := map[identity]origin{}
	for i, part := range parts {
		var doubled []origin
		for j := range part.Report.Cases {
			c := &part.Report.Cases[j]
			id := identity{c.Name, c.Column()}
			old, seen := kept[id]
			// Every run of a suite has its plain specs, whatever its device.
			if seen && !onHost(c) {
				doubled = append(doubled, old)
			}
			if !seen || judge.Severity(c.Status) > judge.Severity(old.Status) {
				kept[id] = origin{c, i}
			}
		}
		if len(doubled) > 0 {
			first := doubled[0]
			gaps.add(part.Path, "%s doubles %d of the cases, such as %q on %s, which %s has; if they are of different machines, give each a lane",
				part.Path, len(doubled), first.Name, first.Column(), parts[first.part].Path)
		}
	}
	cases := make([]result.Case, 0, len(kept))
	for _, c := range slices.SortedFunc(maps.Values(kept), func(a, b origin) int { return Order(a.Case, b.Case) }) {
		cases = append(cases, *c.Case)
	}
	return cases
}

// Order is that in which reports list cases, so that a merge equals one run: by file, line, name and device.
func Order(a, b *result.Case) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Name, b.Name), cmp.Compare(a.Device, b.Device))
}

func onHost(c *result.Case) bool {
	return c.Device == result.Host || strings.HasSuffix(c.Device, "/"+result.Host)
}
