package emu

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/ptx"
)

// scout follows the index arithmetic of each block's first thread, up to its first global store. It touches no memory,
// waits for nothing and goes once through each loop, so its device.Sketch is a guess, and never a finding.
type scout struct {
	program *program.Program
	// tileLoop is the one loop that it does go round, or nil.
	tileLoop *program.Loop
	// What memory would have given is unknown, and 0.
	registers []uint32
	unknown   []bool
	// firstPredicate has, for each step, the number of the first that it may compute.
	firstPredicate []int

	sketch device.Sketch
	job    job
	jobs   []job
	work   int64
}

// job tells apart what blocks do, or the trips of their loops over tiles.
type job struct {
	// addresses is a hash of those in global memory.
	addresses uint64
	// place is linear in the indices of its first global store, or 0 if there is none.
	place uint64
}

func (l *launch) scout() (*device.Outcome, error) {
	s, most := newScout(l), l.request.Emulation.MaxWork
	b := &block{worker: &worker{launch: l}}
	for b.ordinal = 1; b.ordinal <= l.grid.blocks(); b.ordinal++ {
		b.index, b.rank = l.grid.blockIndex(b.ordinal), int(b.ordinal-1)%l.grid.clusterSize
		for _, preset := range l.kernel.ofBlock {
			s.registers[preset.reg] = uint32(b.register(preset))
		}
		if s.follow(most); s.work > most {
			return nil, fmt.Errorf("%w: the scout took more than %d steps", device.ErrWorkLimit, most)
		}
	}
	s.sketch.Jobs, s.sketch.Oddities = len(s.jobs), odditiesOf(s.jobs)
	return &device.Outcome{Sketch: &s.sketch, Work: s.work}, nil
}

func odditiesOf(jobs []job) (found device.Oddity) {
	distinct := map[job]bool{}
	var places []uint64
	var sum uint64
	for _, j := range jobs {
		if distinct[j] && j != (job{}) {
			found |= device.Twins
		}
		if distinct[j] = true; j.place != 0 {
			places, sum = append(places, j.place), sum+j.place
		}
	}
	if len(places) > 0 && len(places) < len(jobs) {
		found |= device.Idlers
	}
	if len(places) > 0 && 2*sum != uint64(len(places))*(slices.Min(places)+slices.Max(places)) {
		found |= device.Lopsided
	}
	return found
}

func newScout(l *launch) *scout {
	p := l.program
	s := &scout{program: p, registers: make([]uint32, p.Registers), unknown: make([]bool, p.Registers)}
	for i, preset := range p.Presets {
		s.registers[preset.Reg] = l.uniforms[i]
	}
	predicates := 0
	for at := range p.Steps {
		s.firstPredicate = append(s.firstPredicate, predicates)
		predicates += len(partsOf(p.Steps, at))
	}
	s.sketch.Outcomes = make([]int, 2*predicates)
	if l.request.Emulation.Scout == device.ScoutTrips {
		// A tile has a loop of its own, and is stored.
		isOverTiles := func(loop *program.Loop) bool {
			mayStore := func(step program.Step) bool {
				return step.Access != nil && step.Access.Writes && step.Access.MayBeGlobal()
			}
			return loop.Nested > 0 && slices.ContainsFunc(p.Steps[loop.Start:loop.End], mayStore)
		}
		if i := slices.IndexFunc(p.Loops, isOverTiles); i >= 0 {
			s.tileLoop = p.Loops[i]
		}
	}
	return s
}

// partsOf returns the steps of a batch, or else the step itself.
func partsOf(steps []program.Step, at int) []program.Step {
	if batch := steps[at].Batch; batch != nil {
		return batch.Steps
	}
	return steps[at : at+1]
}

// follow goes through one block.
func (s *scout) follow(mostWork int64) {
	steps, trips := s.program.Steps, 0
	for at := 0; at < len(steps) && s.work <= mostWork && (s.tileLoop != nil || s.job.place == 0); at++ {
		step := &steps[at]
		if s.tileLoop != nil && step.Loop == s.tileLoop && (s.admits(step) || s.job != job{}) {
			s.endJob()
			trips++
		}
		switch {
		case !s.admits(step):
		case step.Op == program.Exit:
			at = len(steps)
		case step.Op != program.Branch:
			parts := partsOf(steps, at)
			for i := range parts {
				s.perform(&parts[i], s.firstPredicate[at]+i)
			}
			s.work += int64(len(parts))
		case step.Target > at || s.tileLoop != nil && step.Loop == s.tileLoop:
			at = step.Target - 1
		}
		s.work++
	}
	if trips == 0 || s.job != (job{}) {
		s.endJob()
	}
}

func (s *scout) endJob() {
	s.jobs, s.job = append(s.jobs, s.job), job{}
}

func (s *scout) admits(step *program.Step) bool {
	return step.Guard == program.Zero || (s.registers[step.Guard] != 0) != step.Negated
}

func (s *scout) perform(step *program.Step, predicate int) {
	var results [2]uint64
	unknown := true
	switch {
	case !s.admits(step):
		return
	case step.Op == program.Arith:
		results, unknown = s.evaluate(step, predicate)
	case step.Op == program.Collective && step.Variant != program.SyncWarp:
		// Kernels use these to find a warp's index, or to choose its first lane.
		results, unknown = [2]uint64{s.get(step.Sources[1]), uint64(truth(true))}, s.unknown[step.Sources[1].Lo]
	case step.Access != nil:
		s.access(step)
	}
	for i, v := range step.Dests {
		result := results[min(i, 1)]
		s.registers[v.Hi], s.registers[v.Lo] = uint32(result>>32), uint32(result)
		s.unknown[v.Hi], s.unknown[v.Lo] = unknown, unknown
	}
}

func (s *scout) get(v program.Value) uint64 {
	return uint64(s.registers[v.Hi])<<32 | uint64(s.registers[v.Lo])
}

func (s *scout) evaluate(step *program.Step, predicate int) (results [2]uint64, unknown bool) {
	if slices.ContainsFunc(step.Sources, func(v program.Value) bool { return s.unknown[v.Lo] }) {
		return results, true
	}
	var in [4]uint64
	for i, v := range step.Sources {
		in[i] = s.get(v) & (1<<step.Arith.Sources[i].Bits() - 1)
	}
	results[0], results[1] = step.Arith.Eval(in[0], in[1], in[2], in[3])
	if step.Arith.Dests[0] == "pred" {
		s.sketch.Outcomes[2*predicate+int(results[0]&1)]++
	}
	for i, t := range step.Arith.Dests {
		if t == "pred" {
			results[i] = uint64(truth(results[i] != 0))
		}
	}
	return results, false
}

func (s *scout) access(step *program.Step) {
	const prime, pitch = 0x100000001b3, 4099
	a, operands := step.Access, step.Sources
	if len(operands) == 0 {
		return
	}
	isGlobal := spaceOf(a, s.get(operands[0])) == ptx.Global
	switch {
	case a.From != nil:
		// A copy also has its source, or coordinates.
	case isGlobal:
		operands = operands[:1]
	default:
		return
	}
	for _, v := range operands {
		s.job.addresses = (s.job.addresses^s.job.addresses>>32)*prime + s.get(v)
	}
	if !isGlobal || !a.Writes || s.job.place != 0 {
		return
	}
	for _, coordinate := range operands[min(program.BulkCoordinates, len(operands)):] {
		s.job.place = s.job.place*pitch + s.get(coordinate)
	}
	s.job.place += s.get(operands[0])
}
