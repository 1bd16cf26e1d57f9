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

// standIns returns the prelude and the standard headers that NVRTC lacks, by the name that includes them.
func standIns() map[string]string {
	headers := map[string]string{"kspec/prelude.h": named(libraryPrefix+"kspec/prelude.h", prelude)}
	for name := range strings.FieldsSeq(coveredHeaders) {
		headers[name] = "\n"
	}
	for name := range strings.FieldsSeq(forwardedHeaders) {
		headers[name] = "#include <cuda/std/" + name + ">\nnamespace std { using namespace ::cuda::std; }\n"
	}
	return headers
}
