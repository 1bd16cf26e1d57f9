package compare

import (
	"errors"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
)

// entry is one provider in one run. A benchmark that ended before its first provider has one entry with no name.
type entry struct {
	result.Measurement
	of     *result.Case
	device result.Device
	key    key
}

// key leaves out the device's ID, since one GPU can have several. nth tells apart the GPUs of one run.
type key struct {
	name, provider string
	counted        bool
	nth            int
}

func (e *entry) name() string {
	if e.Provider == "" {
		return e.of.Name
	}
	return e.of.Name + " " + e.Provider
}

func (e *entry) counted() bool { return e.of.Benchmark.Cache == "" }

func (e *entry) measured() bool {
	if e.counted() {
		return e.Status == result.Pass && len(e.Lines) > 0
	}
	return e.Status == result.Pass && len(e.Samples) > 0 && slices.Min(e.Samples) > 0
}

func entriesOf(report *result.Report) []*entry {
	devices, seen := map[string]result.Device{}, map[key]int{}
	for _, d := range report.Devices {
		devices[d.ID] = d
	}
	var entries []*entry
	for i := range report.Cases {
		c := &report.Cases[i]
		if c.Benchmark == nil {
			continue
		}
		providers := c.Benchmark.Providers
		if len(providers) == 0 {
			providers = []result.Measurement{{Status: c.Status, Reason: c.Reason}}
		}
		for _, m := range providers {
			e := &entry{Measurement: m, of: c, device: devices[c.Device]}
			first := key{name: c.Name, provider: m.Provider, counted: e.counted()}
			e.key, e.key.nth = first, seen[first]
			seen[first]++
			entries = append(entries, e)
		}
	}
	return entries
}

// pair is one provider in both runs, or in just one, and what became of it.
type pair struct {
	before, after *entry
	result.Comparison
	reason string
}

// pairUp keeps the order of the new run, and ends with what that lacks.
func pairUp(before, after *result.Report) ([]*pair, error) {
	olds, news := entriesOf(before), entriesOf(after)
	counted := func(e *entry) bool { return e.counted() }
	timed := func(e *entry) bool { return !e.counted() }
	both := func(has func(*entry) bool) bool {
		return slices.ContainsFunc(olds, has) && slices.ContainsFunc(news, has)
	}
	switch {
	case len(olds) == 0:
		return nil, errors.New("the old results have no benchmark")
	case len(news) == 0:
		return nil, errors.New("the new results have no benchmark")
	case !both(counted) && !both(timed):
		return nil, errors.New("one run has the emulator's counts and the other a GPU's times, which cannot be compared")
	}
	unmatched := map[key]*entry{}
	for _, e := range olds {
		unmatched[e.key] = e
	}
	var pairs []*pair
	for _, e := range news {
		pairs = append(pairs, &pair{before: unmatched[e.key], after: e})
		delete(unmatched, e.key)
	}
	for _, e := range olds {
		if unmatched[e.key] != nil {
			pairs = append(pairs, &pair{before: e})
		}
	}
	return pairs, nil
}
