package emu_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/emu"
)

// tileKernel has the declarations, and runs the body in one thread with its map in %map and its mbarrier ready.
const tileKernel = `.version 8.3
.target sm_90a
.address_size 64
%s
.entry k(.param .align 64 .b8 map[128]) {
	.reg .b64 %%map; .reg .b32 %%at; .local .align 64 .b8 own[128];
	mov.b64 %%map, map; cvta.param.u64 %%map, %%map;
	mbarrier.init.shared.b64 [full], 1; fence.proxy.async;
	%s
}`

func TestTensorCopiesAreHeldToWhatAGPUNeeds(t *testing.T) {
	const (
		full    = ".shared .align 8 .b64 full;"
		aligned = full + ".shared .align 128 .b8 tile[128];"
		load    = "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [%map, {0}], [full];"
		store   = "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%map, {0}], [tile];"
		im2col  = "cp.async.bulk.tensor.3d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
	)
	for _, c := range []struct {
		declarations, body string
		// The map has so many elements, and the tensor 30.
		elements uint64
		want     string
	}{
		{aligned, load, 30, ""},
		{aligned, load, 31, "reads 1 element past the end of x"},
		{full + ".shared .align 16 .b8 tile[128];", load, 30, "an address that is not a multiple of 128"},
		{full + ".extern .shared .align 16 .b8 tile[];", load, 30, "an address that is not a multiple of 128"},
		{full + ".extern .shared .align 128 .b8 tile[];", load, 30, ""},
		{full + ".shared .align 128 .b8 tile[112];", load, 30, "writes 16 bytes past the end of shared variable tile"},
		{aligned, "mov.b64 %map, own; cvta.local.u64 %map, %map;" + load, 30, "pass it as a const __grid_constant__"},
		{aligned + ".const .align 64 .b8 zeros[128];", "cvta.const.u64 %map, zeros;" + load, 30, "no valid tensor map at byte 0 of const variable zeros"},
		{aligned, store, 30, "writes 2 elements past the end of x (shape 30): a tensor copy stores pieces of 16 bytes"},
		{aligned, store, 28, "reads byte 0 of shared variable tile before anything writes it, and the value reaches x[0]"},
		{aligned, im2col + " [tile], [%map, {0, 0, 0}], [full], {0};", 30, "not supported: the instruction " + im2col},
	} {
		module := parse(t, fmt.Sprintf(tileKernel, c.declarations, c.body))
		layout := &tensormap.Map{Type: tensormap.Float32, Extents: []uint64{c.elements}, Box: []uint32{32}}
		outcome, err := emu.New(emu.Config{}).Run(t.Context(), &device.Launch{
			Module: module, Entry: module.Function("k"), Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{1, 1, 1}, Shared: 128,
			Args:    []device.Arg{{Bytes: make([]byte, tensormap.Size), Pointers: []device.Pointer{{Map: layout}}}},
			Buffers: []*device.Buffer{floatBuffer("x", device.InOut, make([]float32, 30))},
		})
		got := ""
		if err != nil {
			got = err.Error()
		} else if len(outcome.Findings) != 0 {
			got = outcome.Findings[0].Message
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s %s: got %q, want %q", c.declarations, c.body, got, c.want)
		}
	}
}

// copyScript has each thread copy to two words of its own, among commits, waits and barriers, and then one thread read
// a copied word. To the script's vector clocks, a copy is a write that its thread makes when its wait covers it.
func copyScript(random *rand.Rand) *script {
	s := &script{}
	s.text.WriteString("mov.u32 %r3, %warpid; shl.b32 %r3, 1, %r3; mov.u32 %r4, %lanemask_eq; mov.u32 %r7, 0;\n")
	owner, word := random.IntN(scriptThreads), random.IntN(2)
	// commits counts the owner's since its copy to the word, and landed is the step that waited for that.
	step, commits, landed := 0, -1, 0
	for _, action := range []string{
		"copy 0", "commit", "copy 1", "commit", "commit", "wait", "syncwarp", "wait", "syncwarp", "barrier", "barrier",
	} {
		step++
		warps, lanes := uint32(7), ^(uint32(random.IntN(2)) << (owner%32 ^ random.IntN(2)))
		if action == "barrier" {
			warps, lanes = 7&^(1<<random.IntN(4)), 1<<32-1
		}
		if random.IntN(4) == 0 && !strings.HasPrefix(action, "copy") {
			continue
		}
		threads, owns := s.guard(warps, lanes), lanes>>(owner%32)&1 != 0
		switch pending := random.IntN(3); action {
		case "commit":
			s.text.WriteString("@%p0 cp.async.commit_group;\n")
			if owns && commits >= 0 {
				commits++
			}
		case "wait":
			fmt.Fprintf(&s.text, "@%%p0 cp.async.wait_group %d;\n", pending)
			if owns && commits > pending && landed == 0 {
				landed = step
			}
		case "syncwarp":
			for warp := range 3 {
				s.synchronise(threads[warp*len(threads)/3:][:len(threads)/3], step)
			}
			fmt.Fprintf(&s.text, "@%%p0 bar.warp.sync %d;\n", lanes)
		case "barrier":
			s.synchronise(threads, step)
			fmt.Fprintf(&s.text, "@%%p0 bar.sync %d, %d;\n", step, len(threads))
		default:
			fmt.Fprintf(&s.text, "mov.u32 %%r6, words; mad.lo.u32 %%r6, %%r2, 8, %%r6; "+
				"cp.async.ca.shared.global [%%r6+4*%s], [%%rd1], 4;\n", action[len("copy "):])
			if action == fmt.Sprint("copy ", word) {
				commits = 0
			}
		}
	}
	reader := [...]int{owner, owner ^ 1, random.IntN(scriptThreads)}[random.IntN(3)]
	s.guard(1<<(reader/32), 1<<(reader%32))
	s.races = landed == 0 || reader != owner && s.knows[reader][owner] <= landed
	fmt.Fprintf(&s.text, "@%%p0 ld.shared.u32 %%r7, [words+%d]; bar.sync 0; @%%p0 st.global.u32 [%%rd2], %%r7;", 8*owner+4*word)
	return s
}

func TestACopyEndsForThoseWhoFollowItsWait(t *testing.T) {
	random, dev, racy := rand.New(rand.NewPCG(3, 4)), emu.New(emu.Config{}), 0
	const scripts = 600
	for range scripts {
		s := copyScript(random)
		text := prologue + ".shared .align 8 .b8 words[768];" + s.text.String()
		if outcome := run(t, dev, scratchKernel(t, text, 1, scriptThreads)); outcome.Failed() != s.races {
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
