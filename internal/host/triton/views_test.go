package triton

import (
	"math/rand/v2"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
)

// bytesOf lists a view's bytes one by one.
func bytesOf(v device.View) map[int64]bool {
	starts := []int64{v.Start}
	for axis, extent := range v.Shape {
		var more []int64
		for _, start := range starts {
			for i := range extent {
				more = append(more, start+i*v.Strides[axis]*int64(v.ItemSize))
			}
		}
		starts = more
	}
	has := map[int64]bool{}
	for _, start := range starts {
		for i := range int64(v.ItemSize) {
			has[start+i] = true
		}
	}
	return has
}

func TestAViewHasItsBytesAndASliceNoOthers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 500 {
		isSlice := trial%2 == 0
		v := device.View{Start: random.Int64N(8), ItemSize: 1 << random.IntN(3), Shape: make([]int64, 3), Strides: make([]int64, 3)}
		stride := 1 + random.Int64N(2)
		for _, axis := range random.Perm(3) {
			v.Shape[axis], v.Strides[axis] = 1+random.Int64N(4), random.Int64N(7)
			if isSlice {
				v.Strides[axis] = stride
				stride *= v.Shape[axis] + random.Int64N(2)
			}
		}
		has := bytesOf(v)
		for offset := range int64(900) {
			_, isOutside := views{v}.firstOutside(offset, 1)
			if has[offset] && isOutside || isSlice && !has[offset] && !isOutside {
				t.Fatalf("byte %d of %+v: outside is %v", offset, v, isOutside)
			}
		}
	}
}

func TestAnAccessMaySpanTwoViews(t *testing.T) {
	left := device.View{ItemSize: 4, Shape: []int64{2, 2}, Strides: []int64{4, 1}}
	right := left
	right.Start = 8
	if at, isOutside := (views{left}).firstOutside(0, 32); !isOutside || at != 8 {
		t.Errorf("one view: got %d, %v", at, isOutside)
	}
	if at, isOutside := (views{left, right}).firstOutside(0, 36); !isOutside || at != 32 {
		t.Errorf("both views: got %d, %v", at, isOutside)
	}
}
