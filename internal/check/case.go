package check

import (
	"context"
	"errors"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// ErrNoDirective is wrapped by List's error for a file that has no directive, where Options.Set does not make one.
// A front that walks a folder passes over such files.
var ErrNoDirective = errors.New("no kspec directive")

// Case is one kernel in one dtype, with one value of each swept constant.
type Case struct {
	// Name is unique among the cases of a file, and holds its path: "k.cu [dtype=float32 TILE=4]".
	Name string
	// Kernel is the path, followed by the directive's kernel if it names one.
	Kernel string
	// File and Line are those of the directive. Line is 0 if it came from Options.Set alone.
	File string
	Line int
	// Axes has "dtype" and each swept constant.
	Axes map[string]string
}

// List reads a .cu or .ptx file and returns its cases, in a stable order. It compiles nothing and needs no device.
// An error in a directive starts with its file and line. The list is empty if Options.DTypes leaves nothing.
func List(path string, options Options) ([]*Case, error) { return nil, errors.ErrUnsupported }

// ListSource is List for text that need not be on disk. A name that ends in .ptx makes it PTX.
func ListSource(name, text string, options Options) ([]*Case, error) {
	return nil, errors.ErrUnsupported
}

// Run compiles and searches the case, and returns one result for each device, in their order. Whatever stops it, be
// it the compiler or ctx, is a result with the status Error and a Reason. It uses every core, so run one case at a time.
//
// The emulator goes first. A GPU is spared a kernel that may hang it, and where a GPU judges what the emulator refuses,
// the emulator's result is a Skip.
func (c *Case) Run(ctx context.Context, devices []device.Device) []result.Case { return nil }
