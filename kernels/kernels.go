// Package kernels has the CUDA kernels that kspec ships, each callable like a function:
//
//	y, err := kernels.Fast().Forward(ctx, device, x)
//
// The sources are in cuda/. Their PTX is generated with CUDA 12.2 and embedded, so they need no
// toolkit. A GPU must be sm_70 or later, with driver 535 or later. Those for tensor cores need a later one.
package kernels

//go:generate go run ./internal/generate -root ..

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

//go:embed cuda/*.cu cuda/*.cuh ptx/*.ptx
var files embed.FS

var library = sync.OnceValue(func() *catalog.Library { return catalog.NewLibrary(catalog.Shipped(), files) })

// Function is a shipped kernel with the rule by which it is launched. Its inputs and its output
// all have one dtype and one shape.
type Function struct {
	name   string
	inputs int
	sizes  sizes
	rule   func(problem) launch
}

// sizes is what a kernel takes after its tensors.
type sizes uint8

const (
	elements    sizes = iota // n
	rowsAndCols              // rows, cols
	withStrides              // rows, cols, and both strides of x and then of y
)

// maxExtent bounds rows and cols, which leaves kernels room to step past them in 32 bits.
const maxExtent = 1 << 30

// problem is all that a launch rule may depend on.
type problem struct {
	device     result.Device
	itemSize   int
	rows, cols int
}

// launch is what a rule decides. A zero blockY or cluster means 1.
type launch struct {
	source                                string
	constants                             catalog.Constants
	grid, blockX, blockY, cluster, shared int
	cooperative                           bool
	// After the sizes, a kernel may take settings, and then scratch memory of so many zeroed words.
	settings, scratch []int
}

// Plan is how a Function runs on one device, for one dtype and shape.
type Plan struct {
	Kernel *gpu.Kernel
	// File is the kernel's PTX, relative to this package's folder.
	File string
	// Grid and Cluster count blocks in x; Cluster is 1 without clusters.
	Grid, Cluster int
	// Block counts threads in x and y.
	Block [2]int
	// Shared is the dynamic shared memory in bytes.
	Shared int
	// Cooperative says that blocks wait for each other, so that all must run at once.
	Cooperative bool

	sizes             sizes
	rows, cols        int
	settings, scratch []int
}

// String is a name that is unique among the functions, such as "tiled-16".
func (f Function) String() string { return f.name }

// Plan applies the launch rule, and runs nothing.
func (f Function) Plan(device result.Device, dtype fixtures.DType, shape ...int) (*Plan, error) {
	if f.rule == nil {
		return nil, errors.New("the zero Function has no kernel")
	}
	p, err := f.problem(device, dtype, shape)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f, err)
	}
	l := f.rule(p)
	key := catalog.Key{Source: l.source, DType: dtype, Constants: l.constants}
	kernel, err := library().Kernel(key)
	if err != nil {
		return nil, err
	}
	return &Plan{
		Kernel: kernel, File: key.PTXFile(),
		Grid: l.grid, Cluster: max(l.cluster, 1), Block: [2]int{l.blockX, max(l.blockY, 1)}, Shared: l.shared,
		Cooperative: l.cooperative, sizes: f.sizes, rows: p.rows, cols: p.cols, settings: l.settings, scratch: l.scratch,
	}, nil
}

func (f Function) problem(device result.Device, dtype fixtures.DType, shape fixtures.Shape) (problem, error) {
	if _, err := fixtures.ParseDType(dtype.String()); err != nil {
		return problem{}, err
	}
	if slices.ContainsFunc(shape, func(n int) bool { return n < 1 }) {
		return problem{}, fmt.Errorf("the shape %s has no elements", shape)
	}
	p := problem{device: device, itemSize: dtype.Size(), rows: 1, cols: shape.Len()}
	if f.sizes == elements {
		return p, nil
	}
	p.rows, p.cols = shape.Len()/shape.Cols(), shape.Cols()
	if p.rows < 1 || max(p.rows, p.cols) > maxExtent {
		return problem{}, fmt.Errorf("the shape %s has more than 2^30 rows or columns", shape)
	}
	return p, nil
}

// Args returns what gpu.Device.Launch takes after the kernel. The tensors have the plan's dtype and
// shape. Inputs in a layout that the kernel does not take are copied; the output must be contiguous
// from the start of its storage, except that ThreePass takes any matrix.
func (p *Plan) Args(output *fixtures.Tensor, inputs ...*fixtures.Tensor) []any {
	args := []any{gpu.Grid(p.Grid), gpu.Block(p.Block[:]...), gpu.Shared(p.Shared)}
	if p.Cluster > 1 {
		args = append(args, gpu.Cluster(p.Cluster))
	}
	if p.Cooperative {
		args = append(args, gpu.Cooperative())
	}
	var strides []any
	for i, t := range append(slices.Clip(inputs), output) {
		strided, isOutput := p.sizes == withStrides && len(t.Shape) == 2, i == len(inputs)
		if strided {
			strides = append(strides, t.Strides[0], t.Strides[1])
		} else {
			strides = append(strides, p.cols, 1)
		}
		switch {
		case isOutput:
			args = append(args, gpu.Out(t))
		case strided:
			args = append(args, t)
		default:
			args = append(args, t.Contiguous())
		}
	}
	switch p.sizes {
	case elements:
		return append(args, p.cols)
	case rowsAndCols:
		return append(append(args, p.rows, p.cols), p.extraArgs()...)
	default:
		return append(append(args, p.rows, p.cols), strides...)
	}
}

func (p *Plan) extraArgs() (args []any) {
	for _, setting := range p.settings {
		args = append(args, setting)
	}
	for _, words := range p.scratch {
		args = append(args, gpu.Scratch(fixtures.Zeros(fixtures.Int32, words)))
	}
	return args
}

// Forward runs the function on inputs in any layout, and returns its contiguous output.
func (f Function) Forward(ctx context.Context, device *gpu.Device, inputs ...*fixtures.Tensor) (*fixtures.Tensor, error) {
	if err := f.checkInputs(inputs); err != nil {
		return nil, fmt.Errorf("%s: %w", f, err)
	}
	plan, err := f.Plan(device.Info(), inputs[0].DType, inputs[0].Shape...)
	if err != nil {
		return nil, err
	}
	output := fixtures.EmptyLike(inputs[0])
	if err := device.Launch(ctx, plan.Kernel, plan.Args(output, inputs...)...); err != nil {
		return nil, err
	}
	return output, nil
}

func (f Function) checkInputs(inputs []*fixtures.Tensor) error {
	if len(inputs) != f.inputs || len(inputs) == 0 {
		return fmt.Errorf("got %d inputs, want %d", len(inputs), f.inputs)
	}
	for i, t := range inputs {
		if err := t.Err(); err != nil {
			return err
		}
		if t.Blank() {
			return fmt.Errorf("input %d is blank: it has no values yet", i+1)
		}
		if t.DType != inputs[0].DType || !slices.Equal(t.Shape, inputs[0].Shape) {
			return fmt.Errorf("the inputs must be alike, but are %s and %s", inputs[0], t)
		}
	}
	return nil
}
