package ptx

// Type is a PTX type name without its dot, such as "f32".
type Type string

var typeBits = map[Type]int{
	"pred": 1,
	"b8":   8, "u8": 8, "s8": 8,
	"b16": 16, "u16": 16, "s16": 16, "f16": 16, "bf16": 16, "e4m3x2": 16, "e5m2x2": 16,
	"b32": 32, "u32": 32, "s32": 32, "f32": 32, "f16x2": 32, "bf16x2": 32, "tf32": 32, "u16x2": 32, "s16x2": 32,
	"b64": 64, "u64": 64, "s64": 64, "f64": 64,
	"texref": 64, "samplerref": 64, "surfref": 64,
	"b128": 128,
}

// Bits is the width of the type, or 0 if there is no such type.
func (t Type) Bits() int { return typeBits[t] }

// Bytes is the size of the type in memory.
func (t Type) Bytes() int { return (t.Bits() + 7) / 8 }

// Signed reports whether the type is a signed integer.
func (t Type) Signed() bool { return t == "s8" || t == "s16" || t == "s32" || t == "s64" }
