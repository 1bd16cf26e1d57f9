package differential

import (
	"flag"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/device"
	"github.com/kspec-go/kspec/internal/emu"
)

var recordMatricesTo = flag.String("record-matrices", "", "write the GPU's answers on matrices to this `file`")

func recordedMatrices(t *testing.T) *recording {
	t.Helper()
	r, err := loadRecording("testdata/h200-matrices.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func answerOn(t *testing.T, d device.Device, p *matrixProbe, operands []byte) answer {
	t.Helper()
	a, err := p.run(t.Context(), d, operands)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestMatricesAgreeWithRecording(t *testing.T) {
	r, probes := recordedMatrices(t), tensorCoreProbes()
	if len(r.Digests) != len(probes) {
		t.Errorf("there are %d records for %d probes", len(r.Digests), len(probes))
	}
	devices := map[string]device.Device{"vector": emulator(t), "portable": emu.New(emu.Config{Portable: true})}
	for _, p := range probes {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			operands := p.operands()
			if digest(operands) != r.Operands[p.name] {
				t.Fatal("the operands are not those of the recording: record again")
			}
			for path, d := range devices {
				if digest(answerOn(t, d, p, operands)) != r.Digests[p.name] {
					t.Errorf("on the %s path, the results are not those of the %s; a run on a GPU names them", path, r.Model)
				}
			}
		})
	}
}

func TestMatricesAgreeWithGPU(t *testing.T) {
	gpu, emulated := hopper(t), emulator(t)
	r := newRecording(gpu.Info().Model, gpu.Info().Driver)
	for _, p := range tensorCoreProbes() {
		operands := p.operands()
		want := answerOn(t, gpu, p, operands)
		r.Operands[p.name], r.Digests[p.name] = digest(operands), digest(want)
		if err := p.differences(answerOn(t, emulated, p, operands), want); err != nil {
			t.Error(err)
		}
	}
	if *recordMatricesTo != "" {
		if err := r.save(*recordMatricesTo); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMatrixComparisonCanFail(t *testing.T) {
	r, d := recordedMatrices(t), emulator(t)
	impostors := map[string][2]string{
		"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32":         {"f16", "bf16"},
		"mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32.satfinite": {".satfinite", ""},
		"wmma.load.b.sync.aligned.row.m16n16k16.shared.f16":         {"row", "col"},
	}
	for _, p := range tensorCoreProbes() {
		change, found := impostors[p.name]
		if !found {
			continue
		}
		delete(impostors, p.name)
		operands := p.operands()
		right := answerOn(t, d, p, operands)
		p.code = strings.ReplaceAll(p.code, change[0], change[1])
		if wrong := answerOn(t, d, p, operands); digest(wrong) == r.Digests[p.name] || p.differences(wrong, right) == nil {
			t.Errorf("%s passes with %q for %q", p.name, change[1], change[0])
		}
	}
	if len(impostors) != 0 {
		t.Errorf("there are no probes for %v", impostors)
	}
}
