// Package trial runs and judges one launch of a kernel that a directive describes.
//
// A Space knows which trials the kernel claims, and how each is launched. A Runner runs one: whole (whole.go), as a
// sample of its blocks (sampled.go), or with strides too long to allocate (far.go). A Log adds up the verdicts.
package trial

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/reference"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
)

// Trial is one launch.
type Trial struct {
	Sizes  fixtures.Shape
	Family fixtures.Family
	Place  *Placement
	// Scalars has those that differ from the directive's.
	Scalars map[string]float64
	// Sample is the number of blocks to run, or 0 for all.
	Sample int
	// Repeated runs the launch again, to see whether its results vary.
	Repeated bool
	// MaxWork bounds each launch on the emulator. Zero sets no bound.
	MaxWork int64
}

func (t Trial) String() string {
	return strings.Join(append([]string{t.Sizes.String(), string(t.Family), string(t.Place.Layout)}, t.Settings()...), " ")
}

// Settings lists the trial's own scalars as NAME=value.
func (t Trial) Settings() (settings []string) {
	for _, name := range slices.Sorted(maps.Keys(t.Scalars)) {
		settings = append(settings, fmt.Sprintf("%s=%g", name, t.Scalars[name]))
	}
	return settings
}

// Verdict is what a trial showed.
type Verdict struct {
	Trial
	// Err says why the trial was not judged.
	Err      error
	Findings []result.Finding
	// Cost is what the trial took in all, and Work the warp instructions of its first launch.
	Cost, Work int64
	Kernel     *Kernel
	Coverage   *device.Coverage
	Sketch     *device.Sketch
	Printed    string
	// Accuracy has an entry for each comparison.
	Accuracy []result.Accuracy
	// Tensors and References are set if the trial ran whole.
	Tensors    map[string]*fixtures.Tensor
	References []*fixtures.Reference

	// outputs has an entry for each comparison.
	outputs []evidence
	// written is what a sample, or a launch with far strides, wrote.
	written footprint
	// measurement has the bounds, if the reference is a function.
	measurement *reference.Measurement
	// cutShort says that a tolerated fault ended the launch, and left no results to judge.
	cutShort bool
	// accumulates says that blocks add to an output with atomics, so that a sample leaves partial results.
	accumulates bool
	// againstOld says that the old kernel was the reference, and oldFault why it could not be.
	againstOld bool
	oldFault   string
	hint       string
}

// Fault returns the first finding that is no warning, or nil.
func (v *Verdict) Fault() *result.Finding { return judge.FirstFault(v.Findings) }

// Has reports whether there is a fault or a warning of a kind.
func (v *Verdict) Has(kind result.Kind) bool {
	return slices.ContainsFunc(v.Findings, func(f result.Finding) bool { return f.Kind == kind })
}

// With returns sizes with one of them replaced.
func With(sizes fixtures.Shape, axis, size int) fixtures.Shape {
	sizes = slices.Clone(sizes)
	sizes[axis] = size
	return sizes
}

// Fold gives a shape another rank, by multiplying or adding outer axes.
func Fold(shape fixtures.Shape, rank int) fixtures.Shape {
	if rank == 0 {
		return shape
	}
	if extra := len(shape) - rank; extra >= 0 {
		return append(fixtures.Shape{shape[:extra+1].Len()}, shape[extra+1:]...)
	}
	return append(slices.Repeat(fixtures.Shape{1}, rank-len(shape)), shape...)
}

// RoundUp returns the least multiple of unit that is at least n.
func RoundUp(n, unit int) int { return CeilDiv(n, unit) * unit }

// CeilDiv divides and rounds up.
func CeilDiv(n, unit int) int { return (n + unit - 1) / unit }
