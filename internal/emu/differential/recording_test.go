package differential

import (
	"sync"
	"testing"

	"github.com/kspec-go/kspec/internal/emu/arith"
)

// suite is shared so that each table is made once.
var suite = sync.OnceValue(func() []*batch { return batches(allProbes()) })

func recorded(t *testing.T) *recording {
	t.Helper()
	r, err := loadRecording("testdata/h100.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func probesByName(t *testing.T) map[string]*probe {
	t.Helper()
	probes := map[string]*probe{}
	for _, b := range suite() {
		for _, p := range b.probes {
			if probes[p.name] != nil {
				t.Fatalf("two probes are called %q", p.name)
			}
			probes[p.name] = p
		}
	}
	return probes
}

func TestEveryFormIsRecorded(t *testing.T) {
	r, probes, forms := recorded(t), probesByName(t), arith.Forms()
	for _, op := range forms {
		if probes[op.Form] == nil {
			t.Errorf("%s has no probe", op.Form)
		}
	}
	for name, p := range probes {
		if _, exact := r.Digests[name]; exact != (p.bound == nil) || !exact && len(r.Samples[name]) == 0 {
			t.Errorf("%s is not recorded", name)
		}
	}
	if records := len(r.Digests) + len(r.Samples); records != len(probes) {
		t.Errorf("there are %d records for %d probes", records, len(probes))
	}
	t.Logf("%d exact and %d approximate register forms, and %d other probes",
		len(forms)-len(r.Samples), len(r.Samples), len(probes)-len(forms))
}

func TestRecordingIsWithinDocumentedError(t *testing.T) {
	probes := probesByName(t)
	for name, sample := range recorded(t).Samples {
		if _, err := probes[name].worst(sampled(sample)); err != nil {
			t.Error(err)
		}
	}
}
