package emu

import (
	"context"
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/arith"
	"github.com/kspec-go/kspec/internal/emu/program"
)

const (
	// accountEvery is the work between looks at the clock and at the other machines.
	accountEvery = 1 << 13
	// patience is how many rounds without progress make a deadlock. Lanes that spin may take a few to reach a barrier that frees others.
	patience = 64
)

// machine runs clusters on one goroutine.
type machine struct {
	*launch
	// current is the cluster that it has reached.
	current int64
	spare   []*cluster
	// version counts the changes to memory, and progress the times that lanes not known to spin have run.
	version, progress uint64
	// unaccounted is the work not yet added to the launch's.
	unaccounted int64
	hired       bool
	// locked is the page whose lock it holds.
	locked *page
	// These are room for the step at hand.
	staging  [lanesPerWarp * program.MaxAccessBytes]byte
	exchange exchange
	routes   routes

	log
	coverage
	// tallies is nil unless the launch asks for counts.
	tallies []tally
	// These are worked out when undefined bits first need them; operands is room for a flow's arguments.
	stretches map[int]*stretch
	flows     map[*arith.Op]flow
	operands  [2][4]uint64

	err error
}

// halt ends a machine's run, by a panic, from deep inside a step. Its error is nil if a finding says why.
type halt struct{ err error }

func (l *launch) newMachine() *machine {
	m := &machine{launch: l, hired: len(l.machines) > 0 || l.together, coverage: newCoverage(l.program)}
	m.seen, m.stretches, m.flows = map[findingKey]bool{}, map[int]*stretch{}, map[*arith.Op]flow{}
	if l.Emulation.Count {
		m.tallies = make([]tally, len(l.program.Steps))
	}
	l.machines = append(l.machines, m)
	return m
}

func (m *machine) guard(run func()) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case halt:
			m.err = failure.err
		default:
			m.abandon()
			m.err = internalError(failure)
		}
		m.unlock()
		if m.err != nil {
			m.stopAt(m.current + 1)
		}
	}()
	run()
	m.hired = true
	m.account()
}

func (m *machine) abandon() { m.stopAt(0) }

// abort ends the whole attempt.
func (m *machine) abort(err error) {
	m.abandon()
	panic(halt{err})
}

// needOthers is called before anything whose outcome depends on another cluster.
func (m *machine) needOthers() {
	if !m.together {
		m.abort(errTogether)
	}
}

func (m *machine) account() {
	work := m.work.Add(m.unaccounted)
	m.unaccounted = 0
	if most := m.Emulation.MaxWork; most > 0 && work > most {
		if m.config.Workers > 1 && m.clusters > 1 {
			// A fault that comes before the limit must be found at any core count.
			m.needOthers()
		}
		m.abort(fmt.Errorf("%w: it ran more than %d warp instructions", device.ErrWorkLimit, most))
	}
	if m.ctx.Err() != nil {
		m.abort(context.Cause(m.ctx))
	}
	if m.current >= m.limit.Load() {
		panic(halt{})
	}
	if !m.hired {
		m.hired = true
		m.hireHelpers()
	}
}

func (m *machine) accountSometimes() {
	if m.unaccounted >= accountEvery {
		m.account()
	}
}

// runApart runs clusters that have nothing to do with each other, one after the other.
func (m *machine) runApart() {
	for {
		first, end := m.deal()
		if first >= end {
			return
		}
		for cluster := first; cluster < end; cluster++ {
			if cluster >= m.limit.Load() {
				return
			}
			m.current = cluster
			m.advance(m.start(cluster))
		}
	}
}

// runTogether runs clusters in order, and starts more, as many as the device would hold, while some wait for others.
func (m *machine) runTogether() {
	var waiting []*cluster
	for next, quiet := int64(0), 0; next < m.clusters || len(waiting) > 0; quiet++ {
		before := m.progress
		waiting = slices.DeleteFunc(waiting, m.advance)
		for ; next < m.clusters && len(waiting) < m.resident; next++ {
			if c := m.start(next); !m.advance(c) {
				waiting = append(waiting, c)
			}
		}
		if m.progress != before {
			quiet = 0
		} else if quiet > patience {
			waiting[0].reportDeadlock(m.clusters - next)
		}
	}
}

// advance runs a cluster until it is done, which it reports, or may be waiting for another.
func (m *machine) advance(c *cluster) (done bool) {
	for quiet := 0; c.liveBlocks > 0; quiet++ {
		before := m.progress
		yielded := c.round()
		m.accountSometimes()
		if yielded && c.communicates {
			break
		}
		if m.progress != before {
			quiet = 0
		} else if quiet > patience {
			c.reportDeadlock(0)
		}
	}
	if m.failed {
		panic(halt{})
	}
	if c.liveBlocks == 0 {
		m.spare = append(m.spare, c)
	}
	return c.liveBlocks == 0
}
