package machine_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/host/machine"
)

func TestBadCallsAreFound(t *testing.T) {
	copies := func(p *program, c machine.Copy) error { return p.Copy(p.Legacy(), c) }
	for want, call := range map[string]func(p *program, x uint64) error{
		"out-of-bounds: a copy writes 4 bytes past the end of allocation 1": func(p *program, x uint64) error {
			return copies(p, copyOf(x, pageable, words+1))
		},
		"out-of-bounds: a copy reads 4 bytes before the start": func(p *program, x uint64) error {
			return copies(p, copyOf(pageable, x-4, 1))
		},
		"out-of-bounds: a copy reads far more than allocation 1 has; is its size negative?": func(p *program, x uint64) error {
			return copies(p, copyOf(pageable, x, -1))
		},
		"out-of-bounds: a copy reads byte 0 of allocation 1, which has been freed": func(p *program, x uint64) error {
			return errors.Join(p.Free(x), copies(p, copyOf(pageable, x, 1)))
		},
		"out-of-bounds: a memset writes 8 bytes past the end": func(p *program, x uint64) error {
			return p.Fill(p.Legacy(), machine.Fill{To: machine.Place{Address: x, Pitch: 64}, Width: 8, Height: 3, Pattern: []byte{0}})
		},
		"bad-call: a copy writes 0x500000000000, which is not device memory": func(p *program, x uint64) error {
			c := copyOf(pageable, x, 1)
			c.Direction = machine.HostToDevice
			return copies(p, c)
		},
		"bad-call: a copy reads rows of 8 bytes, but their pitch is 4": func(p *program, x uint64) error {
			c := copyOf(x, pageable, 2)
			c.Height, c.To.Pitch, c.From.Pitch = 2, 8, 4
			return copies(p, c)
		},
		"bad-call: a copy reads a null pointer":           func(p *program, x uint64) error { return copies(p, copyOf(x, 0, 1)) },
		"bad-call: frees allocation 1 twice":              func(p *program, x uint64) error { return errors.Join(p.Free(x), p.Free(x)) },
		"bad-call: frees byte 4 of allocation 1":          func(p *program, x uint64) error { return p.Free(x + 4) },
		"bad-call: frees 0x500000000000, which CUDA":      func(p *program, _ uint64) error { return p.Free(pageable) },
		"bad-call: frees allocation 1, which is device m": func(p *program, x uint64) error { return p.Free(x, machine.Pinned) },
	} {
		t.Run(want, func(t *testing.T) {
			p := newProgram(t)
			p.At(machine.SiteAt("main.cu", 5))
			if err := call(p, p.zeroed()); !errors.Is(err, machine.ErrInvalid) {
				t.Errorf("the error is %v", err)
			}
			p.expect(want, "main.cu:5")
		})
	}
}

func TestAnOverlappingCopyIsFound(t *testing.T) {
	p := newProgram(t)
	x := p.zeroed()
	p.must(errors.Join(p.Free(0), p.Copy(p.Legacy(), copyOf(x+8, x, 2))))
	p.expect()
	p.must(p.Copy(p.Legacy(), copyOf(x+4, x, 2)))
	p.expect("bad-call: a copy of 8 bytes overlaps itself")
}

func TestAFindingNamesTheKernelsLineTheLaunchAndTheAllocation(t *testing.T) {
	p := newProgram(t)
	y := p.zeroed()
	p.At(machine.SiteAt("main.cu", 1))
	x := p.zeroed()
	p.At(machine.SiteAt("main.cu", 2))
	p.must(p.Free(x))
	p.At(machine.SiteAt("main.cu", 3))
	if outcome := p.launch(p.Legacy(), "add", words, x, y); outcome.Ended != "" || p.download(y, words) != 1 {
		t.Errorf("it did not go on: %+v", outcome)
	}
	p.expect("out-of-bounds: reads byte 0 of allocation 2, which has been freed", "kernels.cu:20",
		"launch 1, add<<<(1,1,1), (32,1,1)>>>, was issued to the default stream at main.cu:3",
		"allocation 2 is 128 bytes of device memory, made at main.cu:1; it was freed at main.cu:2")
}

func TestWhatWouldEndALaunchOnAGPU(t *testing.T) {
	p := newProgram(t)
	if outcome := p.launch(p.Legacy(), "copy", words, pageable, p.zeroed()); outcome.Ended != result.OutOfBounds {
		t.Errorf("got %+v", outcome)
	}
	p.expect("out-of-bounds: reads the global address 0x500000000000")
	if outcome := p.launch(p.Legacy(), "copy", 2048, 0, 0); !outcome.Refused || outcome.Ended != "" {
		t.Errorf("got %+v", outcome)
	}
	p.expect("bad-launch: ")
}

func TestRowsKeepTheirPitches(t *testing.T) {
	p := newProgram(t)
	x := p.zeroed()
	copy(p.host.memory, "ab.cd.ef.gh")
	p.must(p.Copy(p.Legacy(), machine.Copy{
		To: machine.Place{Address: x, Pitch: 4, SlicePitch: 12}, From: machine.Place{Address: pageable, Pitch: 3, SlicePitch: 6},
		Width: 2, Height: 2, Depth: 2,
	}))
	p.download(x, 5)
	if got := bytes.ReplaceAll(p.host.memory[:20], []byte{0}, []byte("_")); string(got) != "ab__cd______ef__gh__" {
		t.Errorf("got %s", got)
	}
}

func TestKernelsWorkOnRegisteredMemory(t *testing.T) {
	p := newProgram(t)
	p.must(p.Register(pageable, 4*words))
	p.host.memory[4] = 5
	p.launch(p.Legacy(), "add", words, pageable, pageable)
	if p.host.memory[4] != 6 || !errors.Is(p.Register(pageable+4, 4), machine.ErrOverlap) {
		t.Errorf("got %v", p.host.memory[:8])
	}
	p.must(p.Unregister(pageable))
	p.expect()
	p.launch(p.Legacy(), "add", words, pageable, pageable)
	p.expect("out-of-bounds: ")
}

func TestMemoryHasALimit(t *testing.T) {
	p := newProgram(t)
	first := p.alloc(machine.Device, limit/4)
	if _, err := p.Alloc(machine.Device, 1<<50); !errors.Is(err, machine.ErrOutOfMemory) || p.ledger.Starved() != nil {
		t.Errorf("no GPU has so much, but got %v and %v", err, p.ledger.Starved())
	}
	if _, err := p.Alloc(machine.Device, 1); !errors.Is(err, machine.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
	if err := p.ledger.Starved(); err == nil || !strings.Contains(err.Error(), "--memory") {
		t.Errorf("got %v", err)
	}
	if _, err := p.try(p.Legacy(), "evens", 1, 0, 0); err == nil {
		t.Error("the use of the null pointer was judged")
	}
	p.expect()
	p.must(p.Free(first))
	p.alloc(machine.Device, limit/4)
}

func TestAResetFreesMemoryAndVariablesStartAnew(t *testing.T) {
	p := newProgram(t)
	counter := func() uint32 {
		a, err := p.module.Variable("counter")
		p.must(err)
		return p.download(a.Address, 1)
	}
	p.launch(p.Legacy(), "count", 3, 0, p.zeroed())
	before := counter()
	p.must(p.Reset())
	if free, _ := p.Memory(); before != 10 || counter() != 7 || free != limit {
		t.Errorf("the counter went from %d to %d, and %d bytes are free", before, counter(), free)
	}
}
