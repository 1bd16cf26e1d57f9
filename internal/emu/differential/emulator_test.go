package differential

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

func emulator(t *testing.T) device.Device {
	d := emu.New(emu.Config{})
	t.Cleanup(func() { d.Close() })
	return d
}

func answersOf(t *testing.T, b *batch, d device.Device) []answer {
	t.Helper()
	answers, err := b.run(t.Context(), d)
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

func TestAgreesWithRecording(t *testing.T) {
	r, d := recorded(t), emulator(t)
	for _, b := range suite() {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			answers := answersOf(t, b, d)
			if err := r.check(b, answers); err != nil {
				t.Error(err)
			}
			for i, p := range b.probes {
				if p.bound != nil {
					compareCoarseness(t, p, p.sample(answers[i]), r.Samples[p.name])
				}
			}
		})
	}
}

// weakSpots are the magnitudes of argument at which kernels come to grief on the hardware's approximations.
var weakSpots = map[string][][2]float64{
	"sin":  {{0, 0x1p-20}, {0x1p-20, 0x1p-8}, {0.1, 7}, {30, 1e4}},
	"cos":  {{0.5, 7}, {30, 1e4}},
	"lg2":  {{0.9, 1.1}, {0, 0.5}, {2, math.MaxFloat32}},
	"tanh": {{0x1p-10, 0.25}, {0.25, 4}},
}

// compareCoarseness checks that the emulator is nowhere much worse than the hardware, and not much better in its weak spots.
func compareCoarseness(t *testing.T, p *probe, emulated, hardware []uint64) {
	t.Helper()
	got, _ := p.worst(sampled(emulated))
	if want, _ := p.worst(sampled(hardware)); got.share > 1.5*want.share {
		t.Errorf("%s: the emulator's worst is %v, but the hardware's is %v", p.name, got, want)
	}
	opcode, _, _ := strings.Cut(p.name, ".")
	for _, spot := range weakSpots[opcode] {
		total := func(sample []uint64) (sum float64) {
			p.misses(sampled(sample), func(m miss) {
				if spot[0] < math.Abs(m.x) && math.Abs(m.x) < spot[1] {
					sum += m.distance
				}
			})
			return sum
		}
		if ratio := total(emulated) / total(hardware); !(1/2.5 < ratio && ratio < 1.5) {
			t.Errorf("%s: from %g to %g the emulator's error is %.2f times the hardware's", p.name, spot[0], spot[1], ratio)
		}
	}
}

// faulty flips bits in one byte of each launch's answers.
type faulty struct {
	device.Device
	at   int
	flip byte
}

func (f faulty) Run(ctx context.Context, launch *device.Launch) (*device.Outcome, error) {
	outcome, err := f.Device.Run(ctx, launch)
	launch.Buffers[1].Data[f.at] ^= f.flip
	return outcome, err
}

func TestComparisonCanFail(t *testing.T) {
	r, d, probes := recorded(t), emulator(t), probesByName(t)
	alone := func(p probe) *batch { return batches([]*probe{&p})[0] }
	for _, c := range []struct{ form, impostor string }{
		{"add.rz.f32", "add.rn.f32"},
		{"mul.rn.ftz.f32", "mul.rn.f32"},
		{"max.NaN.f16", "max.f16"},
		{"setp.lt.f64", "setp.ltu.f64"},
		{"shf.l.wrap.b32", "shf.l.clamp.b32"},
		{"cvt.rna.tf32.f32", "cvt.rn.tf32.f32"},
		{"ex2.approx.f32", "ex2.approx.ftz.f32"},
		{"div.full.f32", "div.approx.f32"},
	} {
		swapped := *probes[c.form]
		swapped.code = strings.Replace(swapped.code, c.form, c.impostor, 1)
		if b := alone(swapped); r.check(b, answersOf(t, b, d)) == nil {
			t.Errorf("%s passes for %s", c.impostor, c.form)
		}
	}

	exact, rowOfOne := alone(*probes["fma.rn.f32"]), 2
	right, wrong := answersOf(t, exact, d), answersOf(t, exact, faulty{d, 4 * 5000, 1})
	if r.check(exact, right) != nil || r.check(exact, wrong) == nil {
		t.Error("the recording does not tell one wrong bit")
	}
	if err := exact.probes[0].differences(wrong[0], right[0]); err == nil || !strings.Contains(err.Error(), "row 5000") {
		t.Errorf("the live comparison says %v of one wrong bit in row 5000", err)
	}
	approximate := alone(*probes["ex2.approx.f32"])
	if r.check(approximate, answersOf(t, approximate, faulty{d, 4 * rowOfOne, 2})) != nil ||
		r.check(approximate, answersOf(t, approximate, faulty{d, 4 * rowOfOne, 3})) == nil {
		t.Error("2^1 must pass at two ulps from 2, and fail at three")
	}
}
