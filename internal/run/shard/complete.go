package shard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/plain"
)

// run is what the shards of one run have in common.
type run struct {
	name, lane, digest, flags string
	count                     int
}

// holdings has, for each column of a run and each index of a shard, the file that has it.
type holdings map[string]map[int]string

// checkShards notes the shards that are missing, doubled or cut short.
func (g *gaps) checkShards(parts []Part) {
	var runs []run
	held := map[run]holdings{}
	for _, part := range parts {
		shard, err := Parse(part.Report.Shard)
		if err != nil {
			g.add(part.Path, "%s has the shard %q: %v", part.Path, part.Report.Shard, err)
		}
		if shard.Count == 0 {
			continue
		}
		r := run{name: cmp.Or(part.Report.Name, "the run"), lane: part.Report.Lane, count: shard.Count}
		if part.Report.Plan != nil {
			r.digest, r.flags = part.Report.Plan.Digest, plain.Command(part.Report.Plan.Flags...)
			g.checkPlan(part)
		}
		if held[r] == nil {
			runs, held[r] = append(runs, r), holdings{}
		}
		g.hold(r, held[r], shard, part)
	}
	for _, r := range runs {
		g.checkRun(r, held[r], r.difference(runs))
	}
}

// difference says how a run differs from another of its name and lane, or is "" if there is none.
func (r run) difference(runs []run) string {
	for _, other := range runs {
		switch {
		case other == r || other.name != r.name || other.lane != r.lane:
		case other.flags != r.flags:
			return fmt.Sprintf("its flags are %q, and theirs %q", r.flags, other.flags)
		default:
			return "the cases or the number of shards differ"
		}
	}
	return ""
}

func (g *gaps) hold(r run, held holdings, shard Shard, part Part) {
	for _, column := range columnsOf(part.Report) {
		if held[column] == nil {
			held[column] = map[int]string{}
		}
		if first, taken := held[column][shard.Index]; taken {
			g.add(part.Path, "shard %s of %s on %s is doubled: it is in %s and in %s", shard, r.name, column, first, part.Path)
		}
		held[column][shard.Index] = part.Path
	}
}

// anyColumn is held by a shard that has neither a case nor a device, and so lacks none.
const anyColumn = "any device"

func columnsOf(report *result.Report) []string {
	if report.Plan != nil && len(report.Plan.Devices) > 0 {
		return report.Plan.Devices
	}
	columns := map[string]bool{}
	for i := range report.Cases {
		if c := &report.Cases[i]; !onHost(c) {
			columns[c.Column()] = true
		}
	}
	if len(columns) == 0 {
		return []string{anyColumn}
	}
	return slices.Sorted(maps.Keys(columns))
}

func (g *gaps) checkRun(r run, held holdings, difference string) {
	// Each missing shard gets a line of its own up to here.
	const mostNamed = 20
	for _, column := range slices.Sorted(maps.Keys(held)) {
		if column == anyColumn && len(held) > 1 {
			continue
		}
		var missing []string
		for index := 1; index <= r.count; index++ {
			if held[column][index] == "" && held[anyColumn][index] == "" {
				missing = append(missing, Shard{index, r.count}.String())
			}
		}
		subject := r.name + " on " + column
		for _, shard := range missing[:min(len(missing), mostNamed)] {
			g.add(subject, "shard %s of %s is missing", shard, subject)
		}
		if len(missing) > mostNamed {
			g.add(subject, "so are %d more", len(missing)-mostNamed)
		}
		if len(missing) > 0 && difference != "" {
			g.add(subject, "%s is not of the same run as some other files: %s",
				slices.Min(slices.Collect(maps.Values(held[column]))), difference)
		}
	}
}

// joinDigests notes each part that read another version of a file than an earlier part did.
func (g *gaps) joinDigests(parts []Part) map[string]string {
	digests, readBy := map[string]string{}, map[string]string{}
	for _, part := range parts {
		for _, file := range slices.Sorted(maps.Keys(part.Report.Digests)) {
			switch digest := part.Report.Digests[file]; digests[file] {
			case "":
				digests[file], readBy[file] = digest, part.Path
			case digest:
			default:
				g.add(part.Path, "%s and %s are of different versions of %s", readBy[file], part.Path, file)
			}
		}
	}
	return digests
}

// checkPlan compares a shard with what it set out to do.
func (g *gaps) checkPlan(part Part) {
	report := part.Report
	names, counts := map[string]bool{}, map[string]int{}
	for i := range report.Cases {
		names[report.Cases[i].Name] = true
		counts[report.Cases[i].Column()]++
	}
	subject := fmt.Sprintf("%s, shard %s,", part.Path, report.Shard)
	if len(names) < report.Plan.Own {
		g.add(part.Path, "%s is truncated: it has %d of its %d cases", subject, len(names), report.Plan.Own)
	}
	most := 0
	for _, column := range report.Plan.Devices {
		most = max(most, counts[column])
	}
	for _, column := range report.Plan.Devices {
		if counts[column] < most {
			g.add(part.Path, "%s has only %d of its %d cases on %s", subject, counts[column], most, column)
		}
	}
}

func (g *gaps) checkExpected(merged *result.Report, expected []string) {
	columns := map[string]bool{}
	for i := range merged.Cases {
		columns[merged.Cases[i].Column()], columns[merged.Cases[i].Device] = true, true
	}
	present := slices.Sorted(maps.Keys(columns))
	for _, name := range expected {
		if !slices.ContainsFunc(present, func(column string) bool { return answersTo(column, name) }) {
			g.add(name, "%s is missing: the results are of %s", name, cmp.Or(strings.Join(present, ", "), "no device"))
		}
	}
}

// answersTo reports whether a name is a column's own, its lane or its device. cuda stands for any GPU.
func answersTo(column, name string) bool {
	cut := strings.LastIndex(column, "/")
	lane, device := column[:max(cut, 0)], column[cut+1:]
	kind, _, _ := strings.Cut(device, ":")
	return slices.ContainsFunc([]string{column, lane, device, kind}, func(own string) bool { return own != "" && strings.EqualFold(own, name) })
}
