package session

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"github.com/kspec-go/kspec/internal/compile"
	"github.com/kspec-go/kspec/internal/jupyter/cells"
)

var (
	mentionsT         = regexp.MustCompile(`\bT\b`)
	undefinedConstant = regexp.MustCompile(`identifier "([A-Z][A-Z0-9_]+)" is undefined`)
	// A function that is there for later cells is not idle.
	idleWarning = regexp.MustCompile(`(?m)^.*was declared but never referenced.*(?:\n[ \t].*|\n)*|^Remark: .*`)
)

// define compiles a cell that has no directive, so that its errors show where they are made. One that has errors defines nothing.
func (r *execution) define() error {
	unit := r.book.Join(r.cell, "definitions.cell.cu")
	warnings, known := r.compiled[unit.Text]
	if !known {
		var err error
		if warnings, err = r.compileForAnyT(unit); err != nil {
			r.book.Remove(r.cell)
			return errors.New(unit.Translate(err.Error()))
		}
		r.compiled[unit.Text] = warnings
	}
	r.print("stderr", unit.Translate(idleWarning.ReplaceAllString(warnings, "")))
	return nil
}

// compileForAnyT tries several types, since T comes from later directives, and the cell may be meant for only some.
func (r *execution) compileForAnyT(unit *cells.Unit) (warnings string, first error) {
	compiler, err := compile.Find()
	if err != nil {
		return "", err
	}
	for _, element := range []string{"float", "__half", "__nv_bfloat16", "int"} {
		warnings, err := r.compileAlone(compiler, compile.Request{Name: unit.File, Source: unit.Text, Element: element})
		if _, isRefusal := errors.AsType[*compile.Error](err); !isRefusal || !mentionsT.MatchString(unit.Text) {
			return warnings, err
		}
		first = cmp.Or(first, err)
	}
	return "", first
}

// compileAlone gives a stand-in to each constant that a later directive may set, and does not hold assertions against those.
func (r *execution) compileAlone(compiler *compile.Compiler, request compile.Request) (warnings string, err error) {
	request.Constants = map[string]int64{}
	for {
		output, err := compiler.Compile(r.ctx, request)
		if err == nil {
			return output.Log, nil
		}
		known, log := len(request.Constants), err.Error()
		for _, match := range undefinedConstant.FindAllStringSubmatch(log, -1) {
			request.Constants[match[1]] = 32
		}
		switch assertions := strings.Count(log, "error: static assertion failed"); {
		case len(request.Constants) > known:
		case known > 0 && assertions > 0 && assertions == strings.Count(log, "error: "):
			return "", nil
		default:
			return "", err
		}
	}
}
