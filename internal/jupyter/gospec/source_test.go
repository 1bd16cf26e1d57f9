package gospec

import (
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
