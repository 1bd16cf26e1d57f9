package compile

// ElementTypes holds the C++ type for which T stands, by the name of its dtype.
var ElementTypes = map[string]string{
	"float16": "__half", "bfloat16": "__nv_bfloat16", "float32": "float", "float64": "double",
	"float8_e4m3fn": "__nv_fp8_e4m3", "float8_e5m2": "__nv_fp8_e5m2",
	"int8": "signed char", "uint8": "unsigned char", "int16": "short", "int32": "int", "int64": "long long", "bool": "bool",
}
