package program

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kspec-go/kspec/internal/device/tensormap"
	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Bulk describes a BulkCopy. The step's Access is its destination, whose From is its source.
type Bulk struct {
	// Map is the tensor map of a tensor copy. Mbarrier is nil for a copy that joins a bulk group.
	Map, Mbarrier *Access
	Multicast     bool
	// Reductions has, for a copy that reduces, the operation for each type that it may meet.
	// Without a map, the type is Type.
	Reductions map[tensormap.Type]*arith.Op
	Type       tensormap.Type
}

// The sources of a BulkCopy. In a tensor copy, the address of the map stands for the global one.
const (
	BulkTo = iota
	BulkFrom
	BulkBytes
	BulkMbarrier
	BulkBlocks
	BulkCoordinates
)

// bulkQueues are those of a bulk group. A wait with .read leaves out the last.
var bulkQueues = []race.Queue{race.MapReads, race.BulkReads, race.BulkWrites}

func (d *decoder) lowerBulk() {
	switch d.take("commit_group", "wait_group", "prefetch") {
	case "commit_group":
		for _, queue := range bulkQueues {
			d.emit(Step{Op: AsyncCommit, Queue: queue})
		}
	case "wait_group":
		queues := bulkQueues
		if d.has("read") {
			queues = queues[:len(queues)-1]
		}
		pending := d.source(&d.operands(1, 1)[0], "u32")
		for _, queue := range queues {
			d.emit(Step{Op: AsyncWait, Queue: queue, Sources: []Value{pending}})
		}
	case "prefetch":
	default:
		d.lowerBulkCopy()
	}
}

func (d *decoder) lowerBulkCopy() {
	bulk, rank := &Bulk{Multicast: d.has("multicast::cluster")}, 0
	if d.has("tensor") {
		rank, _ = strconv.Atoi(strings.TrimSuffix(d.take("1d", "2d", "3d", "4d", "5d"), "d"))
		d.take("tile")
		bulk.Map = &Access{Size: tensormap.Size, Use: race.Use{Reads: true, Queue: race.MapReads}}
	}
	to, from := d.takeBulkAccesses(bulk)
	d.take("cta_group::1")
	d.dropCacheHints()
	operands := d.operands(2, 6)
	next := func() *ptx.Operand {
		d.require(len(operands) > 0)
		o := &operands[0]
		operands = operands[1:]
		return o
	}
	sources := make([]Value, BulkCoordinates)
	for i, a := range []*Access{BulkTo: to, BulkFrom: from} {
		if bulk.Map == nil || a.Space != ptx.Global {
			sources[i] = d.address(next(), a)
			continue
		}
		address, coordinates := d.tensorOperand(next(), bulk.Map)
		sources[i] = address
		sources = append(sources, coordinates...)
	}
	d.require(len(sources) == BulkCoordinates+rank && (rank == 0) == (bulk.Map == nil))
	if bulk.Map == nil {
		sources[BulkBytes] = d.source(next(), "u32")
	}
	if bulk.Mbarrier != nil {
		sources[BulkMbarrier] = d.address(next(), bulk.Mbarrier)
	}
	if bulk.Multicast {
		sources[BulkBlocks] = d.source(next(), "b16")
	}
	d.emit(Step{Op: BulkCopy, Access: to, Bulk: bulk, Sources: sources})
}

// takeBulkAccesses reads the spaces of a copy, how it ends, and how it reduces.
func (d *decoder) takeBulkAccesses(bulk *Bulk) (to, from *Access) {
	toGlobal := d.has("bulk_group")
	from = &Access{Space: ptx.Shared, Size: race.PieceBytes, Use: race.Use{Reads: true, Queue: race.BulkReads}}
	to = &Access{Space: ptx.Global, Size: race.PieceBytes, Use: race.Use{Writes: true, Queue: race.BulkWrites}, From: from}
	spaces := []ptx.Space{d.takeSpace(), d.takeSpace()}
	if !slices.Contains(spaces, ptx.Shared) || toGlobal == d.has(completesTransaction) {
		d.unsupportedInstruction()
	}
	if !toGlobal {
		to.Space, to.Queue, from.Queue = ptx.Shared, race.Signalled, race.Signalled
		bulk.Mbarrier = mbarrierAccess(MbarrierComplete)
		if slices.Contains(spaces, ptx.Global) {
			from.Space = ptx.Global
		}
	}
	if d.has("reduce") {
		d.takeReduction(bulk)
		to.Reads, to.Strong, to.Accumulates, to.Scope = true, true, true, race.DeviceScope
	}
	// The chain lets describeRaces give each its site.
	last := from
	for _, a := range []*Access{bulk.Map, bulk.Mbarrier} {
		if a != nil {
			last.From, last = a, a
		}
	}
	return to, from
}

func (d *decoder) tensorOperand(o *ptx.Operand, access *Access) (address Value, coordinates []Value) {
	d.require(o.Kind == ptx.Address && len(o.Elems) == 2)
	for _, coordinate := range elements(&o.Elems[1]) {
		coordinates = append(coordinates, d.source(&coordinate, "s32"))
	}
	alone := *o
	alone.Elems = o.Elems[:1]
	return d.address(&alone, access), coordinates
}

// reducible has the types of each reduction of a tensor, but for the sums of wider floats.
var reducible = map[string][]ptx.Type{
	"add": {"u32", "s32", "u64", "f16", "bf16"},
	"min": {"u32", "s32", "u64", "s64", "f16", "bf16"},
	"max": {"u32", "s32", "u64", "s64", "f16", "bf16"},
	"inc": {"u32"}, "dec": {"u32"},
	"and": {"u32", "s32", "u64"}, "or": {"u32", "s32", "u64"}, "xor": {"u32", "s32", "u64"},
}

var elementTypes = map[ptx.Type]tensormap.Type{
	"u32": tensormap.Uint32, "s32": tensormap.Int32, "u64": tensormap.Uint64, "s64": tensormap.Int64,
	"b32": tensormap.Uint32, "b64": tensormap.Uint64,
	"f16": tensormap.Float16, "bf16": tensormap.BFloat16, "f32": tensormap.Float32, "f64": tensormap.Float64,
}

func (d *decoder) takeReduction(bulk *Bulk) {
	name := d.take("add", "min", "max", "inc", "dec", "and", "or", "xor")
	d.take("noftz")
	bulk.Reductions = map[tensormap.Type]*arith.Op{}
	for _, t := range reducible[name] {
		operandType := t
		if name == "and" || name == "or" || name == "xor" {
			operandType = "b" + t[1:]
		}
		bulk.Reductions[elementTypes[t]] = d.atomicOperation(name, operandType)
	}
	if name == "add" {
		exact, flushing := d.lookup("add.rn.f32", 2), d.lookup("add.rn.ftz.f32", 2)
		bulk.Reductions[tensormap.Float32], bulk.Reductions[tensormap.TFloat32] = exact, exact
		bulk.Reductions[tensormap.Float32FTZ], bulk.Reductions[tensormap.TFloat32FTZ] = flushing, flushing
		bulk.Reductions[tensormap.Float64] = keepingNaNs(d.lookup("add.f64", 2))
	}
	if bulk.Map == nil {
		bulk.Type = elementTypes[d.takeType()]
		if bulk.Reductions[bulk.Type] == nil {
			d.unsupportedInstruction()
		}
	}
}

// keepingNaNs returns a float64 operation that passes a NaN on as it is, without making it quiet.
func keepingNaNs(op *arith.Op) *arith.Op {
	return function(op.Form, "f64", []ptx.Type{"f64", "f64"}, func(old, given, _ uint64) uint64 {
		for _, operand := range [...]uint64{given, old} {
			if math.IsNaN(math.Float64frombits(operand)) {
				return operand
			}
		}
		result, _ := op.Eval(old, given, 0, 0)
		return result
	})
}
