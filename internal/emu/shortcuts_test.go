package emu_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// sketch is a random kernel that is right or nearly so. It moves %r4 to %r7 through memory, and then stores them.
type sketch struct {
	*rand.Rand
	strings.Builder
	labels int
	// spaces are those that it accesses, and syncs what it puts between statements.
	spaces, syncs []string
}

const sketchBytes = 4096

func (s *sketch) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

func (s *sketch) rarely() bool { return s.IntN(40) == 0 }

func oneOf[T any](s *sketch, choices ...T) T { return choices[s.IntN(len(choices))] }

// guard returns one that holds in some threads, or none.
func (s *sketch) guard() string {
	if s.IntN(2) == 0 {
		return ""
	}
	s.line("and.b32 %%r3, %s, %d; setp.%s.u32 %%p0, %%r3, %d;",
		oneOf(s, "%r2", "%r2", "%r0", "%r4"), oneOf(s, 1, 7, 31, 32, 127), oneOf(s, "lt", "ge", "eq"), s.IntN(34))
	return oneOf(s, "@%p0 ", "@!%p0 ")
}

// address returns a space and an address in it. Those of different threads differ if they are to be apart, as a rule.
func (s *sketch) address(size int, apart bool) (space, address string) {
	space = oneOf(s, s.spaces...)
	if apart && space == "x" && !s.rarely() {
		space = "tile"
	}
	index, bytes := "%r2", sketchBytes
	switch {
	case space == "own":
		index, bytes, apart = oneOf(s, "%r2", "%r4", "0"), 32, false
	case space == "y" && !s.rarely():
		s.line("mov.u32 %%r3, %%ctaid.x; mad.wide.u32 %%rd5, %%r3, %d, %%rd2;", 2*sketchBytes)
	case space == "y":
		s.line("mov.u64 %%rd5, %%rd2;")
	}
	if !apart || s.rarely() {
		s.line("shr.u32 %%r3, %s, %d;", oneOf(s, index, index, "%r5"), oneOf(s, 0, 0, 2, 4, 7))
		index = "%r3"
	}
	s.line("mad.lo.u32 %%r3, %s, %d, %d; xor.b32 %%r3, %%r3, %d;",
		index, oneOf(s, 1, 1, 1, -1, 3, 33), oneOf(s, 0, s.IntN(999)), oneOf(s, 0, 0, 5))
	s.line("and.b32 %%r3, %%r3, %d; mul.wide.u32 %%rd4, %%r3, %d;", bytes/size-1, size)
	offset := 0
	if s.rarely() {
		offset = oneOf(s, -size, size, 1, bytes-size)
	}
	base := map[string]string{"x": "%rd1", "y": "%rd5"}[space]
	name := map[string]string{"tile": ".shared", "other": ".shared", "own": ".local"}[space]
	if base == "" {
		s.line("mov.u64 %%rd5, %s;", space)
		base = "%rd5"
	}
	s.line("add.s64 %%rd4, %%rd4, %s;", base)
	if name != "" && s.IntN(4) == 0 {
		s.line("cvta%s.u64 %%rd4, %%rd4;", name)
		name = ""
	}
	return name, fmt.Sprintf("[%%rd4+%d]", offset)
}

func (s *sketch) access(stores bool) {
	type shape struct {
		size            int
		name, registers string
	}
	form := oneOf(s, shape{4, "u32", "%r4"}, shape{4, "u32", "%r5"}, shape{4, "u32", "%r6"}, shape{1, "u8", "%r7"}, shape{2, "u16", "%r6"},
		shape{4, "v2.u16", "{%r4, %r7}"}, shape{8, "v2.u32", "{%r5, %r6}"}, shape{16, "v4.u32", "{%r4, %r5, %r6, %r7}"})
	guard := s.guard()
	if space, address := s.address(form.size, stores); stores {
		s.line("%sst%s.%s %s, %s;", guard, space, form.name, address, form.registers)
	} else {
		s.line("%sld%s.%s %s, %s;", guard, space, form.name, form.registers, address)
	}
}

func (s *sketch) atomic() {
	guard := s.guard()
	space, address := s.address(4, false)
	if space != ".local" {
		form := oneOf(s, "red%s.add.u32", "red%s.add.f32", "red%s.max.s32", "atom%s.add.u32 %%r6,")
		s.line("%s%s %s, %%r5;", guard, fmt.Sprintf(form, space), address)
	}
}

func (s *sketch) statement(depth int, converged bool) {
	switch choice := s.IntN(12); {
	case choice < 6:
		s.access(choice < 2)
	case choice == 6:
		s.atomic()
	case choice == 7:
		guard := s.guard()
		s.line("%s%s", guard,
			oneOf(s, "mad.lo.u32 %r4, %r5, 77, %r6;", "add.f32 %r5, %r5, %r4; mul.f32 %r5, %r5, %r7;", "xor.b32 %r7, %r7, %r0;"))
	case choice == 8 && converged:
		s.line("shfl.sync.%s.b32 %%r5|%%p1, %s, %s, %d, -1; @%%p1 add.u32 %%r6, %%r6, 1;",
			oneOf(s, "up", "down", "bfly", "idx"), oneOf(s, "%r4", "%r5"), oneOf(s, "1", "9", "%r7"),
			oneOf(s, 0, 31, 0x181f, 0x1003, s.IntN(1<<16)))
	case choice == 9 && depth < 2:
		s.labels++
		label, counter := s.labels, fmt.Sprint("%n", depth)
		s.line("mov.u32 %s, 0; L%d:", counter, label)
		s.statements(depth+1, converged)
		s.line("add.u32 %s, %[1]s, 1; setp.lt.u32 %%p2, %[1]s, %d; @%%p2 bra L%d;",
			counter, oneOf(s, 2, 3, 3, 70/(1+9*depth)), label)
	case choice == 10 && depth < 2:
		s.labels++
		label := s.labels
		s.line("%sbra L%d;", s.guard(), label)
		s.statements(depth+1, false)
		s.line("L%d:", label)
	}
	if converged && s.IntN(10) != 0 {
		s.line("%s", oneOf(s, s.syncs...))
	}
}

func (s *sketch) statements(depth int, converged bool) {
	for range 1 + s.IntN(9/(1+2*depth)) {
		s.statement(depth, converged)
	}
}

func randomSketch(random *rand.Rand, spaces ...string) string {
	s := &sketch{Rand: random, spaces: spaces}
	s.syncs = oneOf(s, []string{"bar.sync 0;"}, []string{"bar.sync 0;", "bar.warp.sync -1;"}, []string{"bar.warp.sync -1;"})
	s.line(".shared .align 16 .b8 other[%d]; .local .align 16 .b8 own[32]; .reg .b32 %%n<2>;", sketchBytes)
	s.line("mul.lo.u32 %%r4, %%r0, 0x9e3779b9; shr.u32 %%r5, %%r4, 7; mov.u32 %%r6, %%r0; mov.u32 %%r7, %%r2;")
	// Most start with all their memory defined.
	if s.IntN(4) != 0 {
		s.line("st.local.v4.u32 [own], {%%r4, 1, 2, 3}; st.local.v4.u32 [own+16], {%%r5, 1, 2, 3}; shl.b32 %%n0, %%r2, 4;")
		s.line("fill: mov.u32 %%r3, tile; add.u32 %%r3, %%r3, %%n0; st.shared.v4.u32 [%%r3], {%%r4, %%r5, %%r6, %%r7};")
		s.line("mov.u32 %%r3, other; add.u32 %%r3, %%r3, %%n0; st.shared.v4.u32 [%%r3], {%%r5, %%r4, %%r7, %%r6};")
		s.line("mad.lo.u32 %%n0, %%r1, 16, %%n0; setp.lt.u32 %%p0, %%n0, %d; @%%p0 bra fill; bar.sync 0;", sketchBytes)
	}
	s.statements(0, true)
	s.line("mov.u32 %%r3, %%ctaid.x; mad.wide.u32 %%rd4, %%r3, %d, %%rd2; mad.wide.u32 %%rd4, %%r2, 16, %%rd4;", 2*sketchBytes)
	s.line("st.global.v4.u32 [%%rd4+%d], {%%r4, %%r5, %%r6, %%r7};", sketchBytes)
	return strings.Replace(prologue, ".align 4 .b8 tile[4224]", ".align 16 .b8 tile[4096]", 1) + s.String() + "}"
}

func sketchLaunch(module *ptx.Module, blocks, threads int64) *device.Launch {
	l, values := launchOf(module, blocks, threads, 0), make([]float32, blocks*sketchBytes/2)
	for i := range values {
		values[i] = float32(i*i) / 3
	}
	l.Buffers[0], l.Buffers[1] = floatBuffer("x", device.Input, values[:sketchBytes/4]), floatBuffer("y", device.InOut, values)
	l.Emulation.Cover = true
	return l
}

// observed is all that a launch shows. After a fault only the findings mean anything.
func observed(t *testing.T, dev device.Device, l *device.Launch) (seen []any, isClean bool) {
	outcome := run(t, dev, l)
	if outcome.Failed() || outcome.CutShort {
		return []any{outcome.Findings}, false
	}
	return []any{outcome.Findings, outcome.Work, outcome.Coverage, string(l.Buffers[1].Data)}, len(outcome.Findings) == 0
}

func TestShortCutsChangeNothing(t *testing.T) {
	const sketches = 600
	random, clean := rand.New(rand.NewPCG(1, 2)), 0
	for i := range sketches {
		text := randomSketch(random, [][]string{{"tile"}, {"tile", "other", "x", "own"}, {"y"}, {"y", "x", "tile"}}[i%4]...)
		if i%7 == 0 {
			// This makes it Triton's, whose races are judged otherwise.
			text = strings.Replace(text, ".entry", ".extern .shared .align 16 .b8 global_smem[]; .entry", 1)
		}
		module, blocks, threads := parse(t, text), 1+random.Int64N(5), []int64{32, 64, 96, 50}[random.IntN(4)]
		launch := func() *device.Launch {
			l := sketchLaunch(module, blocks, threads)
			if i%3 == 0 {
				l.Emulation.Tolerate = func(result.Finding) bool { return true }
			}
			return l
		}
		want, isClean := observed(t, emu.New(emu.Config{Workers: 1, Portable: true}), launch())
		got, _ := observed(t, emu.New(emu.Config{Workers: 1 + i%5}), launch())
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("sketch %d, as %d blocks of %d:\n%s\n%.3000s", i, blocks, threads, text, diff)
		}
		if isClean {
			clean++
		}
	}
	if clean < sketches/4 || clean > sketches*3/4 {
		t.Errorf("%d of %d sketches are clean, which tests too little", clean, sketches)
	}
}

func TestAThreadsOwnCellsStillRaceWithOthers(t *testing.T) {
	// The first warp uses its own cells, and the second then reads that of lane 20.
	const start = "mad.wide.u32 %rd4, %r2, 4, %rd2; setp.lt.u32 %p0, %r2, 32; setp.lt.u32 %p1, %r2, 16; add.u32 %r3, %r2, 1;"
	const end = "@!%p0 ld.global.u32 %r5, [%rd2+80]; @!%p0 st.global.u32 [%rd4], %r5;"
	for own, want := range map[string]result.Kind{
		"@%p1 st.global.u32 [%rd4], 99; @%p0 st.global.u32 [%rd4], %r3;":  result.Race,
		"@%p0 ld.global.u32 %r4, [%rd4]; @%p0 st.global.u32 [%rd4], %r3;": result.Race,
		"@%p0 ld.global.u32 %r4, [%rd4]; @%p0 st.global.u32 [%rd4], %r4;": result.SameValueRace,
	} {
		seen, _ := requireSameOnAnyCores(t, func() *device.Launch {
			l := kernel(t, start+own+end, 1, 64)
			l.Buffers[1].Role = device.InOut
			return l
		})
		if findings := seen[0].([]result.Finding); len(findings) == 0 || findings[0].Kind != want {
			t.Errorf("%s: got %v, want %s", own, findings, want)
		}
	}
}

func TestAWarpThatJoinsAnotherAtItsBarrierIsStillChecked(t *testing.T) {
	for body, want := range map[string]result.Kind{
		"shr.u32 %r3, %r2, 5; bar.sync %r3;":                                          result.Hang,
		"setp.ge.u32 %p0, %r2, 48; @%p0 bra late; bar.sync 0; ret; late: bar.sync 0;": result.DivergentSync,
		"setp.lt.u32 %p0, %r2, 48; @%p0 bra late; bar.sync 0; ret; late: bar.sync 0;": result.DivergentSync,
	} {
		if findings := run(t, emu.New(emu.Config{}), kernel(t, body, 1, 64)).Findings; len(findings) != 1 || findings[0].Kind != want {
			t.Errorf("%s: got %v, want %s", body, findings, want)
		}
	}
}

func TestAVariableKeepsItsScreenWhileBarriersOrderIt(t *testing.T) {
	const exchange = "mov.u32 %r3, tile; mad.lo.u32 %r3, %r2, 4, %r3; st.shared.u32 [%r3], %r0; BETWEEN xor.b32 %r3, %r3, 4; " +
		"ld.shared.u32 %r4, [%r3]; mad.lo.s64 %rd2, %rd0, 4, %rd2; st.global.u32 [%rd2], %r4;"
	for between, want := range map[string]int{"bar.sync 0;": 1, "bar.sync 1, 64;": 1, "bar.warp.sync -1;": 1, "mov.u32 %r5, %lanemask_eq; bar.warp.sync %r5;": 0, "": 0} {
		if way, err := emu.WayOf(t.Context(), kernel(t, strings.Replace(exchange, "BETWEEN", between, 1), 3, 64)); err != nil || way.Screened != want {
			t.Errorf("%q: got %+v and %v", between, way, err)
		}
	}
}

// inContext runs a launch on allocations, as a program does. It returns what it shows, and each byte's use.
func inContext(t *testing.T, config emu.Config, l *device.Launch) []any {
	space := memory.NewSpace(1 << 20)
	context, uses := emu.NewContext(config, space), map[string][]byte{}
	for i, b := range l.Buffers {
		r, err := space.Alloc(b.Name, b.Data, false)
		if err != nil {
			t.Fatal(err)
		}
		l.Args[i].Bytes, uses[b.Name] = binary.LittleEndian.AppendUint64(nil, r.Address), bytes.Repeat([]byte("."), len(b.Data))
	}
	context.Inspect = func(*race.Detector) {
		space.EachAccess(func(r *memory.Region, offset int64, run race.Run, _ bool) {
			copy(uses[r.Name][offset+int64(run.At):], strings.Repeat(map[bool]string{false: "r", true: "w"}[run.Writes], run.End-run.At))
		})
	}
	module, _ := context.LoadModule(l.Module)
	outcome, err := module.Launch(t.Context(), l)
	switch {
	case err != nil:
		t.Fatal(err)
	case outcome.Failed():
		return []any{outcome.Findings}
	}
	return []any{outcome.Findings, outcome.Work, string(l.Buffers[0].Data), string(l.Buffers[1].Data), string(uses["x"]), string(uses["y"])}
}

func TestFrozenAllocationsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 200 {
		text := randomSketch(random, [][]string{{"x"}, {"x", "y", "tile"}}[i%2]...)
		module, blocks := parse(t, text), 1+random.Int64N(4)
		want := inContext(t, emu.Config{Workers: 1, Portable: true}, sketchLaunch(module, blocks, 64))
		if diff := cmp.Diff(want, inContext(t, emu.Config{}, sketchLaunch(module, blocks, 64))); diff != "" {
			t.Fatalf("sketch %d, as %d blocks:\n%s\n%.3000s", i, blocks, text, diff)
		}
	}
}
