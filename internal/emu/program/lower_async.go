package program

import (
	"slices"

	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

func (d *decoder) lowerAsyncCopy() {
	if !d.has("async") {
		d.unsupportedInstruction()
	}
	if d.has("bulk") {
		d.lowerBulk()
		return
	}
	switch d.take("commit_group", "wait_group", "wait_all", "mbarrier") {
	case "commit_group":
		d.emit(Step{Op: AsyncCommit, Queue: race.Copies})
	case "wait_group":
		d.emit(Step{Op: AsyncWait, Queue: race.Copies, Sources: []Value{d.source(&d.operands(1, 1)[0], "u32")}})
	case "wait_all":
		d.emit(Step{Op: AsyncCommit, Queue: race.Copies})
		d.emit(Step{Op: AsyncWait, Queue: race.Copies, Sources: []Value{{}}})
	case "mbarrier":
		d.lowerAsyncArrive()
	default:
		d.lowerCopy()
	}
}

// lowerAsyncArrive arrives at once, since the copies have moved their bytes.
// Without .noinc the arrival is one that it adds itself.
func (d *decoder) lowerAsyncArrive() {
	counts := uint64(0)
	if d.has("noinc") {
		counts = 1
	}
	d.takeSpace()
	d.take("arrive")
	d.take("b64")
	mbarrier := &d.operands(1, 1)[0]
	d.emitMbarrier(MbarrierArrive, race.Order{Release: true}, discard, mbarrier, d.constant(counts))
	d.steps[len(d.steps)-1].Queue = race.Copies
}

func (d *decoder) lowerCopy() {
	hinted := d.has("L2::cache_hint")
	d.dropCacheHints()
	d.takeSpace()
	d.takeSpace()
	operands := d.operands(3, 5)
	if hinted {
		operands = operands[:len(operands)-1]
	}
	d.require(len(operands) >= 3 && operands[2].Kind == ptx.Integer && slices.Contains([]uint64{4, 8, 16}, operands[2].Bits))
	size := int(operands[2].Bits)
	from := &Access{Space: ptx.Global, Size: size, Use: race.Use{Reads: true, Queue: race.Copies}}
	to := &Access{Space: ptx.Shared, Size: size, Use: race.Use{Writes: true, Queue: race.Copies}, From: from}
	bytes := d.constant(uint64(size))
	if len(operands) > 3 {
		if o := &operands[3]; o.Kind == ptx.Register && o.Var.Type == "pred" {
			bytes = d.compute("selp.b32", Value{}, bytes, d.source(o, "pred"))
		} else {
			bytes = d.source(o, "u32")
		}
	}
	d.emit(Step{Op: AsyncCopy, Access: to, Sources: []Value{d.address(&operands[0], to), d.address(&operands[1], from), bytes}})
}
