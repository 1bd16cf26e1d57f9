package program

import "github.com/kspec-go/kspec/internal/ptx"

func (d *decoder) lowerBarrier() {
	switch {
	case d.has("warp"):
		d.emitCollective(Step{Variant: SyncWarp}, d.syncOperands(1), 0, "")
	case d.has("cluster"):
		d.lowerClusterBarrier()
	default:
		d.lowerBlockBarrier()
	}
}

func (d *decoder) lowerClusterBarrier() {
	order, stated := d.takeOrder()
	order.Release = order.Release || !stated
	d.take("aligned")
	op := ClusterWait
	if d.take("arrive", "wait") == "arrive" {
		op = ClusterArrive
	}
	d.operands(0, 0)
	d.emit(Step{Op: op, Order: order})
}

func (d *decoder) lowerBlockBarrier() {
	d.take("cta")
	d.take("red")
	step := Step{Op: Barrier, Aligned: d.has("aligned") || d.in.Opcode() == "bar", Sources: make([]Value, 3)}
	step.Variant = d.takeVariant(map[string]Variant{"sync": BarrierSync, "arrive": BarrierArrive, "popc": BarrierCount, "and": BarrierAnd, "or": BarrierOr})
	var operands []ptx.Operand
	if step.Variant == BarrierSync || step.Variant == BarrierArrive {
		operands = d.operands(1, 2)
	} else {
		t := d.takeType()
		operands = d.operands(3, 4)
		last := len(operands) - 1
		step.Dests, step.Sources[2] = []Value{d.exactDest(&operands[0], t)}, d.source(&operands[last], "pred")
		operands = operands[1:last]
	}
	for i := range operands {
		step.Sources[i] = d.source(&operands[i], "u32")
	}
	d.emit(step)
}

func (d *decoder) takeVariant(variants map[string]Variant) Variant {
	for _, modifier := range d.modifiers {
		if variant, ok := variants[modifier]; ok {
			d.take(modifier)
			return variant
		}
	}
	d.unsupportedInstruction()
	return 0
}

// syncOperands refuses the forms from before sm_70, which name no lanes.
func (d *decoder) syncOperands(count int) []ptx.Operand {
	if !d.has("sync") {
		d.unsupportedInstruction()
	}
	return d.operands(count, count)
}

// emitCollective takes the member mask from the last operand, and the sources of type t from those before it.
func (d *decoder) emitCollective(step Step, operands []ptx.Operand, sources int, t ptx.Type) {
	last := len(operands) - 1
	step.Op, step.Sources = Collective, make([]Value, 4)
	step.Sources[0] = d.source(&operands[last], "b32")
	for i := range sources {
		step.Sources[i+1] = d.source(&operands[last-sources+i], t)
	}
	d.emit(step)
}

func (d *decoder) lowerShuffle() {
	variant := d.takeVariant(map[string]Variant{"up": ShuffleUp, "down": ShuffleDown, "bfly": ShuffleXor, "idx": ShuffleIndex})
	d.take("b32")
	operands := d.syncOperands(5)
	d.emitCollective(Step{Variant: variant, Dests: d.destPair(&operands[0], "b32")}, operands, 3, "b32")
}

func (d *decoder) lowerVote() {
	variant, t := d.takeVariant(map[string]Variant{"all": VoteAll, "any": VoteAny, "uni": VoteUniform, "ballot": VoteBallot}), d.takeType()
	operands := d.syncOperands(3)
	d.emitCollective(Step{Variant: variant, Dests: d.destPair(&operands[0], t)}, operands, 1, "pred")
}

func (d *decoder) lowerMatch() {
	variant, t := d.takeVariant(map[string]Variant{"any": MatchAny, "all": MatchAll}), d.takeType()
	operands := d.syncOperands(3)
	d.emitCollective(Step{Variant: variant, Dests: d.destPair(&operands[0], "b32")}, operands, 1, t)
}

func (d *decoder) lowerRedux() {
	name, t := d.take("add", "min", "max", "and", "or", "xor"), d.takeType()
	operands := d.syncOperands(3)
	d.emitCollective(Step{Variant: Reduce, Arith: d.lookup(name+"."+string(t), 2), Dests: d.destPair(&operands[0], "b32")}, operands, 1, "b32")
}

func (d *decoder) lowerElect() {
	operands := d.syncOperands(2)
	d.emitCollective(Step{Variant: Elect, Dests: d.destPair(&operands[0], "b32")}, operands, 0, "")
}

func (d *decoder) lowerActiveMask() {
	d.take("b32")
	d.program.AsksActiveMask = true
	d.emit(Step{Op: ActiveMask, Dests: []Value{d.exactDest(&d.operands(1, 1)[0], "b32")}})
}
