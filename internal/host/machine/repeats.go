package machine

import (
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/ptx"
)

// The emulator is deterministic, so a launch with the same arguments, on pages that hold the same, does the same again.
// Timing loops are made of such launches.

const (
	mostRepeatBytes = 1 << 30
	mostRepeatKeys  = 1 << 14
)

// launchKey is all that decides a launch, but for memory.
type launchKey struct {
	module               *Module
	entry                *ptx.Function
	grid, block, cluster device.Dim3
	shared               int64
	cooperative          bool
	arguments            string
}

func keyOf(module *Module, l *device.Launch) launchKey {
	var arguments []byte
	for _, arg := range l.Args {
		arguments = append(arguments, arg.Bytes...)
	}
	return launchKey{module, l.Entry, l.Grid, l.Block, l.Cluster, l.Shared, l.Cooperative, string(arguments)}
}

// pastLaunch is what a launch did. Without an effect it cannot be repeated.
type pastLaunch struct {
	outcome  *Outcome
	coverage *device.Coverage
	effect   *memory.Effect
}

// repeats has the latest launch of each key.
type repeats struct {
	launches map[launchKey]*pastLaunch
	size     int64
}

func (r *repeats) find(key launchKey) *pastLaunch { return r.launches[key] }

func (r *repeats) keep(key launchKey, run pastLaunch) {
	if earlier := r.launches[key]; earlier != nil && earlier.effect != nil {
		r.size -= earlier.effect.Size
	}
	kept, size := &pastLaunch{}, int64(0)
	if run.effect != nil {
		outcome := *run.outcome
		outcome.Repeated = true
		kept, size = &pastLaunch{&outcome, run.coverage, run.effect}, run.effect.Size
	}
	if r.launches == nil || len(r.launches) == mostRepeatKeys || r.size+size > mostRepeatBytes {
		*r = repeats{launches: map[launchKey]*pastLaunch{}}
	}
	r.launches[key] = kept
	r.size += size
}
