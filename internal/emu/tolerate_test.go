package emu_test

import (
	"slices"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu"
)

func TestAnyFaultCanBeTolerated(t *testing.T) {
	dev := emu.New(emu.Config{})
	eachVariant(t, func(t *testing.T, v variant) {
		l, _ := v.launch()
		l.Emulation.Tolerate = func(result.Finding) bool { return true }
		outcome := run(t, dev, l)
		found := slices.ContainsFunc(outcome.Findings, func(f result.Finding) bool { return f.Kind == v.kind })
		if outcome.Failed() || found == (v.kind == clean) {
			t.Errorf("%+v", outcome)
		}
	})
}

func TestAToleratedFaultWarnsAndTheLaunchGoesOn(t *testing.T) {
	const copies = `mad.lo.s64 %rd4, %rd0, 4, %rd1; mad.lo.s64 %rd5, %rd0, 4, %rd2;
		ld.global.f32 %f0, [%rd4]; st.global.f32 [%rd5], %f0;`
	for fault, c := range map[string]struct {
		kind     result.Kind
		cutShort bool
	}{
		"st.shared.u32 [tile], %r0;":                                                  {result.Race, false},
		"st.volatile.shared.u32 [tile], %r0; bar.sync 0;":                             {result.WarpLockstep, false},
		"ld.global.f32 %f1, [%rd1+-4];":                                               {result.OutOfBounds, false},
		"st.global.u32 [%rd2+4096], %r0;":                                             {result.OutOfBounds, false},
		"ld.global.f32 %f1, [%rd1+2];":                                                {result.Misaligned, false},
		"setp.eq.u32 %p0, %r0, 0; @%p0 st.global.u32 [%rd1+512], 7;":                  {result.InputModified, false},
		"ld.shared.u32 %r3, [tile]; and.b32 %r3, %r3, 4; ld.shared.u32 %r3, [%r3+0];": {result.Uninitialised, true},
		"setp.lt.u32 %p0, %r2, 9; @%p0 bar.warp.sync -1; bar.sync 0;":                 {result.DivergentSync, false},
		"setp.lt.u32 %p0, %r2, 9; @%p0 bra a; bar.sync 0; bra b; a: bar.sync 0; b:":   {result.DivergentSync, false},
		"a: bra a;": {result.Hang, true},
		"trap;":     {result.DeviceFault, true},
	} {
		l := launchOf(parse(t, prologue+fault+"\n"+copies+"}"), 4, 32, 129)
		x := make([]float32, 129)
		for i := range 128 {
			x[i] = float32(i)
		}
		l.Buffers[0] = floatBuffer("x", l.Buffers[0].Role, x)
		l.Emulation.Tolerate = func(f result.Finding) bool { return f.Line == 2 }
		outcome := run(t, emu.New(emu.Config{}), l)
		if outcome.Failed() || outcome.CutShort != c.cutShort || outcome.Findings[0].Kind != c.kind {
			t.Errorf("%s: %+v", fault, outcome)
		}
		if !c.cutShort && !slices.Equal(floatsOf(l.Buffers[1].Data), x) || !slices.Equal(floatsOf(l.Buffers[0].Data), x) {
			t.Errorf("%s: the values were not copied, or the input changed", fault)
		}

		if c.cutShort {
			continue
		}
		l.Module = parse(t, prologue+fault+"\nsetp.eq.u32 %p1, %r0, 127; @%p1 trap;}")
		l.Entry = l.Module.Entries()[0]
		if outcome := run(t, emu.New(emu.Config{}), l); !outcome.Failed() || outcome.Findings[0].Line != 3 {
			t.Errorf("%s hid a later fault: %+v", fault, outcome)
		}
	}
}
