package simd

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/ptx"
)

var edges = []uint32{
	0, 1, 2, 31, 32, 33, 63, 64, 65, 0x7fff, 0x8000, 0xffff, 0x7c00, 0x7e00fc00, 0x007fffff, 0x00800000, 0x00800001, 0x3f000000, 0x3f7fffff,
	0x3f800000, 0x3f808000, 0x3f818000, 0x43000000, 0x43150000, 0x477ff000, 0x7e800001, 0x7f7fffff, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff,
}

func word(r *rand.Rand) uint32 {
	switch r.IntN(4) {
	case 0:
		return edges[r.IntN(len(edges))] | r.Uint32()&(1<<31)
	case 1:
		return math.Float32bits(float32(r.NormFloat64() * 50))
	case 2:
		return uint32(r.IntN(9) - 4)
	}
	return r.Uint32()
}

// split returns a value of type t as a register file holds it.
func split(value uint64, t ptx.Type) (lo, hi uint32) {
	if t == "pred" {
		return -uint32(value), 0
	}
	return uint32(value), uint32(value >> 32)
}

// disagreement runs code on random lanes, with the destination at register dest and source i at 8+2i.
func disagreement(r *rand.Rand, op *arith.Op, code Code, dest int) (sources [4]uint64, got, want [2]uint32, found bool) {
	registers := make([]Vector, 16)
	var operands [Lanes][4]uint64
	for lane := range operands {
		registers[dest][lane], registers[dest+1][lane] = r.Uint32(), r.Uint32()
		for i, t := range op.Sources {
			operands[lane][i] = (uint64(word(r))<<32 | uint64(word(r))) & (1<<t.Bits() - 1)
			registers[8+2*i][lane], registers[9+2*i][lane] = split(operands[lane][i], t)
		}
	}
	lanes, before := r.Uint32()|r.Uint32(), [2]Vector(registers[dest:])
	code.Run(registers, lanes)
	for lane, s := range operands {
		got, want = [2]uint32{registers[dest][lane], registers[dest+1][lane]}, [2]uint32{before[0][lane], before[1][lane]}
		if lanes>>lane&1 != 0 {
			result, _ := op.Eval(s[0], s[1], s[2], s[3])
			var hi uint32
			want[0], hi = split(result, op.Dests[0])
			if op.Dests[0].Bits() == 64 {
				want[1] = hi
			}
		}
		if got != want {
			return s, got, want, true
		}
	}
	return sources, got, want, false
}

func TestRoutinesEqualThePortablePath(t *testing.T) {
	r, routines := rand.New(rand.NewPCG(1, 2)), 0
	for _, op := range arith.Forms() {
		// The second destination is the first source, as in a loop's counter.
		for _, dest := range []int32{6, 8} {
			code, ok := Routine(op.Form, Operands{dest, dest + 1, 8, 9, 10, 11, 12, 13})
			if !ok {
				break
			}
			routines++
			for range 300 {
				if sources, got, want, found := disagreement(r, op, code, int(dest)); found {
					t.Errorf("%s of %x: got %x, want %x", op.Form, sources, got, want)
					break
				}
			}
		}
	}
	if available != (routines > 400) {
		t.Errorf("%d routines were tested, and available is %v", routines, available)
	}
}

func TestTheComparisonNoticesAWrongRoutine(t *testing.T) {
	op, _ := arith.Lookup("add.s32", 2)
	code, _ := Routine("sub.s32", Operands{6, 7, 8, 9, 10, 11})
	if _, _, _, found := disagreement(rand.New(rand.NewPCG(1, 2)), op, code, 6); !found {
		t.Error("a subtraction passed for an addition")
	}
}

func TestLaneHelpersEqualThePortablePath(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var lo, hi Vector
		for lane := range lo {
			lo[lane], hi[lane] = lo[max(lane-1, 0)]+[]uint32{0, 4, 4, r.Uint32()}[r.IntN(4)], uint32(r.IntN(12)/11)
		}
		lanes, filled, expected := r.Uint32(), lo, lo
		Fill(&filled, 7, lanes)
		portableFill(&expected, 7, lanes)
		Permute(&filled, &filled, &lo)
		portablePermute(&expected, &expected, &lo)
		consecutive, equal := Pattern(&lo, &hi, 4)
		wantConsecutive, wantEqual := portablePattern(&lo, &hi, 4)
		if filled != expected || consecutive != wantConsecutive || equal != wantEqual ||
			Mask(&lo) != portableMask(&lo) || Differing(&lo, lo[3]) != portableDiffering(&lo, lo[3]) {
			t.Fatalf("the paths differ on %x and %x", lo, hi)
		}
	}
}

func TestPackAndUnpackMoveEachLane(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for _, size := range []int{1, 2, 4} {
		for _, stride := range []int{size, 16} {
			var v, back Vector
			for lane := range v {
				v[lane] = r.Uint32()
			}
			data := make([]byte, Lanes*stride)
			Pack(data, &v, size, stride)
			Unpack(back[:], data, size, stride)
			for lane, value := range v {
				if back[lane] != value&(1<<(8*size)-1) || data[lane*stride] != byte(value) {
					t.Fatalf("size %d, stride %d: lane %d went from %x to %x", size, stride, lane, value, back[lane])
				}
			}
		}
	}
}
