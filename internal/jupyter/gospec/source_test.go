package gospec

import (
	"fmt"
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestEachFormOfACellMakesAFileWithTheCellsLines(t *testing.T) {
	for _, code := range []string{
		"\nIt(\"a\", func() { here() }) // a last comment",
		"\nimport \"fmt\"\nx := 1\nIt(\"a\", func() { here() })",
		"\nimport (\n\t\"os\"\n)\n\nfunc f() { here() }\n\nvar _ = It(\"a\", f)\n",
	} {
		files, text := token.NewFileSet(), (&Spec{Name: "In[2]", Code: code}).specFile()
		file, err := parser.ParseFile(files, "", text, 0)
		if err != nil || strings.Count(text, `"fmt"`) != 1 {
			t.Fatalf("%v in\n%s", err, text)
		}
		before, _, _ := strings.Cut(code, "here")
		if at := files.Position(file.FileStart + token.Pos(strings.Index(text, "here"))); at.Filename != "In[2]" || at.Line != 1+strings.Count(before, "\n") {
			t.Errorf("here is at %v in\n%s", at, text)
		}
	}
}

func TestABracketIsBlamedInsideTheCell(t *testing.T) {
	for code, want := range map[string]string{
		"\nIt(\"}\", func() { /* ) */ })":                "<nil>",
		"\nIt(\"a\", func() {\n\tf()\n":                  "In[2]:2: this { is never closed",
		"\nIt(\"a\", func() {\n\tif true {\n\t\tf()\n})": "In[2]:5: this ) comes while the { of line 2 is still open",
		"\nIt(\"a\", func() {})\n})":                     "In[2]:3: this } closes nothing",
		"\nIt(\"a, func() {\n})":                         "<nil>",
	} {
		if got := fmt.Sprint((&Spec{Name: "In[2]", Code: code}).checkBrackets()); got != want {
			t.Errorf("%q: got %s, want %s", code, got, want)
		}
	}
}
