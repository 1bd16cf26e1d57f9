package emu_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/ptx"
)

// prologue leaves the thread's rank in %r0 and %rd0, and the buffers in %rd1 and %rd2. The body starts on line 2.
const prologue = `.version 8.2 .target sm_90 .address_size 64 .shared .align 4 .b8 tile[4224]; ` +
	`.entry k(.param .u64 x, .param .u64 y) { .reg .pred %p<4>; .reg .b32 %r<8>; .reg .f32 %f<8>; .reg .b64 %rd<8>; ` +
	`mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mov.u32 %r2, %tid.x; mul.wide.u32 %rd0, %r0, %r1; cvt.u64.u32 %rd3, %r2; ` +
	`add.s64 %rd0, %rd0, %rd3; cvt.u32.u64 %r0, %rd0; ld.param.u64 %rd1, [x]; ld.param.u64 %rd2, [y];` + "\n"

const copyBody = `mad.lo.s64 %rd1, %rd0, 4, %rd1; mad.lo.s64 %rd2, %rd0, 4, %rd2;
	ld.global.f32 %f0, [%rd1];
	st.global.f32 [%rd2], %f0;`

func launchOf(module *ptx.Module, blocks, threads, values int64) *device.Launch {
	return &device.Launch{
		Module: module, Entry: module.Entries()[0], Grid: device.Dim3{blocks, 1, 1}, Block: device.Dim3{threads, 1, 1},
		Args:    []device.Arg{pointerTo(0), pointerTo(1)},
		Buffers: []*device.Buffer{floatBuffer("x", device.Input, make([]float32, values)), floatBuffer("y", device.Output, make([]float32, values))},
	}
}

func kernel(t *testing.T, body string, blocks, threads int64) *device.Launch {
	return launchOf(parse(t, prologue+body+"}"), blocks, threads, blocks*threads)
}

func TestWhatIsLackingIsRefusedByNameAndLine(t *testing.T) {
	for body, want := range map[string]string{
		"tcgen05.fence::before_thread_sync;":                                                     "test.ptx:2: not supported: Blackwell's tensor cores, as in tcgen05.fence::before_thread_sync",
		"mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 %r0;":                              "test.ptx:2: not supported: sparse matrices, as in mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16",
		"wgmma.mma_async.sp.m64n8k32.f16.f16.f16 %r0;":                                           "test.ptx:2: not supported: sparse matrices, as in wgmma.mma_async.sp.m64n8k32.f16.f16.f16",
		"mma.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32 %r0;":                               "test.ptx:2: not supported: Blackwell's tensor cores, as in mma.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32",
		"mma.m16n8k64.row.col.f32.f16.f16.f32 %r0;":                                              "test.ptx:2: not supported: the instruction mma.m16n8k64.row.col.f32.f16.f16.f32",
		"tex.1d.v4.f32.s32 {%f0,%f1,%f2,%f3}, [%rd1, {%r0}];":                                    "test.ptx:2: not supported: the instruction tex.1d.v4.f32.s32",
		"cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%rd2], [tile], 16, 1;":             "test.ptx:2: not supported: the instruction cp.async.bulk.global.shared::cta.bulk_group.cp_mask",
		"{ .reg .b128 q; ld.global.b128 q, [%rd1]; }":                                            "test.ptx:2: not supported: the instruction ld.global.b128",
		"ld.global.novel.f32 %f0, [%rd1];":                                                       "test.ptx:2: not supported: the instruction ld.global.novel.f32",
		"mov.u32 %r0, %pm0;":                                                                     "test.ptx:2: not supported: the register %pm0",
		"ret; } .func f() { call f; ret; } .entry deep(.param .u64 x, .param .u64 y) {\ncall f;": "test.ptx:2: not supported: recursion this deep",
	} {
		l := kernel(t, body, 1, 1)
		l.Entry = l.Module.Entries()[len(l.Module.Entries())-1]
		_, err := emu.New(emu.Config{}).Run(t.Context(), l)
		if _, ok := errors.AsType[*device.UnsupportedError](err); !ok || err.Error() != want {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}

func TestWhatIsLackingIsRefusedOnlyIfItRuns(t *testing.T) {
	const fromSecondBlock = "setp.ge.u32 %p0, %r0, 32; @%p0 tcgen05.fence::before_thread_sync;\n"
	if findings := run(t, emu.New(emu.Config{}), kernel(t, fromSecondBlock+copyBody, 1, 32)).Findings; len(findings) != 0 {
		t.Error(findings)
	}
	_, err := emu.New(emu.Config{}).Run(t.Context(), kernel(t, fromSecondBlock+copyBody, 2, 32))
	if _, refused := errors.AsType[*device.UnsupportedError](err); !refused {
		t.Errorf("got %v", err)
	}
}

func TestVectorRegistersAndRegistersPlusConstants(t *testing.T) {
	l := kernel(t, `.reg .v4 .f32 v<2>; .reg .v2 .u32 pair; .reg .b16 h;
		mov.v4.f32 v0, {1.0, 2.0, 3.0, 4.0}; mov.v4.f32 v1, v0; mov.v4.f32 v1, {v1.w, v1.b, v1.y, v1.r};
		add.f32 v1.x, v1.x, v0.g; st.global.v4.f32 [%rd2], v1;
		ld.global.v2.u32 pair, [%rd2]; add.u32 pair.y, pair.y + 0x800000, %r0; mov.b64 %rd3, pair;
		st.global.u64 [%rd2+16], %rd3; st.global.u32 [%rd2+24], pair.x - 0x800000;
		mov.b16 h, 1; cvt.rn.f32.u16 %f0, h - 2; st.global.f32 [%rd2+28], %f0;`, 1, 1)
	l.Buffers[1] = floatBuffer("y", device.Output, make([]float32, 8))
	run(t, emu.New(emu.Config{}), l)
	if got, want := floatsOf(l.Buffers[1].Data), []float32{6, 3, 2, 1, 6, 6, 3, 65535}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnEndlessLoopIsToldFromOneThatStandsStill(t *testing.T) {
	for step, want := range map[string]string{"0": "changes nothing", "0x4000000": "goes round in a cycle"} {
		l := kernel(t, "again: add.s32 %r0, %r0, "+step+"; setp.ne.s32 %p0, %r0, 77; @%p0 bra again;", 1, 32)
		findings := run(t, emu.New(emu.Config{}), l).Findings
		if len(findings) != 1 || findings[0].Kind != result.Hang || !strings.Contains(findings[0].Message, want) {
			t.Errorf("a step of %s: %v", step, findings)
		}
	}
}

func TestALongRunIsNotJudgedRatherThanBlamed(t *testing.T) {
	const counting = "again: add.s64 %rd0, %rd0, 1; setp.ne.s64 %p0, %rd0, 0; @%p0 bra again;"
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for name, c := range map[string]struct {
		ctx   context.Context
		limit func(*device.Launch)
		want  error
	}{
		"work":      {t.Context(), func(l *device.Launch) { l.Emulation.MaxWork = 1e5 }, device.ErrWorkLimit},
		"time":      {t.Context(), func(l *device.Launch) { l.Timeout = time.Millisecond }, device.ErrTimeout},
		"cancelled": {stopped, func(*device.Launch) {}, context.Canceled},
	} {
		l := kernel(t, counting, 4, 32)
		c.limit(l)
		if outcome, err := emu.New(emu.Config{}).Run(c.ctx, l); outcome != nil || !errors.Is(err, c.want) {
			t.Errorf("%s: got %v and %v", name, outcome, err)
		}
	}
}

func TestTheGapsOfAViewAreOutOfBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		rows, cols, padding := 2+random.Int64N(5), 1+random.Int64N(100), 1+random.Int64N(3)
		threads := 1 + random.Int64N(2*cols)
		l := launchOf(parse(t, prologue+copyBody+"}"), 1, threads, rows*(cols+padding))
		l.Buffers[random.IntN(2)].View = device.View{ItemSize: 4, Shape: []int64{rows, cols}, Strides: []int64{cols + padding, 1}}
		findings := run(t, emu.New(emu.Config{}), l).Findings
		if inGap := len(findings) == 1 && strings.Contains(findings[0].Message, "in a gap"); inGap != (threads > cols) {
			t.Fatalf("%d threads over %dx%d padded by %d: %v", threads, rows, cols, padding, findings)
		}
	}
}

func TestASampleOfBlocksRunsOverComputedMemory(t *testing.T) {
	const values, threads = 1 << 33, 256
	l := launchOf(parse(t, prologue+copyBody+"}"), values/threads, threads, 0)
	for _, b := range l.Buffers {
		b.Data, b.View.Shape[0] = nil, values
		b.Sparse = &device.Sparse{Size: 4 * values, Fill: func(offset int64, page []byte) {
			binary.LittleEndian.PutUint64(page[device.PageSize-8:], uint64(offset)*uint64(1-b.Role))
		}}
	}
	l.Emulation.Blocks = []int64{0, values/threads - 1}
	if findings := run(t, emu.New(emu.Config{}), l).Findings; len(findings) != 0 {
		t.Fatal(findings)
	}
	const lastPage = 4*values - device.PageSize
	if touched := l.Buffers[1].Sparse.Touched; len(touched) != 2 || binary.LittleEndian.Uint64(touched[lastPage][device.PageSize-8:]) != lastPage {
		t.Errorf("%d pages were touched, and the last was not copied", len(touched))
	}
}

func TestASampleOfBlocksThatCommunicateIsTooLarge(t *testing.T) {
	l := kernel(t, "atom.global.add.u32 %r3, [%rd2], 1; st.global.u32 [%rd2+4], %r3;", 4, 32)
	l.Emulation.Blocks = []int64{1}
	if _, err := emu.New(emu.Config{}).Run(t.Context(), l); !errors.Is(err, device.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestASampleOfBlocksMayAccumulate(t *testing.T) {
	for code, want := range map[string]bool{
		"red.global.add.u32 [%rd2], 1;":       true,
		"atom.global.add.u32 %r3, [%rd2], 1;": true,
		"st.global.u32 [%rd2], 1;":            false,
	} {
		l := kernel(t, code, 4, 1)
		l.Emulation.Blocks = []int64{1}
		if outcome := run(t, emu.New(emu.Config{}), l); outcome.Accumulates != want {
			t.Errorf("%s: %+v", code, outcome)
		}
	}
}

func TestCoverageShowsWhatWasNotReached(t *testing.T) {
	l := kernel(t, "mov.u32 %r3, %nctaid.x; setp.ne.s32 %p0, %r3, 777; @%p0 bra end;\ntrap;\nend: ret;", 3, 32)
	l.Emulation.Cover = true
	coverage := run(t, emu.New(emu.Config{}), l).Coverage
	if !slices.Contains(coverage.Lines, device.LineCoverage{File: "test.ptx", Line: 3}) || !slices.Contains(coverage.Lines, device.LineCoverage{File: "test.ptx", Line: 4, Reached: true}) {
		t.Errorf("lines: %+v", coverage.Lines)
	}
	if want := (device.ConditionCoverage{File: "test.ptx", Line: 2, True: true, OfArguments: true, Left: 3, Right: 777}); coverage.Conditions[0] != want {
		t.Errorf("conditions: %+v", coverage.Conditions)
	}
}

func TestCountsAreExact(t *testing.T) {
	l := kernel(t, `mad.lo.s64 %rd3, %rd0, 4, %rd1; ld.global.f32 %f0, [%rd3];
		mad.lo.s64 %rd3, %rd0, 64, %rd1; ld.global.f32 %f0, [%rd3];
		mov.u32 %r3, tile; mad.lo.s32 %r4, %r2, 128, %r3; st.shared.f32 [%r4], %f0; bar.sync 0;
		mad.lo.s32 %r4, %r2, 132, %r3; st.shared.f32 [%r4], %f0;`, 2, 32)
	l.Buffers[0], l.Emulation.Count = floatBuffer("x", device.Input, make([]float32, 1024)), true
	want := []result.LineCounts{
		{File: "test.ptx", Line: 2, Counts: result.Counts{Instructions: 4, GlobalRequests: 2, GlobalBytes: 256, Sectors: 8, LeastSectors: 8}},
		{File: "test.ptx", Line: 3, Counts: result.Counts{Instructions: 4, GlobalRequests: 2, GlobalBytes: 256, Sectors: 64, LeastSectors: 8}},
		{File: "test.ptx", Line: 4, Counts: result.Counts{Instructions: 8, SharedRequests: 2, BankConflicts: 62}},
		{File: "test.ptx", Line: 5, Counts: result.Counts{Instructions: 4, SharedRequests: 2}},
	}
	if diff := cmp.Diff(want, run(t, emu.New(emu.Config{}), l).Counts[1:]); diff != "" {
		t.Error(diff)
	}
}

// ptxas fuses a product into the one sum that uses it, unless either states its rounding.
func TestProductsAreFusedAsOnAGPU(t *testing.T) {
	const residue = 1.0 / (1 << 24)
	for sum, want := range map[string]float32{
		"mul.f32 %f2, %f0, %f0; sub.f32 %f3, %f2, %f1;":                     residue,
		"mul.f32 %f2, %f0, %f0; sub.f32 %f3, %f1, %f2;":                     -residue,
		"mul.f32 %f2, %f0, %f0; neg.f32 %f1, %f1; add.f32 %f3, %f1, %f2;":   residue,
		"mul.rn.f32 %f2, %f0, %f0; sub.f32 %f3, %f2, %f1;":                  0,
		"mul.f32 %f2, %f0, %f0; sub.f32 %f3, %f2, %f1; st.f32 [%rd2], %f2;": 0,
		"mul.f32 %f2, %f0, %f0; mov.f32 %f0, %f1; sub.f32 %f3, %f2, %f1;":   0,
	} {
		l := kernel(t, "mov.f32 %f0, 0f3F800800; mov.f32 %f1, 0f3F801000;"+sum+"st.f32 [%rd2], %f3;", 1, 1)
		run(t, emu.New(emu.Config{}), l)
		if got := floatsOf(l.Buffers[1].Data)[0]; got != want {
			t.Errorf("%s: got %g, want %g", sum, got, want)
		}
	}
}

func TestTheFirstFaultyBlockIsBlamedAtAnyCoreCount(t *testing.T) {
	const busy = "mov.u32 %r3, 0; again: add.s32 %r3, %r3, 1; setp.lt.u32 %p0, %r3, 200; @%p0 bra again;"
	for workers := 1; workers < 9; workers++ {
		l := launchOf(parse(t, prologue+busy+copyBody+"}"), 600, 32, 32*417+5)
		findings := run(t, emu.New(emu.Config{Workers: workers}), l).Findings
		if len(findings) != 1 || findings[0].Kind != result.OutOfBounds || findings[0].Details[0] != "thread (5,0,0) of block (417,0,0)" {
			t.Errorf("%d workers: %v", workers, findings)
		}
	}
}

// FuzzRun holds that no PTX, however wrong, makes the emulator itself fail.
func FuzzRun(f *testing.F) {
	f.Add(copyBody)
	f.Add("a: atom.global.cas.b32 %r3, [%rd2], 0, 1; setp.ne.u32 %p0, %r3, 0; @%p0 bra a; membar.gl; bar.sync 0; st.volatile.global.v2.u32 [%rd2], {%r0, %r1};")
	f.Add("mov.u32 %r3, tile; ld.shared.u32 %r4, [%r3+4]; shfl.sync.down.b32 %r5|%p1, %r4, 1, 31, -1; vote.sync.any.pred %p2, %p1, 7; @%p2 st.shared.u16 [tile], %r5;")
	f.Add("mbarrier.init.shared.b64 [tile], 1; cp.async.ca.shared.global [tile+16], [%rd1], 8, %r0; cp.async.wait_all; mbarrier.arrive.shared.b64 %rd4, [tile]; barrier.cluster.arrive; barrier.cluster.wait;")
	f.Add(".local .align 8 .b8 own[16]; mov.u64 %rd4, own; cvta.local.u64 %rd4, %rd4; st.u64 [%rd4+8], %rd0; mov.b64 {%r3, %r4}, %rd0; t: .branchtargets e; brx.idx %r4, t; e: bar.red.popc.u32 %r3, 1, 32, !%p0;")
	f.Add(".local .align 4 .b8 __local_depot0[32]; .reg .b64 %SP, %SPL; mov.u64 %SPL, __local_depot0; cvta.local.u64 %SP, %SPL; add.u64 %rd4, %SPL, 16; st.local.u32 [%rd4], %r0 + 1; ld.u32 %r3, [%SP+16];")
	f.Add(".reg .v2 .u32 v; ld.global.v2.u32 v, [%rd2]; setp.lt.u32 %p0, v.x, %r0; @!%p0 bra a; red.global.max.u32 [%rd2], %r0; a: ld.global.nc.u32 %r3, [%rd2+2]; st.shared.u32 [tile+4222], %r3; bar.sync 1, 32;")
	f.Fuzz(func(t *testing.T, body string) {
		module, err := ptx.Parse("fuzz.ptx", prologue+body+"}")
		if err != nil {
			return
		}
		l := launchOf(module, 2, 40, 80)
		l.Emulation = device.Emulation{MaxWork: 20000, Cover: true, Count: true}
		l.Emulation.Tolerate = func(result.Finding) bool { return len(body)%2 == 0 }
		if _, err := emu.New(emu.Config{}).Run(t.Context(), l); err != nil {
			if _, internal := errors.AsType[*emu.InternalError](err); internal {
				t.Fatal(err)
			}
		}
	})
}
