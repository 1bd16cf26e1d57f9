package program

import (
	"slices"
	"sort"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

const maxLocalBytes = 512 << 10

// Local is a variable in local memory. It has the bytes from Start up to End of its window.
type Local struct {
	Name       string
	Start, End int64
}

// instance tells apart the copies of a variable in a recursion.
type instance struct {
	variable *ptx.Variable
	depth    int
}

// localKey is the part of an instance that starts at a byte.
type localKey struct {
	instance
	start int64
}

func (d *decoder) instanceOf(v *ptx.Variable) instance {
	if at, ok := d.frame.arguments[v]; ok {
		return at
	}
	return instance{v, d.frame.depth}
}

// localAddress gives the bytes from start up to end of a variable a window of their own, and returns their address.
func (d *decoder) localAddress(of instance, start, end int64) uint64 {
	key := localKey{of, start}
	if _, placed := d.locals[key]; !placed {
		if d.localBytes+end-start > maxLocalBytes || len(d.program.Locals) == memory.MaxLocals {
			d.unsupported("more than %d bytes or %d variables of local memory", maxLocalBytes, memory.MaxLocals)
		}
		// It is as well or as badly aligned as it was in the variable.
		local := Local{Name: of.variable.Name, Start: start % race.MaxAccessBytes}
		local.End = local.Start + end - start
		if strings.HasPrefix(local.Name, depotPrefix) {
			local.Name = "a local array"
		}
		d.localBytes += end - start
		d.locals[key] = len(d.program.Locals)
		d.program.Locals = append(d.program.Locals, local)
	}
	index := d.locals[key]
	return memory.LocalAddress(index) + uint64(d.program.Locals[index].Start)
}

// Compilers put all the local arrays of a function in one variable, its depot, which they keep in two registers.
// They take an array's address by adding its start to one of those, which shows where the arrays lie.
const (
	depotPrefix    = "__local_depot"
	localPointer   = "%SPL"
	genericPointer = "%SP"
)

// depot is that of a function which uses its two registers in no other way. Nil is that of any other.
type depot struct {
	variable *ptx.Variable
	// bounds has the start of each array, in order, and the end of the last.
	bounds []int64
}

func isDepotPointer(o ptx.Operand) bool {
	return o.Kind == ptx.Register && (o.Name == localPointer || o.Name == genericPointer)
}

func (d *decoder) depotOf(f *ptx.Function) *depot {
	found, known := d.depots[f]
	if !known {
		found = findDepot(f)
		d.depots[f] = found
	}
	return found
}

func findDepot(f *ptx.Function) *depot {
	found := &depot{bounds: []int64{0}}
	for i := range f.Body {
		in := &f.Body[i]
		if !found.isUsedBy(in) {
			continue
		}
		switch o := in.Operands; {
		case in.Guard != nil || len(o) < 2 || o[1].Offset != 0:
			return nil
		case in.Opcode() == "mov" && o[0].Name == localPointer && strings.HasPrefix(o[1].Name, depotPrefix):
			found.variable = o[1].Var
		case in.Mnemonic == "cvta.local.u64" && o[0].Name == genericPointer && o[1].Name == localPointer:
		case in.Mnemonic == "add.u64" && len(o) == 3 && !isDepotPointer(o[0]) && o[2].Kind == ptx.Integer:
			found.bounds = append(found.bounds, int64(o[2].Bits))
		default:
			return nil
		}
	}
	if found.variable == nil || found.variable.Size == 0 {
		return nil
	}
	if slices.Min(found.bounds) < 0 || slices.Max(found.bounds) > found.variable.Size {
		return nil
	}
	found.bounds = append(found.bounds, found.variable.Size)
	slices.Sort(found.bounds)
	found.bounds = slices.Compact(found.bounds)
	return found
}

// isUsedBy reports whether one of the two registers is an operand, other than as the base of an address.
func (p *depot) isUsedBy(in *ptx.Instruction) bool {
	return p != nil && slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool {
		return isDepotPointer(o) || o.Kind != ptx.Address && slices.ContainsFunc(o.Elems, isDepotPointer)
	})
}

// depotAddress returns what one of the two registers plus an offset stands for.
func (d *decoder) depotAddress(pointer *ptx.Operand, offset int64) Value {
	p := d.frame.depot
	array := sort.Search(len(p.bounds)-2, func(i int) bool { return offset < p.bounds[i+1] })
	start, end := p.bounds[array], p.bounds[array+1]
	address := d.localAddress(d.instanceOf(p.variable), start, end) + uint64(offset-start)
	if pointer.Name == genericPointer {
		address += memory.LocalWindow << 32
	}
	return d.constant(address)
}

// lowerDepotAddress lowers the taking of an array's address. The two registers themselves are never set.
func (d *decoder) lowerDepotAddress() {
	if o := d.in.Operands; d.in.Opcode() == "add" {
		d.move(d.exactDest(&o[0], "u64"), d.depotAddress(&o[1], int64(o[2].Bits)))
	}
}
