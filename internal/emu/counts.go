package emu

import (
	"maps"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

const (
	bankBytes = 4
	banks     = 32
)

// tally is the counts of one step. Its Instructions is how often the step ran.
type tally = result.Counts

// count is called before a step runs.
func count(t *tally, s *program.Step, registers registerFile, lanes uint32) {
	t.Instructions++
	switch s.Op {
	case program.Load, program.Store, program.Atomic:
		countAccess(t, registers, s.Access, s.Sources[0], lanes)
	case program.AsyncCopy:
		countAccess(t, registers, s.Access, s.Sources[0], lanes)
		countAccess(t, registers, s.Access.From, s.Sources[1], lanes&simd.Differing(&registers[s.Sources[2].Lo], 0))
	}
}

func countAccess(t *tally, registers registerFile, a *program.Access, base program.Value, lanes uint32) {
	global, shared := make([]uint64, 0, simd.Lanes), make([]uint64, 0, simd.Lanes)
	for lane := range simd.EachLane(lanes) {
		address := registers.get(base, lane) + uint64(a.Offset)
		switch spaceOf(a, address) {
		case ptx.Shared:
			shared = append(shared, uint64(uint32(address)))
		case ptx.Global:
			global = append(global, address)
		}
	}
	if len(global) > 0 {
		bytes := distinct(global, a.Size) * int64(a.Size)
		t.GlobalRequests++
		t.GlobalBytes += bytes
		t.Sectors += distinct(global, result.SectorBytes)
		t.LeastSectors += (bytes + result.SectorBytes - 1) / result.SectorBytes
	}
	if len(shared) > 0 {
		t.SharedRequests++
		t.BankConflicts += bankConflicts(shared, a.Size)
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

func mergeCounts(p *program.Program, workers []*worker) []result.LineCounts {
	lines := map[ptx.Position]*result.LineCounts{}
	countsOf := func(at ptx.Position) *result.LineCounts {
		if lines[at] == nil {
			lines[at] = &result.LineCounts{File: at.File, Line: at.Line}
		}
		return lines[at]
	}
	for _, w := range workers {
		for at, t := range w.tallies {
			if t.Instructions == 0 {
				continue
			}
			parts := p.Parts(at)
			for i := range parts {
				countsOf(parts[i].At).Instructions += t.Instructions * int64(parts[i].Weight)
			}
			sum := countsOf(parts[0].At)
			sum.GlobalRequests += t.GlobalRequests
			sum.GlobalBytes += t.GlobalBytes
			sum.Sectors += t.Sectors
			sum.LeastSectors += t.LeastSectors
			sum.SharedRequests += t.SharedRequests
			sum.BankConflicts += t.BankConflicts
		}
	}
	var counts []result.LineCounts
	for _, at := range slices.SortedFunc(maps.Keys(lines), ptx.Position.Compare) {
		counts = append(counts, *lines[at])
	}
	return counts
}
