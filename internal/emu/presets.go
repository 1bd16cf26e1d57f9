package emu

import (
	"strings"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// loadPresets fills the registers that stay the same from block to block, and notes the others.
func (w *warp) loadPresets() {
	for _, preset := range w.program.Presets {
		register := &w.registers[preset.Reg]
		switch {
		case preset.Size != 0:
			simd.Fill(register, uint32(loadBytes(w.arguments[preset.Param][preset.Offset:], preset.Size)), allLanes)
		case preset.Special == "":
			simd.Fill(register, preset.Bits, allLanes)
		case program.SpecialLevel(preset.Special) == program.PerLaunch:
			simd.Fill(register, uint32(w.launchRegister(preset.Special)), allLanes)
		case program.SpecialLevel(preset.Special) == program.PerBlock:
			w.blockPresets = append(w.blockPresets, preset)
		default:
			for lane := range register {
				register[lane] = uint32(w.threadRegister(preset.Special, lane))
			}
		}
	}
}

func splitAxis(special string) (name string, axis int) {
	name, letter, ok := strings.Cut(special, ".")
	if ok {
		axis = int(letter[0] - 'x')
	}
	return name, axis
}

func (l *launch) launchRegister(special string) int64 {
	switch name, axis := splitAxis(special); name {
	case "%ntid":
		return l.Block[axis]
	case "%nctaid":
		return l.Grid[axis]
	case "%nclusterid":
		return l.Grid[axis] / l.clusterDim[axis]
	case "%cluster_nctaid":
		return l.clusterDim[axis]
	case "%cluster_nctarank":
		return int64(l.clusterSize)
	case "%is_explicit_cluster":
		if l.Cluster != (device.Dim3{}) || l.Entry.RequiredCluster[0] != 0 {
			return -1
		}
	case "%nsmid":
		return int64(l.config.SMs)
	case "%nwarpid":
		return threadsPerSM / lanesPerWarp
	case "%dynamic_smem_size":
		return l.Shared
	case "%total_smem_size":
		return l.Shared + l.StaticShared()
	case "%reserved_smem_offset_1":
		return int64(program.SharedAddress(program.ReservedShared))
	// The driver passes a cooperative launch the address of its barrier in these two.
	case "%envreg1":
		return l.gridWorkspace() >> 32
	case "%envreg2":
		return l.gridWorkspace()
	}
	return 0
}

func (l *launch) gridWorkspace() int64 {
	if !l.Cooperative {
		return 0
	}
	return int64(program.GlobalAddress(program.GridWorkspace))
}

func (b *block) register(special string) int64 {
	m := b.machine
	switch name, axis := splitAxis(special); name {
	case "%ctaid":
		return b.index[axis]
	case "%clusterid":
		return b.index[axis] / m.clusterDim[axis]
	case "%cluster_ctaid":
		return b.index[axis] % m.clusterDim[axis]
	case "%cluster_ctarank":
		return int64(b.rank)
	}
	return (b.ordinal - 1) % int64(m.config.SMs)
}

func (w *warp) threadRegister(special string, lane int) int64 {
	own := int64(1) << lane
	switch name, axis := splitAxis(special); name {
	case "%tid":
		return coordinates(int64(w.thread(lane)), w.Block)[axis]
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
	return int64(w.index)
}
