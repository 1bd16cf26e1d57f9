package emu

import (
	"errors"
	"sync/atomic"

	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
	"github.com/kspec-go/kspec/internal/ptx"
)

// A shared variable starts with a race.Screen in place of its shadow. Once that cannot clear an access, the launch starts
// again, and the variable has its shadow in all later attempts and launches. So every finding comes from a shadow.

var errUnscreened = errors.New("a shared variable needs its shadow")

// screening is what is known of a kernel's shared variables, by their index.
type screening struct {
	// cellBytes is the size of the smallest access that can reach each.
	cellBytes   []int
	needsShadow []atomic.Bool
}

func newScreening(p *program.Program) screening {
	s := screening{make([]int, len(p.Shared)), make([]atomic.Bool, len(p.Shared))}
	s.needsShadow[program.ReservedShared].Store(true)
	for i := range s.cellBytes {
		s.cellBytes[i] = race.MaxAccessBytes
		for at := range p.Steps {
			a := p.Steps[at].Access
			if a != nil && a.Size > 0 && (a.Space == ptx.Shared || a.Space == ptx.Generic) && (a.Shared == 0 || a.Shared == i+1) {
				s.cellBytes[i] = min(s.cellBytes[i], a.Size)
			}
		}
	}
	return s
}

// screened says which variables an attempt screens.
func (l *launch) screened() []bool {
	screened := make([]bool, len(l.program.Shared))
	if !l.config.Portable && !l.request.Emulation.Unchecked && l.survey.sites == nil && l.grid.clusterSize == 1 {
		for i := range screened {
			screened[i] = !l.kernel.needsShadow[i].Load()
		}
	}
	return screened
}

// screens reports whether a region's screen takes an access. Atomics order nothing unless the kernel has fences.
func (c raceChecker) screens(r *memory.Region, a *program.Access) bool {
	// A stray access that is tolerated comes byte by byte.
	return r.Screen != nil && a.Size >= r.Screen.CellBytes() && !a.NonCoherent &&
		(!a.Strong || a.Reads && a.Writes && !c.warp.program.Races.Releases)
}

// trace gives the accesses of a span to its screen.
func (c raceChecker) trace(a *program.Access, at *span) {
	screen := at.region.Screen
	offsets := screen.Add(screen.TraceOf(&a.Use), c.warp.order.Party(), at.mask(), a.Size)
	for i := range at.lanes {
		offsets[(at.lane+i)%simd.Lanes] = uint32(at.at + i*at.stride)
	}
}

// unscreen returns the error that ends the attempt.
func (b *block) unscreen(r *memory.Region) error {
	for i, own := range b.shared {
		if own == r {
			b.worker.launch.kernel.needsShadow[i].Store(true)
		}
	}
	b.worker.attempt.queue.stopAt(0)
	return errUnscreened
}

// clearScreens is for a barrier of the whole block, and for its end.
func (b *block) clearScreens() (err error) {
	for _, r := range b.screened {
		if r.Screen.HasWrites() {
			r.Whole().DropUndefinedIfNone(int(r.Start))
		}
		if !r.Screen.Clear() {
			err = b.unscreen(r)
		}
	}
	return err
}

func (b *block) requireClear() {
	if err := b.clearScreens(); err != nil {
		panic(halt{err})
	}
}
