package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const groupSize = 4 * warpSize

// The registers of a probe of wgmma: the descriptors, as from the start of the image, whether to add the sums,
// A, and the sums.
const (
	firstOfA = 5
	firstSum = firstOfA + 4
)

const groupCode = `shr.u32 %%t1, %%image, 4;
add.u32 %%r0, %%r0, %%t1;
add.u32 %%r2, %%r2, %%t1;
mov.b64 %%d0, {%%r0, %%r1};
mov.b64 %%d1, {%%r2, %%r3};
setp.ne.u32 %%p0, %%r4, 0;
%s
wgmma.fence.sync.aligned;
%s %s, %s, %%d1, %%p0%s;
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;`

// groupForm is one form of wgmma. Its types are written as "f32.f16.f16".
type groupForm struct {
	n                  int
	types, modifier    string
	aInRegisters       bool
	immediates, remark string
}

func (f groupForm) probe() *matrixProbe {
	t := typesOf(f.types)
	form := fmt.Sprintf("wgmma.mma_async.sync.aligned.%v.%s%s", extents{64, f.n, 256 / t[1].bits}, f.types, f.modifier)
	a, sums := "%d0", wordsOf(16*f.n, t[0])
	if f.aInRegisters {
		a = vector("%r", firstOfA, 4)
	}
	var copies []string
	for i := range sums {
		copies = append(copies, fmt.Sprintf("mov.b32 %%o%d, %%r%d;", i, firstSum+i))
	}
	return &matrixProbe{
		name: form + " " + a + f.immediates + f.remark, threads: groupSize, registers: firstSum + sums, results: sums,
		code: fmt.Sprintf(groupCode, strings.Join(copies, "\n"), form, vector("%o", 0, sums), a, f.immediates),
	}
}

// descriptor takes its first three in bytes.
func descriptor(start, leading, stride, base, swizzle int) []uint32 {
	low, high := uint32(start>>4|leading>>4<<16), uint32(stride>>4|base<<17)|uint32(swizzle)<<30
	return slices.Concat(everyThread(low), everyThread(high))
}

func everyThread(word uint32) []uint32 { return slices.Repeat([]uint32{word}, groupSize) }

// arithmetic tests the values, with the tiles of A and then those of B in the plainest layout.
func (f groupForm) arithmetic() *matrixProbe {
	const aWords = 64 * 8
	p, t := f.probe(), typesOf(f.types)
	p.image, p.trials = aWords+8*f.n, 4
	if t[0].exponentBits != 0 {
		p.trials = 96
	}
	p.trial = func(r *rand.Rand) []uint32 {
		of := populations(r, t[1], t[2], t[0])
		return slices.Concat(
			descriptor(0, 128, 256, 0, 0), descriptor(4*aWords, 128, 256, 0, 0),
			everyThread(pick[uint32](r, 1, 1, 1, 1, 1, 0)),
			of[0].words(r, 4, groupSize), of[2].words(r, p.results, groupSize),
			of[0].words(r, aWords, 1), of[1].words(r, 8*f.n, 1),
		)
	}
	return p
}

// layouts tests where the elements come from. Each 16 bits of the image hold their own number, and A in registers is
// an identity, so the results name what was read of B. Unless aligned, the descriptors are any that stay in the image.
func (f groupForm) layouts(aligned bool) *matrixProbe {
	const imageBytes, one = 32 << 10, 0x3c00
	f.remark = map[bool]string{true: " in each layout", false: " at any start and base"}[aligned]
	p := f.probe()
	p.image, p.trials = imageBytes/4, 24
	identity, image := make([]uint32, 4*groupSize), make([]uint32, p.image)
	for thread := range groupSize {
		if row := thread % warpSize / 4; row/2 == thread%4 {
			identity[thread], identity[3*groupSize+thread] = one<<(row%2*16), one<<(row%2*16)
		}
	}
	for i := range image {
		image[i] = uint32(2*i | (2*i+1)<<16)
	}
	most := (imageBytes - 8<<10) / (max(f.n, 64)/8 + 2)
	random := func(r *rand.Rand) []uint32 {
		if !aligned {
			return descriptor(r.IntN(4<<10), r.IntN(most), r.IntN(most), r.IntN(8)*r.IntN(2), r.IntN(4))
		}
		swizzle := r.IntN(4)
		pitch := [...]int{16, 128, 64, 32}[swizzle]
		offset := func() int { return r.IntN(most/(8*pitch)+1) * 8 * pitch }
		return descriptor(r.IntN(4)<<10, offset(), offset(), 0, swizzle)
	}
	p.trial = func(r *rand.Rand) []uint32 {
		return slices.Concat(random(r), random(r), everyThread(0), identity, make([]uint32, p.results*groupSize), image)
	}
	return p
}

func groupTieProbe() *matrixProbe {
	p := groupForm{n: 8, types: "f16.f16.f16", aInRegisters: true, immediates: ", 1, 1, 0", remark: " at ties"}.probe()
	p.image, p.trials = groupSize, 4
	p.trial = func(r *rand.Rand) []uint32 {
		a, b := tieFactors(r, tieOfA, groupSize, (4+p.results)*groupSize), tieFactors(r, tieOfB, warpSize, p.image)
		return slices.Concat(descriptor(0, 0, 0, 0, 0), descriptor(0, 128, 256, 0, 0), everyThread(1), a, b)
	}
	return p
}

func wgmmaProbes() (probes []*matrixProbe) {
	add := func(types, modifier, inShared, inRegisters string) {
		f := groupForm{n: 16, types: types, modifier: modifier, immediates: inShared}
		probes = append(probes, f.arithmetic())
		f.aInRegisters, f.immediates = true, inRegisters
		probes = append(probes, f.arithmetic())
	}
	for _, types := range []string{"f32.f16.f16", "f16.f16.f16", "f32.bf16.bf16"} {
		add(types, "", ", 1, 1, 0, 0", ", -1, 1, 1")
		add(types, "", ", 1, -1, 1, 0", ", -1, -1, 0")
	}
	const signedOnly = "f32.tf32.tf32 f32.e4m3.e4m3 f32.e5m2.e5m2 f32.e4m3.e5m2 f16.e4m3.e4m3 f16.e5m2.e4m3"
	for types := range strings.FieldsSeq(signedOnly) {
		add(types, "", ", 1, 1", ", 1, -1")
	}
	for _, types := range []string{"s32.s8.s8", "s32.u8.s8", "s32.s8.u8", "s32.u8.u8"} {
		add(types, "", "", "")
		add(types, ".satfinite", "", "")
	}
	add("s32.b1.b1", ".and.popc", "", "")
	for _, f := range []groupForm{
		{n: 64, aInRegisters: true, immediates: ", 1, 1, 0"}, {n: 128, aInRegisters: true, immediates: ", 1, 1, 1"},
		{n: 8, immediates: ", 1, 1, 1, 0"}, {n: 40, immediates: ", 1, 1, 0, 1"}, {n: 256, immediates: ", 1, 1, 1, 1"},
	} {
		f.types = "f32.f16.f16"
		probes = append(probes, f.layouts(true), f.layouts(false))
	}
	return append(probes, groupTieProbe())
}
