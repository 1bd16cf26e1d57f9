package program

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/ptx"
)

// frame is one inlined copy of a function.
type frame struct {
	function *ptx.Function
	caller   *frame
	calledAt ptx.Position
	// depth counts the copies of the same function among the callers.
	depth     int
	registers map[*ptx.Variable]Value
	// arguments puts the function's parameters where the caller's variables are.
	arguments map[*ptx.Variable]instance
	depot     *depot
	// firstLabel is that of the first instruction; the others and the end follow.
	firstLabel int
}

func (d *decoder) newFrame(f *ptx.Function) *frame {
	callee := &frame{
		function: f, caller: d.frame, depot: d.depotOf(f),
		registers: map[*ptx.Variable]Value{}, arguments: map[*ptx.Variable]instance{},
	}
	for c := d.frame; c != nil; c = c.caller {
		if c.function == f {
			callee.depth++
		}
	}
	return callee
}

func (d *decoder) lowerEntry() {
	d.inline(d.newFrame(d.entry))
	d.guard = Zero
	d.emit(Step{Op: Exit})
}

func (d *decoder) inline(callee *frame) {
	body := callee.function.Body
	if len(d.labels) > 4*maxSteps {
		panic(failure{errTooLarge})
	}
	callee.firstLabel = len(d.labels)
	d.labels = append(d.labels, make([]int, len(body)+1)...)
	d.frame = callee
	for i := range body {
		d.bind(callee.firstLabel + i)
		d.lower(&body[i])
	}
	d.bind(callee.firstLabel + len(body))
	d.frame = callee.caller
}

func (d *decoder) jump(label int) { d.emit(Step{Op: Branch, Target: label}) }

func (d *decoder) jumpIf(predicate Value, label int) {
	d.guarded(predicate.Lo, false, func() { d.jump(label) })
}

// unguarded lowers a guarded instruction as a branch around its steps.
func (d *decoder) unguarded(lower func()) {
	after := d.newLabel()
	if d.guard != Zero {
		d.guarded(d.guard, !d.negated, func() { d.jump(after) })
	}
	d.guarded(Zero, false, lower)
	d.bind(after)
}

func (d *decoder) lowerBranch() {
	d.take("uni")
	if !d.has("idx") {
		target := d.operands(1, 1)[0]
		d.require(target.Kind == ptx.Label && len(target.Targets) == 1)
		d.jump(d.frame.firstLabel + target.Targets[0])
		return
	}
	operands := d.operands(2, 2)
	d.require(operands[1].Kind == ptx.Label)
	d.unguarded(func() {
		index := d.source(&operands[0], "u32")
		for i, target := range operands[1].Targets {
			d.jumpIf(d.compute("setp.eq.u32", index, d.constant(uint64(i))), d.frame.firstLabel+target)
		}
		d.emit(Step{Op: Trap})
	})
}

func (d *decoder) lowerEnd() {
	switch opcode := d.in.Opcode(); {
	case opcode == "ret" && d.frame.caller != nil:
		d.jump(d.frame.firstLabel + len(d.frame.function.Body))
	case opcode == "ret" || opcode == "exit":
		d.emit(Step{Op: Exit})
	default:
		d.emit(Step{Op: Trap})
	}
}

func (d *decoder) lowerCall() {
	d.take("uni")
	operands := d.operands(1, 4)
	var results, arguments []ptx.Operand
	if operands[0].Kind == ptx.List {
		results, operands = operands[0].Elems, operands[1:]
	}
	d.require(len(operands) > 0)
	if len(operands) > 1 && operands[1].Kind == ptx.List {
		arguments = operands[1].Elems
	}
	target := &operands[0]
	d.unguarded(func() {
		if target.Kind == ptx.Register {
			d.callIndirect(d.source(target, "u64"), results, arguments)
			return
		}
		d.require(target.Kind == ptx.Symbol && target.Var == nil)
		d.call(d.module.Function(target.Name), results, arguments)
	})
}

func (d *decoder) callIndirect(pointer Value, results, arguments []ptx.Operand) {
	done := d.newLabel()
	for _, f := range d.pointed {
		if f.Defined && !f.IsEntry && fits(f.Results, results) && fits(f.Params, arguments) {
			next := d.newLabel()
			d.jumpIf(d.compute("setp.ne.u64", pointer, d.constant(functionAddress(d.module, f.Name))), next)
			d.call(f, results, arguments)
			d.jump(done)
			d.bind(next)
		}
	}
	d.emit(Step{Op: Trap})
	d.bind(done)
}

func fits(params []*ptx.Variable, operands []ptx.Operand) bool {
	return slices.EqualFunc(params, operands, func(p *ptx.Variable, o ptx.Operand) bool {
		if p.Space == ptx.Reg {
			return o.Kind != ptx.Symbol
		}
		return o.Kind == ptx.Symbol && o.Var != nil && o.Var.Size == p.Size
	})
}

func (d *decoder) call(f *ptx.Function, results, arguments []ptx.Operand) {
	d.require(!f.IsEntry && fits(f.Results, results) && fits(f.Params, arguments))
	if !f.Defined {
		d.callRuntime(f.Name, results, arguments)
		return
	}
	callee := d.newFrame(f)
	callee.calledAt = d.position()
	if callee.depth >= d.recursion {
		d.emit(Step{Op: TooDeep, Refusal: d.lacking("recursion this deep")})
		return
	}
	operands := slices.Concat(results, arguments)
	for i, p := range slices.Concat(f.Results, f.Params) {
		if p.Space != ptx.Reg {
			callee.arguments[p] = d.instanceOf(operands[i].Var)
			continue
		}
		callee.registers[p] = d.temporary(p.Type.Bits())
		if i >= len(results) {
			d.move(asDest(callee.registers[p]), d.source(&operands[i], p.Type))
		}
	}
	call := d.in
	d.inline(callee)
	d.in, d.guard = call, Zero
	for i, p := range f.Results {
		if p.Space == ptx.Reg {
			d.move(d.exactDest(&results[i], p.Type), callee.registers[p])
		}
	}
}

// callRuntime lowers a call to one of the functions that the driver provides.
func (d *decoder) callRuntime(name string, results, arguments []ptx.Operand) {
	pointer := func(i int) Value {
		d.require(i < len(arguments) && arguments[i].Kind == ptx.Symbol && arguments[i].Var != nil)
		value, v := d.temporary(64), arguments[i].Var
		access := &Access{Space: d.spaceOf(v), Size: 8, PartSize: 4, Use: race.Use{Reads: true}}
		d.emit(Step{Op: Load, Access: access, Dests: parts(value, "b64", Trash), Sources: []Value{d.addressOf(v, 0)}})
		return value
	}
	generic := func() *Access { return &Access{Size: 1, Use: race.Use{Reads: true}} }
	switch name {
	case "vprintf":
		d.require(len(results) == 1 && results[0].Kind == ptx.Symbol && results[0].Var != nil)
		d.emit(Step{Op: Printf, Access: generic(), Sources: []Value{pointer(0), pointer(1)}})
		v := results[0].Var
		access := &Access{Space: d.spaceOf(v), Size: 4, PartSize: 4, Use: race.Use{Writes: true}}
		d.emit(Step{Op: Store, Access: access, Sources: []Value{d.addressOf(v, 0), {}}})
	case "__assertfail":
		d.emit(Step{Op: Assert, Access: generic(), Sources: []Value{pointer(0)}})
	case "malloc", "free":
		d.unsupported("%s within a kernel, which new and delete also call", name)
	default:
		if strings.HasPrefix(name, "__cudaCDP") {
			d.unsupported("a launch or a call of CUDA within a kernel (dynamic parallelism, here %s)", name)
		}
		d.unsupported("a call to %s, which the file does not define", name)
	}
}
