// Package saved fits saved tensors to a kernel: as the inputs and expected outputs of an operation (fit.go),
// or as all that is known of what the kernel computes (define.go). It runs them (run.go), and saves a failing trial (save.go).
package saved

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/internal/tensorfile"
)

// Want ends the name of what a tensor should hold after the launch.
const Want = ".want"

// LayoutKey names, in a file's metadata, the layout in which its case failed.
const LayoutKey = "layout"

// Case is one saved case.
type Case struct {
	*tensorfile.File
	// Paths open it again.
	Paths []string
}

// Open returns a case for each file or folder, except that the .npy files make one case together.
func Open(paths []string) ([]*Case, error) {
	var cases []*Case
	var arrays []string
	for i, path := range paths {
		switch {
		case slices.Contains(paths[:i], path):
		case tensorfile.IsNPY(path):
			arrays = append(arrays, path)
		default:
			file, err := tensorfile.Open(path)
			if err != nil {
				return nil, err
			}
			cases = append(cases, &Case{file, []string{path}})
		}
	}
	if arrays == nil {
		return cases, nil
	}
	file, err := tensorfile.OpenAll(strings.Join(arrays, "+"), arrays)
	if err != nil {
		return nil, err
	}
	return append(cases, &Case{file, arrays}), nil
}

// expected is the entry of what an output should hold, or nil. In place, its plain name is that of the input.
func (c *Case) expected(output string, inPlace bool) *tensorfile.Entry {
	if e := c.Entries[output+Want]; e != nil || inPlace {
		return e
	}
	return c.Entries[output]
}

// dtypeAmong returns the first of the dtypes that an entry can be read as, or 0.
// NumPy has a float16, so 16 bits saved as an integer are bfloat16 wherever they may be.
func dtypeAmong(e *tensorfile.Entry, dtypes []fixtures.DType) fixtures.DType {
	own, _ := e.DType(0)
	for _, dtype := range slices.Concat([]fixtures.DType{own, fixtures.BFloat16}, dtypes) {
		if _, err := e.DType(dtype); err == nil && slices.Contains(dtypes, dtype) {
			return dtype
		}
	}
	return 0
}

// scalar reads an entry that has no axes.
func scalar(e *tensorfile.Entry) (*fixtures.Tensor, error) {
	return e.Tensor(dtypeAmong(e, []fixtures.DType{fixtures.Int32, fixtures.Int64}))
}

// Scalars returns the entries with no axes that can be read.
func (c *Case) Scalars() map[string]*fixtures.Tensor {
	scalars := map[string]*fixtures.Tensor{}
	for name, e := range c.Entries {
		if len(e.Shape) > 0 {
			continue
		}
		if t, err := scalar(e); err == nil {
			scalars[name] = t
		}
	}
	return scalars
}

func (c *Case) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", c.Path(), fmt.Errorf(format, args...))
}
