// Package conformance is the one suite that the emulator and the CUDA worker must both pass. It needs no compiler,
// and each of its kernels ends by itself, so it is safe on a shared GPU.
package conformance

import (
	"testing"

	"github.com/kspec-go/kspec/internal/device"
)

// Run tests a device, with one subtest for each behaviour.
func Run(t *testing.T, dev device.Device) {
	for _, c := range []struct {
		name string
		test func(*testing.T, device.Device)
	}{
		{"info", testInfo},
		{"scalars", testScalars},
		{"struct", testStruct},
		{"three dimensions", testThreeDimensions},
		{"dynamic shared memory", testDynamicShared},
		{"fresh globals", testFreshGlobals},
		{"clusters", testClusters},
		{"cooperative", testCooperative},
		{"printf", testPrintf},
		{"text as saved", testTextAsSaved},
		{"several goroutines", testSeveralGoroutines},
		{"refused launches", testRefusals},
		{"cooperative grid too large", testCooperativeTooLarge},
		{"assert", testAssert},
		{"trap", testTrap},
		{"wild address", testWildAddress},
		{"overrun", testOverrun},
		{"misaligned", testMisaligned},
		{"time-out", testTimeout},
		{"cancellation", testCancellation},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(t, dev) })
	}
}
