package emu_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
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
		"sums of odd floats": {
			`mul.lo.u32 %r5, %r0, 0x9e3779b9; and.b32 %r6, %r5, 0x80ffffff; and.b32 %r3, %r0, 1023; mad.wide.u32 %rd4, %r3, 4, %rd2;
			red.global.add.f32 [%rd4], %r6; or.b32 %r6, %r5, 0x7e000000; red.global.add.f32 [%rd4+4096], %r6;`, sums, true,
		},
		"sums for several turns": {
			`mul.lo.u32 %r3, %r4, 997; and.b32 %r3, %r3, 1023; rem.u32 %r5, %r4, 50; setp.gt.u32 %p0, %r5, 1; @%p0 mov.u32 %r3, 0;
			more: red.global.add.f32 [%rd5], %f0; sub.s32 %r3, %r3, 1; setp.gt.s32 %p0, %r3, 0; @%p0 bra more;`, sums, true,
		},
		"tickets": {"atom.global.add.u32 %r5, [%rd2], 1; mad.wide.u32 %rd4, %r5, 4, %rd2; st.global.u32 [%rd4+4], %r0;", sums, true},
		"tickets after a store": {
			// Only the first lane and the last are ordered after the store.
			`setp.ge.u32 %p0, %r2, 32; @%p0 ret; @%p1 st.global.u32 [%rd4], 5; rem.u32 %r3, %r2, 31; setp.eq.u32 %p0, %r3, 0;
			@%p0 bar.warp.sync 0x80000001; atom.global.add.u32 %r5, [%rd4], 1; @%p1 st.global.u32 [%rd4+8192], %r5;`,
			emu.Way{Serial: true, MakesSums: true}, false,
		},
		"own sum read": {
			"red.global.add.f32 [%rd4], %f0; bar.sync 0; @%p1 ld.global.f32 %f1, [%rd4]; @%p1 st.global.f32 [%rd4+8192], %f1;", turns, true,
		},
		"last block":           {lastBlock, turns, true},
		"last block, unfenced": {lastBlock, emu.Way{Serial: true, MakesSums: true}, false},
		"sum read early":       {"red.global.add.f32 [%rd2], %f0; ld.global.f32 %f1, [%rd2]; @%p1 st.global.f32 [%rd4+8192], %f1;", serial, false},
		"sum and store":        {"red.global.add.f32 [%rd2], %f0; setp.eq.u32 %p0, %r0, 9000; @%p0 st.global.u32 [%rd2], 1;", serial, false},
		"narrow scope":         {"red.cta.global.add.f32 [%rd2], %f0;", emu.Way{Serial: true, MakesSums: true}, false},
		"sum out of bounds":    {"mad.wide.u32 %rd4, %r0, 8, %rd2; red.global.add.f32 [%rd4], %f0;", sums, false},
		"same value stored and read": {
			// The first block is the only one to read the page before, and is slow to do so.
			`setp.ne.u32 %p0, %r4, 0; @%p0 bra others; mov.u32 %r3, 200000; slow: sub.s32 %r3, %r3, 1; setp.gt.s32 %p0, %r3, 0; @%p0 bra slow;
			ld.global.u32 %r5, [%rd2]; @%p1 st.global.u32 [%rd2+8192], %r5; ret;
			others: @%p1 st.global.u32 [%rd4], 0; ld.global.u32 %r5, [%rd4]; setp.eq.u32 %p0, %r2, 40; @%p0 st.global.u32 [%rd4+8192], %r5;`,
			emu.Way{Serial: true, MakesSums: true}, false,
		},
		"warning in a later round": {
			// Of the blocks that draw tickets 5 and 34, the later is the first in the grid.
			`mov.u32 %r6, 2; @%p1 st.shared.u32 [tile+4], 1;
			draw: @%p1 atom.global.add.u32 %r5, [%rd2], 1; @%p1 st.shared.u32 [tile], %r5; bar.sync 0; ld.shared.u32 %r5, [tile]; bar.sync 0;
			rem.u32 %r5, %r5, 29; setp.eq.u32 %p0, %r5, 5; @%p0 st.shared.u32 [tile+4], 1; bar.sync 0;
			sub.s32 %r6, %r6, 1; setp.gt.s32 %p0, %r6, 0; @%p0 bra draw;`, serial, false,
		},
		"one loop for many flags": {
			`@!%p1 ret; setp.eq.u32 %p0, %r4, 199; mov.u32 %r3, 0; @%p0 bra raise; setp.ne.u32 %p0, %r4, 0; @%p0 ret;
			wait: mad.wide.u32 %rd4, %r3, 4, %rd2; ld.relaxed.gpu.global.u32 %r5, [%rd4]; add.u32 %r3, %r3, %r5;
			setp.lt.u32 %p0, %r3, 500; @%p0 bra wait; ret;
			raise: mad.wide.u32 %rd4, %r3, 4, %rd2; st.relaxed.gpu.global.u32 [%rd4], 1; add.u32 %r3, %r3, 1;
			setp.lt.u32 %p0, %r3, 500; @%p0 bra raise;`, turns, true,
		},
		"waiting for all": {
			`@!%p1 ret; red.global.add.u32 [%rd2], 1; wait: ld.volatile.global.u32 %r5, [%rd2]; setp.lt.u32 %p0, %r5, 200; @%p0 bra wait;`,
			turns, true,
		},
		"a chain from the last block to the first": {
			// Each round lets only one block end.
			`@!%p1 ret; setp.eq.u32 %p0, %r4, 199; @%p0 bra raise;
			wait: ld.volatile.global.u32 %r5, [%rd4+4]; setp.eq.u32 %p0, %r5, 0; @%p0 bra wait;
			raise: st.volatile.global.u32 [%rd4], 1;`, turns, true,
		},
		"that chain, and then a wait for its end": {
			`@!%p1 ret; setp.eq.u32 %p0, %r4, 199; @%p0 bra raise;
			wait: ld.volatile.global.u32 %r5, [%rd4+4]; setp.eq.u32 %p0, %r5, 0; @%p0 bra wait;
			raise: st.volatile.global.u32 [%rd4], 1; end: ld.volatile.global.u32 %r5, [%rd2]; setp.eq.u32 %p0, %r5, 0; @%p0 bra end;`,
			turns, true,
		},
		"a wait among barriers, after a swap": {
			`@%p1 atom.global.exch.b32 %r6, [%rd4+4096], 1; @%p1 st.global.u32 [%rd4+8192], %r6; and.b32 %r6, %r4, 1;
			wait: @%p1 atom.global.or.b32 %r5, [%rd4+4], 0; @%p1 st.shared.u32 [tile], %r5; bar.sync 0; ld.shared.u32 %r5, [tile]; bar.sync 0;
			or.b32 %r5, %r5, %r6; setp.eq.u32 %p0, %r5, 0; @%p0 bra wait; @%p1 red.global.or.b32 [%rd4], 1;`,
			emu.Way{Screened: 1}, true,
		},
		"waiting for the next": {
			`@!%p1 ret; st.volatile.global.u32 [%rd4], 1; and.b32 %r5, %r4, 1; setp.ne.u32 %p0, %r5, 0; @%p0 ret;
			wait: ld.volatile.global.u32 %r5, [%rd4+4]; setp.eq.u32 %p0, %r5, 0; @%p0 bra wait;`, turns, true,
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
			seen, isClean := requireSameOnAnyCores(t, launch)
			if way, err := emu.WayOf(t.Context(), launch()); err != nil || isClean != c.isClean || way != c.way {
				t.Errorf("it ran as %+v, with the error %v and the findings %v", way, err, seen[0])
			}
		})
	}
}

// requireSameOnAnyCores returns what is observed of a launch.
func requireSameOnAnyCores(t *testing.T, launch func() *device.Launch) (want []any, isClean bool) {
	t.Helper()
	want, isClean = observed(t, emu.New(emu.Config{Workers: 1, Portable: true}), launch())
	for _, workers := range []int{1, 2, 3, 16} {
		got, _ := observed(t, emu.New(emu.Config{Workers: workers}), launch())
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%d workers: %.1000s", workers, diff)
		}
	}
	return want, isClean
}

// meetingBytes is the part of y that each meeting has to itself. Its first word is a counter or a lock.
const meetingBytes = 2 * device.PageSize

// meeting adds one of the ways in which blocks meet, now and then with a fault. All that a thread learns goes into %r6.
// Thread 0 has %p1, %r4 is the block, and %rd4 the meeting's bytes, in which %rd5 is a word of the block's own.
func (s *sketch) meeting(index, blocks int) {
	s.line("add.s64 %%rd4, %%rd2, %d; mad.wide.u32 %%rd5, %%r4, 4, %%rd4;", index*meetingBytes)
	fence := "membar.gl;"
	if s.rarely() {
		fence = ""
	}
	const (
		share = "@%p1 st.shared.u32 [tile], %r5; bar.sync 0; ld.shared.u32 %r5, [tile]; bar.sync 0;"
		busy  = `mad.lo.u32 %r3, %r4, 37, SOME; and.b32 %r3, %r3, MASK;
			busyN: sub.s32 %r3, %r3, 1; setp.gt.s32 %p0, %r3, 0; @%p0 bra busyN;`
	)
	text := oneOf(s,
		"@%p1 atom.global.add.u32 %r5, [%rd4], 1;"+share,
		"and.b32 %r3, %r2, 15; setp.eq.u32 %p0, %r3, 0; @%p0 atom.global.add.u32 %r5, [%rd4], 1;",
		"@%p1 atom.global.exch.b32 %r5, [%rd4], %r6;",
		"cvt.rn.f32.u32 %f0, %r6; and.b32 %r3, %r6, 2047; mad.wide.u32 %rd5, %r3, 4, %rd4; red.global.add.f32 [%rd5], %f0;",
		// A queue of tiles.
		"drawN: @%p1 atom.global.add.u32 %r5, [%rd4], 1;"+share+strings.ReplaceAll(busy, "busyN", "tileN")+
			"mad.lo.u32 %r6, %r6, 33, %r5; setp.lt.u32 %p0, %r5, 150; @%p0 bra drawN;",
		// A lock, which is not known for one if a flag is raised while it is held.
		`@!%p1 bra heldN; lockN: atom.global.cas.b32 %r5, [%rd4], 0, 1; setp.ne.u32 %p0, %r5, 0; @%p0 bra lockN; heldN: bar.sync 0;
			@%p1 ld.global.u32 %r5, [%rd4+4]; @%p1 st.global.u32 [%rd4+4], %r6; `+
			oneOf(s, "@%p1 atom.global.add.u32 %r7, [%rd4+8], 1;", "@%p1 st.relaxed.gpu.global.u32 [%rd4+8], 1;")+`
			add.u32 %r6, %r6, %r7; bar.sync 0; @!%p1 bra freeN; FENCE atom.global.exch.b32 _, [%rd4], 0; freeN:`,
		// A barrier of the grid, across which each block reads the next one's word.
		`@!%p1 bra metN; st.global.u32 [%rd5+4], %r6; FENCE red.global.add.u32 [%rd4], 1;
			waitN: ld.volatile.global.u32 %r5, [%rd4]; setp.lt.u32 %p0, %r5, BLOCKS; @%p0 bra waitN; metN: bar.sync 0;
			ld.global.u32 %r5, [%rd5+8];`,
		// A chain, in which each block waits for the one before.
		`setp.ne.and.u32 %p0, %r4, 0, %p1; @!%p0 bra firstN;
			waitN: ld.volatile.global.u32 %r5, [%rd5]; setp.eq.u32 %p0, %r5, 0; @%p0 bra waitN; ld.global.u32 %r5, [%rd5+4096];
			firstN: bar.sync 0; @!%p1 bra sentN; st.global.u32 [%rd5+4100], %r6; FENCE st.volatile.global.u32 [%rd5+4], 1; sentN:`,
	)
	if s.IntN(8) == 0 {
		text += "setp.eq.u32 %p0, %r4, SOME;" + oneOf(s, "@%p0 st.global.u32 [%rd2+-4], 0;", "@%p0 st.shared.u32 [tile+4], %r0;",
			"@%p0 st.shared.u32 [tile+8], 1;", "@%p0 ret;", "@%p0 st.global.u32 [%rd4], 0;")
	}
	s.line("%s mad.lo.u32 %%r6, %%r6, 33, %%r5;", strings.NewReplacer("FENCE", fence, "BLOCKS", fmt.Sprint(blocks),
		"SOME", fmt.Sprint(s.IntN(blocks)), "MASK", oneOf(s, "0", "63", "255"), "N", fmt.Sprint(index)).Replace(busy+text))
}

func TestMeetingsGiveTheSameOnAnyNumberOfCores(t *testing.T) {
	const sketches = 60
	random, parallel, faulty := rand.New(rand.NewPCG(5, 6)), 0, 0
	for i := range sketches {
		s := &sketch{Rand: random}
		meetings, blocks := 1+s.IntN(4), oneOf(s, 3, 31, 33, 70)
		s.line("mov.u32 %%r4, %%ctaid.x; setp.eq.u32 %%p1, %%r2, 0; mov.u32 %%r5, 0; mov.u32 %%r6, %%r0; mov.u32 %%r7, 0;")
		for index := range meetings {
			s.meeting(index, blocks)
		}
		s.line("mad.wide.u32 %%rd4, %%r0, 4, %%rd2; st.global.u32 [%%rd4+%d], %%r6; }", meetings*meetingBytes)
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Logf("as %d blocks:\n%s", blocks, s.String())
			module := parse(t, prologue+s.String())
			launch := func() *device.Launch {
				l := launchOf(module, int64(blocks), 64, int64(meetings*meetingBytes/4+blocks*64))
				l.Buffers[1].Role, l.Emulation.Cover = device.InOut, true
				if i%4 == 0 {
					l.Emulation.Tolerate = func(f result.Finding) bool { return f.Kind == result.Race }
				}
				return l
			}
			_, isClean := requireSameOnAnyCores(t, launch)
			way, err := emu.WayOf(t.Context(), launch())
			switch {
			case err != nil || isClean && way.Serial:
				t.Errorf("it ran as %+v, with the error %v", way, err)
			case isClean:
				parallel++
			default:
				faulty++
			}
		})
	}
	if parallel < sketches/2 || faulty < sketches/10 {
		t.Errorf("%d sketches are clean and %d are not, which tests too little", parallel, faulty)
	}
}
