package differential

import (
	"flag"
	"testing"

	"github.com/kspec-go/kspec/internal/testenv"
)

var recordTo = flag.String("record", "", "write the GPU's answers to this `file`")

func TestAgreesWithGPU(t *testing.T) {
	gpu, emulated := testenv.GPU(t), emulator(t)
	info := gpu.Info()
	if info.Arch != 90 {
		t.Skipf("needs a GPU of sm_90, not sm_%d", info.Arch)
	}
	r := newRecording(info.Model, info.Driver)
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
