package launch_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/launch"
)

// offsets lists where a matrix's elements lie, in elements from its pointer.
func offsets(t *fixtures.Tensor) []int {
	var all []int
	for i := range t.Len() {
		all = append(all, i/t.Shape[1]*t.Strides[0]+i%t.Shape[1]*t.Strides[1])
	}
	return all
}

func copier(x, y *fixtures.Tensor) func(*device.Launch) {
	return func(l *device.Launch) {
		to, size := offsets(y), int64(x.DType.Size())
		src, dst := l.Args[0].Pointers[0], l.Args[1].Pointers[0]
		for i, from := range offsets(x) {
			copy(l.Buffers[dst.Buffer].Data[dst.Offset+int64(to[i])*size:][:size], l.Buffers[src.Buffer].Data[src.Offset+int64(from)*size:])
		}
	}
}

func TestARightKernelIsCleanInEveryLayout(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, dtype := range []fixtures.DType{fixtures.Float16, fixtures.Float32, fixtures.Int64} {
		for _, in := range fixtures.Layouts() {
			for _, out := range fixtures.Layouts() {
				x := counting(dtype, 1+random.IntN(5), 1+random.IntN(70)).WithLayout(in)
				y := fixtures.EmptyLike(x).WithLayout(out)
				dev := &hostDevice{kernel: copier(x, y)}
				if findings := run(t, dev, x, y); len(findings) > 0 || dev.launches != 1 {
					t.Fatalf("%v from %s to %s: %d launches, findings %v", x, in, out, dev.launches, findings)
				}
				if y.Blank() || !slices.Equal(y.Float64s(), x.Float64s()) {
					t.Fatalf("%v from %s to %s: got %v", x, in, out, y.Float64s())
				}
			}
		}
	}
}

func TestEveryForbiddenByteIsWatched(t *testing.T) {
	for _, layout := range fixtures.Layouts() {
		x := counting(fixtures.Float32, 3, 5).WithLayout(layout)
		blank := func() *fixtures.Tensor { return fixtures.EmptyLike(x).WithLayout(layout) }
		for buffer, b := range prepare(t, launch.Config{}, x, blank()).Launch.Buffers {
			for at := int64(0); at < b.Size(); at++ {
				if near := at - b.View.Start; at > 8 && at < b.Size()-8 && (near < -16 || near > 300) && at%97 != 0 {
					continue
				}
				want := result.OutOfBounds
				if at >= b.View.Start && slices.Contains(offsets(x), int(at-b.View.Start)/4) {
					if want = result.InputModified; b.Role == device.Output {
						continue
					}
				}
				y := blank()
				findings := run(t, &hostDevice{kernel: func(l *device.Launch) {
					copier(x, y)(l)
					l.Buffers[buffer].Data[at] ^= 1
				}}, x, y)
				if len(findings) != 1 || findings[0].Kind != want {
					t.Fatalf("%s, byte %d of %s: want %s, got %v", layout, at, b.Name, want, findings)
				}
			}
		}
	}
}

func TestFindingsSayWhere(t *testing.T) {
	for _, test := range []struct {
		layout fixtures.Layout
		extra  func(l *device.Launch)
		want   string
	}{
		{fixtures.Contiguous, func(l *device.Launch) { copy(element(l, 1, 15), element(l, 0, 15)) }, "outside arg2, first just past its end"},
		{fixtures.Contiguous, func(l *device.Launch) { set(element(l, 1, 17), 0) }, "8 bytes past its end"},
		{fixtures.Offset, func(l *device.Launch) { set(element(l, 0, -1), 0) }, "outside arg1, first 4 bytes before its start"},
		{fixtures.Padded, func(l *device.Launch) { set(element(l, 1, 5), 0) }, "in a gap of the view, 5 elements after its start"},
		{fixtures.Contiguous, func(l *device.Launch) { set(element(l, 0, 7), 0) }, "changed 1 of the 15 elements of its input arg1"},
		{fixtures.Transposed, func(l *device.Launch) { set(element(l, 0, 7), 0) }, "the first is arg1[1,2]"},
	} {
		x := counting(fixtures.Float32, 3, 5).WithLayout(test.layout)
		y, before := fixtures.EmptyLike(x).WithLayout(test.layout), bytes.Clone(x.Storage)
		findings := run(t, &hostDevice{kernel: func(l *device.Launch) { copier(x, y)(l); test.extra(l) }}, x, y)
		if len(findings) != 1 || !strings.Contains(findings[0].String(), test.want) || findings[0].File != "k.ptx" {
			t.Errorf("want %q, got %v", test.want, findings)
		}
		if !bytes.Equal(x.Storage, before) {
			t.Errorf("%s: the caller's input changed", test.want)
		}
	}
}

func TestUnwrittenElementsAreLocated(t *testing.T) {
	findings := run(t, &hostDevice{kernel: func(l *device.Launch) {
		for i := range 4 * 45 {
			if i%45 < 32 {
				set(element(l, 0, i), 0)
			}
		}
	}}, fixtures.Empty(fixtures.Float32, 4, 45))
	if len(findings) != 1 || findings[0].Kind != result.UnwrittenOutput {
		t.Fatalf("got %v", findings)
	}
	for _, want := range []string{"52 of the 180 elements", "arg1[0,32]", "last 13 columns"} {
		if !strings.Contains(findings[0].String(), want) {
			t.Errorf("%q is missing from %v", want, findings[0])
		}
	}
}

func TestWritingThePoisonsValueIsNoFault(t *testing.T) {
	var poison uint32
	total := counting(fixtures.Int32, 1)
	dev := &hostDevice{kernel: func(l *device.Launch) {
		if poison == 0 {
			poison = binary.LittleEndian.Uint32(element(l, 0, 0))
		}
		set(element(l, 0, 0), poison)
		element(l, 1, 0)[0]++
	}}
	y := fixtures.Empty(fixtures.Int32, 1)
	findings := run(t, dev, y, launch.Tensor{Tensor: total, Role: device.InOut})
	if len(findings) > 0 || dev.launches != 2 || y.At(0) != float64(int32(poison)) || total.At(0) != 2 {
		t.Fatalf("%d launches gave %v and %v, with findings %v", dev.launches, y.At(0), total.At(0), findings)
	}
}

func TestASampleOfBlocksMayLeavePoison(t *testing.T) {
	plan := prepare(t, launch.Config{Emulation: device.Emulation{Blocks: []int64{0}}}, fixtures.Empty(fixtures.Float32, 8))
	outcome, err := plan.Run(context.Background(), &hostDevice{kernel: func(*device.Launch) {}})
	if err != nil || len(outcome.Findings) > 0 {
		t.Fatal(outcome, err)
	}
}

func TestGuardsAndPoisonAreNaN(t *testing.T) {
	for _, dtype := range append([]fixtures.DType{fixtures.Float64}, fixtures.Floats...) {
		data := prepare(t, launch.Config{}, fixtures.Empty(dtype, 3)).Launch.Buffers[0].Data
		values := fixtures.FromBytes(dtype, data, len(data)/dtype.Size()).Float64s()
		if i := slices.IndexFunc(values, func(v float64) bool { return !math.IsNaN(v) }); i >= 0 {
			t.Errorf("%v: element %d is %v", dtype, i, values[i])
		}
	}
}

func TestAViewKeepsItsAlignmentAndLeavesTheRestBehind(t *testing.T) {
	b := prepare(t, launch.Config{}, counting(fixtures.Float32, 100_000).Slice(0, 50_001, 50_004)).Launch.Buffers[0]
	if b.View.Start%256 != 50_001*4%256 || b.Size()%256 != 0 || b.Size() > 16<<10 {
		t.Fatalf("the view starts at %d of %d bytes", b.View.Start, b.Size())
	}
}

func TestViewsOfOneStorageAlias(t *testing.T) {
	whole := counting(fixtures.Int32, 2, 4)
	left, right := whole.Slice(1, 0, 2), whole.Slice(1, 2, 4)
	out := launch.Tensor{Tensor: right, Role: device.Output}
	throughLeft := func(l *device.Launch) {
		for _, i := range offsets(left) {
			copy(element(l, 0, i+2), element(l, 0, i))
		}
	}
	if findings := run(t, &hostDevice{kernel: throughLeft}, left, out); len(findings) > 0 {
		t.Fatal(findings)
	}
	if got := whole.Int64s(); !slices.Equal(got, []int64{1, 2, 1, 2, 5, 6, 5, 6}) {
		t.Fatal(got)
	}
	findings := run(t, &hostDevice{kernel: func(l *device.Launch) { throughLeft(l); set(element(l, 1, -1), 0) }}, left, out)
	if len(findings) != 1 || findings[0].Kind != result.InputModified {
		t.Fatalf("a write to the input's half gave %v", findings)
	}
}

func TestAnInPlaceKernelSeesItsInput(t *testing.T) {
	x := counting(fixtures.Int32, 2)
	findings := run(t, &hostDevice{kernel: func(l *device.Launch) {
		element(l, 1, 0)[0] = 10 * element(l, 0, 0)[0]
	}}, x, launch.Tensor{Tensor: x, Role: device.Output})
	if len(findings) > 0 || !slices.Equal(x.Int64s(), []int64{10, 2}) {
		t.Fatal(x.Int64s(), findings)
	}
}

func TestScratchAndEmptyTensors(t *testing.T) {
	scratch := counting(fixtures.Int32, 1)
	findings := run(t, &hostDevice{kernel: func(l *device.Launch) { set(element(l, 0, 0), 9) }},
		launch.Tensor{Tensor: scratch, Role: device.Scratch}, fixtures.Empty(fixtures.Int32, 0, 3), counting(fixtures.Int32, 4).Slice(0, 4, 4))
	if len(findings) > 0 || scratch.At(0) != 1 {
		t.Fatal(scratch.At(0), findings)
	}
}

func TestADeviceFaultStandsAloneAndQuotesItsLine(t *testing.T) {
	y := fixtures.Empty(fixtures.Float32, 4)
	findings := run(t, &hostDevice{kernel: func(*device.Launch) {}, findings: []result.Finding{{Kind: result.Race, File: "k.ptx", Line: 7}}}, y)
	if len(findings) != 1 || findings[0].Source != "ret;" || !y.Blank() {
		t.Fatalf("blank: %v, findings: %#v", y.Blank(), findings)
	}
}

// BenchmarkLaunch is to be read beside its "copy", which only clones the same tensors.
func BenchmarkLaunch(b *testing.B) {
	for _, shape := range []fixtures.Shape{{4, 32}, {1823, 781}} {
		x := counting(fixtures.Float32, shape...)
		b.Run(shape.String()+"/copy", func(b *testing.B) {
			for b.Loop() {
				_, _ = bytes.Clone(x.Storage), bytes.Clone(x.Storage)
			}
		})
		for _, layout := range []fixtures.Layout{fixtures.Contiguous, fixtures.Padded, fixtures.Strided} {
			x, y := x.WithLayout(layout), launch.Tensor{Tensor: fixtures.EmptyLike(x), Role: device.Output}
			kernel := kernelOf(b, "", ".u64 %s", ".u64 %s")
			dev := &hostDevice{kernel: func(l *device.Launch) { clear(l.Buffers[1].Data[l.Buffers[1].View.Start:][:4*x.Len()]) }}
			b.Run(shape.String()+"/"+string(layout), func(b *testing.B) {
				for b.Loop() {
					plan, err := launch.Prepare(kernel, launch.Config{}, x, y)
					if err == nil {
						_, err = plan.Run(context.Background(), dev)
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
