package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/framework/result"
	"github.com/kspec-go/kspec/internal/testenv"
	"github.com/kspec-go/kspec/reporters"
)

const root = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// manualPage is a page whose examples are compared with the real output, or rewritten under -update.
type manualPage struct{ path, text string }

func readPage(t *testing.T, name string) *manualPage {
	text, err := os.ReadFile(filepath.Join(root, name))
	must(t, err)
	return &manualPage{filepath.Join(root, name), string(text)}
}

// expect wants the page to show got between the lead and the end of the code block.
func (p *manualPage) expect(t *testing.T, lead, got string) {
	before, rest, found := strings.Cut(p.text, lead)
	shown, after, _ := strings.Cut(rest, "```")
	switch {
	case !found:
		t.Errorf("%s lacks %q", p.path, lead)
	case incidental.ReplaceAllString(shown, "") == incidental.ReplaceAllString(got, ""):
	case *update:
		p.text = before + lead + got + "```" + after
		must(t, os.WriteFile(p.path, []byte(p.text), 0o644))
	default:
		t.Errorf("%s shows:\n%s\nbut the output is:\n%s\nIf that is right, run `go test ./internal/cli -update`.", p.path, shown, got)
	}
}

var (
	// incidental figures change with the machine, or with any tuning of the search.
	incidental   = regexp.MustCompile(`[\d.]+ (s\)|values|trials|large trials)`)
	emptyFigure  = regexp.MustCompile(`Inf ULP|by \+Inf|Inf of|\b1 of 1\b`)
	shownCommand = regexp.MustCompile("```console\n\\$ kspec (check .*)\n")
)

func TestTheManualShowsRealChecks(t *testing.T) {
	testenv.Compiler(t)
	for _, name := range []string{"README.md", "docs/check.md"} {
		page := readPage(t, name)
		examples := shownCommand.FindAllStringSubmatch(page.text, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", name)
		}
		for _, example := range examples {
			cmd := exec.CommandContext(t.Context(), "kspec", strings.Fields(example[1])...)
			cmd.Dir, cmd.Env = root, environment()
			output, _ := cmd.CombinedOutput()
			page.expect(t, example[0], string(output))
		}
	}
}

func TestTheReadmeShowsTheRealExample(t *testing.T) {
	source, err := os.ReadFile(filepath.Join(root, "examples/softmax.cu"))
	must(t, err)
	readPage(t, "README.md").expect(t, "```cuda\n", string(source))

	testenv.Compiler(t)
	cmd := exec.CommandContext(t.Context(), "kspec", "check", "examples/softmax.cu", "--input=randn", "--shape=512x128,37x781")
	cmd.Dir, cmd.Env = root, environment()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("the example should pass the usual test: %v\n%s", err, output)
	}
}

func TestEveryKindOfFindingHasAnExample(t *testing.T) {
	declarations, err := os.ReadFile(filepath.Join(root, "framework/result/finding.go"))
	must(t, err)
	page := readPage(t, "docs/findings.md")
	for _, kind := range regexp.MustCompile(`Kind = "(.*)"`).FindAllStringSubmatch(string(declarations), -1) {
		if !strings.Contains(page.text, "### `"+kind[1]+"`\n") {
			t.Errorf("%s is missing", kind[1])
		}
	}
}

func TestTheExamplesOfFindings(t *testing.T) {
	testenv.Compiler(t)
	page := readPage(t, "docs/findings.md")
	for section := range strings.SplitSeq(page.text, "\n### `") {
		kind, _, _ := strings.Cut(section, "`\n")
		_, rest, found := strings.Cut(section, "```cuda\n")
		source, _, _ := strings.Cut(rest, "```")
		if !found {
			continue
		}
		t.Run(kind, func(t *testing.T) {
			if result.Kind(kind) == result.Nondeterministic {
				testenv.GPU(t)
				findExample(t, result.Nondeterministic, source, "cuda")
				return
			}
			f := findExample(t, result.Kind(kind), source, "emu")
			f.Replay = ""
			if f.Line == 0 {
				f.File = ""
			}
			if emptyFigure.MatchString(f.String()) {
				t.Errorf("a figure says nothing:\n%v", f)
			}
			page.expect(t, source+"```\n\n```text\n", f.String()+"\n")
		})
	}
}

func findExample(t *testing.T, kind result.Kind, source, device string) result.Finding {
	cmd := exec.CommandContext(t.Context(), "kspec", "check", "k.cu", "--json", "r.json", "--device", device)
	cmd.Dir, cmd.Env = t.TempDir(), environment()
	must(t, os.WriteFile(filepath.Join(cmd.Dir, "k.cu"), []byte(source), 0o644))
	output, _ := cmd.CombinedOutput()
	report, err := reporters.ReadFile(filepath.Join(cmd.Dir, "r.json"))
	must(t, err)
	findings := report.Cases[0].Findings
	at := slices.IndexFunc(findings, func(f result.Finding) bool { return f.Kind == kind })
	if at < 0 || findings[at].Warning != cmd.ProcessState.Success() {
		t.Fatalf("%v:\n%s", cmd.ProcessState, output)
	}
	return findings[at]
}
