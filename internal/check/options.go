// Package check is the engine of `kspec check`: it searches for the input that breaks a kernel, shrinks it and explains it.
//
// List makes the cases of a file from its directives alone. Case.Run compiles one and searches it on each device.
//
// Package trial runs one launch, package search chooses the trials, and package saved runs a saved case in their place.
package check

import (
	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/directive"
)

// Options shape a check. The zero value is the default search.
type Options struct {
	// Seed chooses the data and the sampled sizes. Zero is a seed like any other: fronts default to 1.
	Seed uint64
	// Set has key=value pairs that give or override keys of the directive, so that a file needs none.
	// In a file with several directives, kernel=NAME chooses among them.
	Set []string
	// DTypes keeps only the cases of those dtypes. Where the directive has no dtypes key, it stands for one.
	DTypes []fixtures.DType
	// Shapes, Inputs and Layouts, where not empty, replace what the search would choose on that axis.
	Shapes  []fixtures.Shape
	Inputs  []fixtures.Family
	Layouts []fixtures.Layout
	// Thorough searches with far more work, and on a GPU runs tensors of 2^31 elements and more.
	Thorough bool
	// Against is the path of the kernel that this one replaces. Its outputs then stand for the reference:
	// bit for bit, or within the directive's tol. If that file has no directive, it is launched by this one's.
	Against string
	// AgainstText, if set, is that file's text, and AgainstKernel chooses among its kernels.
	AgainstText, AgainstKernel string
	// Golden has the paths of saved cases, which run in place of the search. All the .npy files among them make one case.
	Golden []string
	// SaveDir is a folder for one .safetensors file of each failing trial. It is made if need be.
	SaveDir string
	// These go to the compiler. Libraries are CUDA files that define device functions which a kernel only declares.
	IncludePaths, Defines, Libraries []string
	FastMath                         bool
	// Arch is what to compile for, such as sm_80 or sm_90a. Empty means the device's own.
	Arch string
	// Operations are the user's own, which a directive may name beside the built-in ones.
	Operations []fixtures.Operation
	// Known, if set, tells the faults that a baseline has. They become warnings, and the search goes on. The case that it
	// gets has its names, its Search.Code, and as its findings the known faults of the same trial.
	Known func(*result.Case, result.Finding) bool
	// Progress, if set, is called from one goroutine at a time while a case runs.
	Progress func(Progress)

	define directive.Saved
}

// Progress says how far the search of one case on one device has come.
type Progress struct {
	Case, Device string
	// Stage is a word or two, such as "compiling", "widths" or "shrinking".
	Stage string
	// Done rises from 0 to 1.
	Done float64
}
