package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

func transposeProbe() *matrixProbe {
	return &matrixProbe{
		name: "movmatrix", threads: warpSize, trials: 2, registers: 1, results: 1,
		code:  "movmatrix.sync.aligned.m8n8.trans.b16 %o0, %r0;",
		trial: func(r *rand.Rand) []uint32 { return randomWords(r, warpSize) },
	}
}

// operandList writes the vector operands of one instruction. It packs and unpacks float64 values around that.
type operandList struct {
	before, after  string
	sources, wides int
}

func (l *operandList) source(e element, words int) string {
	first := l.sources
	l.sources += words
	if e.bits < 64 {
		return vector("%r", first, words)
	}
	for i := 0; i < words; i += 2 {
		l.before += fmt.Sprintf("mov.b64 %%d%d, %s;\n", l.wides, vector("%r", first+i, 2))
		l.wides++
	}
	return vector("%d", l.wides-words/2, words/2)
}

func (l *operandList) dest(e element, words int) string {
	if e.bits < 64 {
		return vector("%o", 0, words)
	}
	for i := 0; i < words; i += 2 {
		l.after += fmt.Sprintf("\nmov.b64 %s, %%d%d;", vector("%o", i, 2), l.wides)
		l.wides++
	}
	return vector("%d", l.wides-words/2, words/2)
}

type extents struct{ m, n, k int }

func (s extents) String() string { return fmt.Sprintf("m%dn%dk%d", s.m, s.n, s.k) }

// wordsOf is how many words each lane of a warp has of so many elements.
func wordsOf(count int, e element) int { return count * e.bits / 32 / warpSize }

// productProbe tests a form whose operands d, a, b and c have these types, and so many words each.
func productProbe(form string, types [4]element, words [4]int) *matrixProbe {
	var l operandList
	operands := []string{l.dest(types[0], words[0])}
	for i := 1; i < 4; i++ {
		operands = append(operands, l.source(types[i], words[i]))
	}
	p := &matrixProbe{name: form, threads: warpSize, trials: 8, registers: l.sources, results: words[0]}
	if types[0].exponentBits != 0 {
		p.trials = 256
	}
	p.code = l.before + form + " " + strings.Join(operands, ", ") + ";" + l.after
	p.trial = func(r *rand.Rand) (trial []uint32) {
		for i, population := range populations(r, types[1], types[2], types[3]) {
			trial = append(trial, population.words(r, words[i+1], warpSize)...)
		}
		return trial
	}
	return p
}

func typesOf(names string) (types [4]element) {
	for i, name := range strings.Split(names, ".") {
		types[i] = elements[name]
	}
	return types
}

func mmaProbes() (probes []*matrixProbe) {
	add := func(shapes []extents, modifiers []string, typeLists ...string) {
		for _, s := range shapes {
			for _, names := range typeLists {
				t := typesOf(names)
				sums := wordsOf(s.m*s.n, t[0])
				words := [4]int{sums, wordsOf(s.m*s.k, t[1]), wordsOf(s.k*s.n, t[2]), sums}
				for _, modifier := range modifiers {
					form := fmt.Sprintf("mma.sync.aligned.%v.row.col.%s%s", s, names, modifier)
					probes = append(probes, productProbe(form, t, words))
				}
			}
		}
	}
	plain, clamping := []string{""}, []string{"", ".satfinite"}
	add([]extents{{16, 8, 8}, {16, 8, 16}}, plain, "f32.f16.f16.f32", "f16.f16.f16.f16", "f32.bf16.bf16.f32")
	add([]extents{{16, 8, 4}, {16, 8, 8}}, plain, "f32.tf32.tf32.f32")
	add([]extents{{16, 8, 16}, {16, 8, 32}}, plain,
		"f32.e4m3.e4m3.f32", "f32.e5m2.e4m3.f32", "f16.e4m3.e5m2.f16", "f16.e5m2.e5m2.f16")
	add([]extents{{8, 8, 4}, {16, 8, 4}, {16, 8, 8}, {16, 8, 16}}, plain, "f64.f64.f64.f64")
	add([]extents{{8, 8, 4}}, []string{".rz", ".rm", ".rp"}, "f64.f64.f64.f64")
	add([]extents{{8, 8, 16}, {16, 8, 16}, {16, 8, 32}}, clamping,
		"s32.s8.s8.s32", "s32.u8.s8.s32", "s32.s8.u8.s32", "s32.u8.u8.s32")
	add([]extents{{8, 8, 32}, {16, 8, 32}, {16, 8, 64}}, clamping,
		"s32.s4.s4.s32", "s32.u4.s4.s32", "s32.s4.u4.s32", "s32.u4.u4.s32")
	add([]extents{{8, 8, 128}, {16, 8, 128}, {16, 8, 256}}, []string{".xor.popc", ".and.popc"}, "s32.b1.b1.s32")
	return append(probes, tieProbe(8), tieProbe(16))
}

func tieProbe(k int) *matrixProbe {
	const types = "f16.f16.f16.f16"
	form := fmt.Sprintf("mma.sync.aligned.m16n8k%d.row.col.%s", k, types)
	p := productProbe(form, typesOf(types), [4]int{2, k / 4, k / 8, 2})
	p.name, p.trials = p.name+" at ties", 4
	p.trial = func(r *rand.Rand) []uint32 {
		a, b := tieFactors(r, tieOfA, warpSize, k/4*warpSize), tieFactors(r, tieOfB, warpSize, k/8*warpSize)
		return slices.Concat(a, b, make([]uint32, 2*warpSize))
	}
	return p
}

// wmmaKinds has, for some shapes, the types of their factors and of their sums.
var wmmaKinds = []struct {
	shapes        []extents
	factors, sums []string
}{
	{[]extents{{16, 16, 16}, {32, 8, 16}, {8, 32, 16}}, []string{"f16", "bf16", "s8", "u8"}, []string{"f16", "f32", "s32"}},
	{[]extents{{16, 16, 8}}, []string{"tf32"}, []string{"f32"}},
	{[]extents{{8, 8, 4}}, []string{"f64"}, []string{"f64"}},
	{[]extents{{8, 8, 32}}, []string{"s4", "u4"}, []string{"s32"}},
	{[]extents{{8, 8, 128}}, []string{"b1"}, []string{"s32"}},
}

func wmmaProbes() (probes []*matrixProbe) {
	for _, kind := range wmmaKinds {
		for _, s := range kind.shapes {
			for _, name := range kind.factors {
				e := elements[name]
				probes = slices.Concat(probes, fragmentProducts(s, e),
					fragmentMoves("load.a", s, s.m, s.k, e), fragmentMoves("load.b", s, s.k, s.n, e))
			}
			for _, name := range kind.sums {
				e := elements[name]
				probes = slices.Concat(probes,
					fragmentMoves("load.c", s, s.m, s.n, e), fragmentMoves("store.d", s, s.m, s.n, e))
			}
		}
	}
	return probes
}

// factorWords allows for the fragments of f16, which have eight registers whatever their shape.
func factorWords(count int, e element) int {
	if e.name == "f16" {
		return 8
	}
	return wordsOf(count, e)
}

func fragmentProducts(s extents, e element) (probes []*matrixProbe) {
	add := func(before, written, d, c string) {
		t := [4]element{elements[d], e, e, elements[c]}
		words := [4]int{wordsOf(s.m*s.n, t[0]), factorWords(s.m*s.k, e), factorWords(s.k*s.n, e), wordsOf(s.m*s.n, t[3])}
		p := productProbe(fmt.Sprintf("wmma.mma.%s.%v.%s", before, s, written), t, words)
		p.trials = min(p.trials, 48)
		probes = append(probes, p)
	}
	const usual = "sync.aligned.row.col"
	switch all := "." + e.name + "." + e.name + "."; {
	case e.name == "f16":
		for _, sums := range [][2]string{{"f32", "f32"}, {"f16", "f16"}, {"f32", "f16"}, {"f16", "f32"}} {
			add(usual, sums[0]+"."+sums[1], sums[0], sums[1])
		}
		add("sync.aligned.col.row", "f32.f32", "f32", "f32")
	case e.name == "f64":
		add(usual, "f64"+all+"f64", "f64", "f64")
		add(usual, "rm.f64"+all+"f64", "f64", "f64")
	case e.exponentBits != 0:
		add(usual, "f32"+all+"f32", "f32", "f32")
		add("sync.aligned.col.row", "f32"+all+"f32", "f32", "f32")
	case e.name == "b1":
		add("xor.popc."+usual, "s32"+all+"s32", "s32", "s32")
		add("and.popc."+usual, "s32"+all+"s32", "s32", "s32")
	default:
		add(usual, "s32"+all+"s32", "s32", "s32")
		add(usual, "s32"+all+"s32.satfinite", "s32", "s32")
	}
	return probes
}

// fragmentMoves tests each order in shared memory with rows that lie apart, and loads from global memory with none.
func fragmentMoves(action string, s extents, rows, columns int, e element) (probes []*matrixProbe) {
	const image = 512
	words := wordsOf(rows*columns, e)
	if action == "load.a" || action == "load.b" {
		words = factorWords(rows*columns, e)
	}
	for i, order := range []string{"row", "col"} {
		if e.bits < 8 && action != []string{"load.a", "load.b"}[i] {
			continue
		}
		stride := max([]int{columns, rows}[i], 128/e.bits) + 128/e.bits
		add := func(space, address, stride string) {
			var l operandList
			p := &matrixProbe{threads: warpSize, trials: 4, image: image}
			p.name = fmt.Sprintf("wmma.%s.sync.aligned.%s.%v.%s.%s", action, order, s, space, e.name)
			operands := ""
			if action == "store.d" {
				operands, p.registers, p.keepsImage = address+", "+l.source(e, words), words, true
			} else {
				operands, p.results = l.dest(e, words)+", "+address, words
			}
			p.code = l.before + p.name + " " + operands + stride + ";" + l.after
			p.trial = func(r *rand.Rand) []uint32 { return randomWords(r, p.registers*warpSize+image) }
			probes = append(probes, p)
		}
		add("shared", "[%image]", fmt.Sprint(", ", stride))
		if action != "store.d" {
			add("global", "[%data]", "")
		}
	}
	return probes
}
