#include "go_asm.h"
#include "textflag.h"

#define SPLAT(value, X, Y) MOVL $value, AX; VMOVD AX, X; VPBROADCASTD X, Y

// DECODE decodes the elements of one word of each of eight lines.
#define DECODE(WORDS, next) \
	MOVL $32, CX; \
next: \
	SUBQ BX, CX; VMOVQ CX, X4; VPSLLD X4, WORDS, Y4; \
	VPSRLD X8, Y4, Y5; VPAND Y9, Y5, Y5; \
	VPMAXSD Y5, Y7, Y7; \
	VPXOR Y13, Y4, Y4; VPSRLD $31, Y4, Y4; VPSLLD $31, Y4, Y4; \
	VMULPS Y11, Y5, Y6; VPOR Y4, Y6, Y6; VMOVDQU Y6, (DI); \
	VPSRLD $23, Y5, Y4; VPMAXSD Y14, Y4, Y4; VPSUBD Y12, Y4, Y4; \
	VPCMPGTD Y5, Y14, Y5; VBLENDVPS Y5, Y10, Y4, Y4; VMOVDQU Y4, 32(DI); \
	ADDQ $64, DI; \
	TESTQ CX, CX; JNZ next

// func decodeTile(to *float32, tile *Tile, how *decoding) bool
TEXT ·decodeTile(SB), NOSPLIT, $0-25
	MOVQ to+0(FP), DI
	MOVQ tile+8(FP), SI
	MOVQ how+16(FP), DX
	MOVQ decoding_bits(DX), BX
	VMOVQ decoding_toFloat(DX), X8
	VPBROADCASTD decoding_magnitude(DX), Y9
	SPLAT(const_zeroExponent, X10, Y10)
	VPBROADCASTD decoding_rebias(DX), Y11
	VPBROADCASTD decoding_bias(DX), Y12
	VPBROADCASTD decoding_negate(DX), Y13
	SPLAT(1, X14, Y14)

	// Transposing within each half gives one word of the even lines, and then of the odd.
	VMOVDQU 0(SI), Y0
	VMOVDQU 64(SI), Y2
	VPUNPCKLDQ 32(SI), Y0, Y4; VPUNPCKHDQ 32(SI), Y0, Y5
	VPUNPCKLDQ 96(SI), Y2, Y6; VPUNPCKHDQ 96(SI), Y2, Y7
	VPUNPCKLQDQ Y6, Y4, Y0; VPUNPCKHQDQ Y6, Y4, Y1
	VPUNPCKLQDQ Y7, Y5, Y2; VPUNPCKHQDQ Y7, Y5, Y3

	// Y7 is the largest magnitude so far.
	VPXOR Y7, Y7, Y7
	DECODE(Y0, word0)
	DECODE(Y1, word1)
	DECODE(Y2, word2)
	DECODE(Y3, word3)
	VPBROADCASTD decoding_lastFinite(DX), Y4
	VPCMPGTD Y4, Y7, Y7
	VPTEST Y7, Y7
	SETEQ ret+24(FP)
	VZEROUPPER
	RET

// Between these exponents a product that is not cut to zero, and the result, are normal in float32.
#define LOWEST -100
#define HIGHEST 120

// The first eight bytes put a row's even columns first, and the next eight put them back.
DATA columnOrder<>+0(SB)/8, $0x0705030106040200
DATA columnOrder<>+8(SB)/8, $0x0703060205010400
GLOBL columnOrder<>(SB), RODATA, $16

// In these, R8 is at the row's slot in A, and R9 at B.
#define LARGEST(o, T) VPBROADCASTD (o+32)(R8)(CX*1), T; VPADDD (o+32)(R9)(CX*1), T, T
#define TERM(o, T) VBROADCASTSS o(R8)(CX*1), T; VMULPS o(R9)(CX*1), T, T; VMULPS Y2, T, T; VCVTTPS2DQ T, T

// func addSquare(square *Tile, a, b *panel, how *adding) uint8
TEXT ·addSquare(SB), NOSPLIT, $0-33
	MOVQ square+0(FP), DI
	MOVQ b+16(FP), R9
	MOVQ how+24(FP), DX
	MOVQ adding_depth(DX), R10
	SHLQ $6, R10
	SPLAT(127, X8, Y8)
	SPLAT(const_zeroExponent, X9, Y9)
	SPLAT(LOWEST, X10, Y10)
	SPLAT(HIGHEST, X11, Y11)
	VPBROADCASTD adding_termBits(DX), Y12
	VPBROADCASTD adding_leastOwn(DX), Y13
	VPXOR Y14, Y14, Y14
	// BX is the row, and R11 has a bit for each that is left out.
	XORL BX, BX
	XORL R11, R11

row:
	MOVQ BX, AX; SHRQ $1, AX
	MOVQ BX, CX; ANDQ $1, CX
	LEAQ (AX)(CX*4), AX
	MOVQ a+8(FP), R8
	LEAQ (R8)(AX*4), R8

	// Y0 is the old sums.
	CMPQ adding_halves(DX), $0
	JNE  loadHalves
	VMOVDQU (DI), X0
	VINSERTI128 $1, 128(DI), Y0, Y0
	JMP  loaded

loadHalves:
	VCVTPH2PS (DI), Y0
	VPMOVZXBD columnOrder<>(SB), Y1
	VPERMPS Y0, Y1, Y0

loaded:
	// Y1 is the largest exponent. That of an infinite or NaN sum is 128, and so above HIGHEST.
	VPADDD Y0, Y0, Y2
	VPSRLD $24, Y2, Y1; VPSUBD Y8, Y1, Y1; VPMAXSD Y13, Y1, Y1
	VPCMPEQD Y14, Y2, Y2; VBLENDVPS Y2, Y9, Y1, Y1
	XORL CX, CX

largest:
	LARGEST(0, Y2); LARGEST(64, Y3); LARGEST(128, Y4); LARGEST(192, Y5)
	VPMAXSD Y3, Y2, Y2; VPMAXSD Y5, Y4, Y4; VPMAXSD Y4, Y2, Y2; VPMAXSD Y2, Y1, Y1
	ADDQ $256, CX
	CMPQ CX, R10
	JNE  largest

	// Where every term is zero, any exponent will do.
	VPSRAD $1, Y9, Y2; VPCMPGTD Y1, Y2, Y2; VPANDN Y1, Y2, Y1
	VPBROADCASTD adding_leastExponent(DX), Y2; VPMAXSD Y2, Y1, Y1
	VPCMPGTD Y1, Y10, Y2; VPCMPGTD Y11, Y1, Y3; VPOR Y3, Y2, Y2
	VPTEST Y2, Y2
	JNE  leaveOut

	// Y2 scales a term to whole units, Y1 is the unit, and Y7 is the sum of the products, which cannot overflow.
	VPSUBD Y12, Y1, Y1
	VPSUBD Y1, Y8, Y2; VPSLLD $23, Y2, Y2
	VPADDD Y8, Y1, Y1; VPSLLD $23, Y1, Y1
	VPXOR Y7, Y7, Y7
	XORL CX, CX

terms:
	TERM(0, Y3); TERM(64, Y4); TERM(128, Y5); TERM(192, Y6)
	VPADDD Y4, Y3, Y3; VPADDD Y6, Y5, Y5; VPADDD Y5, Y3, Y3; VPADDD Y3, Y7, Y7
	ADDQ $256, CX
	CMPQ CX, R10
	JNE  terms

	// With the old sum it can. Y3 is the total, and Y4 its magnitude.
	VMULPS Y2, Y0, Y0; VCVTTPS2DQ Y0, Y0
	VPADDD Y0, Y7, Y3
	VPABSD Y3, Y4
	VPXOR Y3, Y0, Y0; VPXOR Y3, Y7, Y7; VPAND Y0, Y7, Y7; VPOR Y4, Y7, Y7
	VTESTPS Y7, Y7
	JNE  leaveOut

	// The conversion rounds to nearest, so step back where it went up.
	VCVTDQ2PS Y4, Y0
	VCVTTPS2DQ Y0, Y5; VPSUBD Y5, Y4, Y4
	VPSRAD $31, Y4, Y5; VPADDD Y5, Y0, Y0
	VPBROADCASTD adding_sticky(DX), Y5; VPMINUD Y4, Y5, Y5; VPOR Y5, Y0, Y0
	VPBROADCASTD adding_resultMask(DX), Y5; VPAND Y5, Y0, Y0
	VMULPS Y1, Y0, Y0
	VPSRLD $31, Y3, Y3; VPSLLD $31, Y3, Y3; VPOR Y3, Y0, Y0

	CMPQ adding_halves(DX), $0
	JNE  storeHalves
	VMOVDQU X0, (DI)
	VEXTRACTI128 $1, Y0, 128(DI)
	JMP  next

storeHalves:
	VPMOVZXBD columnOrder<>+8(SB), Y1
	VPERMPS Y0, Y1, Y0
	VCVTPS2PH $0, Y0, X0
	VPADDW X0, X0, X1; VPCMPEQW X14, X1, X1; VPANDN X0, X1, X0
	VMOVDQU X0, (DI)
	JMP  next

leaveOut:
	BTSL BX, R11

next:
	ADDQ $16, DI
	INCQ BX
	CMPQ BX, $8
	JNE  row
	MOVB R11, ret+32(FP)
	VZEROUPPER
	RET
