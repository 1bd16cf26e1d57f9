package compile

import (
	_ "embed"
	"strings"
)

//go:embed headers/prelude.h
var prelude string

// The prelude already holds what device code takes from these headers.
const coveredHeaders = `assert.h cassert float.h cfloat inttypes.h cinttypes limits.h climits math.h cmath stdarg.h stdbool.h
	stddef.h cstddef stdint.h cstdint stdio.h cstdio stdlib.h cstdlib string.h cstring algorithm`

// libcu++ has these, under cuda::std.
const forwardedHeaders = "array functional initializer_list limits tuple type_traits utility"

// standInFolder keeps the C++ names from libcu++, whose own #include "limits" would otherwise find ours.
const standInFolder = "kspec/"

// standIns returns the prelude and the standard headers that NVRTC lacks, by the name that includes them.
func standIns() map[string]string {
	headers := map[string]string{standInFolder + "prelude.h": named(libraryPrefix+standInFolder+"prelude.h", prelude)}
	for name := range strings.FieldsSeq(coveredHeaders) {
		if !strings.HasSuffix(name, ".h") { // The toolkit's headers include the C ones too.
			name = standInFolder + name
		}
		headers[name] = "\n"
	}
	for name := range strings.FieldsSeq(forwardedHeaders) {
		headers[standInFolder+name] = "#include <cuda/std/" + name + ">\nnamespace std { using namespace ::cuda::std; }\n"
	}
	return headers
}

// standInFor returns what to include in place of a header that is not the user's.
func standInFor(include string) string {
	name := standInFolder + include[1:len(include)-1]
	if _, ok := standIns()[name]; ok {
		return "<" + name + ">"
	}
	return include
}
