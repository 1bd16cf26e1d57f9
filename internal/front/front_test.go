package front

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/check"
	"github.com/kspec-go/kspec/reporters"
)

func TestEachFormatRecognisesItsOwnFilesAndNoOthers(t *testing.T) {
	report, err := reporters.ReadFile("../../framework/result/testdata/schema1.json")
	if err != nil {
		t.Fatal(err)
	}
	formats := slices.Concat([]Format{Results, junit, html, markdown, Coverage}, BenchmarkFormats)
	for _, written := range formats {
		path := filepath.Join(t.TempDir(), "report")
		if err := reporters.WriteFile(path, written.Write, report); err != nil {
			t.Fatal(err)
		}
		for _, reader := range formats {
			if got := reader.Recognises(path); got != (reader.Flag == written.Flag) {
				t.Errorf("--%s says %v of what --%s wrote", reader.Flag, got, written.Flag)
			}
		}
	}
}

func TestOnlyAPassMissesWhatAReportWasToShow(t *testing.T) {
	for status, isError := range map[result.Status]bool{result.Pass: true, result.Error: false} {
		reports := Reports{files: []*reportFile{{Coverage, filepath.Join(t.TempDir(), "lines.info")}}}
		if err := reports.Write(&result.Report{Cases: []result.Case{{Status: status}}}); (err != nil) != isError {
			t.Errorf("%s: got %v", status, err)
		}
	}
}

// A flag that Args forgot would be missing from replays, and shards that differ in it would merge.
func TestArgsGivesBackEveryFlag(t *testing.T) {
	want := strings.Fields(`--dtype float16 --shape 3x5 --input large --layout transposed --seed 0 --set TILE=4
		--against old.cu --golden case.npz -I inc -D A=1 --link lib.cu --arch sm_80 --fast-math --thorough`)
	var options check.Options
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	NewOverrides(set)
	Kernel(set, &options)
	Search(set, &options)
	if err := set.Parse(want); err != nil {
		t.Fatal(err)
	}
	set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed && flag.Name != "device" && flag.Name != "save" {
			t.Errorf("this test lacks --%s", flag.Name)
		}
	})
	if diff := cmp.Diff(want, Args(options)); diff != "" {
		t.Error(diff)
	}
}
