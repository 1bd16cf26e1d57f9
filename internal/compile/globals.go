package compile

import (
	"regexp"
	"slices"

	"github.com/kspec-go/kspec/internal/compile/cxx"
)

// Origin says where a __device__ or __constant__ variable gets the value that a kernel finds in it.
type Origin uint8

// The origins.
const (
	// Initialised is for a variable that keeps the value with which it is declared.
	Initialised Origin = iota
	// Unset is for one that has no initialiser, or that host code may set. Zero serves a kernel that writes it too.
	Unset
	// Host is for one to which host code copies something other than zero.
	Host
)

var symbolCalls = []string{"cudaMemcpyToSymbol", "cudaMemcpyToSymbolAsync", "cudaGetSymbolAddress"}

func (t *trimmer) globals() map[string]Origin {
	origins := map[string]Origin{}
	for _, p := range t.parts {
		if !p.isDevice || p.isKernel || p.Kind == cxx.Function {
			continue
		}
		for _, name := range p.Names {
			origins[name] = max(origins[name], t.origin(p, name))
		}
	}
	return origins
}

func (t *trimmer) origin(variable *part, name string) Origin {
	origin, declaration := Unset, variable.text(variable.Span)
	if regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\s*(?:\[[^\]]*\]\s*)*[={]`).MatchString(declaration) {
		origin = Initialised
	}
	copied := regexp.MustCompile(`MemcpyToSymbol\w*\s*\(\s*(?:\w*::)*` + regexp.QuoteMeta(name) + `\s*,\s*&?\s*(\w*)`)
	isManaged := t.macros.Mentions(declaration)["__managed__"]
	for _, p := range t.parts {
		if !p.isHostCode() {
			continue
		}
		code := p.text(p.Span)
		for _, match := range copied.FindAllStringSubmatch(code, -1) {
			// A counter that is only reset is zero whether or not the host has run.
			isZero := regexp.MustCompile(`\b` + match[1] + `\s*(?:\[[^\]]*\]\s*)?=\s*(?:\{\s*0?\s*\}|0[.0]*[fuUlL]*\s*[;,])`)
			if !isZero.MatchString(p.file.code) {
				return Host
			}
		}
		words := t.macros.Mentions(code)
		if words[name] && (isManaged || slices.ContainsFunc(symbolCalls, func(call string) bool { return words[call] })) {
			origin = Unset
		}
	}
	return origin
}

// isHostCode reports whether a part is, or holds, a function that is not marked for the device.
func (p *part) isHostCode() bool {
	return !p.isChoice && (p.Kind == cxx.Function || p.Kind == cxx.MacroCall) || slices.ContainsFunc(p.members, (*part).isHostCode)
}
