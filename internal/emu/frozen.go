package emu

import (
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// frozenPage returns the whole of a region of global memory if a step may read it in place, or else nil.
func (u *memoryUnit) frozenPage(s *program.Step, r *memory.Region) *memory.Page {
	l := u.warp.worker.launch
	if s.Op != program.Load || s.Access.Strong || s.Access.Volatile || l.config.Portable {
		return nil
	}
	if r.IsUntouched() {
		if _, thaws := l.kernel.thawing.Load(s.Instruction); !thaws {
			r.Freeze(s.Instruction)
		}
	}
	return r.Frozen()
}

// frozenReads is a worker's part of a footprint: the reads that machine code has traced, and that it does not yet have.
type frozenReads struct {
	race.Trace
	footprint *memory.Footprint
}

type frozenKey struct {
	region *memory.Region
	site   *race.Site
}

// mostFrozenReads is the capacity of such a trace.
const mostFrozenReads = 64

// readsOf returns those of a site in a frozen region, with room for more.
func (w *worker) readsOf(r *memory.Region, site *race.Site) *frozenReads {
	reads := w.frozen[frozenKey{r, site}]
	if reads == nil {
		if w.frozen == nil {
			w.frozen = map[frozenKey]*frozenReads{}
		}
		reads = &frozenReads{race.Trace{Accesses: make([]race.Traced, 0, mostFrozenReads)}, r.FootprintOf(site)}
		w.frozen[frozenKey{r, site}] = reads
	}
	reads.flush()
	return reads
}

func (f *frozenReads) flush() {
	var high simd.Vector
	for i := range f.Accesses {
		a := &f.Accesses[i]
		consecutive, equal := simd.Pattern(&a.Offsets, &high, a.Size)
		var at span
		for lanes := a.Lanes; lanes != 0; lanes &^= at.mask() {
			at.take(lanes, consecutive, equal, int(a.Size))
			f.footprint.Add(uint64(a.Base+a.Offsets[at.lane]), uint64(at.bytes(int(a.Size))))
		}
	}
	f.Accesses = f.Accesses[:0]
}
