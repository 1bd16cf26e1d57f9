package machine_test

import (
	"os"
	"testing"

	"github.com/kspec-go/kspec/internal/host/machine"
)

func TestTheHostsOwnWritesDefineManagedMemory(t *testing.T) {
	p := newProgram(t)
	x, y := p.alloc(machine.Managed, words), p.alloc(machine.Managed, words)
	p.must(p.host.store(x, 0, make([]byte, 2*words)))
	p.launch(p.Legacy(), "add", words/2, x, y)
	p.must(p.SyncDevice())
	p.expect()
	p.launch(p.Legacy(), "add", words, x, y)
	p.expect()
	p.must(p.SyncDevice())
	p.expect("uninitialised: reads byte 64 of allocation 1", "is left in managed memory")
}

func TestPagesAreClosedUntilTheHostHasWaited(t *testing.T) {
	p := newProgram(t)
	x, y, s := p.alloc(machine.Pinned, words), p.alloc(machine.Pinned, words), p.NewStream(true)
	want := func(input, output machine.Protection) {
		t.Helper()
		p.must(p.Settle())
		if got := p.host.protection; got[pageOf(x)] != input || got[pageOf(y)] != output {
			t.Errorf("the pages are %v and %v", got[pageOf(x)], got[pageOf(y)])
		}
	}
	p.launch(s, "add", words-1, x, y)
	want(machine.ReadOnly, machine.Closed)
	p.must(p.SyncStream(p.Legacy()))
	want(machine.ReadOnly, machine.Closed)
	p.must(p.SyncStream(s))
	want(machine.Open, machine.Open)

	p.copyAsync(s, y, p.zeroed(), words)
	want(machine.Open, machine.Closed)
	if !p.HostFault(y + 8) {
		t.Error("the host may not go on")
	}
	p.expect("race: the host's code accesses byte 8 of allocation 2, which the copy writes, and has not waited")
	want(machine.Open, machine.Open)
}

func TestTheHostsFaultsAreExplained(t *testing.T) {
	p := newProgram(t)
	device, pinned, freed := p.zeroed(), p.alloc(machine.Pinned, 1), p.alloc(machine.Managed, 1)
	p.must(p.Free(freed))
	for address, want := range map[uint64]string{
		device + 4:                        "out-of-bounds: the host's code accesses byte 4 of allocation 1, which is device memory",
		freed:                             "out-of-bounds: the host's code accesses byte 0 of allocation 3, which has been freed",
		pinned + uint64(os.Getpagesize()): "out-of-bounds: the host's code accesses",
		pageable:                          "",
	} {
		if p.HostFault(address) {
			t.Errorf("%#x is to be tried again", address)
		}
		p.expect(want)
	}
	retries := 0
	for retries < 1e5 && p.HostFault(pinned) {
		retries++
	}
	if retries < 256 || retries == 1e5 {
		t.Errorf("a fault on an open page, which many threads can have at once, is tried %d times", retries)
	}
}

func TestAPageThatWorkUsesInPartIsClosedToo(t *testing.T) {
	const untouched = 4 * words
	for name, test := range map[string]struct {
		kind       machine.Kind
		words      int64
		protection machine.Protection
		offset     uint64
		want       string
	}{
		"a result":         {machine.Managed, 1e4, machine.Closed, 4, "race: the host's code accesses byte 4 "},
		"a pinned result":  {machine.Pinned, 2 * words, machine.Closed, 4, "race: the host's code accesses byte 4 "},
		"other bytes":      {machine.Managed, 1e4, machine.Closed, untouched, ""},
		"a file's buffer":  {machine.Pinned, 1e4, machine.Open, untouched, ""},
		"an input, beside": {machine.Managed, 1e4, machine.Closed, 2 * untouched, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t)
			y := p.alloc(test.kind, test.words)
			x := y + min(2*untouched, uint64(2*test.words))
			p.must(p.host.store(y, int64(x-y), make([]byte, 4*words)))
			p.launch(p.Legacy(), "add", words, x, y)
			p.must(p.Settle())
			if got := p.host.protection[pageOf(y)]; got != test.protection || !p.HostFault(y+test.offset) {
				t.Errorf("the page is %v, or the host may not go on", got)
			}
			p.expect(test.want)
			if p.must(p.Settle()); p.host.protection[pageOf(y)] != machine.Open {
				t.Error("the page stays closed")
			}
		})
	}
}

func TestALaunchIsNotSkippedAfterTheHostsOwnWrite(t *testing.T) {
	p := newProgram(t)
	x, y := p.alloc(machine.Pinned, words), p.zeroed()
	for range 4 {
		p.launch(p.Legacy(), "add", words, x, y)
	}
	p.must(p.SyncDevice())
	p.must(p.host.store(x, 0, []byte{5}))
	if p.launch(p.Legacy(), "add", words, x, y).Repeated || p.download(y, 1) != 6 {
		t.Error("it was skipped")
	}
}

func TestPagesStayOpenForAKernelThatSignalsTheHost(t *testing.T) {
	for kernel, want := range map[string]machine.Protection{"count": machine.Closed, "announce": machine.Open} {
		p := newProgram(t)
		y := p.alloc(machine.Pinned, 1)
		p.launch(p.Legacy(), kernel, 1, 0, y)
		p.must(p.Settle())
		if got := p.host.protection[pageOf(y)]; got != want {
			t.Errorf("after %s the page is %v", kernel, got)
		}
	}
}
