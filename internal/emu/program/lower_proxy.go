package program

import (
	"maps"
	"slices"

	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

func (d *decoder) emitProxyFence(proxy race.Proxy) { d.emit(Step{Op: ProxyFence, Proxy: proxy}) }

func (d *decoder) lowerProxyFence() {
	switch d.take("async", "async::generic", "tensormap::generic", "alias") {
	case "async":
		space := d.takeSpace()
		d.operands(0, 0)
		if space != ptx.Global {
			d.emitProxyFence(race.SharedProxy)
		}
		if space != ptx.Shared {
			d.emitProxyFence(race.GlobalProxy)
		}
	case "async::generic":
		d.emitProxyFence(race.SharedProxy)
	case "tensormap::generic":
		d.lowerMapFence()
	case "":
		d.unsupportedInstruction()
	}
}

func (d *decoder) lowerMapFence() {
	if order, _ := d.takeOrder(); order.Release {
		d.operands(0, 0)
		d.emitProxyFence(race.MapProxy)
		return
	}
	var access Access
	base := d.address(&d.operands(2, 2)[0], &access)
	d.emit(Step{Op: AcquireMap, Sources: []Value{d.compute("add.s64", base, d.constant(uint64(access.Offset)))}})
}

func (d *decoder) lowerTensorMap() {
	switch d.take("replace", "cp_fenceproxy") {
	case "replace":
		d.lowerReplaceField()
	case "cp_fenceproxy":
		d.lowerPublishMap()
	default:
		d.unsupportedInstruction()
	}
}

// lowerReplaceField is a store, since each field of a map holds what the instruction is given.
func (d *decoder) lowerReplaceField() {
	field, known := tensormap.Fields[d.take(slices.Sorted(maps.Keys(tensormap.Fields))...)]
	if !known || !d.has("tile") || !d.has("b1024") {
		d.unsupportedInstruction()
	}
	access := &Access{Space: d.takeSpace(), Size: field.Size, PartSize: 4, Use: race.Use{Writes: true}}
	t := d.takeType()
	operands := d.operands(2, 3)
	d.require(t.Bytes() == field.Size && (len(operands) == 3) == (field.Count > 1))
	base := d.address(&operands[0], access)
	access.Offset += int64(field.At)
	if field.Count > 1 {
		ordinal := &operands[1]
		d.require(ordinal.Kind == ptx.Integer && ordinal.Bits < tensormap.MaxRank)
		if int(ordinal.Bits) >= field.Count {
			return
		}
		access.Offset += int64(ordinal.Bits) * int64(field.Size)
	}
	value := parts(d.source(&operands[len(operands)-1], t), t, Zero)
	d.emit(Step{Op: Store, Access: access, Sources: append([]Value{base}, value...)})
}

// lowerPublishMap has each lane of the warp copy a word of a map from shared to global memory, and releases the copy.
func (d *decoder) lowerPublishMap() {
	const wordBytes = tensormap.Size / simd.Lanes
	d.takeOrder()
	for _, modifier := range []string{"global", "shared::cta", "tensormap::generic", "aligned"} {
		d.take(modifier)
	}
	operands := d.syncOperands(3)
	to := &Access{Space: ptx.Global, Size: wordBytes, PartSize: wordBytes, Use: race.Use{Writes: true}}
	from := &Access{Space: ptx.Shared, Size: wordBytes, PartSize: wordBytes, Use: race.Use{Reads: true}}
	ownWord := func(o *ptx.Operand, a *Access) Value {
		return d.compute("mad.wide.u32", d.special("%laneid"), d.constant(wordBytes), d.address(o, a))
	}
	meet := func() {
		d.emit(Step{Op: Collective, Variant: SyncWarp, Sources: []Value{d.constant(uint64(simd.AllLanes)), {}, {}, {}}})
	}
	word := d.temporary(32)
	meet()
	d.emit(Step{Op: Load, Access: from, Dests: []Value{asDest(word)}, Sources: []Value{ownWord(&operands[1], from)}})
	d.emit(Step{Op: Store, Access: to, Sources: []Value{ownWord(&operands[0], to), word}})
	meet()
	d.emitProxyFence(race.MapProxy)
}
