package machine_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kspec-go/kspec/internal/host/machine"
)

func TestUndefinedBytesAreFollowedToTheHost(t *testing.T) {
	for name, test := range map[string]struct {
		kernel string
		count  int64
		want   string
	}{
		"computed":          {"add", words, "uninitialised: reads byte 0 of allocation 1 before anything writes it, and the value reaches byte 0 of allocation 4, which is copied"},
		"only moved":        {"copy", words, "warning: uninitialised: reads byte 0 of allocation 1"},
		"doubled":           {"shift", 1, "uninitialised: "},
		"moved by a byte":   {"shift", 8, "warning: uninitialised: "},
		"from shared":       {"spill", words, "uninitialised: reads byte 0 of shared variable tile"},
		"perhaps a padding": {"spill", 1, "warning: uninitialised: "},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t)
			x, y, z, last := p.alloc(machine.Device, words), p.zeroed(), p.zeroed(), p.zeroed()
			p.launch(p.Legacy(), test.kernel, test.count, x, y)
			p.copyAsync(p.Legacy(), z, y, words)
			p.launch(p.Legacy(), "copy", words, z, last)
			p.must(p.SyncDevice())
			p.expect()
			p.download(last, words)
			p.expect(test.want, "launch 1, "+test.kernel)
		})
	}
}

func TestWhatNeverReachesTheHostIsNoFault(t *testing.T) {
	p := newProgram(t)
	x, y := p.alloc(machine.Device, words), p.alloc(machine.Device, words)
	p.copyAsync(p.Legacy(), x, pageable, words/2)
	p.launch(p.Legacy(), "add", words, x, y)
	p.download(y, words/2)
	p.fill(p.Legacy(), y, 0)
	p.download(y, words)
	p.expect()
	p.download(x, words)
	p.expect("warning: uninitialised: byte 64 of allocation 1 is copied to the host, but nothing wrote it", "64 of the 128")
}

func TestALibraryPassesUndefinedBytesOn(t *testing.T) {
	p := newProgram(t)
	x, y := p.alloc(machine.Device, words), p.zeroed()
	p.At(machine.SiteAt("main.cu", 8))
	p.must(p.Compute(p.Legacy(), "gemm", func(op *machine.Operation) error {
		data, err := op.Read(x, 8)
		p.must(err)
		return op.Write(y+4, data)
	}))
	p.download(y, 1)
	p.expect()
	p.download(y, 2)
	p.expect("uninitialised: gemm reads byte 0 of allocation 1 before anything writes it", "main.cu:8")
}

func TestCopiesCarryEachBytesState(t *testing.T) {
	const size = 3*4096 + 100
	p, random := newProgram(t), rand.New(rand.NewPCG(1, 2))
	addresses := [2]uint64{p.alloc(machine.Device, size/4), p.alloc(machine.Device, size/4)}
	undefined := [2][]bool{slices.Repeat([]bool{true}, size), slices.Repeat([]bool{true}, size)}
	for range 300 {
		side, length := random.IntN(2), 1+random.IntN(1<<random.IntN(14))
		to, from := random.IntN(size-length), random.IntN(size-length)
		target := addresses[side] + uint64(to)
		switch choice := random.IntN(3); choice {
		case 0:
			p.must(p.Write(target, make([]byte, length)))
			clear(undefined[side][to : to+length])
		case 1:
			p.must(p.Undefine(target, int64(length), nil))
			copy(undefined[side][to:], slices.Repeat([]bool{true}, length))
		default:
			c := copyOf(target, addresses[1-side]+uint64(from), 0)
			c.Width = int64(length)
			p.must(p.Copy(p.Legacy(), c))
			copy(undefined[side][to:], undefined[1-side][from:from+length])
		}
		runs, err := p.UndefinedRuns(addresses[side], size)
		p.must(err)
		got := make([]bool, size)
		for _, run := range runs {
			copy(got[run.Offset:], slices.Repeat([]bool{true}, int(run.Size)))
		}
		if !slices.Equal(got, undefined[side]) {
			t.Fatalf("after %d bytes at %d, the runs are %v", length, to, runs)
		}
	}
}

func TestConstantsAreFollowedButKernelsMayNotWriteThem(t *testing.T) {
	p := newProgram(t)
	x, y := p.zeroed(), p.zeroed()
	p.copyAsync(p.Legacy(), p.weight(), p.alloc(machine.Device, 1), 1)
	p.launch(p.Legacy(), "add", words, x, y)
	p.download(y, 1)
	p.expect("uninitialised: ", "is copied to the host")
	p.launch(p.Legacy(), "copy", 1, x, p.weight())
	p.expect("out-of-bounds: launch 2 writes byte 0 of const", "only the host may write")
}
