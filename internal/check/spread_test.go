package check_test

import (
	"context"
	"sync"
	"testing"

	"github.com/kspec-go/kspec/fixtures"
	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
	"github.com/kspec-go/kspec/internal/testenv"
)

// poolMember is an emulator under a GPU's name. Its first launch waits for the other members' first.
type poolMember struct {
	device.Device
	id   string
	meet func()
}

func (m *poolMember) Info() device.Info {
	info := m.Device.Info()
	info.ID, info.Memory = m.id, 1<<30
	return info
}

func (m *poolMember) Run(ctx context.Context, launch *device.Launch) (*device.Outcome, error) {
	m.meet()
	return m.Device.Run(ctx, launch)
}

func TestSpreadRunsEachCaseOnOneGPUAndTheGPUsAtOnce(t *testing.T) {
	testenv.Compiler(t)
	cases, err := check.List("../../kernels/cuda/add.cu", check.Options{Seed: 1, Shapes: []fixtures.Shape{{100}}, Inputs: fixtures.Families()[:1]})
	if err != nil {
		t.Fatal(err)
	}
	var busy sync.WaitGroup
	opened := []device.Device{emu.New(emu.Config{})}
	for _, id := range []string{"cuda:0", "cuda:1"} {
		busy.Add(1)
		opened = append(opened, &poolMember{emu.New(emu.Config{}), id, sync.OnceFunc(func() { busy.Done(); busy.Wait() })})
	}
	wait := check.Spread(t.Context(), cases[:4], opened)
	ran := map[string]int{}
	for _, c := range cases[:4] {
		for _, r := range wait(c) {
			if ran[r.Column()]++; r.Status != result.Pass || r.Name != c.Name {
				t.Errorf("%s: got %+v", c.Name, r)
			}
		}
	}
	if len(ran) != 2 || ran["emu"] != 4 || ran["cuda:all"] != 4 {
		t.Errorf("the cases ran on %v", ran)
	}
}
