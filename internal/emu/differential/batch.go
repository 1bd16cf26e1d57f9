package differential

import (
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	blockSize      = 128
	warpSize       = 32
	scratchSize    = 32
	maxBatchProbes = 128
	maxBatchBytes  = 8 << 20
)

// batch is probes that share their operands and a kernel.
type batch struct {
	name     string
	operands *table
	probes   []*probe
	size     int
}

func batches(probes []*probe) []*batch {
	var all []*batch
	open := map[string]*batch{}
	for _, p := range probes {
		b := open[p.operands.name]
		if b == nil || len(b.probes) == maxBatchProbes || b.size+p.answerSize() > maxBatchBytes {
			b = &batch{name: p.name, operands: p.operands}
			open[p.operands.name], all = b, append(all, b)
		}
		p.operands = b.operands
		b.probes, b.size = append(b.probes, p), b.size+p.answerSize()
	}
	return all
}

// pattern is the contents of the kernel's constant array and of its last parameter. Both signs occur at every width.
var pattern = []byte{
	0x81, 0x92, 0x23, 0xb4, 0x45, 0x56, 0xe7, 0xf8, 0x79, 0x6a, 0xdb, 0x4c, 0xbd, 0xae, 0x1f, 0x30,
	0x01, 0x12, 0xa3, 0x34, 0xc5, 0xd6, 0x67, 0x78, 0xf9, 0xea, 0x5b, 0xcc, 0x3d, 0x2e, 0x9f, 0xb0,
}

// prologue gives each thread its row at %input, and scratchSize bytes of its own at %global, %shared and %local.
const prologue = `.version 8.3
.target sm_90
.address_size 64

.const .align 16 .b8 constants[32] = {PATTERN};

.visible .entry probes(.param .u64 operands, .param .u64 answers, .param .u64 scratch, .param .align 16 .b8 bytes[32])
{
.reg .pred %p<12>;
.reg .b8 %b<12>;
.reg .b16 %h<12>, %flag;
.reg .b32 %r<12>, %thread, %block, %row;
.reg .b64 %d<12>, %input, %output, %global, %shared, %local, %column1, %column2, %column4, %column8;
.shared .align 16 .b8 sharedScratch[4096];
.local .align 16 .b8 localScratch[32];
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
mad.lo.u32 %row, %block, 128, %thread;
ld.param.u64 %input, [operands];
cvta.to.global.u64 %input, %input;
mad.wide.u32 %input, %row, 32, %input;
ld.param.u64 %output, [answers];
cvta.to.global.u64 %output, %output;
ld.param.u64 %global, [scratch];
cvta.to.global.u64 %global, %global;
mad.wide.u32 %global, %row, 32, %global;
mov.u64 %shared, sharedScratch;
mad.wide.u32 %shared, %thread, 32, %shared;
mov.u64 %local, localScratch;
`

// operandLoad is a format that takes the operand's number and its offset in the row.
const operandLoad = `ld.global.b64 %%d%[1]d, [%%input+%[2]d];
cvt.u32.u64 %%r%[1]d, %%d%[1]d;
cvt.u16.u64 %%h%[1]d, %%d%[1]d;
and.b16 %%flag, %%h%[1]d, 1;
setp.ne.b16 %%p%[1]d, %%flag, 0;
`

func (b *batch) source() string {
	var text strings.Builder
	var constants []string
	for _, value := range pattern {
		constants = append(constants, fmt.Sprint(value))
	}
	text.WriteString(strings.Replace(prologue, "PATTERN", strings.Join(constants, ", "), 1))
	for size := 1; size <= 8; size *= 2 {
		fmt.Fprintf(&text, "mad.wide.u32 %%column%d, %%row, %[1]d, %%output;\n", size)
	}
	for i := range len(row{}) {
		fmt.Fprintf(&text, operandLoad, i, 8*i)
	}
	at := 0
	for _, p := range b.probes {
		text.WriteString(p.code + "\n")
		for _, register := range p.results {
			size := resultSize(register)
			if size == 1 {
				fmt.Fprintf(&text, "selp.b16 %%flag, 1, 0, %s;\n", register)
				register = "%flag"
			}
			fmt.Fprintf(&text, "st.global.b%d [%%column%d+%d], %s;\n", 8*size, size, at, register)
			at += size * b.operands.size
		}
	}
	return text.String() + "ret;\n}\n"
}

func newLaunch(source string, blocks, threads int) (*device.Launch, error) {
	module, err := ptx.Parse("probes.ptx", source)
	if err != nil {
		return nil, err
	}
	grid, block := device.Dim3{int64(blocks), 1, 1}, device.Dim3{int64(threads), 1, 1}
	return &device.Launch{Module: module, Entry: module.Function("probes"), Grid: grid, Block: block}, nil
}

func addBuffer(launch *device.Launch, name string, role device.Role, data []byte) {
	launch.Args = append(launch.Args, device.Arg{Bytes: make([]byte, 8), Pointers: []device.Pointer{{Buffer: len(launch.Buffers)}}})
	view := device.View{ItemSize: 1, Shape: []int64{int64(len(data))}, Strides: []int64{1}}
	launch.Buffers = append(launch.Buffers, &device.Buffer{Name: name, Role: role, Data: data, View: view})
}

// answerOf runs a launch, and returns its second buffer.
func answerOf(ctx context.Context, d device.Device, launch *device.Launch) ([]byte, error) {
	outcome, err := d.Run(ctx, launch)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.Info().ID, err)
	}
	if len(outcome.Findings) > 0 {
		return nil, fmt.Errorf("%s blames a right kernel: %+v", d.Info().ID, outcome.Findings[0])
	}
	return launch.Buffers[1].Data, nil
}

// run returns one answer for each probe.
func (b *batch) run(ctx context.Context, d device.Device) ([]answer, error) {
	launch, err := newLaunch(b.source(), b.operands.size/blockSize, blockSize)
	if err != nil {
		return nil, err
	}
	addBuffer(launch, "operands", device.Input, b.operands.bytes())
	addBuffer(launch, "answers", device.Output, make([]byte, b.size))
	addBuffer(launch, "scratch", device.Scratch, make([]byte, b.operands.size*scratchSize))
	launch.Args = append(launch.Args, device.Arg{Bytes: pattern})
	output, err := answerOf(ctx, d, launch)
	if err != nil {
		return nil, err
	}
	return b.split(output), nil
}

func (b *batch) split(output []byte) []answer {
	answers := make([]answer, len(b.probes))
	for i, p := range b.probes {
		answers[i], output = output[:p.answerSize()], output[p.answerSize():]
	}
	return answers
}

func (t *table) bytes() []byte {
	data := make([]byte, 0, t.size*8*len(row{}))
	for _, operands := range t.rows() {
		for _, operand := range operands {
			data = binary.LittleEndian.AppendUint64(data, operand)
		}
	}
	return data
}
