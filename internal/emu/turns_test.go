package emu_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

func TestAtomicsGiveTheSameOnAnyNumberOfCores(t *testing.T) {
	const (
		// Blocks differ in length, so that they end out of order. %f0 is a value whose sums depend on their order.
		busy = `mov.u32 %r3, %ctaid.x; mul.lo.u32 %r3, %r3, 37; and.b32 %r3, %r3, 255;
			again: sub.s32 %r3, %r3, 1; setp.gt.s32 %p0, %r3, 0; @%p0 bra again;
			cvt.rn.f32.u32 %f0, %r0; sqrt.rn.f32 %f0, %f0; setp.eq.u32 %p1, %r2, 0; mov.u32 %r4, %ctaid.x;
			mad.wide.u32 %rd4, %r4, 4, %rd2; mad.wide.u32 %rd5, %r2, 4, %rd2;` + "\n"
		lastBlock = `@!%p1 ret; st.global.f32 [%rd4+4096], %f0; FENCE atom.global.add.u32 %r5, [%rd2], 1;
			setp.ne.u32 %p0, %r5, 199; @%p0 ret; ld.global.f32 %f1, [%rd2+4100]; st.global.f32 [%rd2+4], %f1;`
	)
	sums, turns, serial := emu.Way{MakesSums: true}, emu.Way{}, emu.Way{Serial: true}
	for name, c := range map[string]struct {
		body    string
		way     emu.Way
		isClean bool
	}{
		"sums":          {"red.global.add.f32 [%rd2], %f0; atom.global.add.f32 %f1, [%rd5+8], %f0;", sums, true},
		"sums of kinds": {"red.global.add.s32 [%rd2], 3; red.global.max.s32 [%rd2], %r0; red.global.xor.b32 [%rd2], %r4;", sums, true},
		"tickets":       {"atom.global.add.u32 %r5, [%rd2], 1; mad.wide.u32 %rd4, %r5, 4, %rd2; st.global.u32 [%rd4+4], %r0;", sums, true},
		"own sum read": {
			"red.global.add.f32 [%rd4], %f0; bar.sync 0; @%p1 ld.global.f32 %f1, [%rd4]; @%p1 st.global.f32 [%rd4+8192], %f1;", turns, true,
		},
		"last block":           {lastBlock, turns, true},
		"last block, unfenced": {lastBlock, emu.Way{Serial: true, MakesSums: true}, false},
		"sum read early":       {"red.global.add.f32 [%rd2], %f0; ld.global.f32 %f1, [%rd2]; @%p1 st.global.f32 [%rd4+8192], %f1;", serial, false},
		"sum and store":        {"red.global.add.f32 [%rd2], %f0; setp.eq.u32 %p0, %r0, 9000; @%p0 st.global.u32 [%rd2], 1;", serial, false},
		"narrow scope":         {"red.cta.global.add.f32 [%rd2], %f0;", emu.Way{Serial: true, MakesSums: true}, false},
		"sum out of bounds":    {"mad.wide.u32 %rd4, %r0, 8, %rd2; red.global.add.f32 [%rd4], %f0;", sums, false},
		"waiting for the next": {
			`@!%p1 ret; st.volatile.global.u32 [%rd4], 1; and.b32 %r5, %r4, 1; setp.ne.u32 %p0, %r5, 0; @%p0 ret;
			wait: ld.volatile.global.u32 %r5, [%rd4+4]; setp.eq.u32 %p0, %r5, 0; @%p0 bra wait;`, serial, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			fence := map[bool]string{true: "membar.gl;"}[c.isClean]
			module := parse(t, prologue+busy+strings.Replace(c.body, "FENCE", fence, 1)+"}")
			launch := func() *device.Launch {
				l := launchOf(module, 200, 64, 200*64+1)
				l.Buffers[1].Role = device.InOut
				return l
			}
			want, isClean := observed(t, emu.New(emu.Config{Workers: 1, Portable: true}), launch())
			if way, err := emu.WayOf(t.Context(), launch()); err != nil || isClean != c.isClean || way != c.way {
				t.Errorf("it ran as %+v, with the error %v and the findings %v", way, err, want[0])
			}
			for _, workers := range []int{1, 2, 3, 16} {
				got, _ := observed(t, emu.New(emu.Config{Workers: workers}), launch())
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%d workers: %.1000s", workers, diff)
				}
			}
		})
	}
}
