package emu

import (
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/emu/program"
	"github.com/kspec-go/kspec/internal/emu/race"
	"github.com/kspec-go/kspec/internal/emu/simd"
)

// transfer is one lane's asynchronous copy. It moves its bytes at once, as an agent of the race checker:
// no right kernel can tell when they moved, and one that could tell has a race.
type transfer struct {
	warp *warp
	step *program.Step
	lane int

	reader, writer race.Agent
	// run is room for the span at hand.
	run span
	// carried is in the order of the shared memory that it comes from or goes to. old is room for a reduction.
	carried, old payload
}

// transferOf returns the worker's one transfer, which keeps its storage.
func (w *warp) transferOf(s *program.Step) *transfer {
	t := &w.worker.transfer
	t.warp, t.step = w, s
	w.worker.version++
	return t
}

func (t *transfer) operand(index int) uint64 {
	return t.warp.registers.get(t.step.Sources[index], t.lane)
}

func (t *transfer) fatal(kind result.Kind, format string, args ...any) {
	t.warp.log.fatal(t.warp.finding(kind, t.step, t.lane, format, args...))
}

func (t *transfer) start(agent *race.Agent, a *program.Access, channel int) {
	if t.warp.attempt.checksRaces {
		agent.Start(t.warp.order, a.Site, t.lane, channel)
	}
}

// read takes size bytes of a span to a place in the payload.
func (t *transfer) read(from *span, place, size int) {
	w := t.warp
	if w.races.watches(from.region) {
		w.races.report(t.reader.Read(&from.page.Shadow, from.at, size), from)
	}
	t.carried.take(w, t.step, from, place, size)
}

// write is the inverse of read.
func (t *transfer) write(to *span, place, size int) {
	w, data := t.warp, t.carried.data[place:place+size]
	if !w.memory.mayWrite(t.step, to, data) {
		return
	}
	if w.races.watches(to.region) {
		change := race.Change{Data: data, Before: to.page.Data}
		w.races.report(t.writer.Write(&to.page.Shadow, to.at, &change), to)
	}
	t.carried.put(w, to, place, size)
}

// copySmall performs cp.async. A lane reads as many bytes as it asks for, and the rest are zeros.
func (t *transfer) copySmall(lanes uint32) {
	w, s, to := t.warp, t.step, t.step.Access
	w.undefined.checkAddress(s, s.Sources[0], lanes)
	w.undefined.checkAddress(s, s.Sources[1], lanes)
	w.undefined.checkCount(s.Sources[2], lanes)
	for t.lane = range simd.EachLane(lanes) {
		size := t.operand(2)
		if size > uint64(to.Size) {
			t.fatal(result.OutOfBounds, "copies %d bytes into a place for %d", size, to.Size)
		}
		t.carried.reset(to.Size)
		at := span{lane: t.lane, lanes: 1}
		if size != 0 {
			w.memory.resolve(s, to.From, t.operand(1)+uint64(to.From.Offset), int(size), &at)
			if at.region.CanRace() {
				t.start(&t.reader, to.From, 0)
			}
			t.read(&at, 0, int(size))
			w.worker.unlock()
		}
		w.memory.resolveLane(s, t.lane, &at)
		t.start(&t.writer, to, 0)
		t.write(&at, 0, to.Size)
	}
}
