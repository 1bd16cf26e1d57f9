package x86

// Scalar is an instruction on general registers. It works on 32 bits, unless it is Wide.
type Scalar struct {
	prefix  byte
	escaped bool
	opcode  byte
	wide    bool
	// digit takes the place of the register in an instruction that has a constant, of constantBytes.
	digit, constantBytes uint8
}

// Those that Assembler.Do takes. The first operand is a register, and changes unless the name says otherwise.
var (
	Load        = Scalar{opcode: 0x8b}
	LoadAddress = Scalar{opcode: 0x8d, wide: true}
	Store       = Scalar{opcode: 0x89}
	StoreHalf   = Scalar{prefix: 0x66, opcode: 0x89}
	// StoreByte is only for AX, BX, CX and DX.
	StoreByte     = Scalar{opcode: 0x88}
	Add           = Scalar{opcode: 0x03}
	And           = Scalar{opcode: 0x23}
	Or            = Scalar{opcode: 0x0b}
	OrInto        = Scalar{opcode: 0x09}
	Xor           = Scalar{opcode: 0x33}
	Compare       = Scalar{opcode: 0x3b}
	Test          = Scalar{opcode: 0x85}
	TrailingZeros = Scalar{prefix: 0xf3, escaped: true, opcode: 0xbc}
)

// Those that Assembler.DoConstant takes.
var (
	SetConstant     = Scalar{opcode: 0xc7, constantBytes: 4}
	SetByte         = Scalar{opcode: 0xc6, constantBytes: 1}
	AddConstant     = Scalar{opcode: 0x81, constantBytes: 4}
	XorConstant     = Scalar{opcode: 0x81, digit: 6, constantBytes: 4}
	CompareConstant = Scalar{opcode: 0x81, digit: 7, constantBytes: 4}
	CompareByte     = Scalar{opcode: 0x80, digit: 7, constantBytes: 1}
	TestConstant    = Scalar{opcode: 0xf7, constantBytes: 4}
	ShiftLeft       = Scalar{opcode: 0xc1, digit: 4, constantBytes: 1}
)

// Wide is the same instruction on 64 bits.
func (s Scalar) Wide() Scalar {
	s.wide = true
	return s
}

// Do adds an instruction on a register and another operand.
func (a *Assembler) Do(s Scalar, register, other Operand) {
	if s.prefix != 0 {
		a.put(s.prefix)
	}
	rex := extensions(register.base, other)
	if s.wide {
		rex |= 8
	}
	if rex != 0 {
		a.put(0x40 | rex)
	}
	if s.escaped {
		a.put(0x0f)
	}
	a.put(s.opcode)
	a.modRM(register.base, other)
}

// DoConstant adds an instruction on an operand and a constant.
func (a *Assembler) DoConstant(s Scalar, operand Operand, constant int) {
	if s.opcode == AddConstant.opcode && fitsByte(int32(constant)) {
		s.opcode, s.constantBytes = 0x83, 1
	}
	a.Do(s, Register(int(s.digit)), operand)
	if s.constantBytes == 1 {
		a.put(byte(constant))
	} else {
		a.put32(int32(constant))
	}
}
