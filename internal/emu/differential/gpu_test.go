package differential

import (
	"flag"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/testenv"
)

var recordTo = flag.String("record", "", "write the GPU's answers to this `file`")

func hopper(t *testing.T) device.Device {
	gpu := testenv.GPU(t)
	if arch := gpu.Info().Arch; arch != 90 {
		t.Skipf("needs a GPU of sm_90, not sm_%d", arch)
	}
	return gpu
}

func TestAgreesWithGPU(t *testing.T) {
	gpu, emulated := hopper(t), emulator(t)
	r := newRecording(gpu.Info().Model, gpu.Info().Driver)
	for _, b := range suite() {
		want := answersOf(t, b, gpu)
		r.add(b, want)
		t.Run(b.name, func(t *testing.T) {
			for i, got := range answersOf(t, b, emulated) {
				compareLive(t, b.probes[i], got, want[i])
			}
		})
	}
	if *recordTo != "" {
		if err := r.save(*recordTo); err != nil {
			t.Fatal(err)
		}
	}
}

func compareLive(t *testing.T, p *probe, emulated, hardware answer) {
	t.Helper()
	if p.bound == nil {
		if err := p.differences(emulated, hardware); err != nil {
			t.Error(err)
		}
		return
	}
	for name, a := range map[string]answer{"emulator": emulated, "GPU": hardware} {
		if worst, err := p.worst(p.values(a)); err != nil {
			t.Errorf("on the %s, %v", name, err)
		} else {
			t.Logf("%s on the %s: %v", p.name, name, worst)
		}
	}
	compareCoarseness(t, p, p.sample(emulated), p.sample(hardware))
}
