package program

import (
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

func matrixFamilies() []Family {
	return []Family{
		{[]string{"ldmatrix", "stmatrix"}, "m8n8 in b16: x1, x2, x4 and trans", (*decoder).lowerMatrixMove},
	}
}

// lowerMatrixMove lowers ldmatrix and stmatrix, which Triton uses to change layouts even without tensor cores.
// Lanes 8i to 8i+7 give the rows' addresses of the i-th 8x8 matrix. Each lane moves two neighbours of a row, or of a column if transposed.
// The lanes meet to exchange the addresses, which orders no memory.
func (d *decoder) lowerMatrixMove() {
	stores, transposed := d.in.Opcode() == "stmatrix", d.has("trans")
	count := map[string]int{"x1": 1, "x2": 2, "x4": 4}[d.take("x1", "x2", "x4")]
	if !d.has("m8n8") || !d.has("b16") {
		d.unsupportedInstruction()
	}
	d.take("aligned")
	d.takeSpace()
	operands := d.syncOperands(2)
	registers, address := elements(&operands[0]), &operands[1]
	access := Access{Space: ptx.Shared, Size: 4, PartSize: 4, Use: race.Use{Reads: !stores, Writes: stores}}
	if stores {
		registers, address = elements(&operands[1]), &operands[0]
	}
	d.require(len(registers) == count)
	base, lane, all := Value{Lo: d.address(address, &access).Lo}, d.special("%laneid"), d.constant(1<<32-1)
	row, pair := d.compute("shr.u32", lane, d.constant(2)), d.compute("and.b32", lane, d.constant(3))
	if transposed {
		access.Size, access.PartSize, row, pair = 2, 2, d.compute("add.s32", pair, pair), row
	}
	move := func(firstRow int, value Value) {
		start, own := d.temporary(32), access
		from := d.compute("add.s32", row, d.constant(uint64(firstRow)))
		d.emit(Step{Op: Collective, Variant: ShuffleIndex, Dests: []Value{asDest(start), discard}, Sources: []Value{all, base, from, d.constant(31)}})
		at := d.compute("mad.lo.s32", pair, d.constant(uint64(access.Size)), start)
		if stores {
			d.emit(Step{Op: Store, Access: &own, Sources: []Value{at, value}})
		} else {
			d.emit(Step{Op: Load, Access: &own, Dests: []Value{asDest(value)}, Sources: []Value{at}})
		}
	}
	d.checkRows(base, access, count)
	values := make([]Value, count)
	for i := range values {
		values[i] = d.temporary(32)
		if stores {
			values[i] = d.source(&registers[i], "b32")
		}
		move(8*i, values[i])
		if !transposed {
			continue
		}
		if sixteen := d.constant(16); stores {
			move(8*i+1, d.compute("shr.u32", values[i], sixteen))
		} else {
			high := d.temporary(32)
			move(8*i+1, high)
			values[i] = d.compute("or.b32", values[i], d.compute("shl.b32", high, sixteen))
		}
	}
	for i := 0; i < count && !stores; i++ {
		d.move(d.exactDest(&registers[i], "b32"), values[i])
	}
}

// checkRows has each lane whose row is misaligned read the whole of it, and so be blamed.
func (d *decoder) checkRows(base Value, access Access, matrices int) {
	const rowBytes = 16
	address := d.compute("add.s32", base, d.constant(uint64(uint32(access.Offset))))
	astray := d.compute("setp.ne.u32", d.compute("and.b32", address, d.constant(rowBytes-1)), Value{})
	givesRow := d.compute("setp.lt.u32", d.special("%laneid"), d.constant(uint64(8*matrices)))
	access.Size, access.Use = rowBytes, race.Use{Reads: true}
	d.unguarded(func() {
		d.guarded(d.compute("and.pred", astray, givesRow).Lo, false, func() {
			d.emit(Step{Op: Load, Access: &access, Sources: []Value{base}})
		})
	})
}
