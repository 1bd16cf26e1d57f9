package x86

// Vector is an instruction of AVX2, FMA or F16C, on 256 bits unless it exists only on 128.
type Vector struct {
	prefix, table, opcode byte
	traits                trait
	digit, constant       byte
}

type trait uint8

const (
	commutes trait = 1 << iota
	hasConstant
	// A shift by a constant has a digit in place of its result, and that in place of its first source.
	shifts
	// A reversed instruction has its result where others have their last source.
	reversed
	wBit
	only128
)

// The prefixes, and the opcode tables.
const (
	none, p66, pF3, pF2 = 0, 1, 2, 3
	t0F, t38, t3A       = 1, 2, 3
)

func vex(prefix, table, opcode byte, traits trait) Vector {
	return Vector{prefix: prefix, table: table, opcode: opcode, traits: traits}
}

// The instructions have the names that Intel's manual gives them. Those on float32 count as commutative,
// though the order decides which NaN they return.
var (
	VPAND = vex(p66, t0F, 0xdb, commutes)
	VPOR  = vex(p66, t0F, 0xeb, commutes)
	VPXOR = vex(p66, t0F, 0xef, commutes)

	VPADDD   = vex(p66, t0F, 0xfe, commutes)
	VPSUBD   = vex(p66, t0F, 0xfa, 0)
	VPMULLD  = vex(p66, t38, 0x40, commutes)
	VPABSD   = vex(p66, t38, 0x1e, 0)
	VPMULDQ  = vex(p66, t38, 0x28, commutes)
	VPMULUDQ = vex(p66, t0F, 0xf4, commutes)
	VPMINSD  = vex(p66, t38, 0x39, commutes)
	VPMAXSD  = vex(p66, t38, 0x3d, commutes)
	VPMINUD  = vex(p66, t38, 0x3b, commutes)
	VPMAXUD  = vex(p66, t38, 0x3f, commutes)
	VPCMPEQD = vex(p66, t0F, 0x76, commutes)
	VPCMPGTD = vex(p66, t0F, 0x66, 0)

	VPSLLVD = vex(p66, t38, 0x47, 0)
	VPSRLVD = vex(p66, t38, 0x45, 0)
	VPSRAVD = vex(p66, t38, 0x46, 0)

	VPSLLD = Vector{p66, t0F, 0x72, shifts | hasConstant, 6, 0}
	VPSRLD = Vector{p66, t0F, 0x72, shifts | hasConstant, 2, 0}
	VPSRAD = Vector{p66, t0F, 0x72, shifts | hasConstant, 4, 0}

	VADDPS  = vex(none, t0F, 0x58, commutes)
	VSUBPS  = vex(none, t0F, 0x5c, 0)
	VMULPS  = vex(none, t0F, 0x59, commutes)
	VDIVPS  = vex(none, t0F, 0x5e, 0)
	VMINPS  = vex(none, t0F, 0x5d, 0)
	VMAXPS  = vex(none, t0F, 0x5f, 0)
	VSQRTPS = vex(none, t0F, 0x51, 0)
	VCMPPS  = vex(none, t0F, 0xc2, hasConstant)
	VADDPD  = vex(p66, t0F, 0x58, 0)
	VSUBPD  = vex(p66, t0F, 0x5c, 0)
	VMULPD  = vex(p66, t0F, 0x59, 0)
	VDIVPD  = vex(p66, t0F, 0x5e, 0)
	VSQRTPD = vex(p66, t0F, 0x51, 0)
	VCMPPD  = vex(p66, t0F, 0xc2, hasConstant)

	VROUNDPS    = vex(p66, t3A, 0x08, hasConstant)
	VROUNDPD    = vex(p66, t3A, 0x09, hasConstant)
	VFMADD231PS = vex(p66, t38, 0xb8, commutes)
	VFMSUB231PS = vex(p66, t38, 0xba, commutes)
	VFMADD231PD = vex(p66, t38, 0xb8, wBit)

	VCVTDQ2PS  = vex(none, t0F, 0x5b, 0)
	VCVTTPS2DQ = vex(pF3, t0F, 0x5b, 0)
	VCVTDQ2PD  = vex(pF3, t0F, 0xe6, 0)
	VCVTTPD2DQ = vex(p66, t0F, 0xe6, 0)
	VCVTPS2PD  = vex(none, t0F, 0x5a, 0)
	VCVTPD2PS  = vex(p66, t0F, 0x5a, 0)
	VCVTPH2PS  = vex(p66, t38, 0x13, 0)
	VCVTPS2PH  = vex(p66, t3A, 0x1d, hasConstant|reversed)
	VPACKUSDW  = vex(p66, t38, 0x2b, 0)
	VPMOVZXWD  = vex(p66, t38, 0x33, 0)

	VPUNPCKLDQ   = vex(p66, t0F, 0x62, 0)
	VPUNPCKHDQ   = vex(p66, t0F, 0x6a, 0)
	VSHUFPS      = vex(none, t0F, 0xc6, hasConstant)
	VPBLENDD     = vex(p66, t3A, 0x02, hasConstant)
	VPERMD       = vex(p66, t38, 0x36, 0)
	VPERMQ       = vex(p66, t3A, 0x00, hasConstant|wBit)
	VINSERTI128  = vex(p66, t3A, 0x38, hasConstant)
	VMOVSHDUP    = vex(pF3, t0F, 0x16, 0)
	VPBROADCASTD = vex(p66, t38, 0x58, 0)

	VMOVUPS               = vex(none, t0F, 0x10, 0)
	VMOVMSKPS             = vex(none, t0F, 0x50, 0)
	VPTEST                = vex(p66, t38, 0x17, 0)
	VMOVDToVector         = vex(p66, t0F, 0x6e, only128)
	VMOVDFromVector       = vex(p66, t0F, 0x7e, only128|reversed)
	vblendvps, vpgatherdd = vex(p66, t3A, 0x4a, hasConstant), vex(p66, t38, 0x90, 0)
)

// With gives an instruction its constant.
func (v Vector) With(constant int) Vector {
	v.constant = byte(constant)
	return v
}

// Commutes reports whether its sources may change places.
func (v Vector) Commutes() bool { return v.traits&commutes != 0 }

// NeedsRegister reports whether its last source must not be in memory.
func (v Vector) NeedsRegister() bool { return v.traits&(shifts|reversed) != 0 }

// Binary adds an instruction that has two sources, of which the first is a register.
func (a *Assembler) Binary(v Vector, to, first, second Operand) {
	last := ^first.base&15<<3 | v.prefix
	if v.traits&only128 == 0 {
		last |= 4
	}
	if v.traits&wBit != 0 {
		last |= 0x80
	}
	if inverted := ^extensions(to.base, second) << 5; v.table == t0F && v.traits&wBit == 0 && inverted&0x60 == 0x60 {
		a.put(0xc5, inverted&0x80|last, v.opcode)
	} else {
		a.put(0xc4, inverted|v.table, last, v.opcode)
	}
	a.modRM(to.base, second)
	if v.traits&hasConstant != 0 {
		a.put(v.constant)
	}
}

// Unary adds an instruction that has one source.
func (a *Assembler) Unary(v Vector, to, from Operand) {
	switch {
	case v.traits&shifts != 0:
		a.Binary(v, Register(int(v.digit)), to, from)
	case v.traits&reversed != 0:
		a.Binary(v, from, Operand{}, to)
	default:
		a.Binary(v, to, Operand{}, from)
	}
}

// StoreVector writes a register to memory.
func (a *Assembler) StoreVector(to, from Operand) { a.Unary(vex(none, t0F, 0x11, reversed), to, from) }

// Blend takes each element from chosen where that of mask has its sign set, and else from other, which is a register.
func (a *Assembler) Blend(to, mask, chosen, other Operand) {
	a.Binary(vblendvps.With(int(mask.base)<<4), to, other, chosen)
}

// Gather loads eight words from an address whose index is a vector. It overwrites spare.
func (a *Assembler) Gather(to, from, spare Operand) {
	// The processor would otherwise wait for what the register held.
	a.Binary(VPXOR, to, to, to)
	a.Binary(VPCMPEQD, spare, spare, spare)
	a.Binary(vpgatherdd, to, spare, from)
}

// LoadMXCSR sets the rounding from a word of memory.
func (a *Assembler) LoadMXCSR(from Operand) {
	a.Unary(vex(none, t0F, 0xae, only128), Register(2), from)
}
