package emu

import (
	"context"
	"errors"
	"fmt"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/memory"
	"github.com/kspec-go/kspec/internal/emu/program"
)

// launch is one run of a kernel. It makes attempts, each of which may show that the next must run otherwise.
type launch struct {
	request *device.Launch
	module  *Module
	config  Config
	space   *memory.Space
	kernel  *kernel
	program *program.Program
	grid    *grid
	// uniforms has the value of each of the program's presets that is the same in every thread.
	uniforms []uint32

	// serial is set once the findings could depend on the host's timing, as when clusters race. One core then runs them all.
	serial bool
	// makesSums is true while atomics may count as sums, and hasManySums once a batch has had more than one turn takes.
	makesSums, hasManySums bool
	// followsStaged is set once a staged load has seemed to race with another block's write.
	followsStaged bool
	survey        survey
}

// errSerial ends an attempt whose result could depend on the order of its clusters.
var errSerial = errors.New("the clusters must run on one core")

// errStaged ends an attempt that would blame a staged load without knowing whether it was over.
var errStaged = errors.New("flags must carry the staged loads")

// isRestart reports whether an error says only that the attempt took a short cut which does not suit the launch.
func isRestart(err error) bool {
	return errors.Is(err, errSerial) || errors.Is(err, errUnscreened) || errors.Is(err, errStaged) ||
		errors.Is(err, errSumsSeen) || errors.Is(err, errLongBatch) || errors.Is(err, memory.ErrFrozen)
}

// inputWritten ends an attempt at a tolerated write to an input, of which the next needs a copy.
type inputWritten struct{ region *memory.Region }

func (e inputWritten) Error() string { return e.region.Name + " must be copied" }

func newLaunch(module *Module, request *device.Launch, k *kernel) (*launch, error) {
	entry := request.Entry
	if len(request.Args) != len(entry.Params) {
		return nil, fmt.Errorf("%s takes %d arguments, and was given %d", entry.Name, len(entry.Params), len(request.Args))
	}
	for i, arg := range request.Args {
		if size := entry.Params[i].Size; int64(len(arg.Bytes)) != size {
			return nil, fmt.Errorf("argument %d of %s has %d bytes, and needs %d", i+1, entry.Name, len(arg.Bytes), size)
		}
	}
	c := module.context
	g, err := newGrid(request, c.config.SMs)
	if err != nil {
		return nil, err
	}
	l := &launch{request: request, module: module, config: c.config, space: c.space, kernel: k, program: k.program, grid: g}
	l.serial = g.clusters == 1
	l.makesSums = !c.config.Portable && !k.program.Races.Releases && !k.polls
	return l, l.findUniforms()
}

func (l *launch) run(ctx context.Context) (*device.Outcome, error) {
	if blocks, most := l.request.Grid.Count(), int64(l.grid.resident*l.grid.clusterSize); l.request.Cooperative && blocks > most {
		file, line := l.request.Module.Origin(l.request.Entry)
		message := fmt.Sprintf("the cooperative launch has %d blocks, but the device holds only %d at once", blocks, most)
		return l.request.EndedBy(result.Finding{Kind: result.BadLaunch, File: file, Line: line, Message: message}), nil
	}
	defer l.space.Discard()
	for {
		a := newAttempt(ctx, l)
		err := a.run()
		if _, internal := errors.AsType[*InternalError](err); internal {
			return nil, err
		}
		if !l.learnFrom(a, err) {
			return l.conclude(a, err)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		l.space.Discard()
	}
}

// learnFrom reports whether another attempt is needed, and prepares for it.
func (l *launch) learnFrom(a *attempt, err error) bool {
	if isRestart(err) {
		if errors.Is(err, errSerial) {
			// The suspects so far may depend on the host's timing too.
			l.serial, l.followsStaged, l.survey = true, false, survey{}
		}
		l.makesSums = l.makesSums && !errors.Is(err, errSumsSeen)
		l.followsStaged = l.followsStaged || errors.Is(err, errStaged)
		l.hasManySums = l.hasManySums || errors.Is(err, errLongBatch)
		return true
	}
	if written, ok := errors.AsType[inputWritten](err); ok {
		written.region.AllowWrites()
		return true
	}
	return l.survey.advance(a.suspects(), err, len(l.program.Races.Sites))
}

func (l *launch) conclude(a *attempt, err error) (*device.Outcome, error) {
	if a.queue.isComplete() {
		a.reportUndefinedResults()
	}
	outcome := a.outcome()
	// A fault that was seen stands, whatever stopped the launch after it.
	if err != nil && !outcome.Failed() {
		return outcome, err
	}
	if inspect := l.module.context.Inspect; inspect != nil {
		inspect(a.detector)
	}
	l.space.Commit(l.config.Workers)
	return outcome, nil
}
