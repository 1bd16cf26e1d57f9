package machine_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/internal/host/machine"
)

func TestWhichLaunchesOfALoopAreSkipped(t *testing.T) {
	const turns = 10
	for name, test := range map[string]struct {
		before      func(p *program, turn byte, x, y uint64)
		inPlace     bool
		skips, last int
	}{
		"the same again":      {skips: turns - 2, last: 1},
		"output set again":    {before: func(p *program, _ byte, _, y uint64) { p.fill(p.Legacy(), y, 9) }, skips: turns - 2, last: 1},
		"in place, set again": {func(p *program, _ byte, _, y uint64) { p.fill(p.Legacy(), y, 9) }, true, turns - 2, 10},
		"in place":            {inPlace: true, last: turns},
		"another input":       {before: func(p *program, turn byte, x, _ uint64) { p.fill(p.Legacy(), x, turn) }, last: turns},
		"another constant": {last: turns, before: func(p *program, turn byte, _, _ uint64) {
			p.host.memory[0] = turn
			p.copyAsync(p.Legacy(), p.weight(), pageable, 1)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t)
			x, y := p.zeroed(), p.zeroed()
			if test.inPlace {
				x = y
			}
			for turn := range byte(turns) {
				if test.before != nil {
					test.before(p, turn, x, y)
				}
				p.launch(p.Legacy(), "add", words, x, y)
			}
			if skips, last := p.ledger.Progress().Repeats, int(p.download(y, words)); skips != test.skips || last != test.last {
				t.Errorf("%d were skipped, and the result is %d", skips, last)
			}
			p.expect()
		})
	}
}

func TestSkippingHidesNoFault(t *testing.T) {
	for want, spoil := range map[string]func(p *program, x, y uint64){
		"out-of-bounds: ": func(p *program, x, _ uint64) { p.must(p.Free(x)) },
		"uninitialised: ": func(p *program, x, _ uint64) { p.must(p.Undefine(x, 4, nil)) },
		"race: ": func(p *program, x, _ uint64) {
			p.must(p.SyncDevice())
			other := p.NewStream(true)
			p.fill(other, x, 1)
			p.fill(other, x, 0)
		},
	} {
		p := newProgram(t)
		x, y := p.zeroed(), p.zeroed()
		for range 4 {
			p.launch(p.Legacy(), "add", words, x, y)
		}
		spoil(p, x, y)
		p.launch(p.Legacy(), "add", words, x, y)
		p.download(y, words)
		p.expect(want)
	}
}

func TestSkippingChangesNoResult(t *testing.T) {
	p, random := newProgram(t), rand.New(rand.NewPCG(3, 4))
	addresses, model := []uint64{p.zeroed(), p.zeroed()}, []uint32{0, 0}
	for range 500 {
		from, to := random.IntN(2), random.IntN(2)
		switch choice := random.IntN(3); choice {
		case 0:
			p.fill(p.Legacy(), addresses[to], 0)
			model[to] = 0
		default:
			p.launch(p.Legacy(), []string{1: "copy", 2: "add"}[choice], words, addresses[from], addresses[to])
			model[to] = model[from] + uint32(choice-1)
		}
		if got := []uint32{p.download(addresses[0], 1), p.download(addresses[1], 1)}; !slices.Equal(got, model) {
			t.Fatalf("got %v, want %v", got, model)
		}
	}
	if p.ledger.Progress().Repeats == 0 {
		t.Error("nothing was skipped")
	}
}

// BenchmarkLaunch sets a launch that is skipped beside one that runs.
func BenchmarkLaunch(b *testing.B) {
	const threads = 1024
	for name, apart := range map[string]uint64{"runs": 0, "skipped": 4 * threads} {
		b.Run(name, func(b *testing.B) {
			p := newProgram(b)
			x := p.alloc(machine.Device, 2*threads)
			p.must(p.Write(x, make([]byte, 8*threads)))
			for b.Loop() {
				p.launch(p.Legacy(), "add", threads, x, x+apart)
			}
		})
	}
}
