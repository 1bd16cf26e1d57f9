package program

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/ptx"
)

// Options choose among equivalent decodings.
type Options struct {
	// Cover adds the steps that observe comparisons.
	Cover bool
	// Batches says which arithmetic steps are batched. If it is nil, none is.
	Batches func(*Step) bool
}

const (
	maxSteps     = 1 << 19
	maxRecursion = 64
)

var errTooLarge = &device.UnsupportedError{What: fmt.Sprintf("a kernel of more than %d steps once its calls are inlined", maxSteps)}

// Decode prepares a kernel for running. An instruction that the emulator lacks becomes a Refused step.
func Decode(module *ptx.Module, entry *ptx.Function, options Options) (*Program, error) {
	// Recursion is inlined as deep as fits.
	for depth := maxRecursion; ; depth /= 2 {
		p, err := decode(module, entry, options, depth)
		if !errors.Is(err, errTooLarge) || depth == 1 {
			return p, err
		}
	}
}

// failure carries an error out of the decoder.
type failure struct{ err error }

func decode(module *ptx.Module, entry *ptx.Function, options Options, depth int) (p *Program, err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case failure:
			p, err = nil, thrown.err
		default:
			panic(thrown)
		}
	}()
	d := newDecoder(module, entry, depth)
	d.lowerEntry()
	flow := layOut(d.steps, d.labels)
	flow.guardProducts()
	facts := newDataflow(flow, d)
	facts.contract()
	facts.describeLoops()
	facts.classifyAccesses()
	facts.traceSharedAddresses()
	facts.markStagedLoads()
	facts.describeRaces()
	facts.markAnyNaN()
	facts.coverConditions(options.Cover)
	allocate(flow, d)
	d.program.link(flow, options.Batches)
	if options.Cover {
		d.program.numberLines()
	}
	return d.program, nil
}

// decoder lowers instructions to steps over an unbounded set of registers.
type decoder struct {
	module  *ptx.Module
	entry   *ptx.Function
	program *Program
	steps   []Step
	// labels gives the step at each label; until layOut, a branch's Target is a label.
	labels    []int
	registers Reg
	presets   map[Source]Reg
	// shared has the index of each shared variable, and locals that of each local one.
	shared map[*ptx.Variable]int
	locals map[localKey]int
	depots map[*ptx.Function]*depot
	// pointed are the functions that an indirect call may reach.
	pointed   []*ptx.Function
	carry     Value
	frame     *frame
	recursion int
	// localBytes is the local memory of one thread.
	localBytes int64

	// The instruction being lowered.
	in        *ptx.Instruction
	modifiers []string
	guard     Reg
	negated   bool
	weight    int32
}

func newDecoder(module *ptx.Module, entry *ptx.Function, recursion int) *decoder {
	d := &decoder{
		module: module, entry: entry, recursion: recursion, registers: firstFree,
		program: &Program{IsTriton: module.IsTriton},
		presets: map[Source]Reg{{}: Zero},
		shared:  map[*ptx.Variable]int{},
		locals:  map[localKey]int{},
		depots:  map[*ptx.Function]*depot{},
		in:      &ptx.Instruction{Line: entry.Line},
	}
	d.carry = Value{d.newRegister(), Zero}
	d.placeShared()
	d.findFunctionPointers()
	return d
}

func (d *decoder) position() ptx.Position {
	file, line := d.module.Position(d.in)
	// Library code that was not inlined by the compiler is best shown at its call.
	if d.frame != nil && d.frame.caller != nil && (ptx.IsLibrary(file) || d.in.Loc == nil && d.frame.calledAt.File != file) {
		return d.frame.calledAt
	}
	return ptx.Position{File: file, Line: line}
}

func (d *decoder) lacking(what string) *device.UnsupportedError {
	at := d.position()
	return &device.UnsupportedError{What: what, File: at.File, Line: at.Line}
}

// unsupported gives up the instruction at hand, which lower then makes a Refused step.
func (d *decoder) unsupported(format string, args ...any) {
	panic(d.lacking(fmt.Sprintf(format, args...)))
}

func (d *decoder) unsupportedInstruction() { d.unsupported("the instruction %s", d.in.Mnemonic) }

// require refuses an instruction whose operands do not fit it.
func (d *decoder) require(ok bool) {
	if !ok {
		panic(failure{fmt.Errorf("%s:%d: the operands do not fit %s", d.module.Name, d.in.Line, d.in.Mnemonic)})
	}
}

// emit appends a step under the current instruction's guard.
func (d *decoder) emit(s Step) {
	if len(d.steps) == maxSteps {
		panic(failure{errTooLarge})
	}
	s.Guard, s.Negated, s.Weight, d.weight = d.guard, d.negated, d.weight, 0
	s.At, s.Instruction = d.position(), d.in
	d.steps = append(d.steps, s)
}

// guarded runs lower under another guard.
func (d *decoder) guarded(guard Reg, negated bool, lower func()) {
	outer, outerNegated := d.guard, d.negated
	d.guard, d.negated = guard, negated
	lower()
	d.guard, d.negated = outer, outerNegated
}

func (d *decoder) newLabel() int {
	d.labels = append(d.labels, -1)
	return len(d.labels) - 1
}

func (d *decoder) bind(label int) { d.labels[label] = len(d.steps) }

func (d *decoder) lower(in *ptx.Instruction) {
	d.in, d.weight, d.guard, d.negated = in, 1, Zero, false
	d.modifiers = strings.Split(in.Mnemonic, ".")[1:]
	if in.Guard != nil {
		d.guard, d.negated = d.register(in.Guard.Var).Lo, in.Guard.Negated
	}
	guard, negated, start := d.guard, d.negated, len(d.steps)
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case *device.UnsupportedError:
			d.in, d.guard, d.negated, d.steps = in, guard, negated, d.steps[:start]
			d.emit(Step{Op: Refused, Refusal: thrown})
		default:
			panic(thrown)
		}
	}()
	switch lower := lowerings()[in.Opcode()]; {
	case d.frame.depot.isUsedBy(in):
		d.lowerDepotAddress()
	case lower != nil:
		lower(d)
	default:
		d.lowerArith()
	}
}

// take removes the first of the named modifiers that the instruction has, and returns it.
func (d *decoder) take(names ...string) string {
	for _, name := range names {
		for i, modifier := range d.modifiers {
			if modifier == name {
				d.modifiers = append(d.modifiers[:i:i], d.modifiers[i+1:]...)
				return name
			}
		}
	}
	return ""
}

func (d *decoder) has(names ...string) bool { return d.take(names...) != "" }

// takeType removes the type, which is the last modifier.
func (d *decoder) takeType() ptx.Type {
	for i := len(d.modifiers) - 1; i >= 0; i-- {
		if t := ptx.Type(d.modifiers[i]); t.Bits() != 0 && t.Bits() <= 64 {
			return ptx.Type(d.take(string(t)))
		}
	}
	d.unsupportedInstruction()
	return ""
}

// operands checks that every modifier was understood, and that there are from least to most operands.
func (d *decoder) operands(least, most int) []ptx.Operand {
	if len(d.modifiers) > 0 {
		d.unsupportedInstruction()
	}
	d.require(len(d.in.Operands) >= least && len(d.in.Operands) <= most)
	return d.in.Operands
}
