package emu

import (
	"maps"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	sectorBytes = 32
	bankBytes   = 4
	banks       = 32
)

// tally is the counts of one step. Its Instructions is how often the step ran.
type tally = device.LineCounts

// count is called before a step runs.
func (w *warp) count(at int, lanes uint32) {
	s, t := &w.program.Steps[at], &w.tallies[at]
	t.Instructions++
	switch s.Op {
	case program.Load, program.Store, program.Atomic:
		w.countAccess(t, s.Access, s.Sources[0], lanes)
	case program.AsyncCopy:
		w.countAccess(t, s.Access, s.Sources[0], lanes)
		w.countAccess(t, s.Access.Origin, s.Sources[1], lanes&w.nonzero(s.Sources[2]))
	}
}

func (w *warp) nonzero(v program.Value) (lanes uint32) {
	for lane, value := range &w.registers[v.Lo] {
		lanes |= truth(value != 0) & (1 << lane)
	}
	return lanes
}

func (w *warp) countAccess(t *tally, a *program.Access, base program.Value, lanes uint32) {
	global, shared := make([]uint64, 0, lanesPerWarp), make([]uint64, 0, lanesPerWarp)
	for lane := range eachLane(lanes) {
		address := w.value(base, lane) + uint64(a.Offset)
		switch spaceOf(a, address) {
		case ptx.Shared:
			shared = append(shared, uint64(uint32(address)))
		case ptx.Global:
			global = append(global, address)
		}
	}
	if len(global) > 0 {
		bytes := distinct(global, a.Size) * int64(a.Size)
		t.GlobalRequests, t.GlobalBytes = t.GlobalRequests+1, t.GlobalBytes+bytes
		t.Sectors, t.LeastSectors = t.Sectors+distinct(global, sectorBytes), t.LeastSectors+(bytes+sectorBytes-1)/sectorBytes
	}
	if len(shared) > 0 {
		t.SharedRequests, t.BankConflicts = t.SharedRequests+1, t.BankConflicts+bankConflicts(shared, a.Size)
	}
}

// distinct counts the aligned pieces of a size that addresses lie in. It sorts the addresses.
func distinct(addresses []uint64, size int) (count int64) {
	slices.Sort(addresses)
	for i, address := range addresses {
		if i == 0 || address/uint64(size) != addresses[i-1]/uint64(size) {
			count++
		}
	}
	return count
}

// bankConflicts serves lanes as hardware does: as many at a time as fill the banks once, and a word to all that want it.
func bankConflicts(addresses []uint64, size int) (conflicts int64) {
	width := uint64(max(size, bankBytes))
	for together := range slices.Chunk(addresses, banks*bankBytes/int(width)) {
		var passes [banks]int64
		slices.Sort(together)
		for i, address := range together {
			if i == 0 || address/width != together[i-1]/width {
				passes[address/bankBytes%banks]++
			}
		}
		conflicts += slices.Max(passes[:]) - 1
	}
	return conflicts
}

func (l *launch) mergeCounts() []device.LineCounts {
	lines := map[program.Position]*device.LineCounts{}
	lineOf := func(at program.Position) *device.LineCounts {
		if lines[at] == nil {
			lines[at] = &device.LineCounts{File: at.File, Line: at.Line}
		}
		return lines[at]
	}
	for _, m := range l.machines {
		for at, t := range m.tallies {
			if t.Instructions == 0 {
				continue
			}
			parts := l.program.Parts(at)
			for i := range parts {
				lineOf(parts[i].At).Instructions += t.Instructions * int64(parts[i].Weight)
			}
			sum := lineOf(parts[0].At)
			sum.GlobalRequests += t.GlobalRequests
			sum.GlobalBytes += t.GlobalBytes
			sum.Sectors += t.Sectors
			sum.LeastSectors += t.LeastSectors
			sum.SharedRequests += t.SharedRequests
			sum.BankConflicts += t.BankConflicts
		}
	}
	var counts []device.LineCounts
	for _, at := range slices.SortedFunc(maps.Keys(lines), program.Position.Compare) {
		counts = append(counts, *lines[at])
	}
	return counts
}
