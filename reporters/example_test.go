package reporters_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/reporters"
)

// The JSON holds the whole report, so any other format can be made from it later.
func ExampleWriteFile() {
	folder, err := os.MkdirTemp("", "reports")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)

	path := filepath.Join(folder, "results.json")
	report := &result.Report{Seed: 7, Cases: []result.Case{{Name: "softmax", Device: "emu", Status: result.Pass}}}
	if err := reporters.WriteFile(path, reporters.JSON, report); err != nil {
		panic(err)
	}
	saved, err := reporters.ReadFile(path)
	if err != nil {
		panic(err)
	}
	fmt.Println(saved.Seed, saved.Verdict())
	// Output: 7 pass
}

// A format of your own is a function. WriteFile takes it like any other.
func ExampleFormat() {
	var verdict reporters.Format = func(w io.Writer, report *result.Report) error {
		_, err := fmt.Fprintf(w, "%s: %s\n", report.Name, report.Verdict())
		return err
	}
	report := &result.Report{Name: "nightly", Cases: []result.Case{{Name: "softmax", Device: "emu", Status: result.Fail}}}
	if err := verdict(os.Stdout, report); err != nil {
		panic(err)
	}
	// Output: nightly: fail
}
