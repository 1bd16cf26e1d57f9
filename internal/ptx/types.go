package ptx

// Type is a PTX type name without its dot, such as "f32".
type Type string

// Bits is the width of the type, or 0 if there is no such type.
func (t Type) Bits() int {
	switch t {
	case "pred":
		return 1
	case "b8", "u8", "s8":
		return 8
	case "b16", "u16", "s16", "f16", "bf16", "e4m3x2", "e5m2x2":
		return 16
	case "b32", "u32", "s32", "f32", "f16x2", "bf16x2", "tf32", "u16x2", "s16x2":
		return 32
	case "b64", "u64", "s64", "f64", "texref", "samplerref", "surfref":
		return 64
	case "b128":
		return 128
	}
	return 0
}

// Bytes is the size of the type in memory.
func (t Type) Bytes() int { return (t.Bits() + 7) / 8 }

// Signed reports whether the type is a signed integer.
func (t Type) Signed() bool { return t == "s8" || t == "s16" || t == "s32" || t == "s64" }
