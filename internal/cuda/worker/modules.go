//go:build cuda

package worker

import (
	"runtime"

	"gorgonia.org/cu"

	"github.com/kspec-go/kspec/internal/cuda/wire"
)

const maxModules = 256

// modules holds PTX by its text. The driver compiles each on a thread of its own.
type modules map[string]*loading

// loading has a module or an error once done is closed.
type loading struct {
	done   chan struct{}
	module cu.Module
	err    error
}

func (m modules) get(context cu.CUContext, ptx string) *loading {
	if l := m[ptx]; l != nil {
		return l
	}
	for victim, l := range m {
		if len(m) < maxModules {
			break
		}
		if l.isDone() {
			m.drop(victim)
		}
	}
	l := &loading{done: make(chan struct{})}
	m[ptx] = l
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(l.done)
		if l.err = at(wire.Loading, cu.SetCurrentContext(context)); l.err == nil {
			l.module, l.err = load(ptx)
		}
	}()
	return l
}

func (l *loading) isDone() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

func (m modules) drop(ptx string) {
	if l := m[ptx]; l.err == nil {
		_ = l.module.Unload() // It fails only after a fault, which ends the process.
	}
	delete(m, ptx)
}
