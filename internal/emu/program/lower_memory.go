package program

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

func (d *decoder) takeSpace() ptx.Space {
	name, _, _ := strings.Cut(d.take("global", "shared", "shared::cta", "shared::cluster", "local", "const", "param", "param::entry", "param::func"), ":")
	return map[string]ptx.Space{"global": ptx.Global, "shared": ptx.Shared, "local": ptx.Local, "const": ptx.Const, "param": ptx.Param}[name]
}

func (d *decoder) takeScope() race.Scope {
	switch d.take("cta", "cluster", "gpu", "gl", "sys") {
	case "cta":
		return race.BlockScope
	case "cluster":
		return race.ClusterScope
	}
	return race.DeviceScope
}

// takeOrder also reports whether the instruction states its order.
func (d *decoder) takeOrder() (race.Order, bool) {
	name := d.take("relaxed", "acquire", "release", "acq_rel", "sc")
	both := name == "acq_rel" || name == "sc"
	return race.Order{Scope: d.takeScope(), Acquire: both || name == "acquire", Release: both || name == "release"}, name != ""
}

func (d *decoder) dropCacheHints() {
	d.modifiers = slices.DeleteFunc(d.modifiers, func(m string) bool {
		return strings.HasPrefix(m, "L1::") || strings.HasPrefix(m, "L2::") ||
			slices.Contains([]string{"weak", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "mmio"}, m)
	})
}

// takeAccess reads the modifiers that loads, stores and atomics share.
func (d *decoder) takeAccess(use race.Use) (access Access, t ptx.Type, count int) {
	use.NonCoherent = d.has("nc") || d.in.Opcode() == "ldu"
	d.dropCacheHints()
	access = Access{Space: d.takeSpace(), Use: use}
	access.Order, access.Strong = d.takeOrder()
	access.Volatile = d.has("volatile")
	count = map[string]int{"": 1, "v2": 2, "v4": 4, "v8": 8}[d.take("v2", "v4", "v8")]
	t = d.takeType()
	access.Size, access.PartSize = count*t.Bytes(), min(t.Bytes(), 4)
	if access.Size > race.MaxAccessBytes || t == "pred" {
		d.unsupportedInstruction()
	}
	return access, t, count
}

// address returns the base of [base+offset], and completes the access.
func (d *decoder) address(o *ptx.Operand, access *Access) Value {
	d.require(o.Kind == ptx.Address && len(o.Elems) == 1)
	base := &o.Elems[0]
	access.Offset = o.Offset
	switch {
	case d.frame.depot != nil && isDepotPointer(*base):
		access.Offset = 0
		return d.depotAddress(base, o.Offset)
	case base.Kind == ptx.Register:
		// A pointer into a device function's parameter is a local address; a kernel's has a window of its own.
		if access.Space == ptx.Param && d.frame.caller != nil {
			access.Space = ptx.Local
		}
		return d.register(base.Var)
	case base.Kind == ptx.Symbol && base.Var != nil:
		access.Space = d.spaceOf(base.Var)
	}
	return d.source(base, "u64")
}

// parts splits a value into the registers that an access moves.
func parts(v Value, t ptx.Type, rest Reg) []Value {
	if t.Bits() == 64 {
		return []Value{{v.Lo, rest}, {v.Hi, rest}}
	}
	return []Value{{v.Lo, rest}}
}

func (d *decoder) lowerLoad() {
	access, t, count := d.takeAccess(race.Use{Reads: true})
	operands := d.operands(2, 3)
	elems := elements(&operands[0])
	d.require(len(elems) == count)
	step := Step{Op: Load, Access: &access}
	var extensions []func()
	for i := range elems {
		dest, extend := d.dest(&elems[i], t)
		step.Dests, extensions = append(step.Dests, parts(dest, t, Trash)...), append(extensions, extend)
	}
	if !d.loadArgument(&step, &operands[1]) {
		step.Sources = []Value{d.address(&operands[1], &access)}
		d.emit(step)
	}
	for _, extend := range extensions {
		extend()
	}
}

// loadArgument turns a load from a fixed place in the kernel's arguments into moves.
func (d *decoder) loadArgument(load *Step, o *ptx.Operand) bool {
	if o.Kind != ptx.Address || o.Elems[0].Kind != ptx.Symbol {
		return false
	}
	param, size := slices.Index(d.entry.Params, o.Elems[0].Var), load.Access.PartSize
	if param < 0 || o.Offset < 0 || o.Offset > d.entry.Params[param].Size-int64(load.Access.Size) {
		return false
	}
	for i, dest := range load.Dests {
		d.move(dest, Value{Lo: d.preset(Source{Param: param, Offset: int(o.Offset) + i*size, Size: size})})
	}
	return true
}

const completesTransaction = "mbarrier::complete_tx::bytes"

// takeAsync reports whether a store or reduction signals an mbarrier when it lands.
func (d *decoder) takeAsync() bool {
	async := d.has("async")
	if async != d.has(completesTransaction) {
		d.unsupportedInstruction()
	}
	return async
}

func (d *decoder) signal(mbarrier *ptx.Operand, bytes int) {
	d.emitMbarrier(MbarrierComplete, race.Order{Release: true}, discard, mbarrier, d.constant(uint64(bytes)))
}

func (d *decoder) lowerStore() {
	async := d.takeAsync()
	access, t, count := d.takeAccess(race.Use{Writes: true})
	operands := d.operands(2, 3)
	elems := elements(&operands[1])
	d.require(len(elems) == count && (!async || len(operands) == 3))
	step := Step{Op: Store, Access: &access, Sources: []Value{d.address(&operands[0], &access)}}
	for i := range elems {
		step.Sources = append(step.Sources, parts(d.source(&elems[i], t), t, Zero)...)
	}
	d.emit(step)
	if async {
		d.signal(&operands[2], access.Size)
	}
}
