package native

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

var edges = []uint32{
	0, 1, 2, 31, 32, 33, 63, 64, 65, 0x7fff, 0x8000, 0xffff, 0x7c00, 0x7e00fc00, 0x007fffff, 0x00800000, 0x00800001, 0x3f000000, 0x3f7fffff,
	0x3f800000, 0x3f808000, 0x3f818000, 0x43000000, 0x43150000, 0x477ff000, 0x7e800001, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff,
	0x4f000000, 0x4f800000, 0x4effffff, 0x7ff00000, 0x7ff80000, 0x3ff00000, 0x3c003c01, 0x00010001, 0x1001,
}

func word(r *rand.Rand) uint32 {
	switch r.IntN(4) {
	case 0:
		return edges[r.IntN(len(edges))] | r.Uint32()&(1<<31)
	case 1:
		return math.Float32bits(float32(r.NormFloat64() * 50))
	case 2:
		return uint32(r.IntN(44) - 4)
	}
	return r.Uint32()
}

// sandbox is a batch whose registers each have one type. Some are constants.
type sandbox struct {
	random  *rand.Rand
	program program.Program
	types   []ptx.Type
	steps   []program.Step
}

func halves(value uint64, t ptx.Type) (lo, hi uint32) {
	if t == "pred" {
		return -uint32(value), 0
	}
	return uint32(value), uint32(value >> 32)
}

func (s *sandbox) draw(t ptx.Type) (lo, hi uint32) {
	return halves((uint64(word(s.random))<<32|uint64(word(s.random)))&(1<<t.Bits()-1), t)
}

// valueAt is the index-th value, whose upper half is rest unless it has 64 bits.
func (s *sandbox) valueAt(index int, rest program.Reg) program.Value {
	v := program.Value{Lo: program.Reg(2 + 2*index), Hi: rest}
	if s.types[index].Bits() == 64 {
		v.Hi = v.Lo + 1
	}
	return v
}

// pick returns one of the values so far about as often as a new one.
func (s *sandbox) pick(t ptx.Type, rest program.Reg) program.Value {
	for range 3 {
		if index := s.random.IntN(len(s.types) + 1); index < len(s.types) && s.types[index].Bits() == t.Bits() {
			return s.valueAt(index, rest)
		}
	}
	s.types = append(s.types, t)
	return s.valueAt(len(s.types)-1, rest)
}

func (s *sandbox) constant(t ptx.Type) program.Value {
	// It has no type, so that no step picks it as its destination.
	s.types = append(s.types, "")
	v := program.Value{Lo: program.Reg(2 * len(s.types)), Hi: program.Reg(2*len(s.types) + 1)}
	lo, hi := s.draw(t)
	s.program.Presets = append(s.program.Presets,
		program.Preset{Reg: v.Lo, Source: program.Source{Bits: lo}}, program.Preset{Reg: v.Hi, Source: program.Source{Bits: hi}})
	return v
}

func (s *sandbox) add(op *arith.Op) {
	step := program.Step{Op: program.Arith, Arith: op, Lifetime: math.MaxInt16}
	for _, t := range op.Sources {
		if s.random.IntN(5) == 0 {
			step.Sources = append(step.Sources, s.constant(t))
		} else {
			step.Sources = append(step.Sources, s.pick(t, program.Zero))
		}
	}
	step.Dests = []program.Value{s.pick(op.Dests[0], program.Trash)}
	s.steps = append(s.steps, step)
}

func (s *sandbox) fill(registers []simd.Vector) {
	for index, t := range s.types {
		for lane := range simd.Lanes {
			registers[2+2*index][lane], registers[3+2*index][lane] = s.draw(t)
		}
	}
	for _, preset := range s.program.Presets {
		simd.Fill(&registers[preset.Reg], preset.Bits, simd.AllLanes)
	}
}

func (s *sandbox) evaluate(registers []simd.Vector, lanes uint32) {
	for _, step := range s.steps {
		for lane := range simd.EachLane(lanes) {
			var v [4]uint64
			for i, source := range step.Sources {
				v[i] = (uint64(registers[source.Hi][lane])<<32 | uint64(registers[source.Lo][lane])) & (1<<step.Arith.Sources[i].Bits() - 1)
			}
			result, _ := step.Arith.Eval(v[0], v[1], v[2], v[3])
			registers[step.Dests[0].Lo][lane], registers[step.Dests[0].Hi][lane] = halves(result, step.Arith.Dests[0])
		}
	}
}

// disagreement runs the code of some forms on random registers, and returns a lane of them all that ends up wrong.
func disagreement(t *testing.T, random *rand.Rand, runs int, ops ...*arith.Op) (before, got, want []uint32) {
	s := &sandbox{random: random}
	for _, op := range ops {
		s.add(op)
	}
	s.program.Registers = 2 + 2*len(s.types)
	s.program.Steps = []program.Step{{Op: program.Batch, Batch: &program.Batched{Steps: s.steps}}}
	code, err := Compile(&s.program)
	if err != nil {
		t.Fatal(err)
	}
	for run := range runs {
		frame := &Frame{Registers: make([]simd.Vector, code.Registers)}
		s.fill(frame.Registers)
		initial, expected, lanes := slices.Clone(frame.Registers), slices.Clone(frame.Registers), simd.AllLanes
		if run%2 == 1 {
			lanes = random.Uint32() | random.Uint32()
		}
		s.evaluate(expected, lanes)
		if run%4 < 2 {
			code.RunBatch(frame, 0, lanes)
		}
		for i := 0; run%4 >= 2 && i < len(ops); i++ {
			code.RunSingle(frame, 0, i, lanes)
		}
		for lane := range simd.Lanes {
			before, got, want = before[:0], got[:0], want[:0]
			for r := 2; r < s.program.Registers; r++ {
				before, got, want = append(before, initial[r][lane]), append(got, frame.Registers[r][lane]), append(want, expected[r][lane])
			}
			if !slices.Equal(got, want) {
				return before, got, want
			}
		}
	}
	return nil, nil, nil
}

func compiledForms(t *testing.T) []*arith.Op {
	forms := slices.DeleteFunc(arith.Forms(), func(op *arith.Op) bool {
		return !Available() || op.CarryOut || !Computes(&program.Step{Arith: op, Dests: make([]program.Value, 1)})
	})
	if Available() && len(forms) < 700 {
		t.Errorf("only %d forms are compiled", len(forms))
	}
	return forms
}

func TestEachFormEqualsThePortablePath(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, op := range compiledForms(t) {
		for range 4 {
			if before, got, want := disagreement(t, random, 16, op); got != nil {
				t.Errorf("%s on %x: got %x, want %x", op.Form, before, got, want)
				break
			}
		}
	}
}

// Long batches change the rounding, and have more values than the processor has registers.
func TestBatchesEqualThePortablePath(t *testing.T) {
	random, forms := rand.New(rand.NewPCG(3, 4)), compiledForms(t)
	integers := slices.DeleteFunc(slices.Clone(forms), func(op *arith.Op) bool { return op.Sources[0][0] == 'f' || op.Dests[0][0] == 'f' })
	for round := 0; round < 60 && len(forms) > 0; round++ {
		ops, from := make([]*arith.Op, 1+random.IntN(200)), [...][]*arith.Op{forms, integers}[round%2]
		for i := range ops {
			ops[i] = from[random.IntN(len(from))]
		}
		if before, got, want := disagreement(t, random, 4, ops...); got != nil {
			t.Fatalf("round %d, on %x: got %x, want %x", round, before, got, want)
		}
	}
}

func TestTheComparisonNoticesWrongCode(t *testing.T) {
	add, _ := arith.Lookup("add.s32", 2)
	wrong := *add
	wrong.Form = "sub.s32"
	if Available() {
		if _, got, _ := disagreement(t, rand.New(rand.NewPCG(1, 2)), 4, &wrong); got == nil {
			t.Error("a subtraction passed for an addition")
		}
	}
}
