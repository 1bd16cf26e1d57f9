package emu

import (
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

// gridBarrier is where the driver keeps the barrier of a cooperative launch.
var gridBarrier = &ptx.Variable{Name: "the grid's barrier", Space: ptx.Global, Size: 8}

// findUniforms works out the presets that are the same in every thread.
func (l *launch) findUniforms() error {
	l.uniforms = make([]uint32, len(l.program.Presets))
	for i, preset := range l.program.Presets {
		value, err := l.uniform(preset.Source)
		if err != nil {
			return err
		}
		if preset.High {
			value >>= 32
		}
		l.uniforms[i] = uint32(value)
	}
	return nil
}

func (l *launch) uniform(source program.Source) (uint64, error) {
	switch {
	case source.Size != 0:
		return memory.Uint(l.request.Args[source.Param].Bytes[source.Offset:], source.Size), nil
	case source.Variable != nil:
		address, err := l.addressOf(source.Variable)
		return address + uint64(source.Offset), err
	// The driver passes a cooperative launch the address of its barrier in these two.
	case source.Special == "%envreg1" && l.request.Cooperative:
		address, err := l.addressOf(gridBarrier)
		return address >> 32, err
	case source.Special == "%envreg2" && l.request.Cooperative:
		return l.addressOf(gridBarrier)
	case source.Special != "":
		return uint64(l.register(source.Special)), nil
	}
	return uint64(source.Bits), nil
}

// addressOf is the module's Address, and fills in what belongs to this launch.
func (l *launch) addressOf(v *ptx.Variable) (uint64, error) {
	address, err := l.module.Address(v)
	switch param := slices.Index(l.request.Entry.Params, v); {
	case err != nil:
	case param >= 0:
		err = l.space.Write(address, l.request.Args[param].Bytes)
	case v == gridBarrier:
		l.space.Find(address).PerLaunch = true
		err = l.space.Write(address, make([]byte, v.Size))
	}
	return address, err
}

// loadPresets fills the registers of a block's index-th warp that stay the same from block to block.
func (l *launch) loadPresets(registers registerFile, index int) {
	for i := range l.program.Presets {
		simd.Fill(&registers[l.program.Presets[i].Reg], l.uniforms[i], simd.AllLanes)
	}
	for _, preset := range l.kernel.ofThread {
		l.grid.fillThreadRegister(&registers[preset.reg], preset, index)
	}
}

// special is a preset that differs within a launch.
type special struct {
	reg  program.Reg
	name string
	axis int
}

func specialsOf(p *program.Program, level program.Level) (specials []special) {
	for _, preset := range p.Presets {
		if program.SpecialLevel(preset.Special) == level {
			name, axis := splitAxis(preset.Special)
			specials = append(specials, special{preset.Reg, name, axis})
		}
	}
	return specials
}

func splitAxis(special string) (name string, axis int) {
	name, letter, ok := strings.Cut(special, ".")
	if ok {
		axis = int(letter[0] - 'x')
	}
	return name, axis
}

func (l *launch) register(special string) int64 {
	switch name, axis := splitAxis(special); name {
	case "%ntid":
		return l.request.Block[axis]
	case "%nctaid":
		return l.request.Grid[axis]
	case "%nclusterid":
		return l.request.Grid[axis] / l.grid.clusterDim[axis]
	case "%cluster_nctaid":
		return l.grid.clusterDim[axis]
	case "%cluster_nctarank":
		return int64(l.grid.clusterSize)
	case "%is_explicit_cluster":
		if l.request.Cluster != (device.Dim3{}) || l.request.Entry.RequiredCluster[0] != 0 {
			return -1
		}
	case "%nsmid":
		return int64(l.config.SMs)
	case "%nwarpid":
		return threadsPerSM / simd.Lanes
	case "%dynamic_smem_size":
		return l.request.Shared
	case "%total_smem_size":
		return l.request.Shared + l.request.StaticShared()
	case "%reserved_smem_offset_1":
		return int64(l.program.Shared[program.ReservedShared].Address)
	}
	return 0
}

func (b *block) register(preset special) int64 {
	l := b.worker.launch
	switch axis := preset.axis; preset.name {
	case "%ctaid":
		return b.index[axis]
	case "%clusterid":
		return b.index[axis] / l.grid.clusterDim[axis]
	case "%cluster_ctaid":
		return b.index[axis] % l.grid.clusterDim[axis]
	case "%cluster_ctarank":
		return int64(b.rank)
	}
	return (b.ordinal - 1) % int64(l.config.SMs)
}

func (g *grid) fillThreadRegister(register *simd.Vector, preset special, warp int) {
	if preset.name != "%tid" {
		for lane := range register {
			register[lane] = uint32(laneRegister(preset.name, warp, lane))
		}
		return
	}
	index := g.threadIndex(warp * simd.Lanes)
	for lane := range register {
		register[lane] = uint32(index[preset.axis])
		index[0]++
		for axis := 0; axis < 2 && index[axis] == g.blockDim[axis]; axis++ {
			index[axis], index[axis+1] = 0, index[axis+1]+1
		}
	}
}

func laneRegister(name string, warp, lane int) int64 {
	own := int64(1) << lane
	switch name {
	case "%laneid":
		return int64(lane)
	case "%lanemask_eq":
		return own
	case "%lanemask_lt":
		return own - 1
	case "%lanemask_le":
		return 2*own - 1
	case "%lanemask_ge":
		return -own
	case "%lanemask_gt":
		return -2 * own
	}
	return int64(warp)
}
