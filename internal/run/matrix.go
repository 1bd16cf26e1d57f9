package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/bench"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/launch"
	"github.com/kspec-go/kspec/kernels"
)

// Matrix is what to measure. With no kernel of either kind it is the softmax ladder.
type Matrix struct {
	// Kernels are the user's, from check.List. Shipped are names from ShippedNames.
	Kernels []*check.Case
	Shipped []string
	// DTypes are those of the shipped kernels. By default they follow the user's kernels of their operation.
	DTypes []fixtures.DType
	// Shapes have a default for each operation: a ladder of sizes, or if Small is set one that suits the emulator.
	Shapes []fixtures.Shape
	Small  bool
	// Seed is that of the shipped kernels' data, and should be the one with which the user's were listed.
	Seed uint64
	// Screen first searches each of the user's kernels on the emulator at the shape, as `kspec check` does.
	Screen bool
	Replay Replay
}

// field is the kernels that compute one operation in one dtype.
type field struct {
	op      fixtures.Operation
	dtype   fixtures.DType
	kernels []*check.Case
	shipped []kernels.Entry
}

// Cases has one case for each operation, dtype and shape, in which all kernels that compute it run side by side.
func (m Matrix) Cases() ([]*bench.Case, error) {
	fields, err := m.fields()
	if err != nil {
		return nil, err
	}
	var cases []*bench.Case
	for _, f := range fields {
		shapes, err := m.shapes(f.op)
		if err != nil {
			return nil, err
		}
		for _, shape := range shapes {
			providers := func() []bench.Provider { return m.providers(f, shape) }
			cases = append(cases, &bench.Case{Op: f.op.Name, DType: f.dtype, Shape: shape, Providers: providers})
		}
	}
	return cases, nil
}

func (m Matrix) fields() ([]*field, error) {
	var fields []*field
	fieldOf := func(op fixtures.Operation, dtype fixtures.DType) *field {
		at := slices.IndexFunc(fields, func(f *field) bool { return f.op.Name == op.Name && f.dtype == dtype })
		if at < 0 {
			at, fields = len(fields), append(fields, &field{op: op, dtype: dtype})
		}
		return fields[at]
	}
	usersDTypes := map[string][]fixtures.DType{}
	for _, k := range m.Kernels {
		f := fieldOf(k.Computes())
		if f.kernels = append(f.kernels, k); len(f.kernels) == 1 {
			usersDTypes[f.op.Name] = append(usersDTypes[f.op.Name], f.dtype)
		}
	}
	names := m.Shipped
	if len(names)+len(m.Kernels) == 0 {
		names = []string{wholeLadder}
	}
	chosen, err := findShipped(names)
	if err != nil {
		return nil, err
	}
	for _, s := range chosen {
		op, err := fixtures.ParseOperation(s.Operation)
		if err != nil {
			return nil, err
		}
		for _, dtype := range firstOf(m.DTypes, usersDTypes[op.Name], []fixtures.DType{s.DType}) {
			f := fieldOf(op, dtype)
			f.shipped = append(f.shipped, s)
		}
	}
	return fields, nil
}

func firstOf[T any](lists ...[]T) []T {
	return lists[slices.IndexFunc(lists, func(list []T) bool { return len(list) > 0 })]
}

func (m Matrix) shapes(op fixtures.Operation) ([]fixtures.Shape, error) {
	var shapes []fixtures.Shape
	for _, shape := range firstOf(m.Shapes, defaultShapes(len(op.Sizes), m.Small)) {
		if len(op.Sizes) == 1 {
			shape = fixtures.Shape{shape.Len()}
		}
		switch {
		case len(shape) != len(op.Sizes):
			return nil, fmt.Errorf("%s takes shapes of the form %s, not %s", op.Name, strings.Join(op.Sizes, " x "), shape)
		case shape.Len() < 1 || shape.Len() > mostElements:
			return nil, fmt.Errorf("a benchmark has from 1 to 2^30 elements, unlike %s", shape)
		case !slices.ContainsFunc(shapes, func(s fixtures.Shape) bool { return slices.Equal(s, shape) }):
			shapes = append(shapes, shape)
		}
	}
	return shapes, nil
}

// mostElements bounds the host's memory, which holds each tensor several times over.
const mostElements = 1 << 30

func defaultShapes(rank int, small bool) (shapes []fixtures.Shape) {
	switch {
	case small && rank == 1:
		return []fixtures.Shape{{1 << 16}}
	case small && rank == 2:
		return []fixtures.Shape{{128, 1024}}
	case small:
		return []fixtures.Shape{slices.Repeat(fixtures.Shape{64}, rank)}
	case rank == 1:
		for n := 1 << 14; n <= 1<<26; n *= 4 {
			shapes = append(shapes, fixtures.Shape{n})
		}
	case rank == 2:
		for cols := 1 << 5; cols <= 1<<14; cols *= 2 {
			shapes = append(shapes, fixtures.Shape{4096, cols})
		}
	default:
		for n := 64; n <= 512; n *= 2 {
			shapes = append(shapes, slices.Repeat(fixtures.Shape{n}, rank))
		}
	}
	return shapes
}

func (m Matrix) providers(f *field, shape fixtures.Shape) (providers []bench.Provider) {
	for _, k := range f.kernels {
		providers = append(providers, m.provider(k, shape))
	}
	if len(f.shipped) == 0 {
		return providers
	}
	// Cases has checked the operation and the shape.
	inputs, want, _ := f.shipped[0].Sample(f.dtype, shape, m.Seed)
	examiner := NewExaminer(inputs, want)
	for _, shipped := range f.shipped {
		providers = append(providers, examiner.Provider(shipped.Name, shipped.Forward))
	}
	return providers
}

// provider is that of a kernel with a directive.
func (m Matrix) provider(k *check.Case, shape fixtures.Shape) bench.Provider {
	unscreened := m.Screen
	try := func(ctx context.Context, dev device.Device) (*launch.Kernel, []result.Finding, error) {
		if unscreened {
			unscreened = false
			// What the emulator cannot judge is left to the GPU.
			searched := k.At(shape).Run(ctx, []device.Device{emu.New(emu.Config{})})[0]
			if searched.Status == result.Fail {
				m.Replay.sign(k, searched.Device, searched.Findings)
				return nil, searched.Findings, nil
			}
		}
		kernel, findings, err := k.Verify(ctx, dev, shape)
		m.Replay.sign(k, dev.Info().ID, findings)
		return kernel, findings, err
	}
	return bench.Provider{Name: k.Label(), Try: try}
}
