package program

import (
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

func mbarrierAccess(variant Variant) *Access {
	// An invalidation counts as an update, since cuda::pipeline does not order it after the waits of all lanes.
	sets := variant == MbarrierInit
	tests := variant == MbarrierTest || variant == MbarrierTestParity
	// The low half of a generic address is the shared one.
	access := &Access{Space: ptx.Shared, Size: 8, Order: race.Order{Scope: race.DeviceScope}}
	access.Use = race.Use{Reads: !sets, Writes: !tests, Strong: !sets, Observes: !sets && !tests}
	return access
}

func (d *decoder) emitMbarrier(variant Variant, order race.Order, dest Value, address *ptx.Operand, operand Value) {
	access := mbarrierAccess(variant)
	d.emit(Step{Op: Mbarrier, Variant: variant, Order: order, Access: access, Dests: []Value{dest}, Sources: []Value{d.address(address, access), operand}})
}

func (d *decoder) lowerMbarrier() {
	name := d.take("init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait", "pending_count", "expect_tx", "complete_tx")
	expects, parity := d.has("expect_tx"), d.has("parity")
	order, stated := d.takeOrder()
	if !stated {
		order.Acquire, order.Release = true, true
	}
	d.take("noComplete")
	d.takeSpace()
	d.take("b64")
	switch name {
	case "init", "expect_tx", "complete_tx":
		variant := map[string]Variant{"init": MbarrierInit, "expect_tx": MbarrierExpect, "complete_tx": MbarrierComplete}[name]
		operands := d.operands(2, 2)
		d.emitMbarrier(variant, race.Order{}, discard, &operands[0], d.source(&operands[1], "u32"))
	case "inval":
		d.emitMbarrier(MbarrierInvalidate, race.Order{}, discard, &d.operands(1, 1)[0], Value{})
	case "arrive", "arrive_drop":
		d.lowerArrival(map[string]Variant{"arrive": MbarrierArrive, "arrive_drop": MbarrierArriveDrop}[name], order, expects)
	case "test_wait", "try_wait":
		operands, variant, t := d.operands(3, 4), MbarrierTest, ptx.Type("b64")
		if parity {
			variant, t = MbarrierTestParity, "u32"
		}
		d.emitMbarrier(variant, order, d.exactDest(&operands[0], "pred"), &operands[1], d.source(&operands[2], t))
	case "pending_count":
		operands := d.operands(2, 2)
		// An arrival's state has the phase in its high half, and the count that was pending in its low half.
		d.move(d.exactDest(&operands[0], "u32"), d.source(&operands[1], "b64"))
	default:
		d.unsupportedInstruction()
	}
}

func (d *decoder) lowerArrival(variant Variant, order race.Order, expects bool) {
	operands, count := d.operands(2, 3), d.constant(1)
	switch {
	case expects:
		d.require(len(operands) == 3)
		d.emitMbarrier(MbarrierExpect, race.Order{}, discard, &operands[1], d.source(&operands[2], "u32"))
	case len(operands) == 3:
		count = d.source(&operands[2], "u32")
	}
	d.emitMbarrier(variant, order, d.exactDest(&operands[0], "b64"), &operands[1], count)
}
