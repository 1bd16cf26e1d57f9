package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/device/conformance"
)

// beside keeps several goroutines launching until trouble has returned. None may notice it.
func beside(t *testing.T, dev device.Device, trouble func()) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	var others sync.WaitGroup
	for own := range uint64(8) {
		others.Go(func() {
			for ctx.Err() == nil {
				out := conformance.Words(device.InOut, 0, 0, own)
				outcome, err := dev.Run(t.Context(), conformance.Launch(t, "poke", out))
				if err != nil || outcome.Failed() || outcome.Printed != "" {
					t.Errorf("a bystander got %+v and the error %v", outcome, err)
					return
				}
				conformance.WantWords(t, out, 7, 0, own)
			}
		})
	}
	trouble()
	stop()
	others.Wait()
}

func TestTroubleReachesOnlyTheLaunchThatCausedIt(t *testing.T) {
	onBoth(t, func(t *testing.T, dev device.Device) {
		beside(t, dev, func() {
			if outcome, err := dev.Run(t.Context(), conformance.Launch(t, "insist")); err != nil || outcome.Findings[0].Kind != result.Assert || outcome.Findings[0].Line == 0 {
				t.Errorf("got %+v and %v, want an assertion with its line", outcome, err)
			}
			slow := conformance.Launch(t, "linger", conformance.Forever)
			slow.Timeout = 50 * time.Millisecond
			if _, err := dev.Run(t.Context(), slow); !errors.Is(err, device.ErrTimeout) {
				t.Errorf("got %v, want a time-out", err)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := dev.Run(ctx, conformance.Launch(t, "linger", conformance.Forever)); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the context's error", err)
			}
		})
	})
}

func TestWhatALaunchPrintsStaysItsOwn(t *testing.T) {
	dev := openFake(t)
	beside(t, dev, func() {
		for range 50 {
			if outcome, err := dev.Run(t.Context(), conformance.Launch(t, "say", uint32(0))); err != nil || outcome.Printed != fmt.Sprintln("said", 0) {
				t.Errorf("got %+v and %v", outcome, err)
			}
		}
	})
}
