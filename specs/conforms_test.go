package specs_test

import (
	. "github.com/onsi/ginkgo/v2"

	. "github.com/kspec-go/kspec/framework"
)

// ItConforms needs no shapes, data or reference: it searches as `kspec check` does, from the file's directive.
// One dtype and setting of each kernel keeps this suite quick. `kspec check kernels/cuda` has them all.
var _ = Describe("the search", Label("search"), func() {
	ItConforms("../kernels/cuda/softmax_tiled.cu", "--dtype=float16", "--set=TILE=4")
	ItConforms("../kernels/cuda/add.cu", "--dtype=bfloat16", "--set=BLOCK=256")
	// Declarations and steps describe a kernel that computes no built-in operation.
	ItConforms("testdata/reverse.cu", "--set=y[i] = x[n-1-i]")
})
