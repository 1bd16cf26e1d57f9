package kernels_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/gpu"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/kernels"
	"github.com/kspec-go/kspec/kernels/internal/catalog"
)

// regimes has, for each branch of the launch rule, a GPU to plan for and row lengths in bytes that reach it.
// The smaller GPUs are made up, so that a few short rows reach what real ones keep for large tensors.
var regimes = []struct {
	name     string
	gpu      result.Device
	rows     int
	rowBytes []int
}{
	{"part of a warp", h100, fewRows, []int{4, 16, 32, 64, 256, 512}},
	{"registers", h100, fewRows, []int{1024, 3072, 12000}},
	{"many narrow rows", oneSM, 1543, []int{4, 8, 12, 20, 36, 52, 132, 400}},
	{"many rows in registers", oneSM, 67, []int{1024, 1100}},
	{"shared memory", oneSM, fewRows, []int{20000, 40000}},
	{"few rows in clusters", h100, fewRows, []int{20000, 70000}},
	{"clusters", oneSM, fewRows, []int{120000}},
	{"a team of the grid for each row", h100, 2, []int{300000}},
	{"teams of the grid that take turns", result.Device{Arch: 80, SMs: 8, SharedPerBlock: 99 << 10}, 5, []int{110000}},
	{"too long for the rings", result.Device{Arch: 80, SMs: 3, SharedPerBlock: 66 << 10}, 2, []int{70000, 200000}},
	{"no room for a ring", result.Device{Arch: 90, SMs: 1, SharedPerBlock: 8 << 10}, fewRows, []int{70000}},
	{"no asynchronous copies", result.Device{Arch: 70, SMs: 80, SharedPerBlock: 96 << 10}, fewRows, []int{4, 64, 1024, 8192}},
}

var oneSM = result.Device{Arch: 90, SMs: 1, SharedPerBlock: 99 << 10}

func plan(t *testing.T, device result.Device, dtype fixtures.DType, shape ...int) *kernels.Plan {
	t.Helper()
	p, err := kernels.Fast().Plan(device, dtype, shape...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Nine rows of an odd width start at every offset within 16 bytes.
const fewRows = 9

func widthsNear(cols int) []int { return []int{max(cols-1, 1), cols, cols + 3} }

func TestFastIsRightInEachRegime(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		for _, regime := range regimes {
			t.Run(regime.name, func(t *testing.T) {
				if device.Info().Arch < regime.gpu.Arch {
					t.Skipf("needs a GPU of sm_%d", regime.gpu.Arch)
				}
				turn := 0
				for _, dtype := range fixtures.Floats {
					for _, bytes := range regime.rowBytes {
						for _, cols := range widthsNear(bytes / dtype.Size()) {
							for _, family := range []fixtures.Family{fixtures.Normal, hardRows[1+turn%(len(hardRows)-1)]} {
								x := fixtures.MakeTensor(dtype, fixtures.Shape{regime.rows, cols}, fixtures.From(family))
								expectFast(t, device, regime.gpu, x, family)
							}
							turn++
						}
					}
				}
			})
		}
	})
}

func TestFastIsRightAtEachNarrowWidth(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		for cols := 1; cols <= 420; cols += 1 + cols/70*(1+cols/140) {
			for _, dtype := range []fixtures.DType{fixtures.Float16, fixtures.Float32} {
				expectFast(t, device, device.Info(), fixtures.MakeTensor(dtype, fixtures.Shape{fewRows, cols}), "uniform")
				expectFast(t, device, oneSM, fixtures.MakeTensor(dtype, fixtures.Shape{2*cols + 397, cols}), "uniform")
			}
		}
	})
}

// The grid kernel never clears its scratch memory, so a later launch must not take the shares of an earlier one for its own.
func TestFastIsRightWhenItsScratchMemoryIsUsedAgain(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		shape := fixtures.Shape{2, 75001}
		p := plan(t, device.Info(), fixtures.Float32, shape...)
		if !p.Cooperative {
			t.Skip("needs a GPU of sm_80")
		}
		boxes := fixtures.Zeros(fixtures.Int32, 32*p.Grid)
		for _, family := range []fixtures.Family{fixtures.Normal, fixtures.NegInfPrefix, fixtures.Normal} {
			x := fixtures.MakeTensor(fixtures.Float32, shape, fixtures.From(family))
			y := fixtures.EmptyLike(x)
			args := p.Args(y, x)
			args[len(args)-1] = gpu.InOut(boxes)
			if err := device.Launch(t.Context(), p.Kernel, args...); err != nil {
				t.Fatal(family, err)
			}
			expectMatch(t, y, fixtures.Softmax(x), family)
		}
	})
}

// At 51 columns and 13 values for a lane, seven lanes of a warp would meet in one bank, and the kernel would take half as long again.
func TestFastAvoidsBankConflicts(t *testing.T) {
	for cols, want := range map[int]string{51: "values7", 52: "values13"} {
		if file := plan(t, h100, fixtures.Float16, 1<<20, cols).File; !strings.Contains(file, want) {
			t.Errorf("%d columns get %s, want %s", cols, file, want)
		}
	}
}

func expectFast(t *testing.T, device *gpu.Device, planFor result.Device, x *fixtures.Tensor, family fixtures.Family) {
	t.Helper()
	p, y := plan(t, planFor, x.DType, x.Shape...), fixtures.EmptyLike(x)
	if err := device.Launch(t.Context(), p.Kernel, p.Args(y, x)...); err != nil {
		t.Fatal(p.File, x, family, err)
	}
	expectMatch(t, y, fixtures.Softmax(x), p.File, family)
}

func TestRegimesReachEachVariant(t *testing.T) {
	reached := map[string]bool{}
	for _, regime := range regimes {
		for _, dtype := range fixtures.Floats {
			for _, bytes := range regime.rowBytes {
				for _, cols := range widthsNear(bytes / dtype.Size()) {
					reached[plan(t, regime.gpu, dtype, regime.rows, cols).File] = true
				}
			}
		}
	}
	for _, v := range catalog.Shipped().Variants {
		if strings.HasPrefix(v.Source, "softmax_fast") && !reached[v.PTXFile()] {
			t.Errorf("no regime runs %s", v.Key)
		}
	}
}

func TestFastPlansFitTheDevice(t *testing.T) {
	archOf := map[string]int{}
	for _, v := range catalog.Shipped().Variants {
		archOf[v.PTXFile()] = v.Arch
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		device, dtype := regimes[random.IntN(len(regimes))].gpu, fixtures.Floats[random.IntN(3)]
		device.SMs += random.IntN(2) * random.IntN(200)
		cols := 1 + random.IntN(1<<random.IntN(31))
		rows := 1 + random.IntN(min(1<<random.IntN(31), 1<<33/cols))
		p := plan(t, device, dtype, rows, cols)
		threads := p.Block[0] * p.Block[1]
		// A tile of rows for each block, or parts of each row, or else a team for each row.
		rowsOfBlock, blocksOfRow := p.Block[1], p.Cluster
		switch {
		case strings.Contains(p.File, "flat"):
			rowsOfBlock = p.Settings()[0]
		case strings.Contains(p.File, "packed"):
			rowsOfBlock = threads * 16 / (cols * dtype.Size())
			p.Grid-- // The first block has no packs.
		case p.Cooperative:
			blocksOfRow = p.Settings()[0]
		}
		for rule, holds := range map[string]bool{
			"whole warps within the launch bounds":         threads%32 == 0 && (threads <= 512 || p.Cooperative && threads == 544),
			"a team for each row":                          p.Cooperative || p.Grid/p.Cluster*rowsOfBlock >= rows && p.Grid < 1<<31,
			"tiles of whole packs":                         p.Settings() == nil || p.Cooperative || rowsOfBlock*cols*dtype.Size()%16 == 0,
			"whole teams, none without a row":              !p.Cooperative || p.Grid%blocksOfRow == 0 && p.Grid <= rows*blocksOfRow,
			"a ring, and parts that a messenger can serve": !p.Cooperative || p.Shared >= 4<<14 && 3 <= blocksOfRow && blocksOfRow <= 160,
			"room for all blocks that wait":                !p.Cooperative || p.Grid <= device.SMs,
			"portable clusters of one row":                 p.Cluster == 1 || p.Cluster <= 8 && p.Block[1] == 1 && p.Grid == rows*p.Cluster,
			"the device's architecture":                    archOf[p.File] <= device.Arch,
			"the device's shared memory":                   p.Shared+2048 <= max(device.SharedPerBlock, 18<<10),
			"room for the rows":                            p.Shared == 0 || p.Cooperative || p.Shared*blocksOfRow > rowsOfBlock*cols*dtype.Size()-16,
		} {
			if !holds {
				t.Fatalf("%dx%d %s on %+v: %+v lacks %s", rows, cols, dtype, device, *p, rule)
			}
		}
	}
}

// The directives cannot give a launch a cluster size, so they compile one in. These are their launches.
func TestFastSourcesRunWithAFixedCluster(t *testing.T) {
	testenv.Compiler(t)
	x := fixtures.MakeTensor(fixtures.BFloat16, fixtures.Shape{3, 4099}, fixtures.From(fixtures.NegInfPrefix))
	onEachDevice(t, func(t *testing.T, device *gpu.Device) {
		if device.Info().Arch < catalog.ArchClusters {
			t.Skip("needs a GPU with clusters")
		}
		for name, c := range map[string]struct{ block, shared int }{"registers": {128, 0}, "shared": {256, 8192}} {
			kernel := gpu.FromFile("cuda/softmax_fast_"+name+".cu").Of(x.DType).Define("CLUSTER", 2)
			if name == "registers" {
				kernel = kernel.Define("PACKS", 8)
			}
			y, err := device.Call(t.Context(), kernel, gpu.Grid(3*2), gpu.Block(c.block), gpu.Shared(c.shared),
				x, gpu.Returns(x.DType, x.Shape...), 3, 4099)
			if err != nil {
				t.Fatal(name, err)
			}
			expectMatch(t, y, fixtures.Softmax(x), name)
		}
	})
}
