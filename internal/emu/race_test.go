package emu_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

// scratchKernel is kernel with a y that may be read before it is written.
func scratchKernel(t *testing.T, text string, blocks, threads int64) *device.Launch {
	l := launchOf(parse(t, text+"}"), blocks, threads, 4096)
	l.Buffers[1].Role = device.InOut
	return l
}

func TestTheWidestRaceComesFirst(t *testing.T) {
	const inWarp = "mov.u32 %r3, tile; shr.u32 %r4, %r2, 5; mad.lo.s32 %r4, %r4, 4, %r3; st.shared.u32 [%r4+4], %r0;\n"
	for _, c := range []struct {
		body            string
		blocks, threads int64
		want            string
	}{
		{"st.shared.u32 [tile], %r0;", 2, 32, "another lane of the warp"},
		{"st.shared.u32 [tile], %r0;", 2, 64, "another warp"},
		{inWarp + "st.shared.u32 [tile], %r0;", 2, 64, "another warp"},
		{"st.global.u32 [%rd2], %r0;", 1, 64, "another warp"},
		{"shr.u32 %r3, %r0, 6; rem.u32 %r3, %r3, 99; mad.wide.u32 %rd2, %r3, 4, %rd2; st.global.u32 [%rd2], %r0;", 100, 64, "another block"},
	} {
		for _, workers := range []int{1, 4} {
			findings := run(t, emu.New(emu.Config{Workers: workers}), scratchKernel(t, prologue+c.body, c.blocks, c.threads)).Findings
			if len(findings) == 0 || !strings.Contains(findings[0].Message, "which "+c.want+" writes") {
				t.Errorf("%+v: %v", c, findings)
			}
		}
	}
}

func TestWhatTritonRepeatsIsNotBlamed(t *testing.T) {
	const (
		// Each warp has a copy of 32 elements, which %rd4 points at, and the first stores them.
		copies = "and.b32 %r3, %r2, 31; mad.wide.u32 %rd4, %r3, 4, %rd2; setp.lt.u32 %p0, %r2, 32; cvt.rn.f32.u32 %f1, %r3;\n"
		// The lanes' copies of a sum differ in their last bits.
		partialSums = "add.u32 %r4, %r3, 0x3f800000; st.shared.b32 [global_smem], %r4;"
		readSum     = "ld.shared.b32 %r5, [global_smem]; @%p0 st.global.b32 [%rd4], %r5;"
	)
	for body, want := range map[string]result.Kind{
		"ld.global.f32 %f0, [%rd4]; add.f32 %f0, %f0, 1.0; @%p0 st.global.f32 [%rd4], %f0;":          clean,
		"ld.global.f32 %f0, [%rd4]; @%p0 st.global.f32 [%rd4], %f0;":                                 clean,
		"ld.global.f32 %f0, [%rd2+52]; add.f32 %f0, %f0, %f1; @%p0 st.global.f32 [%rd4], %f0;":       clean,
		"ld.global.f32 %f0, [%rd2+52]; add.f32 %f0, %f0, %f1; @!%p0 st.global.f32 [%rd4], %f0;":      clean,
		"ld.global.f32 %f0, [%rd4]; @%p0 st.global.f32 [%rd4], %f1; @!%p0 st.f32 [%rd4+512], %f0;":   result.Race,
		"@%p0 st.global.f32 [%rd4], %f1; ld.global.f32 %f0, [%rd2+52]; @%p0 st.f32 [%rd4+512], %f0;": result.Race,
		"@%p0 st.global.f32 [%rd2], %f1;":                                                            result.Race,
		partialSums + "bar.sync 0;" + readSum:                                                        clean,
		"@!%p0 st.shared.b32 [global_smem], %r3;" + readSum:                                          result.Race,
		"st.shared.b32 [global_smem], %r2; bar.sync 0;" + readSum:                                    result.Race,
	} {
		text := strings.Replace(prologue, ".entry", ".extern .shared .align 16 .b8 global_smem[]; .entry", 1)
		l := scratchKernel(t, text+copies+body, 1, 64)
		l.Shared = 16
		got := clean
		if findings := run(t, emu.New(emu.Config{}), l).Findings; len(findings) != 0 {
			got = findings[0].Kind
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

// script is a random kernel of three warps over two words of shared memory, with the vector clocks that judge it.
type script struct {
	text strings.Builder
	// knows[a][b] counts the steps of thread b that happen before thread a.
	knows    [scriptThreads][scriptThreads]int
	accesses []scriptAccess
	races    bool
}

const scriptThreads = 96

type scriptAccess struct {
	thread, step, word int
	writes             bool
}

// guard has %p0 hold in the lanes of the warps, and returns those threads.
func (s *script) guard(warps, lanes uint32) (threads []int) {
	fmt.Fprintf(&s.text, "and.b32 %%r5, %%r3, %d; setp.ne.u32 %%p0, %%r5, 0; ", warps)
	fmt.Fprintf(&s.text, "and.b32 %%r5, %%r4, %d; setp.ne.and.u32 %%p0, %%r5, 0, %%p0; ", lanes)
	for thread := range scriptThreads {
		if warps>>(thread/32)&1 != 0 && lanes>>(thread%32)&1 != 0 {
			threads = append(threads, thread)
		}
	}
	return threads
}

func (s *script) synchronise(threads []int, step int) {
	var all [scriptThreads]int
	for _, thread := range threads {
		for other, known := range s.knows[thread] {
			all[other] = max(all[other], known)
		}
		all[thread] = step
	}
	for _, thread := range threads {
		s.knows[thread] = all
	}
}

func (s *script) access(threads []int, step, word int, writes bool) {
	for _, thread := range threads {
		for _, a := range s.accesses {
			unordered := a.thread != thread && a.step >= s.knows[thread][a.thread]
			s.races = s.races || unordered && a.word == word && (a.writes || writes)
		}
		s.accesses = append(s.accesses, scriptAccess{thread, step, word, writes})
	}
}

func randomScript(random *rand.Rand) *script {
	s := &script{}
	s.text.WriteString("mov.u32 %r3, %warpid; shl.b32 %r3, 1, %r3; mov.u32 %r4, %lanemask_eq; mov.u32 %r7, 0;\n")
	// Most lanes do as their neighbours do, so that many scripts are right, or nearly so.
	mostLanes := func() uint32 { return ^(uint32(random.IntN(2)) << random.IntN(32)) }
	// Half the scripts have the order that most taxes the shadow: many read, some synchronise, and one writes.
	actions := []string{"read", "read", "read", "syncwarp", "syncwarp", "barrier", "write"}
	if random.IntN(2) == 0 {
		random.Shuffle(len(actions), func(i, j int) { actions[i], actions[j] = actions[j], actions[i] })
	}
	warp := uint32(1)
	for i, action := range actions {
		step, word := i+1, random.IntN(5)/4
		if random.IntN(4) == 0 {
			warp = 1 << random.IntN(3)
		}
		switch action {
		case "read":
			lanes := [...]uint32{mostLanes(), 0x55555555, 0x00101001}[random.IntN(3)]
			s.access(s.guard(warp|warp>>random.IntN(2), lanes), step, word, false)
			fmt.Fprintf(&s.text, "@%%p0 ld.shared.u32 %%r6, [tile+%d]; @%%p0 add.u32 %%r7, %%r7, %%r6;\n", 4*word)
		case "write":
			s.access(s.guard(warp, 1<<random.IntN(32)), step, word, true)
			fmt.Fprintf(&s.text, "@%%p0 st.shared.u32 [tile+%d], %d;\n", 4*word, step)
		case "syncwarp":
			lanes := mostLanes()
			s.synchronise(s.guard(warp, lanes), step)
			fmt.Fprintf(&s.text, "@%%p0 bar.warp.sync %d;\n", lanes)
		case "barrier":
			s.synchronise(s.guard(7&^(1<<random.IntN(3)), 1<<32-1), step)
			fmt.Fprintf(&s.text, "@%%p0 bar.sync %d, 64;\n", step)
		}
	}
	// No lane leaves early, and every value that was read is used.
	s.text.WriteString("bar.sync 0; mad.lo.s64 %rd2, %rd0, 4, %rd2; st.global.u32 [%rd2], %r7;")
	return s
}

func TestRacesAreThoseThatVectorClocksFind(t *testing.T) {
	const cleared = "setp.eq.u32 %p0, %r2, 0; @%p0 st.shared.v2.u32 [tile], {0, 0}; bar.sync 0;"
	random, dev, racy := rand.New(rand.NewPCG(1, 2)), emu.New(emu.Config{}), 0
	const scripts = 1000
	for range scripts {
		s := randomScript(random)
		outcome := run(t, dev, scratchKernel(t, prologue+cleared+s.text.String(), 1, scriptThreads))
		if outcome.Failed() != s.races {
			t.Fatalf("got %v for\n%s", outcome.Findings, &s.text)
		}
		if s.races {
			racy++
		}
	}
	if racy < scripts/5 || racy > scripts*4/5 {
		t.Errorf("%d of %d scripts race, which tests too little", racy, scripts)
	}
}
