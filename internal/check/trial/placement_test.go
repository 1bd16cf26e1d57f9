package trial

import (
	"slices"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
)

func TestOnlyTheStridesThatAKernelTakesVary(t *testing.T) {
	shape := fixtures.Shape{2, 3, 4, 5}
	for taken := 1; taken <= len(shape); taken++ {
		o := &operand{input: true, takes: make([]bool, len(shape))}
		for axis := range taken {
			o.takes[axis] = true
		}
		hasGap := make([]bool, len(shape))
		for _, p := range placements {
			v := p.place(o, shape)
			places := v.places(1)
			if slices.Sort(places); len(slices.Compact(places)) != shape.Len() {
				t.Fatalf("elements overlap at strides %v", v.strides)
			}
			dense := 1
			for axis, stride := range slices.Backward(v.strides) {
				hasGap[axis] = hasGap[axis] || stride > dense && p.Layout == fixtures.Padded || stride != dense && axis == len(shape)-1
				if !o.takes[axis] && stride != dense {
					t.Errorf("with %d strides taken, they are %v", taken, v.strides)
				}
				dense = stride * shape[axis]
			}
		}
		if !slices.Equal(hasGap, o.takes) {
			t.Errorf("with %d strides taken, those that vary are %v", taken, hasGap)
		}
	}
}
