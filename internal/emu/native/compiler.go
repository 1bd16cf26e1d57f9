package native

import (
	"unsafe"

	"github.com/kspec-go/kspec/internal/emu/native/lanewise"
	"github.com/kspec-go/kspec/internal/emu/native/x86"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// These general registers keep their values from step to step. So do lanewise.File and lanewise.Pool.
var (
	frame, tainted, windows = x86.SI, x86.R8, x86.R9
	lanes, until, work      = x86.R10, x86.R11, x86.R12
	// operands points a routine at the places of a step's registers.
	operands = x86.R13
)

const (
	parts, partBytes = lanewise.Parts, lanewise.PartBytes
	partLanes        = simd.Lanes / parts
	allLanes         = -1
)

func y(number int) x86.Operand { return x86.Register(number) }

func field(base x86.Operand, offset uintptr) x86.Operand { return base.At(int(offset)) }

func place(r program.Reg) x86.Operand { return lanewise.File.At(int(r) * lanewise.RegisterBytes) }

// compiler makes the code of one program.
type compiler struct {
	lanewise.Emitter
	program *program.Program
	// running holds the running lanes as a predicate, unless they are all. scratch is for any step.
	running, scratch program.Reg
	constants        map[program.Reg]uint32
	graph            lanewise.Graph
	windows          int

	entries []x86.Label
	leave   x86.Label
	// rare emits the code that goes after all steps, and routines has the routines that were asked for, by any key.
	rare     []func()
	routines map[any]x86.Label

	// at is the step at hand, and refuse returns it to the interpreter.
	at     int
	refuse x86.Label
}

func newCompiler(p *program.Program) *compiler {
	c := &compiler{program: p, constants: map[program.Reg]uint32{program.Zero: 0}, routines: map[any]x86.Label{}}
	c.running, c.scratch, c.FirstSpare = program.Reg(p.Registers), program.Reg(p.Registers+1), p.Registers+2
	for _, preset := range p.Presets {
		if preset.IsConstant() {
			c.constants[preset.Reg] = preset.Bits
		}
	}
	c.enter()
	return c
}

func (c *compiler) loadFrame() {
	c.Do(x86.Load.Wide(), tainted, field(frame, unsafe.Offsetof(Frame{}.Tainted)))
	c.Do(x86.Load.Wide(), windows, field(frame, unsafe.Offsetof(Frame{}.Windows)))
	c.Do(x86.Load, lanes, field(frame, unsafe.Offsetof(Frame{}.lanes)))
	c.Do(x86.Load, until, field(frame, unsafe.Offsetof(Frame{}.until)))
}

// enter emits what every run starts with, and ends with.
func (c *compiler) enter() {
	c.Do(x86.Load.Wide(), lanewise.Pool, field(frame, unsafe.Offsetof(call{}.constants)))
	c.Do(x86.Load.Wide(), frame, field(frame, unsafe.Offsetof(call{}.frame)))
	c.Do(x86.Load.Wide(), lanewise.File, field(frame, unsafe.Offsetof(Frame{}.Registers)))
	c.Do(x86.Load.Wide(), work, field(frame, unsafe.Offsetof(Frame{}.Work)))
	c.loadFrame()
	c.Do(x86.Load, x86.CX, field(frame, unsafe.Offsetof(Frame{}.entry)))
	c.Do(x86.Add.Wide(), x86.AX, x86.CX)
	whole := c.NewLabel()
	c.jumpIfAll(lanes, whole)
	c.spread(lanes, 0)
	for part := range parts {
		c.StoreVector(place(c.running).At(part*partBytes), y(part))
	}
	c.Bind(whole)
	c.JumpTo(x86.AX)

	c.leave = c.Here()
	c.Do(x86.Store.Wide(), work, field(frame, unsafe.Offsetof(Frame{}.Work)))
	c.Return()
}

func (c *compiler) jumpIfAll(mask x86.Operand, to x86.Label) {
	c.DoConstant(x86.CompareConstant, mask, allLanes)
	c.JumpIf(x86.Zero, to)
}

func (c *compiler) jumpUnlessAll(mask x86.Operand, to x86.Label) {
	c.DoConstant(x86.CompareConstant, mask, allLanes)
	c.JumpIf(x86.NotZero, to)
}

// spread turns a mask into a predicate, in the vector registers from first on.
func (c *compiler) spread(mask x86.Operand, first int) {
	last := y(first + parts - 1)
	c.Unary(x86.VMOVDToVector, last, mask)
	c.Unary(x86.VPBROADCASTD, last, last)
	for part := range parts {
		bits := c.Table(func(lane int) uint32 { return 1 << (part*partLanes + lane) })
		c.Binary(x86.VPAND, y(first+part), last, bits)
		c.Binary(x86.VPCMPEQD, y(first+part), y(first+part), bits)
	}
}

// holding puts into DX the running lanes in which a predicate is true, or else false. It overwrites AX.
func (c *compiler) holding(predicate program.Reg, negated bool) {
	for part := range parts {
		c.Unary(x86.VMOVUPS, y(0), place(predicate).At(part*partBytes))
		if part == 0 {
			c.Unary(x86.VMOVMSKPS, x86.DX, y(0))
			continue
		}
		c.Unary(x86.VMOVMSKPS, x86.AX, y(0))
		c.DoConstant(x86.ShiftLeft, x86.AX, part*partLanes)
		c.Do(x86.Or, x86.DX, x86.AX)
	}
	if negated {
		c.DoConstant(x86.XorConstant, x86.DX, allLanes)
	}
	c.Do(x86.And, x86.DX, lanes)
}

// later returns the label of code that is kept out of the way.
func (c *compiler) later(emit func()) x86.Label {
	label := c.NewLabel()
	c.rare = append(c.rare, func() {
		c.Bind(label)
		emit()
	})
	return label
}

// callRoutine calls the routine of a key on registers of the step, and refuses the step unless that sets the zero flag.
func (c *compiler) callRoutine(key any, emit func(), registers ...program.Reg) {
	label, known := c.routines[key]
	if !known {
		label = c.later(emit)
		c.routines[key] = label
	}
	registers = append(registers, make([]program.Reg, partLanes)...)
	c.Do(x86.LoadAddress, operands, c.Table(func(i int) uint32 { return uint32(registers[i]) * lanewise.RegisterBytes }))
	c.Call(label)
	c.JumpIf(x86.NotZero, c.refuse)
}

// operand returns the place of a routine's register, by way of a general register.
func (c *compiler) operand(index int, through x86.Operand) x86.Operand {
	c.Do(x86.Load, through, operands.At(4*index))
	c.Do(x86.Add.Wide(), through, lanewise.File)
	return through.At(0)
}

func (c *compiler) succeed() {
	c.Do(x86.Xor, x86.AX, x86.AX)
	c.Return()
}

func (c *compiler) fail() {
	c.Do(x86.Test, lanes, lanes)
	c.Return()
}

func (c *compiler) finish() (executable, error) {
	for i := 0; i < len(c.rare); i++ {
		c.rare[i]()
	}
	code, err := x86.NewCode(c.Finish())
	return executable{code, c.Constants}, err
}
