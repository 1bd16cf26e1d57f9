package conformance

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
)

// Forever is how long the kernel "linger" runs in a test that must stop it.
const Forever = uint64(15 * time.Second)

func testRefusals(t *testing.T, dev device.Device) {
	for want, spoil := range map[string]func(*device.Launch){
		"grid.x is 0":     func(l *device.Launch) { l.Grid[0] = 0 },
		"grid.y is 65536": func(l *device.Launch) { l.Grid[1] = 65536 },
		"2048 threads":    func(l *device.Launch) { l.Block = device.Dim3{64, 32, 1} },
		"shared memory":   func(l *device.Launch) { l.Shared = int64(dev.Info().SharedPerBlock) + 1 },
		"cluster":         func(l *device.Launch) { l.Grid, l.Cluster = linear(3), linear(2) },
	} {
		l := Launch(t, "nothing")
		spoil(l)
		if finding := fail(t, dev, l, result.BadLaunch); !strings.Contains(finding.Message, want) {
			t.Errorf("no %q in %q", want, finding.Message)
		}
	}
}

func testCooperativeTooLarge(t *testing.T, dev device.Device) {
	l := Launch(t, "nothing")
	l.Grid, l.Block, l.Cooperative = linear(3*int64(dev.Info().SMs)), linear(1024), true
	fail(t, dev, l, result.BadLaunch)
}

func testAssert(t *testing.T, dev device.Device) {
	finding := fail(t, dev, Launch(t, "insist"), result.Assert)
	if finding.File != "k.cu" || finding.Line != 12 || !strings.Contains(finding.Message, "n > 0") {
		t.Errorf("got %+v, want n > 0 at k.cu:12", finding)
	}
}

func testTrap(t *testing.T, dev device.Device) {
	fail(t, dev, Launch(t, "halt"), result.DeviceFault)
}

func testWildAddress(t *testing.T, dev device.Device) {
	fail(t, dev, Launch(t, "poke", uint64(4096)), result.OutOfBounds)
}

// testOverrun stores just past the guard band, where a GPU's usual allocator would have put the next buffer.
func testOverrun(t *testing.T, dev device.Device) {
	l := Launch(t, "poke", output(32))
	l.Args[0].Pointers[0].Offset = l.Buffers[0].Size()
	l.Buffers = append(l.Buffers, Words(device.Scratch, 0))
	fail(t, dev, l, result.OutOfBounds)
}

func testMisaligned(t *testing.T, dev device.Device) {
	l := Launch(t, "poke", output(2))
	l.Args[0].Pointers[0].Offset += 4
	fail(t, dev, l, result.Misaligned)
}

func testTimeout(t *testing.T, dev device.Device) {
	l := Launch(t, "linger", Forever)
	l.Timeout = 100 * time.Millisecond
	if outcome, err := dev.Run(t.Context(), l); !errors.Is(err, device.ErrTimeout) {
		t.Errorf("got %+v and the error %v, want a time-out", outcome, err)
	}
	stillWorks(t, dev)
}

func testCancellation(t *testing.T, dev device.Device) {
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(100*time.Millisecond, cancel).Stop()
	if outcome, err := dev.Run(ctx, Launch(t, "linger", Forever)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %+v and the error %v, want a cancellation", outcome, err)
	}
	stillWorks(t, dev)
}
