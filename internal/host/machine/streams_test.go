package machine_test

import (
	"testing"

	"github.com/kspec-go/kspec/internal/host/machine"
)

type streams struct{ legacy, blocking, other, nonBlocking *machine.Stream }

func (p *program) streams() streams {
	return streams{p.Legacy(), p.NewStream(false), p.NewStream(false), p.NewStream(true)}
}

func TestWhatOrdersTwoLaunches(t *testing.T) {
	type pair struct{ writer, reader *machine.Stream }
	apart := func(s streams) pair { return pair{s.blocking, s.other} }
	tests := map[string]struct {
		streams func(streams) pair
		between func(*program, pair)
		races   bool
	}{
		"nothing":                      {streams: apart, races: true},
		"one stream":                   {streams: func(s streams) pair { return pair{s.nonBlocking, s.nonBlocking} }},
		"legacy, then blocking":        {streams: func(s streams) pair { return pair{s.legacy, s.blocking} }},
		"blocking, then legacy":        {streams: func(s streams) pair { return pair{s.blocking, s.legacy} }},
		"legacy, then non-blocking":    {streams: func(s streams) pair { return pair{s.legacy, s.nonBlocking} }, races: true},
		"non-blocking, then legacy":    {streams: func(s streams) pair { return pair{s.nonBlocking, s.legacy} }, races: true},
		"work in legacy between":       {streams: apart, between: func(p *program, _ pair) { p.Record(p.Legacy()) }},
		"an event":                     {streams: apart, between: func(p *program, s pair) { p.Wait(s.reader, p.Record(s.writer)) }},
		"an event the wrong way round": {apart, func(p *program, s pair) { p.Wait(s.writer, p.Record(s.reader)) }, true},
		"an event never recorded":      {apart, func(p *program, s pair) { p.Wait(s.reader, nil) }, true},
		"waiting for the writer":       {streams: apart, between: func(p *program, s pair) { p.must(p.SyncStream(s.writer)) }},
		"waiting for the reader":       {apart, func(p *program, s pair) { p.must(p.SyncStream(s.reader)) }, true},
		"waiting for an event":         {streams: apart, between: func(p *program, s pair) { p.must(p.SyncEvent(p.Record(s.writer))) }},
		"waiting for the device":       {streams: apart, between: func(p *program, _ pair) { p.must(p.SyncDevice()) }},
		"a free":                       {streams: apart, between: func(p *program, _ pair) { p.must(p.Free(p.alloc(machine.Device, 1))) }},
		"a chain of events": {streams: apart, between: func(p *program, s pair) {
			third := p.NewStream(true)
			p.Wait(third, p.Record(s.writer))
			p.Wait(s.reader, p.Record(third))
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t)
			x, y, z, s := p.zeroed(), p.zeroed(), p.zeroed(), test.streams(p.streams())
			p.launch(s.writer, "add", words, x, y)
			if test.between != nil {
				test.between(p, s)
			}
			p.launch(s.reader, "copy", words, y, z)
			if test.races {
				p.expect("race: launch 2 reads byte 0 of allocation 2, which launch 1 writes at kernels.cu:21", "kernels.cu:10")
			}
			p.expect()
		})
	}
}

func TestAnEventHasOnlyTheWorkBeforeIt(t *testing.T) {
	p := newProgram(t)
	x, y, s := p.zeroed(), p.zeroed(), p.streams()
	early := p.Record(s.blocking)
	p.launch(s.blocking, "add", words, x, y)
	p.Wait(s.other, early)
	p.launch(s.other, "copy", words, y, p.alloc(machine.Device, words))
	p.expect("race: launch 2 ", "launch 1, add<<<(1,1,1), (32,1,1)>>>, was issued to stream 1")
}

func TestWhichAccessesOfTwoStreamsConflict(t *testing.T) {
	type buffers struct{ x, y, z uint64 }
	tests := map[string]struct {
		run  func(p *program, a, b *machine.Stream, in buffers)
		want string
	}{
		"two reads": {run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "add", words, in.x, in.y)
			p.launch(b, "add", words, in.x, in.z)
		}},
		"alternate words": {run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "evens", words/2, 0, in.y)
			p.launch(b, "evens", words/2, 0, in.y+4)
		}},
		"atomics": {run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "count", words, 0, in.y)
			p.launch(b, "count", words, 0, in.y)
		}},
		"one word in common": {want: "race: launch 2 writes byte 64 of allocation 2", run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "add", 17, in.x, in.y)
			p.launch(b, "copy", 16, in.x, in.y+64)
		}},
		"the same values": {want: "warning: same-value-race", run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "add", words, in.x, in.y)
			p.launch(b, "add", words, in.x, in.y)
		}},
		"a memset and an atomic": {want: "race: launch 1 writes byte 0 of allocation 2, which the memset writes", run: func(p *program, a, b *machine.Stream, in buffers) {
			p.fill(a, in.y, 1)
			p.launch(b, "count", words, 0, in.y)
		}},
		"a copy of a result": {want: "race: the copy reads byte 0 of allocation 2, which launch 1 writes", run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "add", words, in.x, in.y)
			p.copyAsync(b, pageable, in.y, words)
		}},
		"a copy over an input": {want: "race: the copy writes byte 0 of allocation 1, which launch 1 reads", run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "add", words, in.x, in.y)
			p.host.memory[0] = 1
			p.copyAsync(b, in.x, pageable, words)
		}},
		"a constant in use": {want: "race: the copy writes byte 0 of const", run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "add", words, in.x, in.y)
			p.host.memory[0] = 1
			p.copyAsync(b, p.weight(), pageable, 1)
		}},
		"an early free": {want: "race: the free frees byte 0 of allocation 1, which launch 1 reads", run: func(p *program, a, b *machine.Stream, in buffers) {
			p.launch(a, "add", words, in.x, in.y)
			p.must(p.FreeAsync(b, in.x))
		}},
		"a free in order": {run: func(p *program, a, _ *machine.Stream, in buffers) {
			p.launch(a, "add", words, in.x, in.y)
			p.must(p.FreeAsync(a, in.x))
		}},
		"an early use": {want: "race: launch 1 writes byte 0 of allocation 4, which the allocation allocates", run: func(p *program, a, b *machine.Stream, in buffers) {
			fresh, err := p.AllocAsync(a, 4*words)
			p.must(err)
			p.launch(b, "add", words, in.x, fresh.Address)
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t)
			test.run(p, p.NewStream(true), p.NewStream(true), buffers{p.zeroed(), p.zeroed(), p.zeroed()})
			p.expect(test.want)
		})
	}
}

func TestWhichCopiesTheHostWaitsFor(t *testing.T) {
	p := newProgram(t)
	x, y, z, other := p.zeroed(), p.zeroed(), p.zeroed(), p.NewStream(true)
	p.host.memory[0] = 1
	p.must(p.Copy(p.Legacy(), copyOf(x, pageable, words)))
	p.launch(other, "copy", words, x, z)
	p.expect()
	p.must(p.Copy(p.Legacy(), copyOf(y, x, words)))
	p.launch(other, "copy", words, y, z)
	p.expect("race: launch 2 reads byte 0 of allocation 2, which the copy writes")
}

func TestAKernelThatMayWaitForAnotherStreamIsNotBlamed(t *testing.T) {
	p := newProgram(t)
	flag := p.zeroed()
	if _, err := p.try(p.NewStream(true), "await", 1, flag, 0); err == nil {
		t.Error("it was judged")
	}
	p.expect()
	p.launch(p.Legacy(), "await", 1, flag, 0)
	p.expect("hang: ")
}

func TestTimesAreSaidToBeMadeUp(t *testing.T) {
	p := newProgram(t)
	first, second := p.Record(p.Legacy()), p.Record(p.Legacy())
	if elapsed, notes := p.Elapsed(first, second), p.ledger.Report().LeftOut; elapsed <= 0 || len(notes) != 1 {
		t.Errorf("got %v and %q", elapsed, notes)
	}
}
