//go:build outside

package triton_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/repotest/manual"
)

// These tests need pytest, pytest-xdist, torch and Triton on the PATH, as `make test-outside` has them.

type outcome struct {
	code   int
	output string
	cases  map[string]result.Case
}

// kspec runs `kspec run` in a folder.
type kspec func(t *testing.T, folder string, args ...string) outcome

func build(t *testing.T) kspec {
	program := filepath.Join(t.TempDir(), "kspec")
	if output, err := exec.Command("go", "build", "-o", program, "../../../cmd/kspec").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return func(t *testing.T, folder string, args ...string) outcome {
		t.Helper()
		saved := filepath.Join(t.TempDir(), "result.json")
		command := exec.Command(program, append([]string{"run", "--json", saved}, args...)...)
		command.Dir = folder
		command.Env = append(os.Environ(), "PYTEST_ADDOPTS=-p no:cacheprovider")
		output, _ := command.CombinedOutput()
		var report result.Report
		if err := json.Unmarshal(read(t, saved), &report); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		o := outcome{command.ProcessState.ExitCode(), string(output), map[string]result.Case{}}
		for _, c := range report.Cases {
			o.cases[c.Name[strings.LastIndex(c.Name, ":")+1:]] = c
		}
		return o
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// verdict is what a test's case must have. The text is part of its finding, or else of its reason.
type verdict struct {
	status result.Status
	kind   result.Kind
	text   string
}

// expect requires the listed verdicts. Every other test must have passed with no finding, or launched nothing.
func (o outcome) expect(t *testing.T, code int, want map[string]verdict) {
	t.Helper()
	for _, name := range slices.Concat(slices.Collect(maps.Keys(o.cases)), slices.Collect(maps.Keys(want))) {
		c := o.cases[name]
		got := verdict{status: c.Status, text: c.Reason}
		if at := len(c.Findings) - 1; at >= 0 {
			got.kind, got.text = c.Findings[at].Kind, c.Findings[at].Message
		}
		v, isListed := want[name]
		if !isListed && (!strings.HasPrefix(name, "test_") || got.text == "it launched no kernel") {
			continue
		}
		if !isListed {
			v.status = result.Pass
		}
		if got.status != v.status || got.kind != v.kind || !strings.Contains(got.text, v.text) {
			t.Errorf("%s: got %v, want %v", name, got, v)
		}
	}
	if o.code != code || t.Failed() {
		t.Fatalf("exit code %d, want %d:\n%s", o.code, code, o.output)
	}
}

func TestUnderPython(t *testing.T) {
	run := build(t)
	for name, test := range map[string]func(*testing.T, kspec){
		"as on an H100": asOnAnH100, "checks": checks, "tuning": tuning, "scripts": scripts, "the manual": theManual,
	} {
		t.Run(name, func(t *testing.T) { test(t, run) })
	}
}

func asOnAnH100(t *testing.T, run kspec) {
	junit, ownCache := filepath.Join(t.TempDir(), "junit.xml"), t.TempDir()
	t.Setenv("TRITON_CACHE_DIR", ownCache)
	o := run(t, "testdata", "--", "pytest", "-n", "2", "--junitxml", junit, "test_triton.py")
	o.expect(t, 1, map[string]verdict{
		"test_wrong_softmax_reads_past_the_end": {result.Fail, result.OutOfBounds, "past the end of x"},
		"test_wrong_accumulates_into_empty":     {result.Fail, result.Uninitialised, "reads out[0] before anything writes"},
		"test_wrong_in_place_shift_races":       {result.Fail, result.Race, "x[128]"},
		"test_wrong_dot_reads_past_k":           {result.Fail, result.OutOfBounds, "past the end of a"},
		"test_wrong_masked_load_without_other":  {result.Fail, result.Uninitialised, "no `other`"},
	})
	for name := range o.cases {
		if !strings.HasPrefix(name, "test_") {
			t.Errorf("%s is counted beside the tests", name)
		}
	}
	if entries, _ := os.ReadDir(ownCache); len(entries) > 0 {
		t.Errorf("the user's cache was given %v", entries)
	}

	type attributes struct {
		Value   string `xml:"value,attr"`
		Message string `xml:"message,attr"`
	}
	type testCase struct {
		Name    string     `xml:"name,attr"`
		Digest  attributes `xml:"properties>property"`
		Failure attributes `xml:"failure"`
	}
	var suite struct {
		Cases []testCase `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal(read(t, junit), &suite); err != nil {
		t.Fatal(err)
	}
	for _, row := range bytes.Split(bytes.TrimSpace(read(t, "testdata/h100.tsv")), []byte("\n"))[1:] {
		fields := strings.Fields(string(row))
		name, digest := fields[0], strings.Trim(fields[2], "-")
		at := slices.IndexFunc(suite.Cases, func(c testCase) bool { return c.Name == name })
		if at < 0 || suite.Cases[at].Digest.Value != digest || o.cases[name].Search == nil {
			t.Fatalf("%s did not launch, or lacks the digest %q: %v", name, digest, suite.Cases)
		}
		for _, f := range o.cases[name].Findings {
			if message := suite.Cases[at].Failure.Message; !strings.Contains(message, "test_triton.py:") ||
				!strings.Contains(message, string(f.Kind)) {
				t.Errorf("pytest's message for %s lacks the line or the kind: %s", name, message)
			}
		}
	}
	const loadOfSoftmax = 26
	isCovered := func(l result.Line) bool { return l.File == "test_triton.py" && l.Line == loadOfSoftmax && l.Hits > 0 }
	if lines := o.cases["test_right_softmax[torch.float32]"].Search.Lines; !slices.ContainsFunc(lines, isCovered) {
		t.Errorf("the coverage lacks the load: %v", lines)
	}
}

func checks(t *testing.T, run kspec) {
	const unwritten = "nothing wrote in y of double_kernel"
	run(t, "testdata", "--", "pytest", "test_device.py", "test_checks.py").expect(t, 1, map[string]verdict{
		"test_unwritten_elements_that_are_read":            {result.Fail, result.UnwrittenOutput, unwritten},
		"test_unwritten_elements_that_are_copied":          {result.Pass, result.UnwrittenOutput, "a copy to the CPU"},
		"test_unwritten_elements_that_are_read_on_the_cpu": {result.Fail, result.UnwrittenOutput, "torch's sum"},
		"test_unwritten_elements_are_nan_to_numpy":         {result.Fail, result.UnwrittenOutput, unwritten},
		"test_a_second_launch_uses_what_the_first_left":    {result.Fail, result.Uninitialised, "reads x[4] before"},
		"test_printing_what_was_computed_from_nothing":     {result.Fail, result.Uninitialised, "reads x[4] before"},
		"test_a_resized_output_is_undefined":               {result.Fail, result.UnwrittenOutput, unwritten},
		"test_one_element_past_a_storage":                  {result.Fail, result.OutOfBounds, "1 element past the end of y"},
		"test_a_caught_fault":                              {result.Fail, result.OutOfBounds, "1 element past the end of x"},
		"test_leaving_a_view":                              {result.Pass, result.OutOfBounds, "outside the view x"},
		"test_a_wrong_result":                              {result.Fail, "", "assert 2.0 == 3"},
		"test_masked_elements_that_are_summed":             {result.Fail, result.Uninitialised, "no `other`"},
		"test_a_table_of_freed_pointers":                   {result.Fail, result.OutOfBounds, "freed"},
		"test_a_graph":                                     {result.Error, "", "CUDA graphs"},
		"test_other_ways_to_get_empty[moved]":              {result.Fail, result.UnwrittenOutput, unwritten},
		"test_other_ways_to_get_empty[copied]":             {result.Fail, result.UnwrittenOutput, unwritten},
		"test_other_ways_to_get_empty[pinned]":             {result.Fail, result.UnwrittenOutput, unwritten},
		"test_other_ways_to_get_empty[new]":                {result.Fail, result.UnwrittenOutput, unwritten},
		"test_other_ways_to_get_empty[resized]":            {result.Fail, result.UnwrittenOutput, unwritten},
		"test_other_ways_to_read[listed]":                  {result.Fail, result.Uninitialised, "torch's tensor reads"},
		"test_other_ways_to_read[saved]":                   {result.Fail, result.Uninitialised, "torch.save reads"},
		"test_other_ways_to_read[pinned]":                  {result.Fail, result.Uninitialised, "reads x[4] before"},
		"test_what_only_a_real_gpu_has":                    {result.Error, "", "needs a real GPU"},
		"test_what_the_cpu_does_not_compute":               {result.Error, "", "ZeroDivisionError"},
		"test_a_flag[raised]":                              {result.Pass, result.Race, "leaves the atomic to one thread"},
		"test_a_flag[counted]":                             {result.Fail, result.Race, "flag[0]"},
		"test_a_flag[raised first]":                        {result.Fail, result.Race, "flag[0]"},
		"test_blocks_that_store_one_value":                 {result.Pass, result.SameValueRace, "y[0]"},
		"test_a_count_that_other_warps_need[128]":          {result.Fail, result.Race, "count[0]"},
		"test_a_collective":                                {result.Error, "", "torch.distributed"},
		"test_a_harmless_mask_is_not_blamed":               {result.Fail, result.Uninitialised, "reads x[4] before"},
		"test_a_sparse_tensor":                             {result.Error, "", "sparse_coo"},
		"test_the_interpreter":                             {result.Error, "", "TRITON_INTERPRET"},
		"test_an_unknown_hook":                             {result.Error, "", "launch_another_way of the driver of Triton"},
	})
}

func tuning(t *testing.T, run kspec) {
	o := run(t, "testdata", "--", "pytest", "test_tuning.py")
	o.expect(t, 0, nil)
	if !strings.Contains(o.output, "--all-configs") {
		t.Errorf("the pass does not say what it left out:\n%s", o.output)
	}
	run(t, "testdata", "--all-configs", "--", "pytest", "test_tuning.py").expect(t, 1, map[string]verdict{
		"test_the_second_sums_too_little":      {result.Fail, "", "assert 64.0 == 100"},
		"test_the_second_writes_too_much":      {result.Fail, result.OutOfBounds, "past the end of y"},
		"test_a_choice_that_is_kept_elsewhere": {result.Error, "", "--all-configs for sum_kernel"},
		"test_a_choice_that_was_never_made":    {result.Error, "", "--all-configs for fill_kernel"},
	})
}

func scripts(t *testing.T, run kspec) {
	run(t, "testdata", "--all-configs", "--", "python", "test_tuning.py").expect(t, 1, map[string]verdict{
		"fill_kernel": {result.Fail, result.OutOfBounds, "past the end of y"},
	})

	// The user's own sitecustomize still runs, and a Triton without our hooks is named.
	folder := t.TempDir()
	files := map[string]string{"sitecustomize.py": "print('own site')", "triton.py": "__version__ = '9.0'"}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PYTHONPATH", folder)
	o := run(t, folder, "--", "python", "-c", "import triton")
	if o.code != 2 || !strings.Contains(o.output, "own site") || !strings.Contains(o.output, "triton 9.0, whose hooks") {
		t.Errorf("exit code %d:\n%s", o.code, o.output)
	}
}

// theManual runs the first console block of the page, whose lines must all be printed.
func theManual(t *testing.T, run kspec) {
	blocks, err := manual.Read("../../../docs/from-pytest.md")
	if err != nil {
		t.Fatal(err)
	}
	block := blocks[slices.IndexFunc(blocks, func(b manual.Block) bool { return b.Language == "console" })]
	command, shown, _ := strings.Cut(block.Text, "\n")
	o := run(t, "../../..", strings.Fields(strings.TrimPrefix(command, "$ kspec run "))...)
	for line := range strings.Lines(shown) {
		if line != "...\n" && !strings.Contains(o.output, line) {
			t.Errorf("the output lacks %q:\n%s", line, o.output)
		}
	}
}
