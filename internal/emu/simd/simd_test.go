package simd

import (
	"math/rand/v2"
	"testing"
)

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
