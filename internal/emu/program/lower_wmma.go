package program

import (
	"math/bits"
	"slices"

	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/emu/tensor"
	"github.com/kspec-go/kspec/internal/ptx"
)

// PTX leaves the layout of wmma's fragments open, but kernels index them. On an H100 they are the operands of one or two
// mma instructions of 16 rows. The shape m8n32 is computed transposed, with B on the left.

// halfFragment is the registers of a fragment of f16 factors. Those that mma does not need repeat the others.
const halfFragment = 8

// wmmaShapes has the shapes of each width of factor.
var wmmaShapes = map[int][]shape{
	64: {{8, 8, 4}}, 32: {{16, 16, 8}}, 4: {{8, 8, 32}}, 1: {{8, 8, 128}},
	16: {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}},
	8:  {{16, 16, 16}, {32, 8, 16}, {8, 32, 16}},
}

func (d *decoder) lowerWMMA() {
	action := d.take("load", "store", "mma")
	d.unguarded(func() {
		if action == "mma" {
			d.lowerFragmentProduct()
		} else {
			d.lowerFragmentMove(action == "store")
		}
	})
}

func (d *decoder) lowerFragmentProduct() {
	s, types := d.takeShape(), d.takeElementTypes(2, 4)
	if len(types) == 2 {
		types = []*tensor.Type{types[0], tensor.F16, tensor.F16, types[1]}
	}
	// The fragments are alike whatever the order of the matrices in memory.
	d.take("row", "col")
	d.take("row", "col")
	if !slices.Contains(wmmaShapes[types[1].Bits], s) {
		d.unsupportedInstruction()
	}
	left, right := 1, 2
	if s.n > 16 {
		left, right, s.m, s.n = right, left, s.n, s.m
	}
	sumType := types[0]
	if types[3] == tensor.F32 {
		sumType = tensor.F32
	}
	p := d.takeProduct(shape{min(s.m, 16), s.n, s.k}, sumType, types[left], types[right])
	p.Fused = d.takeRounding(p.A)
	operands, passes := d.alignedOperands(4, 4), max(s.m/16, 1)
	aSize, bSize, sumSize := p.Sizes()
	a, b := d.factors(&operands[left], p.A, passes*aSize), d.factors(&operands[right], p.B, bSize)
	sizeIn := func(t *tensor.Type) int { return passes * sumSize * t.Bits / sumType.Bits }
	sums := d.convertSums(d.fragment(&operands[3], wordType(types[3]), sizeIn(types[3])), types[3], sumType)
	var results []Value
	for pass := range passes {
		results = append(results, d.multiplyFragments(p, sums[pass*sumSize:][:sumSize], a[pass*aSize:][:aSize], b)...)
	}
	d.moveAll(d.destFragment(&operands[0], wordType(types[0]), sizeIn(types[0])), d.convertSums(results, sumType, types[0]))
}

func (d *decoder) factors(o *ptx.Operand, t *tensor.Type, count int) []Value {
	if t == tensor.F16 {
		return d.fragment(o, "b32", halfFragment)[:count]
	}
	return d.fragment(o, wordType(t), count)
}

func (d *decoder) multiplyFragments(p tensor.Product, sums, a, b []Value) []Value {
	results, holders := d.temporaries(len(sums))
	if p.A != tensor.TF32 || p.Depth == 1 {
		d.multiply(p, holders, sums, a, b)
		return results
	}
	// Of tf32, each tile along K is a product of its own.
	p.Depth = 1
	sums = d.multiplyFragments(p, sums, a[:2], []Value{b[0], b[2]})
	return d.multiplyFragments(p, sums, a[2:], []Value{b[1], b[3]})
}

// convertSums serves the forms that have sums of f16 on one side and of f32 on the other.
func (d *decoder) convertSums(sums []Value, from, to *tensor.Type) (converted []Value) {
	switch {
	case from == to:
		return sums
	case from == tensor.F16 && to == tensor.F32:
		for _, pair := range sums {
			low, high := d.narrow(pair, 32, 16), d.compute("shr.u32", pair, d.constant(16))
			converted = append(converted, d.compute("cvt.f32.f16", low), d.compute("cvt.f32.f16", high))
		}
	case from == tensor.F32 && to == tensor.F16:
		for pair := range slices.Chunk(sums, 2) {
			converted = append(converted, d.compute("cvt.rn.f16x2.f32", pair[1], pair[0]))
		}
	default:
		d.unsupportedInstruction()
	}
	return converted
}

// fragmentLayout is a matrix as a fragment holds it.
type fragmentLayout struct {
	rows, columns int
	// position gives the element at a place. Of types narrower than a byte, that is the first in the byte.
	position func(tensor.Place) (row, column int)
}

func (l fragmentLayout) transposed() fragmentLayout {
	return fragmentLayout{l.columns, l.rows, func(p tensor.Place) (int, int) {
		row, column := l.position(p)
		return column, row
	}}
}

// layoutOf returns that of the operand "a", "b" or "c".
func layoutOf(operand string, s shape, t *tensor.Type) fragmentLayout {
	if s.n > 16 {
		swapped := map[string]string{"a": "b", "b": "a", "c": "c"}[operand]
		return layoutOf(swapped, shape{s.n, s.m, s.k}, t).transposed()
	}
	const lines = tensor.Lines
	groups, depth, perRegister := min(s.m/lines, 2), s.k/t.PerLine(), max(t.Bits/32, 1)
	// within gives a place's tile, its line there, and its element of that line.
	within := func(p tensor.Place, tiles int) (tile, line, element int) {
		line, offset := p.Position()
		return p.Register / perRegister % tiles, line, offset * t.PerLine() / tensor.LineBytes
	}
	switch operand {
	case "a":
		return fragmentLayout{s.m, s.k, func(p tensor.Place) (int, int) {
			tile, line, element := within(p, s.m/lines*depth)
			return (tile/groups/depth*groups+tile%groups)*lines + line, tile/groups%depth*t.PerLine() + element
		}}
	case "b":
		return fragmentLayout{s.k, s.n, func(p tensor.Place) (int, int) {
			tile, line, element := within(p, s.n/lines*depth)
			return tile%depth*t.PerLine() + element, tile/depth*lines + line
		}}
	}
	return fragmentLayout{s.m, s.n, func(p tensor.Place) (int, int) {
		own, across := (4*p.Register+p.Byte)*8/t.Bits, s.n/lines
		square := own / 2
		row, column := square/groups/across*groups+square%groups, square/groups%across
		return row*lines + p.Lane/4, column*lines + p.Lane%4*2 + own%2
	}}
}

func (d *decoder) lowerFragmentMove(stores bool) {
	operand := map[string]string{"a": "a", "b": "b", "c": "c", "d": "c"}[d.take("a", "b", "c", "d")]
	s, t, order := d.takeShape(), d.takeElementTypes(1)[0], d.take("row", "col")
	isFactor := operand != "c"
	shapes := slices.Concat(wmmaShapes[64], wmmaShapes[32], wmmaShapes[16], wmmaShapes[4], wmmaShapes[1])
	if isFactor {
		shapes = wmmaShapes[t.Bits]
	}
	alongK := (operand == "a") == (order == "row")
	if operand == "" || order == "" || !slices.Contains(shapes, s) || t.Bits < 16 && !isFactor || t.Bits < 8 && !alongK {
		d.unsupportedInstruction()
	}
	layout := layoutOf(operand, s, t)
	if order == "col" {
		layout = layout.transposed()
	}
	access := Access{Space: d.takeSpace(), PartSize: 4, Use: race.Use{Reads: !stores, Writes: stores}}
	operands, count := d.alignedOperands(2, 3), layout.rows*layout.columns*t.Bits/32/simd.Lanes
	if isFactor && t == tensor.F16 {
		count = halfFragment
	}
	var fragment []Value
	var base Value
	if stores {
		base, fragment = d.address(&operands[0], &access), d.fragment(&operands[1], wordType(t), count)
	} else {
		fragment, base = d.destFragment(&operands[0], wordType(t), count), d.address(&operands[1], &access)
	}
	stride := d.constant(uint64(layout.columns))
	if len(operands) == 3 {
		stride = d.source(&operands[2], "u32")
	}
	// Each waits for all lanes before it starts, and so does the product that follows a load. Nothing waits after a store.
	d.syncWarp()
	d.emitMatrix(Matrix{Action: AgreeOnPlace}, nil, []Value{base, stride})
	d.lowerTransfer(d.fragmentTransfer(layout, t, access, base, stride), fragment)
	if !stores {
		d.syncWarp()
	}
}

func (d *decoder) syncWarp() {
	d.emit(Step{Op: Collective, Variant: SyncWarp, Sources: []Value{d.constant(uint64(simd.AllLanes)), {}, {}, {}}})
}

// fragmentTransfer cuts a matrix whose rows lie stride elements apart into pieces, which go down its rows first.
func (d *decoder) fragmentTransfer(l fragmentLayout, t *tensor.Type, access Access, base, stride Value) transfer {
	rowBytes := l.columns * t.Bits / 8
	size := min(rowBytes, tensor.LineBytes)
	access.Size = size
	number := func(n int) Value { return d.constant(uint64(n)) }
	lane := d.special("%laneid")
	row := d.compute("and.b32", lane, number(l.rows-1))
	across := d.compute("shr.u32", lane, number(bits.TrailingZeros(uint(l.rows))))
	pitch := d.compute("shr.u64", d.compute("mul.wide.u32", stride, number(t.Bits)), number(3))
	first := d.compute("mad.lo.s64", row, pitch, d.compute("mad.wide.u32", across, number(size), base))
	return transfer{
		access: access, pieces: l.rows * rowBytes / size, elementSize: min(max(t.Bits/8, 1), 4),
		address: func(round int) Value { return d.compute("add.s64", first, number(round*simd.Lanes/l.rows*size)) },
		locate: func(p tensor.Place) (piece, offset int) {
			row, column := l.position(p)
			offset = column*t.Bits/8 + p.Register%max(t.Bits/32, 1)*4
			return offset/size*l.rows + row, offset % size
		},
	}
}
