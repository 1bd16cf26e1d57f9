package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check/saved"
	"github.com/kspec-go/kspec/internal/check/search"
	"github.com/kspec-go/kspec/internal/check/trial"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
)

var (
	errMayHang    = judge.Skip(errors.New("not sent to the GPU, which it may hang: see the emulator's result"))
	errNoFaultGPU = judge.Skip(errors.New("only the trial that failed on the emulator is for the GPU, and it showed no fault there"))
)

// attempt is what one device made of a case. Its search is nil for a saved case.
type attempt struct {
	runner  *trial.Runner
	log     *trial.Log
	search  *search.Search
	summary *result.Search
	err     error
}

// Run compiles and searches the case, and returns one result for each device, in their order. Whatever stops it, be
// it the compiler or ctx, is a result with the status Error and a Reason.
//
// The emulator goes first. A GPU is spared a kernel that may hang it, and where a GPU judges what the emulator refuses,
// the emulator's result is a Skip. So is the GPU's where it is the other way round.
func (c *Case) Run(ctx context.Context, opened []device.Device) []result.Case {
	return c.Enqueue()(ctx, opened)
}

// Enqueue returns Run, which the caller must call unless the context has ended. Cases may then run side by side, and
// give the results that they would give one after the other, in the order in which they were enqueued.
func (c *Case) Enqueue() func(context.Context, []device.Device) []result.Case {
	at := c.nextPlace()
	return func(ctx context.Context, opened []device.Device) []result.Case { return c.run(ctx, opened, at) }
}

func (c *Case) emulate(ctx context.Context, opened []device.Device, at *place) (r result.Case, a attempt) {
	defer close(at.emulated)
	if i := slices.IndexFunc(opened, device.Emulates); i >= 0 {
		r = c.conclude(ctx, opened[i], func() attempt {
			a = c.attempt(ctx, opened[i], attempt{})
			return a
		})
	}
	at.mayHang = a.log != nil && a.log.MayHang
	return r, a
}

func (c *Case) run(ctx context.Context, opened []device.Device, at *place) []result.Case {
	results := make([]result.Case, len(opened))
	first := slices.IndexFunc(opened, device.Emulates)
	onEmulator, emulated := c.emulate(ctx, opened, at)
	if first >= 0 {
		results[first] = onEmulator
	}
	for i, dev := range opened {
		if i == first {
			continue
		}
		results[i] = c.conclude(ctx, dev, func() attempt { return c.attemptAfter(ctx, dev, emulated, at) })
		_, refused := errors.AsType[*device.UnsupportedError](emulated.err)
		judged := results[i].Status == result.Pass || results[i].Status == result.Fail
		if judged && refused && results[first].Status == result.Error {
			judge.Conclude(&results[first], judge.Skip(fmt.Errorf("judged on %s alone: %w", dev.Info().ID, emulated.err)))
		}
	}
	return results
}

func (c *Case) trialSubject() *trial.Subject {
	return &trial.Subject{
		Directive: c.directive, Source: c.source, DType: c.dtype, Constants: c.constants,
		Compiler: c.options.compiler(),
	}
}

func (c *Case) blank(dev device.Device) result.Case {
	return result.Case{Name: c.Name, Device: dev.Info().ID, Kernel: c.Kernel, File: c.File, Line: c.Line, Axes: maps.Clone(c.Axes)}
}

func (c *Case) newRunner(dev device.Device) (*trial.Runner, error) {
	r := trial.NewRunner(c.trialSubject(), dev)
	r.Seed = c.options.Seed
	if known := c.options.Known; known != nil {
		code := sync.OnceValue(func() string { return c.digest(r) })
		r.Known = func(f result.Finding, earlier []result.Finding) bool {
			sofar := c.blank(dev)
			sofar.Search, sofar.Findings = &result.Search{Code: code()}, earlier
			return known(&sofar, f)
		}
	}
	if c.options.Against == "" {
		return r, nil
	}
	old, err := c.predecessor()
	if err != nil {
		return nil, err
	}
	r.Old = trial.NewRunner(old, dev)
	r.Old.Seed = r.Seed
	return r, nil
}

func (c *Case) newSearch(ctx context.Context, dev device.Device) (attempt, error) {
	r, err := c.newRunner(dev)
	if err != nil {
		return attempt{}, err
	}
	o := c.options
	s, err := search.New(ctx, r, search.Options{
		Shapes: o.Shapes, Inputs: o.Inputs, Layouts: o.Layouts, Thorough: o.Thorough, Siblings: c.siblings, Follows: c.follows,
		Progress: func(stage string, done float64) { c.progress(dev, stage, done) },
	})
	if err != nil {
		return attempt{}, err
	}
	return attempt{runner: r, log: s.Log, search: s}, nil
}

func (c *Case) progress(dev device.Device, stage string, done float64) {
	if report := c.options.Progress; report != nil {
		report(Progress{Case: c.Name, Device: dev.Info().ID, Stage: stage, Done: done})
	}
}

// attemptAfter runs on a GPU what the emulator, if it ran, has shown to be safe.
func (c *Case) attemptAfter(ctx context.Context, dev device.Device, emulated attempt, at *place) attempt {
	if !at.isSafe(ctx) {
		return attempt{err: errMayHang}
	}
	a := c.attempt(ctx, dev, emulated)
	if emulated.failure() != nil && a.failure() == nil {
		a.err = errNoFaultGPU
	} else if _, refused := errors.AsType[*device.UnsupportedError](a.err); refused && emulated.log != nil && emulated.err == nil {
		a.err = judge.Skip(fmt.Errorf("judged on the emulator alone: %w", a.err))
	}
	return a
}

func (a attempt) failure() *trial.Verdict {
	if a.log == nil {
		return nil
	}
	return a.log.Failure
}

// attempt runs only the trial that failed on the emulator, if one did, since other sizes might still hang.
func (c *Case) attempt(ctx context.Context, dev device.Device, emulated attempt) attempt {
	if c.saved != nil {
		return c.attemptSaved(ctx, dev, emulated.failure())
	}
	a, err := c.newSearch(ctx, dev)
	if err != nil {
		return attempt{err: err}
	}
	if failure := emulated.failure(); failure != nil {
		_, a.err = a.search.RunOne(ctx, failure.Trial)
	} else {
		if emulated.search != nil {
			a.search.Learn(emulated.search)
		}
		a.err = a.search.Run(ctx)
	}
	a.summary = a.search.Summary()
	return a
}

func (c *Case) attemptSaved(ctx context.Context, dev device.Device, only *trial.Verdict) attempt {
	c.progress(dev, "saved case", 0)
	r, err := c.newRunner(dev)
	if err != nil {
		return attempt{err: err}
	}
	run, err := saved.Start(ctx, r, c.saved, c.options.Layouts)
	if err != nil {
		return attempt{err: err}
	}
	if only != nil {
		run.Trials = []trial.Trial{only.Trial}
	}
	err = run.Run(ctx)
	return attempt{runner: r, log: run.Log, summary: run.Summary(), err: err}
}

// conclude times an attempt, and makes it a result.
func (c *Case) conclude(ctx context.Context, dev device.Device, run func() attempt) result.Case {
	r, start := c.blank(dev), time.Now()
	a := run()
	defer a.runner.Close()
	if a.log != nil {
		c.saveFailure(ctx, a)
		a.log.Report(&r)
		r.Search, r.Compiler = a.summary, a.log.Kernel().Compiler
		r.Search.Code = c.digest(a.runner)
	}
	if a.err != nil {
		// An interrupt may surface anywhere, in the compiler too.
		a.err = cmp.Or(judge.Interruption(ctx), a.err)
	}
	judge.Conclude(&r, a.err)
	r.Seconds = result.Number(time.Since(start).Seconds())
	return r
}
