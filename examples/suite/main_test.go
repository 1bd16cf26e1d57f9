package kernels_test

import (
	"os"
	"testing"
)

// TestMain writes no reports, which would replace those of kspec's own specs. A copy of this suite does without it.
func TestMain(m *testing.M) {
	if err := os.Setenv("KSPEC_OUT", ""); err != nil {
		panic(err)
	}
	m.Run()
}
