// Package scaffold drafts the directive of each kernel in a file, for `kspec init`.
//
// cuda.go, module.go and triton.go each describe the kernels of one kind of file. operation.go guesses what a kernel
// computes, and roles.go what each of its parameters is. Where no operation fits, declare.go and shapes.go draft the
// tensors' shapes. print.go writes the drafts as text or as a Ginkgo suite.
package scaffold

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/kspec-go/kspec/internal/directive"
)

// unknown stands in a directive for what could not even be guessed.
const unknown = "?"

// shapesField holds the declarations, which have no key.
const shapesField = "shapes"

// Draft is a directive to start from, for one kernel.
type Draft struct {
	// File is the one to check. Place is where the kernel is defined, and Signature how.
	File, Place, Signature string
	Fields                 []Field
	// Described is true if the file has directives already.
	Described bool
}

// Field is one key of a directive.
type Field struct {
	Key, Value string
	// Guess says how the value was guessed. It is empty for a value that the file states.
	Guess string
}

func (d *Draft) add(key, value, guess string) {
	if value != "" {
		d.Fields = append(d.Fields, Field{key, value, guess})
	}
}

// Directive is the text that follows "// kspec:".
func (d *Draft) Directive() string {
	pairs := make([]string, len(d.Fields))
	for i, f := range d.Fields {
		pairs[i] = strings.TrimPrefix(f.Key+"="+f.Value, shapesField+"=")
	}
	return strings.Join(pairs, " ")
}

// IsComplete reports whether every key has at least a guess.
func (d *Draft) IsComplete() bool {
	return !slices.ContainsFunc(d.Fields, func(f Field) bool { return strings.Contains(f.Value, unknown) })
}

// Read drafts the kernels of a .cu, .ptx or .cubin file, or of a folder of Triton's cache. It compiles nothing.
func Read(path string) ([]*Draft, error) {
	if stat, err := os.Stat(path); err == nil && stat.IsDir() {
		return fromTritonCache(path)
	}
	text, err := readFile(path)
	if err != nil {
		return nil, err
	}
	var drafts []*Draft
	switch {
	case hasTritonFiles(path):
		drafts, err = fromTriton(path)
	case directive.IsCompiled(path):
		drafts, err = fromModule(path, text)
	case strings.Contains(text, "\x00"):
		err = fmt.Errorf("%s has NUL bytes, so it is UTF-16 or not text; save it as UTF-8", path)
	default:
		drafts = fromCUDA(path, text)
	}
	if err == nil && drafts == nil {
		err = fmt.Errorf("%s defines no kernel that kspec can see; if a header or a macro does, name it with the key kernel", path)
	}
	for _, d := range drafts {
		d.Described = directive.IsIn(text)
	}
	return drafts, err
}

func readFile(path string) (string, error) {
	text, err := directive.ReadFile(path)
	if len(text) > directive.MaxFileBytes {
		return "", fmt.Errorf("%s has more than %d MiB", path, directive.MaxFileBytes>>20)
	}
	return text, err
}
