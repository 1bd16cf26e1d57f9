package cudart

import (
	"reflect"
	"regexp"
	"strings"
	"sync"
)

// need is what a function needs of its process.
type need int

const (
	// needsNothing works in any state.
	needsNothing need = iota
	// needsDevice starts the driver, after which a forked child cannot use the GPU.
	needsDevice
	// needsContext fails in such a child, in a callback, and after a kernel's fault.
	needsContext
)

// group is functions of one subject. A handler takes a *call and then the function's arguments, or the first few of
// them, as types that call.decode knows. It returns an error, or a result and an error if that is no status.
type group struct {
	// title is its row in docs/run-api.md. It is empty for what only nvcc's own code calls.
	title    string
	need     need
	handlers map[string]any
}

func groups() []group {
	return []group{
		{"", needsNothing, registrationFunctions},
		{"", needsContext, generatedFunctions},
		{"Errors and versions", needsNothing, errorFunctions},
		{"The device", needsDevice, deviceFunctions},
		{"Its settings", needsContext, settingFunctions},
		{"Memory", needsContext, memoryFunctions},
		{"Stream-ordered memory", needsContext, poolFunctions},
		{"Copies", needsContext, copyFunctions},
		{"Symbols", needsContext, symbolFunctions},
		{"Streams", needsContext, streamFunctions},
		{"Events", needsContext, eventFunctions},
		{"Launches", needsContext, launchFunctions},
		{"Kernels", needsContext, kernelFunctions},
		{"Capture", needsContext, captureFunctions},
		{"Building graphs", needsContext, graphFunctions},
		{"Running graphs", needsContext, executableFunctions},
		{"The driver", needsDevice, driverFunctions},
		{"", needsDevice, foreignRuntimeFunctions},
		{"cuBLAS's errors", needsNothing, blasTextFunctions},
		{"cuBLAS's settings", needsContext, blasFunctions},
		{"cuBLAS's products", needsContext, productFunctions},
	}
}

type function struct {
	handler reflect.Value
	need    need
}

// functions is set by init because a callback's calls lead from the handlers back to it.
var functions func() map[string]function

func init() {
	functions = sync.OnceValue(func() map[string]function {
		all := map[string]function{}
		for _, g := range groups() {
			for name, handler := range g.handlers {
				all[name] = function{reflect.ValueOf(handler), g.need}
			}
		}
		return all
	})
}

var suffixPattern = regexp.MustCompile(`(_v\d)?(_ptsz|_ptds)?$`)

// splitSymbol returns the name by which programs know a library's symbol, and whether the default stream of a call
// to it is the thread's own.
func splitSymbol(symbol string) (name string, perThread bool) {
	if !strings.Contains(strings.TrimLeft(symbol, "_"), "_") {
		return symbol, false
	}
	at := suffixPattern.FindStringSubmatchIndex(symbol)
	return symbol[:at[0]], at[4] >= 0
}

// argumentWords is how many words of a symbol's arguments its handler reads.
func argumentWords(symbol string) (words int) {
	name, _ := splitSymbol(symbol)
	f, isServed := functions()[name]
	if !isServed {
		return 0
	}
	for i := 1; i < f.handler.Type().NumIn(); i++ {
		words += wordsOf(f.handler.Type().In(i))
	}
	return words
}

// wordsOf counts a word for each field of a struct of arguments.
func wordsOf(t reflect.Type) (words int) {
	switch {
	case t == reflect.TypeFor[dim3]():
		return 2
	case t.Kind() != reflect.Struct:
		return 1
	}
	for field := range t.Fields() {
		words += wordsOf(field.Type)
	}
	return words
}
