package release

import (
	"fmt"
	"go/types"
	"path"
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

// declarations gives one line for each thing that a program can name.
func declarations(p *types.Package) (lines []string) {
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
				lines = append(lines, members(object, qualifier)...)
			}
		case *types.Const:
			if object.Exported() {
				lines = append(lines, types.ObjectString(object, qualifier)+" = "+object.Val().String())
			}
		default:
			if object.Exported() {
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

func members(name *types.TypeName, qualifier types.Qualifier) (lines []string) {
	if fields, ok := name.Type().Underlying().(*types.Struct); ok && !name.IsAlias() {
		lines = append(lines, "type "+name.Name()+" struct")
		for i := range fields.NumFields() {
			if f := fields.Field(i); f.Exported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("field %s.%s %s %s", name.Name(), f.Name(), types.TypeString(f.Type(), qualifier), fields.Tag(i))))
			}
		}
	} else {
		lines = append(lines, types.ObjectString(name, qualifier))
	}
	for method := range types.NewMethodSet(types.NewPointer(name.Type())).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, declaration(method.Obj(), qualifier))
		}
	}
	return lines
}

func TestTheExportedAPIIsAsRecorded(t *testing.T) {
	var public, lines []string
	for _, p := range load(t, packages.NeedFiles, nil, "./...") {
		if isPublic(p) {
			public = append(public, "./"+p.PkgPath)
		}
	}
	for _, p := range load(t, packages.NeedTypes, nil, public...) {
		for _, line := range declarations(p.Types) {
			if lines = append(lines, p.PkgPath+": "+line); strings.Contains(line, "internal.") {
				t.Errorf("%s: %s has a type that users cannot name", p.PkgPath, line)
			}
		}
	}
	slices.Sort(lines)
	testenv.Promise(t, "../../../api/go.txt", slices.Compact(lines))
}
