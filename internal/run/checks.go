package run

import (
	"context"
	"runtime"
	"slices"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/judge"
	"github.com/kspec-go/kspec/internal/launch/devices"
	"github.com/kspec-go/kspec/internal/plain"
)

// Replay writes a front's command that checks a file on one device, with the options of check.Case.Alone.
type Replay func(file, device string, options check.Options) string

// Sign gives a case's result, and each of its findings, the command that shows it again.
func (replay Replay) Sign(c *check.Case, r *result.Case) {
	r.Replay = replay(c.File, r.Device, c.Alone(nil))
	replay.sign(c, r.Device, r.Findings)
}

func (replay Replay) sign(c *check.Case, device string, findings []result.Finding) {
	for i := range findings {
		findings[i].Replay = replay(c.File, device, c.Alone(findings[i].Trigger))
	}
}

// Checks searches kernels for faults.
type Checks struct {
	Devices  *Devices
	Replay   Replay
	Progress Progress
	// Finished, if set, gets the results of each kernel as it ends, but for kernels that never started.
	Finished func([]result.Case)
}

// Run returns the results in the order of the kernels.
func (r Checks) Run(ctx context.Context, kernels []Kernel) (all []result.Case) {
	expired, release := afterGrace(ctx)
	defer release()
	searches := r.start(ctx, kernels)
	for _, kernel := range kernels {
		first, started := len(all), ctx.Err() == nil && len(r.Devices.Open) > 0
		for _, c := range kernel.Cases {
			o := outcome[[]result.Case]{err: kernel.Err}
			if kernel.Err == nil {
				o = searches.await(ctx, c, expired, r.Progress)
			}
			all = append(all, r.conclude(c, o)...)
		}
		if r.Finished != nil && (started || kernel.Err != nil || slices.ContainsFunc(all[first:], isJudged)) {
			r.Finished(all[first:])
		}
	}
	return all
}

func isJudged(c result.Case) bool { return c.Status != result.Error }

func (r Checks) conclude(c *check.Case, o outcome[[]result.Case]) []result.Case {
	for i := range o.value {
		r.Replay.Sign(c, &o.value[i])
	}
	blank := result.Case{Name: c.Name, Kernel: c.Kernel, File: c.File, Line: c.Line, Axes: c.Axes}
	results := r.Devices.complete(o.value, blank, o.err)
	for i := range results {
		results[i].Name = plain.UTF8(c.Name)
	}
	return results
}

// A team takes two cases for each core, since a case has stretches that keep no core or only one busy, and at most mostAtOnce.
const mostAtOnce = 32

// searches are the cases of a run, which the teams of devices take in order.
type searches struct {
	columns  []string
	outcomes map[*check.Case]chan outcome[[]result.Case]
	steps    chan check.Progress
	awaited  int
}

func (r Checks) start(ctx context.Context, kernels []Kernel) *searches {
	cases := casesOf(kernels)
	s := &searches{
		columns:  r.Devices.Columns(),
		outcomes: map[*check.Case]chan outcome[[]result.Case]{},
		steps:    make(chan check.Progress, 1),
	}
	for _, c := range cases {
		c.Observe(s.note)
		s.outcomes[c] = make(chan outcome[[]result.Case], 1)
	}
	teams := slices.Repeat(r.Devices.teams(), min(2*runtime.GOMAXPROCS(0), mostAtOnce))
	free := make(chan []device.Device, len(teams))
	for _, team := range teams {
		free <- team
	}
	go func() {
		for _, c := range cases {
			team, search := <-free, c.Enqueue()
			go func() {
				s.outcomes[c] <- attempt(ctx, func() ([]result.Case, error) { return r.markPool(search(ctx, team), team), nil })
				free <- team
			}()
		}
	}()
	return s
}

func (r Checks) markPool(results []result.Case, team []device.Device) []result.Case {
	for i, dev := range team {
		if r.Devices.Pool && !device.Emulates(dev) {
			results[i].Pool = devices.All
		}
	}
	return results
}

// note drops a step that nobody is ready for, so that a slow display never holds up a search.
func (s *searches) note(step check.Progress) {
	select {
	case s.steps <- step:
	default:
	}
}

func (s *searches) await(
	ctx context.Context, c *check.Case, expired <-chan struct{}, progress Progress,
) outcome[[]result.Case] {
	defer func() { s.awaited++ }()
	show := func(done float64, label string) {
		progress.show((float64(s.awaited)+done)/float64(len(s.outcomes)), label)
	}
	show(0, c.Name)
	for {
		select {
		case o := <-s.outcomes[c]:
			return o
		case <-expired:
			if len(s.outcomes[c]) == 0 {
				return outcome[[]result.Case]{err: judge.Interruption(ctx)}
			}
		case step := <-s.steps:
			if step.Case == c.Name {
				earlier := max(slices.Index(s.columns, step.Device), 0)
				show((float64(earlier)+step.Done)/float64(len(s.columns)), c.Name+" on "+step.Device+": "+step.Stage)
			}
		}
	}
}
