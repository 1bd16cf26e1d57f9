package emu_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

// A step's window opens the first time that it runs, so only a later time tests the window's edges.
func TestALaneThatStraysFromAWindowIsFound(t *testing.T) {
	const bytes = 1024
	bases := map[string]string{
		".global": "mov.u64 %rd4, %rd1;", ".shared": "mov.u64 %rd4, own;", ".local": "mov.u64 %rd4, mine;",
		"": "mov.u64 %rd4, own; cvta.shared.u64 %rd4, %rd4;",
	}
	forms := map[int64][2]string{1: {"u8", "%r4"}, 2: {"u16", "%r4"}, 4: {"u32", "%r4"}, 16: {"v4.u32", "{%r4, %r5, %r6, %r7}"}}
	for space, base := range bases {
		for size, form := range forms {
			accesses := []string{fmt.Sprintf("ld%s.%s %s, [%%rd5+16];", space, form[0], form[1])}
			if space != ".global" {
				accesses = append(accesses, fmt.Sprintf("st%s.%s [%%rd5+16], %s;", space, form[0], form[1]))
			}
			strays := map[int64]bool{bytes - size: false, 0: false, bytes: true, -size: true, 1 << 32: space == ".global" || space == "", 769: size > 1}
			for stray, isFault := range strays {
				for _, access := range accesses {
					// In the second round lane 7 goes to the stray offset.
					module := parse(t, prologue+fmt.Sprintf(`.shared .align 16 .b8 own[%d]; .local .align 16 .b8 mine[%[1]d]; %s
						mad.wide.u32 %%rd5, %%r2, %d, %%rd4; add.s64 %%rd5, %%rd5, 16; mov.u32 %%r3, 0; setp.eq.u32 %%p1, %%r2, 7;
						mov.u32 %%r4, 1; mov.u32 %%r5, 2; mov.u32 %%r6, 3; mov.u32 %%r7, 4;
						again: %s @%%p1 add.s64 %%rd5, %%rd4, %d; add.u32 %%r3, %%r3, 1; setp.lt.u32 %%p0, %%r3, 2; @%%p0 bra again;}`,
						bytes, base, size, access, stray-16))
					launch := func() *device.Launch { return launchOf(module, 1, 32, bytes/4) }
					want := run(t, emu.New(emu.Config{Portable: true}), launch())
					if diff := cmp.Diff(want, run(t, emu.New(emu.Config{}), launch())); diff != "" || want.Failed() != isFault {
						t.Errorf("%s at %d: %v\n%s", access, stray, want.Findings, diff)
					}
				}
			}
		}
	}
}
