package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/tensor"
)

// shape is the extents of a product: A is m by k, and B is k by n.
type shape struct{ m, n, k int }

func (d *decoder) takeShape() (s shape) {
	for _, modifier := range d.modifiers {
		if _, err := fmt.Sscanf(modifier, "m%dn%dk%d", &s.m, &s.n, &s.k); err == nil {
			d.take(modifier)
			return s
		}
	}
	d.unsupportedInstruction()
	return s
}

// takeElementTypes removes the types of the matrices, of which there must be one of the given numbers.
func (d *decoder) takeElementTypes(counts ...int) (types []*tensor.Type) {
	for _, modifier := range d.modifiers {
		if t := tensor.TypeNamed(modifier); t != nil {
			d.take(modifier)
			types = append(types, t)
		}
	}
	if !slices.Contains(counts, len(types)) {
		d.unsupportedInstruction()
	}
	return types
}

// sumTypes has the types that each type of factor is added in.
var sumTypes = map[*tensor.Type][]*tensor.Type{
	tensor.F16: {tensor.F32, tensor.F16}, tensor.E4M3: {tensor.F32, tensor.F16}, tensor.E5M2: {tensor.F32, tensor.F16},
	tensor.BF16: {tensor.F32}, tensor.TF32: {tensor.F32}, tensor.F64: {tensor.F64},
	tensor.S8: {tensor.S32}, tensor.U8: {tensor.S32}, tensor.S4: {tensor.S32}, tensor.U4: {tensor.S32},
	tensor.B1: {tensor.S32},
}

// takeProduct reads the remaining modifiers of a product of up to 16 rows, and refuses one that no tensor core has.
func (d *decoder) takeProduct(s shape, sum, a, b *tensor.Type) tensor.Product {
	const mostColumns = 256
	p := tensor.Product{A: a, B: b, Sum: sum}
	p.Rows, p.Columns, p.Depth = s.m/tensor.Lines, s.n/tensor.Lines, s.k/a.PerLine()
	p.Saturate = sum == tensor.S32 && d.has("satfinite")
	if a == tensor.B1 && d.has("popc") {
		p.Xor = d.take("xor", "and") == "xor"
	}
	typesFit := slices.Contains(sumTypes[a], sum) && slices.Contains(sumTypes[b], sum) && a.Bits == b.Bits
	depthFits := s.k%a.PerLine() == 0 && (p.Depth == 1 || p.Depth == 2 || p.Depth == 4 && a == tensor.F64)
	if !typesFit || !depthFits || s.m != 8 && s.m != 16 || s.n%tensor.Lines != 0 || s.n <= 0 || s.n > mostColumns {
		d.unsupportedInstruction()
	}
	return p
}

// refuseOtherKinds names the forms that the emulator leaves out on purpose.
func (d *decoder) refuseOtherKinds() {
	for _, modifier := range d.modifiers {
		switch name, _, _ := strings.Cut(modifier, "::"); name {
		case "sp":
			d.unsupported("sparse matrices, as in %s", d.in.Mnemonic)
		case "kind", "block_scale":
			d.refuseBlackwell()
		}
	}
}

func (d *decoder) refuseBlackwell() {
	d.unsupported("Blackwell's tensor cores, as in %s", d.in.Mnemonic)
}

func (d *decoder) multiply(p tensor.Product, dests, sums, a, b []Value) {
	d.emitMatrix(Matrix{Action: Multiply, Product: p}, dests, sums, a, b)
}

func (d *decoder) lowerMMA() {
	d.refuseOtherKinds()
	s, types := d.takeShape(), d.takeElementTypes(4)
	if s == (shape{8, 8, 4}) && types[1] == tensor.F16 {
		d.unsupported("Volta's tensor cores, as in %s", d.in.Mnemonic)
	}
	p := d.takeProduct(s, types[0], types[1], types[2])
	p.Fused = d.takeRounding(p.A)
	if !d.has("row") || !d.has("col") || types[3] != p.Sum || p.Columns != 1 {
		d.unsupportedInstruction()
	}
	operands := d.alignedOperands(4, 4)
	aSize, bSize, sumSize := p.Sizes()
	a, b := d.fragment(&operands[1], wordType(p.A), aSize), d.fragment(&operands[2], wordType(p.B), bSize)
	dests, sums := d.destFragment(&operands[0], wordType(p.Sum), sumSize), d.fragment(&operands[3], wordType(p.Sum), sumSize)
	if p.A.IsFloat() && p.A.Bits == 8 {
		d.multiplyAsHalves(p, dests, sums, a, b)
		return
	}
	d.multiply(p, dests, sums, a, b)
}

// takeRounding returns the fused multiply-add of a product of f64, or else nil.
func (d *decoder) takeRounding(t *tensor.Type) tensor.FusedMultiplyAdd {
	if t != tensor.F64 {
		return nil
	}
	rounding := d.take("rn", "rz", "rm", "rp")
	if rounding == "" {
		rounding = "rn"
	}
	return d.lookup("fma."+rounding+".f64", 3).Eval
}

// multiplyAsHalves does as ptxas does for the H100, which has fp8 only in wgmma. It widens the factors to f16,
// multiplies the lower half of each register and then the upper, starting from zero, and adds the old sums last.
func (d *decoder) multiplyAsHalves(p tensor.Product, dests, sums, a, b []Value) {
	widen := func(words []Value, t *tensor.Type, half int) (wide []Value) {
		for _, word := range words {
			pair := d.narrow(d.compute("shr.u32", word, d.constant(uint64(16*half))), 32, 16)
			wide = append(wide, d.compute("cvt.rn.f16x2."+t.Name+"x2", pair))
		}
		return wide
	}
	wide, total := p, make([]Value, len(sums))
	wide.A, wide.B = tensor.F16, tensor.F16
	add := map[*tensor.Type]string{tensor.F32: "add.rn.f32", tensor.F16: "add.rn.f16x2"}[p.Sum]
	d.unguarded(func() {
		for half := range 2 {
			next, holders := d.temporaries(len(sums))
			d.multiply(wide, holders, total, widen(a, p.A, half), widen(b, p.B, half))
			total = next
		}
		for i := range total {
			total[i] = d.compute(add, sums[i], total[i])
		}
		d.moveAll(dests, total)
	})
}

func (d *decoder) moveAll(dests, sources []Value) {
	for i, dest := range dests {
		d.move(dest, sources[i])
	}
}
