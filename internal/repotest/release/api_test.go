package release

import (
	"fmt"
	"go/constant"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/kspec-go/kspec/internal/testenv"
)

const module = "github.com/kspec-go/kspec/"

// load returns the packages that match, with their paths cut to those within the module.
func load(t *testing.T, mode packages.LoadMode, flags []string, patterns ...string) []*packages.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: mode | packages.NeedName, Dir: "../../..", BuildFlags: flags}, patterns...)
	if err != nil || len(loaded) == 0 {
		t.Fatalf("%d packages: %v", len(loaded), err)
	}
	for _, p := range loaded {
		p.PkgPath = strings.TrimPrefix(p.PkgPath, module)
	}
	return loaded
}

func isPublic(p *packages.Package) bool {
	return p.Name != "main" && !strings.Contains("/"+p.PkgPath+"/", "/internal/") && len(p.GoFiles) > 0
}

// vocabulary has the words and phrases that the user's manual sets as code.
type vocabulary map[string]bool

var (
	codePattern = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")
	wordPattern = regexp.MustCompile(`\w+`)
)

func readManual(t *testing.T) vocabulary {
	pages, _ := filepath.Glob("../../../docs/*.md")
	words := vocabulary{}
	for _, page := range append(pages, "../../../README.md") {
		if slices.Contains(contributorsPages, filepath.Base(page)) {
			continue
		}
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, code := range codePattern.FindAllString(string(text), -1) {
			words[strings.Trim(code, "`")] = true
			for _, word := range wordPattern.FindAllString(code, -1) {
				words[word] = true
			}
		}
	}
	return words
}

var contributorsPages = []string{"architecture.md", "emulator-internals.md", "rationale.md"}

// declarations gives one line for each thing that a program can name, and that the manual shows.
// Other names are exported only for kspec's own packages, and may change.
func (shown vocabulary) declarations(p *types.Package) (lines []string) {
	qualifier := func(other *types.Package) string {
		switch {
		case other == p:
			return ""
		case strings.Contains(other.Path(), "/internal/"):
			return "internal." + other.Name()
		}
		return path.Base(strings.TrimSuffix(other.Path(), "/v2"))
	}
	for _, name := range p.Scope().Names() {
		switch object := p.Scope().Lookup(name).(type) {
		case *types.TypeName:
			if object.Exported() {
				lines = append(lines, shown.members(object, qualifier)...)
			}
		case *types.Const:
			isText := object.Val().Kind() == constant.String
			if object.Exported() && (shown[name] || isText && shown[constant.StringVal(object.Val())]) {
				lines = append(lines, types.ObjectString(object, qualifier)+" = "+object.Val().String())
			}
		default:
			if object.Exported() && shown[name] {
				lines = append(lines, declaration(object, qualifier))
			}
		}
	}
	return lines
}

// declaration leaves out the names of parameters, which may change.
func declaration(object types.Object, qualifier types.Qualifier) string {
	text := types.ObjectString(object, qualifier)
	if signature, ok := object.Type().(*types.Signature); ok {
		for _, v := range slices.Concat(slices.Collect(signature.Params().Variables()), slices.Collect(signature.Results().Variables())) {
			text = strings.NewReplacer("("+v.Name()+" ", "(", ", "+v.Name()+" ", ", ").Replace(text)
		}
	}
	return text
}

// members also has the type itself, if the manual shows that or any of them.
func (shown vocabulary) members(name *types.TypeName, qualifier types.Qualifier) (lines []string) {
	itself := types.ObjectString(name, qualifier)
	if fields, ok := name.Type().Underlying().(*types.Struct); ok && !name.IsAlias() {
		itself = "type " + name.Name() + " struct"
		for i := range fields.NumFields() {
			key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ",")
			if f := fields.Field(i); f.Exported() && (shown[f.Name()] || shown[key]) {
				lines = append(lines, fmt.Sprintf("field %s.%s %s", name.Name(), f.Name(), types.TypeString(f.Type(), qualifier)))
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(name.Type())).Methods() {
		if method.Obj().Exported() && shown[method.Obj().Name()] {
			lines = append(lines, declaration(method.Obj(), qualifier))
		}
	}
	if lines != nil || shown[name.Name()] {
		lines = append(lines, itself)
	}
	return lines
}

func TestTheExportedAPIIsAsRecorded(t *testing.T) {
	var public, lines []string
	shown := readManual(t)
	for _, p := range load(t, packages.NeedFiles, nil, "./...") {
		if isPublic(p) {
			public = append(public, "./"+p.PkgPath)
		}
	}
	for _, p := range load(t, packages.NeedTypes, nil, public...) {
		for _, line := range shown.declarations(p.Types) {
			if lines = append(lines, p.PkgPath+": "+line); strings.Contains(line, "internal.") {
				t.Errorf("%s: %s has a type that users cannot name", p.PkgPath, line)
			}
		}
	}
	slices.Sort(lines)
	testenv.Promise(t, "../../../api/go.txt", slices.Compact(lines))
}
