package differential

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
)

// matrixProbe tests one form that a warp or a warpgroup runs together. Each block is one trial.
type matrixProbe struct {
	name            string
	threads, trials int
	// code finds so many words in the registers from %r0 on, and the image both in shared memory at %image and in global
	// memory at %data. It leaves its results in the registers from %o0 on, and may use %t, %d and %p from 0 to 31.
	code                      string
	registers, image, results int
	// keepsImage adds the image, as the code left it, to the results.
	keepsImage bool
	// trial returns the registers, one after the other for all threads, and then the image.
	trial func(r *rand.Rand) []uint32
}

func tensorCoreProbes() []*matrixProbe {
	return slices.Concat([]*matrixProbe{transposeProbe()}, mmaProbes(), wmmaProbes(), wgmmaProbes())
}

const matrixPrologue = `.version 8.7
.target sm_90a
.address_size 64

.visible .entry probes(.param .u64 operands, .param .u64 answers)
{
.reg .pred %p<32>;
.reg .b32 %r<160>, %o<160>, %t<32>, %thread, %block, %image, %own;
.reg .b64 %d<32>, %data, %input, %output;
.shared .align 1024 .b8 image[32768];
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
mov.u32 %image, image;
mad.lo.u32 %own, %thread, 4, %image;
ld.param.u64 %data, [operands];
cvta.to.global.u64 %data, %data;
ld.param.u64 %output, [answers];
cvta.to.global.u64 %output, %output;
mad.wide.u32 %output, %thread, 4, %output;
`

// answerRows is how many words each thread gives.
func (p *matrixProbe) answerRows() int {
	if p.keepsImage {
		return p.results + p.image/p.threads
	}
	return p.results
}

func (p *matrixProbe) source() string {
	text, row := []string{matrixPrologue}, 4*p.threads
	add := func(format string, args ...any) { text = append(text, fmt.Sprintf(format, args...)) }
	add("mad.wide.u32 %%data, %%block, %d, %%data;", p.registers*row+4*p.image)
	add("mad.wide.u32 %%output, %%block, %d, %%output;", p.answerRows()*row)
	add("mad.wide.u32 %%input, %%thread, 4, %%data;\nadd.u64 %%data, %%data, %d;", p.registers*row)
	for i := range p.registers {
		add("ld.global.b32 %%r%d, [%%input+%d];", i, i*row)
	}
	for i := range p.image / p.threads {
		add("ld.global.b32 %%t0, [%%input+%d];\nst.shared.b32 [%%own+%d], %%t0;", (p.registers+i)*row, i*row)
	}
	add("fence.proxy.async;\nbar.sync 0;\n%s\nbar.sync 0;", p.code)
	for i := range p.results {
		add("st.global.b32 [%%output+%d], %%o%d;", i*row, i)
	}
	for i := range p.answerRows() - p.results {
		add("ld.shared.b32 %%t0, [%%own+%d];\nst.global.b32 [%%output+%d], %%t0;", i*row, (p.results+i)*row)
	}
	return strings.Join(text, "\n") + "\nret;\n}\n"
}

func (p *matrixProbe) operands() (data []byte) {
	r := rand.New(rand.NewPCG(uint64(digest([]byte(p.name))), 1))
	for range p.trials {
		for _, word := range p.trial(r) {
			data = binary.LittleEndian.AppendUint32(data, word)
		}
	}
	return data
}

func (p *matrixProbe) run(ctx context.Context, d device.Device, operands []byte) (answer, error) {
	launch, err := newLaunch(p.source(), p.trials, p.threads)
	if err != nil {
		return nil, err
	}
	addBuffer(launch, "operands", device.Input, operands)
	addBuffer(launch, "answers", device.Output, make([]byte, 4*p.trials*p.threads*p.answerRows()))
	return answerOf(ctx, d, launch)
}

// differences names the first word in which two answers differ, and counts the rest.
func (p *matrixProbe) differences(got, want answer) error {
	first, count := "", 0
	for i := range len(want) / 4 {
		x, y := binary.LittleEndian.Uint32(got[4*i:]), binary.LittleEndian.Uint32(want[4*i:])
		if x != y && count == 0 {
			row := i / p.threads
			const where = "result %d of thread %d in trial %d is %#x, want %#x"
			first = fmt.Sprintf(where, row%p.answerRows(), i%p.threads, row/p.answerRows(), x, y)
		}
		if x != y {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return fmt.Errorf("%s: %d of %d results differ: %s", p.name, count, len(want)/4, first)
}

// vector is the operand {%r4, %r5} for the prefix "%r", 4 and 2.
func vector(prefix string, first, count int) string {
	var names []string
	for i := range count {
		names = append(names, fmt.Sprint(prefix, first+i))
	}
	return "{" + strings.Join(names, ", ") + "}"
}
