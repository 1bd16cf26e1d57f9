package differential

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/ptx"
	"github.com/kspec-go/kspec/internal/testenv"
)

const (
	copiesRecording = "testdata/copies.txt"
	copyTileBytes   = 4096
	copyTensorBytes = 16384
	// faulted is the answer of a copy that ends its launch.
	faulted = "fault"
)

var recordCopiesTo = flag.String("record-copies", "", "write the GPU's answers for bulk copies to this `file`")

// copyProbe is one bulk copy between a tensor and a tile of shared memory. Its answer is a digest of both.
type copyProbe struct {
	name string
	// code has the map in %map, the tensor in %tensor, the tile in %tile and the mbarrier in %bar.
	code string
	// layout has no extents for a copy of plain bytes.
	layout tensormap.Map
	// bytes is what the mbarrier expects.
	bytes int
}

// copyKernel fills the tile from an image, runs a probe, and puts the tile back, with whether the phase ended.
// Its wait gives up, so that a wrong count of bytes cannot hang a GPU.
const copyKernel = `.version 8.3
.target sm_90a
.address_size 64
.entry probe(.param .align 64 .b8 map[128], .param .u64 tensor, .param .u64 image) {
	.shared .align 1024 .b8 tile[4096]; .shared .align 8 .b64 full;
	.reg .b64 %map, %tensor, %image, %low, %high; .reg .b32 %tile, %bar, %own, %tries; .reg .pred %p, %ended;
	mov.b64 %map, map; cvta.param.u64 %map, %map; ld.param.u64 %tensor, [tensor]; ld.param.u64 %image, [image];
	mov.u32 %tile, tile; mov.u32 %bar, full; mov.u32 %own, %tid.x;
	mad.wide.u32 %image, %own, 16, %image; setp.ne.u32 %p, %own, 0; mad.lo.u32 %own, %own, 16, %tile;
	ld.global.v2.b64 {%low, %high}, [%image]; st.shared.v2.b64 [%own], {%low, %high};
	@!%p mbarrier.init.shared.b64 [%bar], 1;
	fence.proxy.async; bar.sync 0;
	@%p bra copied;
	mbarrier.arrive.expect_tx.shared.b64 _, [%bar], BYTES;
	CODE;
	cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;
	mov.u32 %tries, 0;
again:
	nanosleep.u32 20000; mbarrier.test_wait.parity.shared.b64 %ended, [%bar], 0;
	add.u32 %tries, %tries, 1; setp.lt.and.u32 %p, %tries, 1000, !%ended; @%p bra again;
	selp.u32 %tries, 1, 0, %ended; st.global.u32 [%image+4096], %tries;
copied:
	bar.sync 0;
	ld.shared.v2.b64 {%low, %high}, [%own]; st.global.v2.b64 [%image], {%low, %high};
}`

// edgeElements are zeros, subnormals, ties, the greatest values, infinities and NaNs, by their width.
var edgeElements = map[int][]uint64{
	1: {0},
	2: {0, 1, 0x7f, 0x80, 0x3ff, 0x400, 0x3c00, 0x3c01, 0x7bff, 0x7c00, 0x7c01, 0x7e00, 0x7f7f, 0x7f80, 0x7f81, 0x7fff},
	4: {
		0, 1, 2, 0x1000, 0x3000, 0x7fffff, 0x800000, 0x800001, 0x33800000, 0x3f800000, 0x3f801000, 0x3f803000,
		0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff,
	},
	8: {0, 1, 1 << 52, 1<<52 + 1, 0x3ff << 52, 0x3ca << 52, 0x7ff<<52 - 1, 0x7ff << 52, 0x7ff<<52 + 1, 0xfff << 51},
}

func copyBuffer(name string, size, width int) *device.Buffer {
	random, edges := rand.New(rand.NewPCG(uint64(size), uint64(width))), edgeElements[width]
	var data []byte
	for len(data) < size {
		element := random.Uint64()
		if element%3 != 0 && width > 1 {
			element = edges[random.IntN(len(edges))] | element>>63<<(8*width-1)
		}
		data = binary.LittleEndian.AppendUint64(data, element)[:len(data)+width]
	}
	view := device.View{ItemSize: 1, Shape: []int64{int64(size)}, Strides: []int64{1}}
	return &device.Buffer{Name: name, Role: device.InOut, Data: data, View: view}
}

func (p *copyProbe) launch(t *testing.T) *device.Launch {
	module, err := ptx.Parse("copy.ptx", strings.NewReplacer("CODE", p.code, "BYTES", fmt.Sprint(p.bytes)).Replace(copyKernel))
	if err != nil {
		t.Fatal(err)
	}
	args := []device.Arg{
		{Bytes: make([]byte, tensormap.Size)},
		{Bytes: make([]byte, 8), Pointers: []device.Pointer{{Buffer: 0}}},
		{Bytes: make([]byte, 8), Pointers: []device.Pointer{{Buffer: 1}}},
	}
	if p.layout.Extents != nil {
		args[0].Pointers = []device.Pointer{{Map: &p.layout}}
	}
	width := p.layout.Type.Bytes()
	return &device.Launch{
		Module: module, Entry: module.Function("probe"), Args: args,
		Grid: device.Dim3{1, 1, 1}, Block: device.Dim3{copyTileBytes / 16, 1, 1},
		Buffers: []*device.Buffer{copyBuffer("tensor", copyTensorBytes, width), copyBuffer("image", copyTileBytes+16, width)},
	}
}

func (p *copyProbe) answer(t *testing.T, dev device.Device) string {
	l := p.launch(t)
	outcome, err := dev.Run(t.Context(), l)
	if err != nil {
		t.Fatalf("%s: %v", p.name, err)
	}
	if outcome.Failed() {
		t.Logf("%s: %s", p.name, outcome.Findings[0].Message)
		return faulted
	}
	return fmt.Sprintf("%08x %08x", digest(l.Buffers[0].Data), digest(l.Buffers[1].Data))
}

func TestCopiesAreAsRecorded(t *testing.T) {
	text, err := os.ReadFile(copiesRecording)
	if err != nil {
		t.Fatal(err)
	}
	answers := map[string]string{}
	for line := range strings.Lines(string(text)) {
		if name, answer, found := strings.Cut(strings.TrimSpace(line), "\t"); found {
			answers[name] = answer
		}
	}
	probes, emulated := copyProbes(), emulator(t)
	if len(answers) != len(probes) {
		t.Errorf("there are %d records for %d probes", len(answers), len(probes))
	}
	for _, p := range probes {
		if got := p.answer(t, emulated); got != answers[p.name] {
			t.Errorf("%s: the emulator gives %s, and the GPU gave %s", p.name, got, answers[p.name])
		}
	}
}

func TestCopiesAgreeWithGPU(t *testing.T) {
	gpu, emulated := testenv.GPU(t), emulator(t)
	info := gpu.Info()
	if info.Arch != 90 {
		t.Skipf("needs a GPU of sm_90, not sm_%d", info.Arch)
	}
	record := fmt.Sprintf("# %s, driver %s. Each copy has a digest of its tensor and one of its tile.\n", info.Model, info.Driver)
	for _, p := range copyProbes() {
		want := p.answer(t, gpu)
		record += p.name + "\t" + want + "\n"
		if got := p.answer(t, emulated); got != want {
			t.Errorf("%s: the emulator gives %s, and the GPU %s", p.name, got, want)
		}
	}
	if *recordCopiesTo != "" {
		if err := os.WriteFile(*recordCopiesTo, []byte(record), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
