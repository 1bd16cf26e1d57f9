package cudart

import "cmp"

// blasStatus is a cublasStatus_t.
type blasStatus uint32

const (
	blasSuccess         blasStatus = 0
	blasNotInitialized  blasStatus = 1
	blasAllocFailed     blasStatus = 3
	blasInvalidValue    blasStatus = 7
	blasExecutionFailed blasStatus = 13
	blasNotSupported    blasStatus = 15
)

var blasTexts = map[blasStatus]errorText{
	blasSuccess:         {"CUBLAS_STATUS_SUCCESS", "success"},
	blasNotInitialized:  {"CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
	blasAllocFailed:     {"CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
	blasInvalidValue:    {"CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"},
	8:                   {"CUBLAS_STATUS_ARCH_MISMATCH", "the function requires an architectural feature absent from the device"},
	11:                  {"CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
	14:                  {"CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
	16:                  {"CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"},
	blasExecutionFailed: {"CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
	blasNotSupported:    {"CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
}

func (s blasStatus) Error() string { return cmp.Or(blasTexts[s].name, "<unknown>") }

func blasStatusOf(s status) blasStatus {
	switch s {
	case invalidValue, invalidPitch:
		return blasInvalidValue
	case outOfMemory:
		return blasAllocFailed
	case initializationError, noDevice:
		return blasNotInitialized
	}
	return blasExecutionFailed
}

type blasHandle struct {
	stream                uint64
	mathMode, pointerMode uint32
}

func createBLAS(c *call, out pointer) error { return store(c, out, c.newHandle(&blasHandle{})) }

var blasTextFunctions = map[string]any{
	"cublasGetStatusName": func(c *call, s blasStatus) (uint64, error) { return c.keep(s.Error()) },
	"cublasGetStatusString": func(c *call, s blasStatus) (uint64, error) {
		return c.keep(cmp.Or(blasTexts[s].message, s.Error()))
	},
}

var blasFunctions = map[string]any{
	"cublasCreate": createBLAS, "cublasDestroy": destroy[blasHandle],
	"cublasLtCreate": createBLAS, "cublasLtDestroy": destroy[blasHandle],
	"cublasSetStream": func(_ *call, h *blasHandle, stream uint64) error {
		h.stream = stream
		return nil
	},
	"cublasSetMathMode": func(_ *call, h *blasHandle, mode uint32) error {
		h.mathMode = mode
		return nil
	},
	"cublasSetPointerMode": func(_ *call, h *blasHandle, mode uint32) error {
		h.pointerMode = mode
		return nil
	},
	"cublasGetStream":      func(c *call, h *blasHandle, out pointer) error { return store(c, out, h.stream) },
	"cublasGetMathMode":    func(c *call, h *blasHandle, out pointer) error { return store(c, out, h.mathMode) },
	"cublasGetPointerMode": func(c *call, h *blasHandle, out pointer) error { return store(c, out, h.pointerMode) },
	"cublasSetWorkspace":   ignore,
	"cublasSetAtomicsMode": ignore,
	"cublasSetVector":      blocking[vectorCopy], "cublasGetVector": blocking[vectorCopy],
	"cublasSetMatrix": blocking[matrixCopy], "cublasGetMatrix": blocking[matrixCopy],
}

// strided is an address, and how many elements lie from one column to the next.
type strided struct {
	Address uint64
	Leading int32
}

type vectorCopy struct {
	Count, Size int32
	From, To    strided
}

func (a vectorCopy) work(c *call, async bool) (work, error) {
	return matrixCopy{1, a.Count, a.Size, a.From, a.To}.work(c, async)
}

type matrixCopy struct {
	Rows, Columns, Size int32
	From, To            strided
}

func (a matrixCopy) work(c *call, async bool) (work, error) {
	if min(a.Rows, a.Columns) < 0 || min(a.Size, a.From.Leading, a.To.Leading) < 1 {
		return work{}, c.blame(blasInvalidValue, "is given a size or a stride that is not positive")
	}
	size := int64(a.Size)
	if a.Columns == 1 || a.From.Leading == a.Rows && a.To.Leading == a.Rows {
		return copy1D{a.To.Address, a.From.Address, product(size, int64(a.Rows), int64(a.Columns)), inferred}.work(c, async)
	}
	to, from := rows{a.To.Address, size * int64(a.To.Leading)}, rows{a.From.Address, size * int64(a.From.Leading)}
	return copy2D{to, from, size * int64(a.Rows), int64(a.Columns), inferred}.work(c, async)
}
