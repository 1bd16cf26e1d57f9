package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/device/tensormap"
)

var elementNames = []string{
	"u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", "f32.ftz", "tf32", "tf32.ftz",
}

func elementType(name string) tensormap.Type { return tensormap.Type(slices.Index(elementNames, name)) }

// tileCopy is a box of a map at a corner, and a tile at an offset from a multiple of 1024.
type tileCopy struct {
	name string
	tensormap.Map
	corner []int
	offset int
}

// matrixCopy has a box of 16 rows in a matrix of 20 rows, which have 200 bytes and lie 256 apart.
func matrixCopy(name, element string, rowBytes int, corner ...int) tileCopy {
	t := elementType(element)
	return tileCopy{name: element + " " + name, corner: corner, Map: tensormap.Map{
		Type: t, Extents: []uint64{uint64(200 / t.Bytes()), 20}, Strides: []uint64{256},
		Box: []uint32{uint32(rowBytes / t.Bytes()), 16}, ElementStrides: []uint32{1, 1},
	}}
}

func (c tileCopy) operands() (rank int, box, tile string) {
	corner := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.corner), "[]"), " ", ", ")
	return len(c.corner), "[%map, {" + corner + "}]", fmt.Sprintf("[%%tile+%d]", c.offset)
}

func (c tileCopy) load() copyProbe {
	const form = "cp.async.bulk.tensor.%dd.shared::cluster.global.mbarrier::complete_tx::bytes %s, %s, [%%bar]"
	rank, box, tile := c.operands()
	bytes := c.Type.Bytes() * int(c.Box[0])
	for i := 1; i < len(c.Box); i++ {
		bytes *= int((c.Box[i] + c.ElementStrides[i] - 1) / c.ElementStrides[i])
	}
	return copyProbe{"load " + c.name, fmt.Sprintf(form, rank, tile, box), c.Map, bytes}
}

func (c tileCopy) store() copyProbe {
	const form = "cp.async.bulk.tensor.%dd.global.shared::cta.bulk_group %s, %s"
	rank, box, tile := c.operands()
	return copyProbe{"store " + c.name, fmt.Sprintf(form, rank, box, tile), c.Map, 0}
}

func (c tileCopy) reduce(operation string) copyProbe {
	const form = "cp.reduce.async.bulk.tensor.%dd.global.shared::cta.%s.tile.bulk_group %s, %s"
	rank, box, tile := c.operands()
	return copyProbe{operation + " " + c.name, fmt.Sprintf(form, rank, operation, box, tile), c.Map, 0}
}

func copyProbes() []copyProbe {
	var probes []copyProbe
	for _, c := range slices.Concat(swizzledCopies(), typedCopies(), shapedCopies()) {
		probes = append(probes, c.load(), c.store())
	}
	return slices.Concat(probes, filledLoads(), reducingCopies(), plainCopies(), doubtfulCopies())
}

func swizzledCopies() (copies []tileCopy) {
	for swizzle := tensormap.NoSwizzle; swizzle <= tensormap.Swizzle128; swizzle++ {
		for rowBytes := 16; rowBytes <= swizzle.Bytes(); rowBytes *= 2 {
			for _, offset := range []int{0, 384} {
				name := fmt.Sprintf("rows of %d, swizzle %d, at %d", rowBytes, swizzle, offset)
				c := matrixCopy(name, "u16", rowBytes, 8, 2)
				c.Swizzle, c.offset = swizzle, offset
				copies = append(copies, c)
			}
		}
	}
	uneven := matrixCopy("rows of 48, swizzle 2", "u8", 48, 16, 2)
	uneven.Swizzle = tensormap.Swizzle64
	return append(copies, uneven, matrixCopy("rows of 48", "u8", 48, 16, 2))
}

func typedCopies() (copies []tileCopy) {
	for _, element := range elementNames {
		copies = append(copies, matrixCopy("inside", element, 128, 0, 0))
		edge := matrixCopy("over the edge", element, 128, 96/elementType(element).Bytes(), 7)
		edge.Swizzle = tensormap.Swizzle128
		copies = append(copies, edge)
	}
	return append(copies, matrixCopy("outside", "u8", 32, 256, 0), matrixCopy("below", "u8", 32, 0, 20))
}

func shapedCopies() (copies []tileCopy) {
	for rank := 1; rank <= tensormap.MaxRank; rank++ {
		for _, steps := range [][]uint32{{1, 1, 1, 1, 1}, {1, 2, 3, 1, 2}, {2, 1, 1, 1, 1}, {3, 2, 1, 1, 1}} {
			if rank == 1 && steps[0] == 1 && steps[1] != 1 || rank > 2 && steps[0] != 1 {
				continue
			}
			copies = append(copies, tileCopy{
				name: fmt.Sprintf("%dd by %v", rank, steps[:rank]), corner: []int{4, 1, 0, 1, 0}[:rank],
				Map: tensormap.Map{
					Type: tensormap.Uint32, Extents: []uint64{12, 5, 4, 2, 3}[:rank], Strides: []uint64{64, 336, 1408, 2880}[:rank-1],
					Box: []uint32{12, 3, 4, 2, 3}[:rank], ElementStrides: steps[:rank],
				},
			})
		}
	}
	ragged := matrixCopy("by [3 1], in rows of 32", "u32", 32, 4, 1)
	ragged.ElementStrides[0] = 3
	return append(copies, ragged)
}

func filledLoads() (probes []copyProbe) {
	for _, element := range elementNames {
		c := matrixCopy("from before the start", element, 256, -16/elementType(element).Bytes(), -3)
		if c.Type.IsFloat() {
			c.Fill = tensormap.NaNFill
		}
		probes = append(probes, c.load())
	}
	return probes
}

func reducingCopies() (probes []copyProbe) {
	for _, row := range [][]string{
		{"add", "u32", "s32", "u64", "f16", "bf16", "f32", "f32.ftz", "f64", "tf32", "tf32.ftz", "s64", "u16"},
		{"min", "u32", "s32", "u64", "s64", "f16", "bf16", "f32"}, {"max", "u32", "s32", "u64", "s64", "f16", "bf16"},
		{"inc", "u32", "s32"}, {"dec", "u32"},
		{"and", "u32", "s32", "u64", "s64", "f32"}, {"or", "u32", "s32", "u64"}, {"xor", "u32", "s32", "u64"},
	} {
		for _, element := range row[1:] {
			c := matrixCopy("over the edge", element, 240, 0, 5)
			probes = append(probes, c.reduce(row[0]))
		}
	}
	return probes
}

const (
	plainLoad  = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
	plainStore = "cp.async.bulk.global.shared::cta.bulk_group "
)

func plainCopies() []copyProbe {
	probes := []copyProbe{
		{name: "load bytes", code: plainLoad + "[%tile+16], [%tensor+4048], 1040, [%bar]", bytes: 1040},
		{name: "store bytes", code: plainStore + "[%tensor+4048], [%tile+16], 1040"},
	}
	typeOf := func(form string) tensormap.Map {
		element := form[strings.LastIndex(form, ".")+1:]
		return tensormap.Map{Type: elementType(strings.NewReplacer("b32", "u32", "b64", "u64").Replace(element))}
	}
	for _, form := range []string{
		"add.u32", "add.u64", "min.s32", "max.u32", "inc.u32", "dec.u32", "and.b32", "xor.b32",
		"or.b64", "min.s64", "add.f32", "add.f64", "add.noftz.f16", "add.noftz.bf16", "min.f16", "max.bf16",
	} {
		code := "cp.reduce.async.bulk.global.shared::cta.bulk_group." + form + " [%tensor+16], [%tile], 4096"
		probes = append(probes, copyProbe{form + " of bytes", code, typeOf(form), 0})
	}
	return probes
}

func doubtfulCopies() []copyProbe {
	const (
		within    = "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "
		multicast = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
	)
	shifted := matrixCopy("to a tile at 64", "u16", 32, 0, 0)
	shifted.offset = 64
	return []copyProbe{
		matrixCopy("at row -1", "u16", 32, 0, -1).store(),
		matrixCopy("at byte 8 of a row", "u16", 32, 4, 0).load(),
		matrixCopy("at byte 8 of a row", "u16", 32, 4, 0).store(),
		matrixCopy("with one coordinate", "u16", 32, 0).load(),
		shifted.load(),
		{name: "copy bytes within shared memory", code: within + "[%tile+2064], [%tile+16], 32, [%bar]", bytes: 32},
		{name: "multicast with no cluster", code: multicast + "[%tile], [%tensor], 32, [%bar], 1", bytes: 32},
		{name: "load bytes from byte 8", code: plainLoad + "[%tile], [%tensor+8], 32, [%bar]", bytes: 32},
		{name: "store bytes from byte 8", code: plainStore + "[%tensor], [%tile+8], 32"},
	}
}
