package cudart_test

import (
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/host"
)

func TestDependentLaunches(t *testing.T) {
	t.Parallel()
	// Each scenario has the start of its race, or none if it is right.
	races := map[string]string{
		"neverWaits": "launch 2", "waitsLate": "launch 2 reads",
		"waitsLateAfterBarrier": "launch 2 reads", "callsEarly": "launch 2 reads",
		"loadsWeightsEarly": "", "specialised": "", "pipelined": "",
		"clearsWhatWasRead": "", "clearsEarly": "launch 2 writes",
		"updatesOwnEarly": "", "updatesLate": "launch 2 reads",
		"chainHolds": "", "chainOverlaps": "launch 3 reads .*which launch 1 writes",
		"forkWaits": "", "forkWaitsLate": "launch 3 reads",
		"childWaits": "", "childWaitsLate": "launch 3 reads",
	}
	for _, flag := range []string{"-O3", "-G"} {
		program := build(t, "dependent.cu", flag)
		for scenario, race := range races {
			t.Run(scenario+flag, func(t *testing.T) {
				if got := run(t, host.Options{}, program, scenario); race == "" {
					got.expect(t, result.Pass, "", "")
				} else {
					got.expect(t, result.Fail, "", "race: "+race+".*must call cudaGridDependencySynchronize")
				}
			})
		}
	}
}
