package session

import (
	"errors"
	"regexp"

	"github.com/kspec-go/kspec/internal/compile"
)

var (
	undefinedConstant = regexp.MustCompile(`identifier "([A-Z][A-Z0-9_]+)" is undefined`)
	// A function that is there for later cells is not idle.
	idleWarning = regexp.MustCompile(`(?m)^.*was declared but never referenced.*(?:\n[ \t].*|\n)*|^Remark: .*`)
)

// define compiles a cell that has no directive, so that its errors show where they are made. One that has errors defines nothing.
func (r *run) define() error {
	unit := r.book.Join(r.cell, "definitions.cell.cu")
	compiler, err := compile.Find()
	if err != nil {
		return err
	}
	// T and the constants come from later directives, so they have stand-ins here.
	request := compile.Request{Name: unit.File, Source: unit.Text, Element: "float", Constants: map[string]int64{}}
	for {
		output, err := compiler.Compile(r.ctx, request)
		if err == nil {
			r.print("stderr", unit.Translate(idleWarning.ReplaceAllString(output.Log, "")))
			return nil
		}
		refusal, isRefusal := errors.AsType[*compile.Error](err)
		if !isRefusal {
			return err
		}
		known := len(request.Constants)
		for _, match := range undefinedConstant.FindAllStringSubmatch(refusal.Log, -1) {
			request.Constants[match[1]] = 32
		}
		if len(request.Constants) == known {
			r.book.Remove(r.cell)
			return errors.New(unit.Translate(err.Error()))
		}
	}
}
