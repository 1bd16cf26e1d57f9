// Command tally reads the output of `go test -json` and the specs' results.json, and shows what failed.
// It also fails on every skip whose reason does not start "needs a GPU", so that CI cannot go green by skipping.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/framework/result"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go test -json ./... | tally RESULTS.json")
		os.Exit(2)
	}
	if err := run(os.Stdin, os.Args[1], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "tally:", err)
		os.Exit(1)
	}
}

// needsGPU matches a spec's reason, or a test's after the position that the testing package adds.
var needsGPU = regexp.MustCompile(`(?m)^(\s*\S+\.go:\d+: )?needs a GPU`)

type tally struct {
	out                                      io.Writer
	passed, failed, gpuSkipped, otherSkipped int
	packageFailed                            bool
}

func run(events io.Reader, resultsPath string, out io.Writer) error {
	t := &tally{out: out}
	err := t.tests(events)
	err = errors.Join(err, t.specs(resultsPath))
	fmt.Fprintf(out, "%d skipped for want of a GPU\n%d passed, %d failed, %d skipped\n", t.gpuSkipped, t.passed, t.failed, t.gpuSkipped+t.otherSkipped)
	if t.failed > 0 || t.packageFailed {
		err = errors.Join(err, errors.New("tests failed"))
	}
	if t.otherSkipped > 0 {
		err = errors.Join(err, fmt.Errorf("%d skipped for another reason than a GPU", t.otherSkipped))
	}
	return err
}

func (t *tally) tests(events io.Reader) error {
	type key struct{ Package, Test string }
	running := map[key][]string{}
	for decoder := json.NewDecoder(bufio.NewReader(events)); ; {
		var event struct {
			key
			Action, Output string
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		switch event.Action {
		case "output":
			running[event.key] = append(running[event.key], event.Output)
		case "build-output":
			fmt.Fprint(t.out, event.Output)
		case "pass", "fail", "skip":
			t.finish(event.Package, event.Test, event.Action, strings.Join(running[event.key], ""))
			delete(running, event.key)
		}
	}
	// Tests that a crash or a time-out cut short.
	for _, output := range running {
		fmt.Fprint(t.out, strings.Join(output, ""))
	}
	return nil
}

func (t *tally) finish(pkg, test, action, output string) {
	switch {
	case test == "":
		t.packageFailed = t.packageFailed || action == "fail"
		fmt.Fprint(t.out, strings.TrimPrefix(output, "PASS\n"))
	case action == "pass":
		t.passed++
	case action == "skip":
		t.skip(pkg+" "+test, output)
	default:
		t.failed++
		fmt.Fprint(t.out, output)
	}
}

func (t *tally) specs(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var report result.Report
	if err := json.Unmarshal(data, &report); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	t.passed += report.Count(result.Pass)
	t.failed += report.Count(result.Fail) + report.Count(result.Error)
	for _, c := range report.Cases {
		if c.Status == result.Skip {
			t.skip(c.Name, c.Reason)
		}
	}
	return nil
}

func (t *tally) skip(name, reason string) {
	if needsGPU.MatchString(reason) {
		t.gpuSkipped++
		return
	}
	t.otherSkipped++
	fmt.Fprintf(t.out, "must not skip: %s\n%s\n", name, reason)
}
