package trial

import "github.com/kspec-go/kspec/fixtures"

// Costs are in warp instructions of the emulator. They stand for time without being measured by a clock.
const (
	// LaunchCost is that of any launch, however small.
	LaunchCost    = 3000
	gpuLaunchCost = 20000
	pageCost      = 400
	// elementsPerCost is how many elements are made, copied or compared for one unit, and termsPerCost how many
	// terms of a reference's sums are added.
	elementsPerCost = 4
	termsPerCost    = 32
)

// HostCost is what a whole trial costs beside its launch: making the tensors, and comparing them with the references.
func (s *Space) HostCost(sizes fixtures.Shape) int64 {
	elements := 0
	for _, o := range s.operands {
		elements += s.Length(o.name, sizes)
		if o.output && s.JudgesValues(sizes) {
			elements += 2 * s.Length(o.name, sizes)
		}
	}
	return int64(elements/elementsPerCost+s.terms(sizes)/termsPerCost) + usualCalls*s.callCost(sizes)
}

// terms counts the steps of a reference in which, as in a matrix product, no one tensor has all the sizes.
func (s *Space) terms(sizes fixtures.Shape) int {
	if !s.JudgesValues(sizes) {
		return 0
	}
	if s.Op.Work != nil {
		return s.Op.Work(sizes)
	}
	return max(Volume(sizes)-s.Elements(sizes), 0)
}
