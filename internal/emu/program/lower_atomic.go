package program

import (
	"slices"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

func (d *decoder) lowerAtomic() {
	async := d.takeAsync()
	d.has("noftz")
	name := d.take("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
	access, t, count := d.takeAccess(race.Use{Reads: true, Writes: true})
	// Code older than the memory orders relies on an atomic that reads a flag to order what follows.
	access.Acquire = access.Acquire || !access.Strong
	access.Strong, access.Size = true, t.Bytes()
	access.Accumulates = !slices.Contains([]string{"and", "or", "exch", "cas"}, name)

	operands, results := d.operands(2, 4), slices.Repeat([]ptx.Operand{{Kind: ptx.Sink}}, count)
	if d.in.Opcode() == "atom" {
		results, operands = elements(&operands[0]), operands[1:]
	} else {
		access.Acquire = false
	}
	d.require(len(operands) >= 2 && (name != "cas" && !async || len(operands) >= 3))
	values := elements(&operands[1])
	d.require(len(values) == count && len(results) == count)
	base := d.address(&operands[0], &access)
	for i := range values {
		element := access
		element.Offset += int64(i * t.Bytes())
		step := Step{Op: Atomic, Access: &element, Dests: []Value{d.exactDest(&results[i], t)}, Sources: []Value{base, d.source(&values[i], t), {}}}
		switch name {
		case "cas":
			step.Variant, step.Sources[2] = CompareAndSwap, d.source(&operands[2], t)
		case "exch":
			step.Variant = Exchange
		default:
			step.Arith = d.atomicOperation(name, t)
		}
		d.emit(step)
	}
	if async {
		d.signal(&operands[2], access.Size)
	}
}

// atomicOperation returns the Op that combines memory, as its first operand, with the instruction's.
// Its third operand is 1 in global memory.
func (d *decoder) atomicOperation(name string, t ptx.Type) *arith.Op {
	pair := []ptx.Type{t, t}
	switch {
	case name == "inc":
		return function("inc", t, pair, func(old, limit, _ uint64) uint64 {
			if old >= limit {
				return 0
			}
			return old + 1
		})
	case name == "dec":
		return function("dec", t, pair, func(old, limit, _ uint64) uint64 {
			if old == 0 || old > limit {
				return limit
			}
			return old - 1
		})
	case name == "add" && t == "f32":
		inShared, inGlobal := d.lookup("add.rn.f32", 2), d.lookup("add.rn.ftz.f32", 2)
		return function("add.f32", t, pair, func(old, value, global uint64) uint64 {
			add := inShared
			if global != 0 {
				add = inGlobal
			}
			sum, _ := add.Eval(old, value, 0, 0)
			return sum
		})
	}
	return d.lookup(name+"."+string(t), 2)
}

func (d *decoder) lowerFence() {
	if d.has("proxy") {
		d.lowerProxyFence()
		return
	}
	if d.has("mbarrier_init") {
		d.emitProxyFence(race.InitProxy)
	}
	d.take("sync_restrict::shared::cluster", "sync_restrict::shared::cta")
	order, stated := d.takeOrder()
	if !stated {
		order.Acquire, order.Release = true, true
	}
	d.operands(0, 0)
	d.emit(Step{Op: Fence, Order: order})
}
