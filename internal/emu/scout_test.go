package emu_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

func sketchOf(t *testing.T, body string, how device.Scouting) *device.Sketch {
	launch := kernel(t, body, 12, 1)
	launch.Emulation = device.Emulation{Scout: how, MaxWork: 1e4}
	return run(t, emu.New(emu.Config{}), launch).Sketch
}

func TestAScoutSeesBlocksThatAreNoPermutation(t *testing.T) {
	for order, want := range map[string]device.Oddity{
		"": 0,
		"mul.lo.u64 %rd0, %rd0, 5; rem.u64 %rd0, %rd0, 12;":                          0,
		"and.b64 %rd0, %rd0, -2;":                                                    device.Twins,
		"setp.eq.u32 %p0, %r0, 11; @%p0 exit;":                                       device.Idlers,
		"setp.eq.u32 %p0, %r0, 3; @%p0 add.u64 %rd0, %rd0, 12;":                      device.Lopsided,
		"setp.eq.u32 %p0, %r0, 3; selp.u64 %rd0, 4, %rd0, %p0;":                      device.Twins | device.Lopsided,
		"spin: ld.volatile.u32 %r3, [%rd1]; setp.eq.u32 %p0, %r3, 0; @%p0 bra spin;": 0,
	} {
		if got := sketchOf(t, order+copyBody, device.ScoutBlocks); got.Jobs != 12 || got.Oddities != want {
			t.Errorf("%s gives %d jobs with the oddities %03b, not 12 with %03b", order, got.Jobs, got.Oddities, want)
		}
	}
}

func TestAScoutCountsTheOutcomesOfJoinedConditions(t *testing.T) {
	const body = "setp.gt.u32 %p0, %r0, 4; setp.lt.u32 %p1, %r0, 6; and.pred %p2, %p0, %p1; selp.u64 %rd0, 0, %rd0, %p2;"
	counts := slices.DeleteFunc(sketchOf(t, body+copyBody, device.ScoutBlocks).Outcomes, func(count int) bool { return count == 0 })
	if want := []int{5, 7, 6, 6, 11, 1}; !slices.Equal(counts, want) {
		t.Errorf("the outcomes are %v, not %v", counts, want)
	}
}

func TestAScoutFollowsTheTripsOfALoopOverTiles(t *testing.T) {
	const persistent = `next: mov.u32 %r3, 0; mov.f32 %f0, 0f00000000;
		term: ld.global.f32 %f1, [%rd1]; add.f32 %f0, %f0, %f1; add.u32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 9; @%p0 bra term;
		mad.lo.s64 %rd4, %rd0, 4, %rd2; st.global.f32 [%rd4], %f0; add.u64 %rd0, %rd0, 12; setp.lt.u64 %p1, %rd0, 30; @%p1 bra next;`
	for how, jobs := range map[device.Scouting]int{device.ScoutBlocks: 12, device.ScoutTrips: 30} {
		if got := sketchOf(t, persistent, how); got.Jobs != jobs || got.Oddities != 0 {
			t.Errorf("there are %d jobs with the oddities %03b, not %d with none", got.Jobs, got.Oddities, jobs)
		}
	}
	launch := kernel(t, persistent, 12, 1)
	launch.Emulation = device.Emulation{Scout: device.ScoutTrips, MaxWork: 10}
	if _, err := emu.New(emu.Config{}).Run(t.Context(), launch); !errors.Is(err, device.ErrWorkLimit) {
		t.Errorf("a scout with too few steps gives %v", err)
	}
}
