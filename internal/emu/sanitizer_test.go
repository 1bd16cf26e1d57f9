package emu_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

func checkRight(t *testing.T, dev device.Device, v variant) {
	l, want := v.launch()
	if outcome := run(t, dev, l); len(outcome.Findings) != 0 {
		t.Fatalf("a right kernel was blamed: %+v", outcome.Findings)
	}
	if got := floatsOf(l.Buffers[1].Data); !slices.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestFaultsAreFoundAndRightKernelsPass(t *testing.T) {
	dev := emu.New(emu.Config{})
	eachVariant(t, func(t *testing.T, v variant) {
		if v.kind == clean {
			checkRight(t, dev, v)
			return
		}
		l, _ := v.launch()
		outcome := run(t, dev, l)
		t.Logf("%+v", outcome.Findings)
		if !slices.ContainsFunc(outcome.Findings, func(f result.Finding) bool { return f.Kind == v.kind && pointsAt(f, v.line) }) {
			t.Errorf("want %s at line %d", v.kind, v.line)
		}
		if outcome.Failed() == v.warns {
			t.Errorf("Failed is %v", outcome.Failed())
		}
	})
}

func TestRightKernelsPassOnAGPU(t *testing.T) {
	dev := testenv.GPU(t)
	eachVariant(t, func(t *testing.T, v variant) {
		if v.kind == clean {
			checkRight(t, dev, v)
		}
	})
}

func TestOutcomesDoNotDependOnTheHost(t *testing.T) {
	hosts := []device.Device{emu.New(emu.Config{Workers: 1}), emu.New(emu.Config{Workers: 7}), emu.New(emu.Config{Workers: 3, Portable: true})}
	eachVariant(t, func(t *testing.T, v variant) {
		var first []any
		for i, dev := range hosts {
			l, _ := v.launch()
			l.Emulation.Cover = true
			outcome := run(t, dev, l)
			seen := []any{outcome.Findings}
			if !outcome.Failed() {
				seen = append(seen, outcome.Work, outcome.Coverage, l.Buffers[1].Data)
			}
			if i == 0 {
				first = seen
			} else if !reflect.DeepEqual(seen, first) {
				t.Errorf("host %d saw %.2000v\nhost 0 saw %.2000v", i, seen[:min(2, len(seen))], first[:min(2, len(first))])
			}
		}
	})
}
