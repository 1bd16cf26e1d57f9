package manual_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kspec-go/kspec/internal/cli"
	"github.com/kspec-go/kspec/internal/repotest/manual"
	"github.com/kspec-go/kspec/internal/testenv"
)

const root = "../../.."

var update = flag.Bool("update", false, "rewrite the output that console blocks show")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kspec": func() { os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr)) }})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pages has the blocks of each page, by its path from the root.
func pages() map[string][]manual.Block {
	all := map[string][]manual.Block{}
	for _, path := range append(must(filepath.Glob(root+"/docs/*.md")), root+"/README.md") {
		all[strings.TrimPrefix(filepath.ToSlash(path), root+"/")] = must(manual.Read(path))
	}
	return all
}

// TestEveryBlockIsAccountedFor lists, under -v, the blocks that no test covers.
func TestEveryBlockIsAccountedFor(t *testing.T) {
	var uncovered []string
	total := 0
	for page, blocks := range pages() {
		for _, b := range blocks {
			place := fmt.Sprintf("%s:%d", page, b.Line)
			if total++; b.Mark == manual.NotRun {
				first, _, _ := strings.Cut(b.Text, "\n")
				uncovered = append(uncovered, fmt.Sprintf("%s: %.60s  (%s)", place, first, b.Argument))
			}
			if problem := problemOf(page, b); problem != "" {
				t.Errorf("%s: %s", place, problem)
			}
		}
	}
	slices.Sort(uncovered)
	t.Logf("%d of %d blocks are not covered:\n%s", len(uncovered), total, strings.Join(uncovered, "\n"))
}

func problemOf(page string, b manual.Block) string {
	text, err := os.ReadFile(filepath.Join(root, b.Argument))
	switch {
	case b.Mark == "":
		return "no comment says how the block is tested; package manual lists the comments"
	case b.Mark == manual.NotRun && b.Argument != "":
	case b.Mark == manual.Run && slices.Contains([]string{"sh", "console", "python"}, b.Language):
	case b.Mark != manual.Quotes && b.Mark != manual.TestedIn:
		return fmt.Sprintf("the comment %q is unknown, incomplete, or not for a %s block", b.Mark, b.Language)
	case err != nil:
		return err.Error()
	case b.Mark == manual.Quotes && !b.IsQuoteOf(string(text)):
		return "the block is not in " + b.Argument
	case b.Mark == manual.TestedIn && !strings.Contains(string(text), filepath.Base(page)):
		return b.Argument + " does not read the page"
	}
	return ""
}

func TestBlocksRun(t *testing.T) { runPages(t, "sh", "console") }

func runPages(t *testing.T, languages ...string) {
	testenv.Compiler(t)
	for page, blocks := range pages() {
		blocks = slices.DeleteFunc(blocks, func(b manual.Block) bool { return b.Mark != manual.Run || !slices.Contains(languages, b.Language) })
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for _, copied := range []string{"examples", "kernels/cuda"} {
				if err := os.CopyFS(filepath.Join(folder, copied), os.DirFS(filepath.Join(root, copied))); err != nil {
					t.Fatal(err)
				}
			}
			for _, b := range blocks {
				runBlock(t, folder, page, b)
			}
		})
	}
}

func execute(t *testing.T, folder string, words ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "KSPEC_DEVICE=emu", "KSPEC_SEED=")
	output, err := cmd.CombinedOutput()
	return string(output), err
}

var (
	// incidental figures change with the machine, or with any tuning of the search.
	incidental = regexp.MustCompile(`[\d.]+ ?(s|values|trials|large trials)\b`)
	// Whether kspec run reports progress depends on the cache and the clock.
	progress = regexp.MustCompile(`(?m)^kspec: (building|after) .*\n`)
)

func runBlock(t *testing.T, folder, page string, b manual.Block) {
	if interpreter := map[string][]string{"sh": {"bash", "-ec"}, "python": {"python", "-c"}}[b.Language]; interpreter != nil {
		if output, err := execute(t, folder, append(interpreter, b.Text)...); err != nil {
			t.Fatalf("%s:%d: %v\n%s", page, b.Line, err, output)
		}
		return
	}
	var got string
	for line := range strings.Lines(b.Text) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			output, _ := execute(t, folder, "bash", "-c", command) // The output says whether it failed.
			got += line + progress.ReplaceAllString(output, "")
		}
	}
	switch path := filepath.Join(root, page); {
	case incidental.ReplaceAllString(got, "") == incidental.ReplaceAllString(b.Text, ""):
	case *update:
		if err := os.WriteFile(path, []byte(strings.Replace(string(must(os.ReadFile(path))), b.Text+"```", got+"```", 1)), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("%s:%d shows:\n%s\nbut the output is:\n%s\nIf that is right, run `go test ./internal/repotest/manual -update`.", page, b.Line, b.Text, got)
	}
}

func TestStaleBlocksAreCaught(t *testing.T) {
	path := filepath.Join(t.TempDir(), "page.md")
	page := strings.Join([]string{
		"<!-- quotes: LICENSE -->", "```", "MIT   License", "...", "SOFTWARE.", "```",
		"<!-- quotes: LICENSE -->", "```", "SOFTWARE.", "...", "MIT License", "```",
		"<!-- quotes: LICENSE -->", "```", "MIT", "```",
		"<!-- quote: LICENSE -->", "```", "```",
		"<!-- run -->", "```go", "```",
		"```sh", "```",
		"<!-- all tested in: LICENSE -->", "````", "```", "````",
	}, "\r\n")
	if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	var sound []bool
	for _, b := range must(manual.Read(path)) {
		sound = append(sound, problemOf("page.md", b) == "")
	}
	if want := []bool{true, false, false, false, false, false, false}; !slices.Equal(sound, want) {
		t.Errorf("got %v, want %v", sound, want)
	}
}
