package testenv

import (
	"errors"
	"os"
	"testing"

	"github.com/kspec-go/kspec/internal/cuda"
	"github.com/kspec-go/kspec/internal/device"
)

// GPU opens the first GPU until the end of the test. Where there is none it skips the test,
// or fails it if KSPEC_REQUIRE_GPU is 1.
func GPU(t testing.TB) device.Device {
	t.Helper()
	gpu, err := cuda.Open(t.Context(), 0)
	if errors.Is(err, cuda.ErrNoGPU) && os.Getenv("KSPEC_REQUIRE_GPU") != "1" {
		t.Skipf("needs a GPU: %v", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { gpu.Close() })
	return gpu
}
