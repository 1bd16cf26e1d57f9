package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

// shownStatuses is the order in which counts are given.
var shownStatuses = []result.Status{result.Fail, result.Error, result.Pass, result.Skip}

// Participle is a status as reports say it of a case.
func Participle(status result.Status) string {
	words := map[result.Status]string{
		result.Pass: "passed", result.Fail: "failed", result.Error: "not judged", result.Skip: "skipped",
	}
	return words[status]
}

// Totals is a line such as "2 failed, 310 passed".
func Totals(report *result.Report) string {
	var parts []string
	for _, status := range shownStatuses {
		if report.Count(status) > 0 {
			parts = append(parts, tally(report, status))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no case ran")
}

// tally counts the cases of a status, as in "3 passed".
func tally(report *result.Report, status result.Status) string {
	text := fmt.Sprint(report.Count(status), " ", Participle(status))
	if sampled := len(sampledPasses(report.Cases)); sampled > 0 && status == result.Pass {
		text += fmt.Sprintf(" (%d only sampled)", sampled)
	}
	return text
}

// Outline is the totals, and which run a report is of. A program makes its own inputs, so its report has no seed.
func Outline(report *result.Report) string {
	var origin []string
	if report.Seed != 0 || slices.ContainsFunc(report.Cases, func(c result.Case) bool { return len(c.Axes) > 0 }) {
		origin = append(origin, fmt.Sprintf("seed %d", report.Seed))
	}
	if report.Lane != "" {
		origin = append(origin, "lane "+report.Lane)
	}
	if report.Shard != "" {
		origin = append(origin, "shard "+report.Shard)
	}
	if origin == nil {
		return Totals(report)
	}
	return fmt.Sprintf("%s (%s)", Totals(report), strings.Join(origin, ", "))
}

// DeviceTable has a header, then a row of counts for each device that has cases.
func DeviceTable(report *result.Report) [][]string {
	devices := GroupBy(report.Cases, func(c result.Case) string { return c.Device })
	slices.SortFunc(devices, func(a, b Group[string, result.Case]) int { return CompareDevices(a.Key, b.Key) })
	rows := [][]string{{"device", "model"}}
	for _, status := range shownStatuses {
		rows[0] = append(rows[0], Participle(status))
	}
	for _, device := range devices {
		row, own := []string{device.Key, modelOf(report, device.Key)}, result.Report{Cases: device.Items}
		for _, status := range shownStatuses {
			row = append(row, fmt.Sprint(own.Count(status)))
		}
		rows = append(rows, row)
	}
	return rows
}

// CompareDevices puts the emulator first and the host last.
func CompareDevices(a, b string) int {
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
