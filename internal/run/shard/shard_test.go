package shard_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/run/shard"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{"1/4": "1/4", " 04 / 4\r": "4/4", "": "", " ": ""} {
		if got, err := shard.Parse(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"0/4", "5/4", "1/0", "1", "/", "1/2/3", "-1/2", "a/b", "1/99999999999999999999", "1/10001"} {
		if _, err := shard.Parse(text); err == nil {
			t.Errorf("%q was taken for a shard", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1/4")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := shard.Parse(text)
		if again, _ := shard.Parse(s.String()); err == nil && again != s {
			t.Errorf("%q gives %v, which gives %v", text, s, again)
		}
	})
}

// The owners are the first 8 bytes of each name's SHA-256, modulo 4, plus 1. Shards of two versions must agree on them.
func TestTheHashNeverChanges(t *testing.T) {
	for name, owner := range map[string]int{"add": 2, "tanh": 4, "sin": 3, "softmax.cu [dtype=float16]": 2, "fma": 2, "ffs": 1} {
		if !(shard.Shard{Index: owner, Count: 4}).Has(name) {
			t.Errorf("%q has left shard %d/4", name, owner)
		}
	}
}

// runOf is what one shard reports of so many cases that pass.
func runOf(cases int, split shard.Split, devices ...string) shard.Part {
	report := &result.Report{Name: "suite", Seed: 1}
	for _, id := range devices {
		report.Devices = append(report.Devices, result.Device{ID: id, Model: "a model"})
	}
	for i := range cases {
		if name := fmt.Sprintf("case %03d", i); split.Take(name) {
			for _, id := range devices {
				report.Cases = append(report.Cases, result.Case{Name: name, Device: id, Status: result.Pass})
			}
		}
	}
	split.Record(report, slices.Clone(devices))
	return shard.Part{Path: fmt.Sprintf("%s%d.json", split.Lane, split.Shard.Index), Report: report}
}

func shardsOf(cases, count int, lane string, devices ...string) (parts []shard.Part) {
	for i := range count {
		parts = append(parts, runOf(cases, shard.Split{Shard: shard.Shard{Index: i + 1, Count: count}, Lane: lane}, devices...))
	}
	return parts
}

func TestShardsMergeIntoTheWholeRun(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		cases, count := 1+random.IntN(40), 1+random.IntN(12)
		parts := shardsOf(cases, count, "", "cuda:0", "emu")
		for _, part := range parts {
			if part.Report.Verdict() != result.Pass {
				t.Fatalf("shard %s with %d cases did not pass", part.Report.Shard, len(part.Report.Cases))
			}
		}
		random.Shuffle(count, func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		merged, err := shard.Merge(parts, []string{"emu", "CUDA"})
		whole := runOf(cases, shard.Split{}, "cuda:0", "emu").Report
		if diff := cmp.Diff(whole.Cases, merged.Cases); err != nil || diff != "" {
			t.Fatalf("%d cases in %d shards: %v\n%s", cases, count, err, diff)
		}
		if merged, err := shard.Merge(parts[1:], []string{"emu"}); err == nil || merged.Verdict() == result.Pass {
			t.Fatalf("%d cases passed without shard %s", cases, parts[0].Report.Shard)
		}
	}
}

func TestEachGapIsNamed(t *testing.T) {
	type parts = []shard.Part
	for want, spoil := range map[string]func(parts) parts{
		"shard 2/3 of suite on emu is missing": func(p parts) parts { return slices.Delete(p, 1, 2) },
		"shard 3/3 of suite on emu is doubled: it is in 3.json and in 3.json": func(p parts) parts {
			return append(p, shardsOf(30, 3, "", "emu")[2])
		},
		"1.json, shard 1/3, is truncated": func(p parts) parts { p[0].Report.Cases = p[0].Report.Cases[2:]; return p },
		"cases on cuda:0":                 func(p parts) parts { p[0].Report.Cases = p[0].Report.Cases[1:]; return p },
		"shard 2/3 of suite on cuda:0 is missing": func(p parts) parts {
			p[1] = shardsOf(30, 3, "", "emu")[1]
			return p
		},
		"shard 3/3 of suite on cuda:0 is missing": func(p parts) parts { // These files have no plan.
			p[2] = shardsOf(30, 3, "", "emu")[2]
			p[0].Report.Plan, p[1].Report.Plan, p[2].Report.Plan = nil, nil, nil
			return p
		},
		"shard 1/3 of suite on sm90/cuda:0 is missing": func(p parts) parts { return append(p, shardsOf(30, 3, "sm90", "cuda:0")[1:]...) },
		"3.json is not of the same run": func(p parts) parts {
			p[2] = shardsOf(31, 3, "", "cuda:0", "emu")[2]
			return p
		},
		"2.json has the seed 9, but 1.json has 1":   func(p parts) parts { p[1].Report.Seed = 9; return p },
		`2.json has the shard "7/3"`:                func(p parts) parts { p[1].Report.Shard = "7/3"; return p },
		"0.json doubles 30 of the cases":            func(p parts) parts { return append(p, runOf(30, shard.Split{}, "emu")) },
		"unreadable":                                func(p parts) parts { return append(p, shard.Part{Path: "x", Err: errors.New("unreadable")}) },
		"cuda:0 is missing: the results are of emu": func(parts) parts { return shardsOf(30, 3, "", "emu") },
	} {
		merged, err := shard.Merge(spoil(shardsOf(30, 3, "", "cuda:0", "emu")), []string{"cuda:0"})
		if err == nil || !strings.Contains(err.Error(), want) || merged.Verdict() != result.Error {
			t.Errorf("want %q; got %s and: %v", want, merged.Verdict(), err)
		}
	}
}

func TestMachinesGetColumnsOfTheirOwn(t *testing.T) {
	pooled := shardsOf(4, 2, "pool", "cuda:all")
	for _, part := range pooled {
		for i := range part.Report.Cases {
			c := &part.Report.Cases[i]
			c.Device, c.Pool = fmt.Sprint("cuda:", i%2), "cuda:all"
		}
	}
	a100, h100 := runOf(4, shard.Split{}, "cuda:0"), runOf(4, shard.Split{}, "cuda:0")
	a100.Report.Devices[0].Model, h100.Report.Devices[0].Model = "A100", "H100"
	a100.Report.Cases = append(a100.Report.Cases, result.Case{Name: "plain", Device: result.Host, Status: result.Fail})
	h100.Report.Cases = append(h100.Report.Cases, result.Case{Name: "plain", Device: result.Host, Status: result.Pass})

	merged, err := shard.Merge(slices.Concat(pooled, shardsOf(4, 2, "sm80", "cuda:0"), []shard.Part{a100, h100}), []string{"pool", "sm80/cuda:0"})
	columns := map[string]int{}
	for _, c := range merged.Cases {
		columns[c.Column()]++
	}
	want := map[string]int{"pool/cuda:all": 4, "sm80/cuda:0": 4, "A100/cuda:0": 4, "H100/cuda:0": 4, "host": 1}
	if err != nil || !maps.Equal(columns, want) || merged.Count(result.Fail) != 1 {
		t.Errorf("got %v, %v and %d failures", err, columns, merged.Count(result.Fail))
	}
}
