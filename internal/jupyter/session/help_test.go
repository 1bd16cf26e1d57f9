package session

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/kspec-go/kspec/internal/directive"
	"github.com/kspec-go/kspec/internal/jupyter/cells"
)

func TestCompletion(t *testing.T) {
	s := New(onEmulator)
	s.book.Put(cells.Parse("", "", kernel))
	for before, want := range map[string]string{
		"a\n %c":                             "%check %coverage",
		"%check --ex":                        "--expect",
		"%check --expect race,o":             "race,out-of-bounds",
		"%check --dtype=bf":                  "bfloat16",
		"%check --against ":                  "add",
		"%check \\\n  --ex":                  "--expect",
		"%check --set 'op=ta":                "tanh",
		"// kspec: op=add\n//   bl":          "block=",
		"/* kspec: op=add\n * args=a bl":     "block=",
		"// kspec: op=rmsnorm e":             "eps=",
		"// kspec: op=add\n//\n// bl":        "",
		"// kspec: op=add\nbl":               "",
		"/* kspec: op=add */ bl":             "",
		"%device e":                          "emu",
		"// kspec: op=add args=a dtypes=a g": "grid=",
		"// kspec: op=softmax args=x,y,r":    "rows",
		"// kspec: op=ta":                    "tanh",
		"// kspec: allow=race,warp-":         "warp-lockstep",
	} {
		if got, replaced := s.Complete(before); strings.Join(got, " ") != want || !strings.HasSuffix(before, replaced) {
			t.Errorf("%q: got %q for %q, want %s", before, got, replaced, want)
		}
	}
}

func TestEverythingHasHelp(t *testing.T) {
	s := New(onEmulator)
	for _, key := range directive.Keys() {
		if got := s.Inspect("// kspec: TILE=4 "+key[:1], key[1:]+"=1"); !strings.HasPrefix(got, key+": ") {
			t.Errorf("%s: got %q", key, got)
		}
	}
	manual, err := os.ReadFile("../../../docs/jupyter.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range magicNames() {
		if got := s.Inspect(name, ""); !strings.HasPrefix(got, name) || !slices.ContainsFunc(strings.Split(string(manual), "\n"), func(line string) bool {
			return strings.HasPrefix(line, "| `"+name)
		}) {
			t.Errorf("%s lacks help, or a row in the manual: %q", name, got)
		}
	}
}

func TestHelpIsOnWhatTheCursorIsIn(t *testing.T) {
	s := New(onEmulator)
	for text, want := range map[string]string{
		"// kspec: block=32 TI|LE=4":                   "TILE: a compile-time constant",
		"// kspec: block=32 TILE=4|,16":                "TILE: a compile-time constant",
		"// kspec: op=rmsnorm e|ps=1e-5":               "eps: the value of a scalar",
		"// kspec: block=32 gain = 2|":                 "gain: the value of a scalar",
		"// kspec: where=n>1 && c|ols == 4":            "where: ",
		"// kspec: block=32 gri|d":                     "grid: ",
		"// kspec: op=soft|max":                        "op=softmax\n  inputs   x",
		"/* kspec: op=add\n * gr|id=n */":              "grid: ",
		"// kspec: block=32\n//  |x[rows] y[rows]":     "x: a tensor's shape",
		"// kspec: block=32\n//  y[r] = sum(c,| x[c])": "y: a tensor's shape",
		"%check \\\n --se|ed 2":                        "%check [KERNEL...]",
	} {
		before, after, _ := strings.Cut(text, "|")
		if got := s.Inspect(before, after); !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	for topic, want := range map[string]string{"eps": "1e-05 in layernorm", "TILE=4": "constant", "layernorm": "scalars  eps"} {
		if got := helpOn(topic); !strings.Contains(got, want) {
			t.Errorf("%%help %s: got %q, want %q", topic, got, want)
		}
	}
}
