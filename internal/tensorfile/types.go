package tensorfile

import (
	"fmt"
	"slices"

	"github.com/kspec-go/kspec/fixtures"
)

// storedType is the type of the elements in a file.
type storedType struct {
	// name is the dtype's, if kspec has one for it.
	name string
	// size is 0 for a type that is not in the table, whose data cannot be read.
	size int
	// safetensors and numpy are its codes, the latter without the byte order.
	safetensors, numpy string
	// bits says that it may stand for any dtype of its size.
	bits bool
}

// NumPy has no bfloat16 or FP8. It writes those of ml_dtypes as void, but for float8_e5m2, and PyTorch's users save views as integers.
var storedTypes = []storedType{
	{"float16", 2, "F16", "f2", false},
	{"bfloat16", 2, "BF16", "V2", false},
	{"float32", 4, "F32", "f4", false},
	{"float64", 8, "F64", "f8", false},
	{"float8_e4m3fn", 1, "F8_E4M3", "V1", false},
	{"float8_e5m2", 1, "F8_E5M2", "f1", false},
	{"bool", 1, "BOOL", "b1", false},
	{"int8", 1, "I8", "i1", false},
	{"int32", 4, "I32", "i4", false},
	{"int64", 8, "I64", "i8", false},
	{"uint8", 1, "U8", "u1", true},
	{"int16", 2, "I16", "i2", true},
	{"uint16", 2, "U16", "u2", true},
	{"uint32", 4, "U32", "u4", true},
	{"uint64", 8, "U64", "u8", true},
}

// findType returns the type that matches, or else an unreadable one of that name.
func findType(name string, matches func(storedType) bool) storedType {
	if i := slices.IndexFunc(storedTypes, matches); i >= 0 {
		return storedTypes[i]
	}
	return storedType{name: fmt.Sprintf("%.40q", name)}
}

// dtype is 0 if kspec has none for the type.
func (s storedType) dtype() fixtures.DType {
	dtype, _ := fixtures.ParseDType(s.name)
	return dtype
}

// standsFor allows integers for the bits of what NumPy lacks, and unsigned ones for the signed that kspec has.
func (s storedType) standsFor(want fixtures.DType) bool {
	return s.bits && s.size == want.Size() && (want.IsFloat() && s.size <= 2 || !want.IsFloat() && s.size >= 4)
}

// DType is want, if the tensor has that dtype or holds its bits as integers. If want is 0 it is the tensor's own.
func (e *Entry) DType(want fixtures.DType) (fixtures.DType, error) {
	own := e.stored.dtype()
	switch {
	case own != 0 && (want == 0 || want == own):
		return own, nil
	case e.stored.standsFor(want):
		return want, nil
	case want != 0:
		return 0, fmt.Errorf("%s is %s, not %v", e.label, e.stored.name, want)
	case e.stored.bits:
		return 0, fmt.Errorf("%s is %s, which kspec reads only as the bits of a dtype that it is told, such as bfloat16 for uint16", e.label, e.stored.name)
	}
	return 0, fmt.Errorf("%s has the type %s, for which kspec has no dtype", e.label, e.stored.name)
}
