#include "go_asm.h"
#include "textflag.h"

// In each function CX has the number of elements, and AX the index of those at hand.

// BEGIN cuts CX to whole vectors, makes that the result, and returns if there are none.
#define BEGIN(result) \
	MOVBQZX ·available(SB), AX \
	IMULQ   AX, CX \
	ANDQ    $-4, CX \
	MOVQ    CX, result \
	JNZ     2(PC) \
	RET \
	XORL    AX, AX

#define NEXT(label) \
	ADDQ $4, AX \
	CMPQ AX, CX \
	JB   label

#define DONE \
	VZEROUPPER \
	RET

// FIT lowers CX to the items of 1<<shift that a length holds.
#define FIT(length, shift) \
	MOVQ    length, DX \
	SHRQ    $shift, DX \
	CMPQ    DX, CX \
	CMOVQLT DX, CX

#define SPREAD(bits, x, y) \
	MOVQ         bits, DX \
	VMOVQ        DX, x \
	VPBROADCASTQ x, y

#define SIZE_BITS $0x7fffffffffffffff
#define INFINITY  $0x7ff0000000000000
#define HALF      $0x3fe0000000000000
#define ONE       $0x3ff0000000000000

// The predicates of VCMPPD.
#define EQUAL     $0
#define LESS      $1
#define AT_MOST   $2
#define UNORDERED $3
#define UNEQUAL   $4

// func DecodeSingles(dst []float64, src []byte) int
TEXT ·DecodeSingles(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	FIT(src_len+32(FP), 2)
	BEGIN(ret+48(FP))

loop:
	VCVTPS2PD (SI)(AX*4), Y0
	VMOVUPD   Y0, (DI)(AX*8)
	NEXT(loop)
	DONE

// func DecodeHalves(dst []float64, src []byte) int
TEXT ·DecodeHalves(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	FIT(src_len+32(FP), 1)
	BEGIN(ret+48(FP))

loop:
	VCVTPH2PS (SI)(AX*2), X0
	VCVTPS2PD X0, Y0
	VMOVUPD   Y0, (DI)(AX*8)
	NEXT(loop)
	DONE

// func DecodeBFloats(dst []float64, src []byte) int
TEXT ·DecodeBFloats(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	FIT(src_len+32(FP), 1)
	BEGIN(ret+48(FP))

loop:
	VPMOVZXWD (SI)(AX*2), X0
	VPSLLD    $16, X0, X0
	VCVTPS2PD X0, Y0
	VMOVUPD   Y0, (DI)(AX*8)
	NEXT(loop)
	DONE

// func EncodeSingles(dst []byte, src []float64) int
TEXT ·EncodeSingles(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	FIT(dst_len+8(FP), 2)
	BEGIN(ret+48(FP))

loop:
	VCVTPD2PSY (SI)(AX*8), X0
	VMOVUPS    X0, (DI)(AX*4)
	NEXT(loop)
	DONE

// func EncodeNarrow(dst []byte, src []float64, mantissa, bias uint64) int
TEXT ·EncodeNarrow(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	FIT(dst_len+8(FP), 1)
	BEGIN(ret+64(FP))
	SPREAD(SIZE_BITS, X15, Y15)
	SPREAD(INFINITY, X14, Y14)
	SPREAD($1024, X0, Y0)
	SPREAD(bias+56(FP), X1, Y1)
	VPSUBQ  Y1, Y0, Y13
	VPSLLQ  $52, Y13, Y13 // the least normal value
	VPADDQ  Y1, Y0, Y12
	VPSLLQ  $52, Y12, Y12 // the power of two that becomes infinity
	SPREAD($52, X0, Y0)
	SPREAD(mantissa+48(FP), X1, Y1)
	VPSUBQ  Y1, Y0, Y11   // the bits to drop
	VPSLLQ  $52, Y11, Y10
	SPREAD($1<<51, X9, Y9)
	VPSRLVQ Y11, Y9, Y9   // the bit of a quiet NaN

loop:
	VMOVUPD      (SI)(AX*8), Y0
	VANDPD       Y15, Y0, Y1
	VMINPD       Y12, Y1, Y1
	VANDPD       Y14, Y1, Y2
	VMAXPD       Y13, Y2, Y2
	VPADDQ       Y10, Y2, Y3
	VADDPD       Y3, Y1, Y1
	VPSUBQ       Y3, Y1, Y1  // the rounded significand
	VPSUBQ       Y13, Y2, Y2
	VPSRLVQ      Y11, Y2, Y2
	VPADDQ       Y2, Y1, Y1
	VCMPPD       UNORDERED, Y0, Y0, Y2
	VPAND        Y9, Y2, Y2
	VPOR         Y2, Y1, Y1
	VPANDN       Y0, Y15, Y0
	VPSRLQ       $48, Y0, Y0
	VPOR         Y0, Y1, Y1
	VEXTRACTI128 $1, Y1, X0
	VPACKUSDW    X0, X1, X0
	VPACKUSDW    X0, X0, X0
	VMOVQ        X0, (DI)(AX*2)
	NEXT(loop)
	DONE

// MIX is Y0 = (Y0 ^ Y0>>shift) * factor, where high is factor>>32.
#define MIX(shift, factor, high) \
	VPSRLQ   $shift, Y0, Y1 \
	VPXOR    Y1, Y0, Y0 \
	VPSRLQ   $32, Y0, Y1 \
	VPMULUDQ factor, Y1, Y1 \
	VPMULUDQ high, Y0, Y2 \
	VPMULUDQ factor, Y0, Y0 \
	VPADDQ   Y2, Y1, Y1 \
	VPSLLQ   $32, Y1, Y1 \
	VPADDQ   Y1, Y0, Y0

// SEGMENT finds the offset of the segment of one lane's draw.
#define SEGMENT(lane, offset) \
	MOVL (8*lane+4)(DI)(AX*8), offset \
	SHRL $11, offset \
	ANDL $(2047*16), offset

DATA goldenSteps<>+0(SB)/8, $0
DATA goldenSteps<>+8(SB)/8, $0x9e3779b97f4a7c15
DATA goldenSteps<>+16(SB)/8, $0x3c6ef372fe94f82a
DATA goldenSteps<>+24(SB)/8, $0xdaa66d2c7ddf743f
DATA goldenSteps<>+32(SB)/8, $0x78dde6e5fd29f054
GLOBL goldenSteps<>(SB), RODATA|NOPTR, $40

// func Normals(dst []float64, state uint64, segments *[2048][2]float64) int
TEXT ·Normals(SB), NOSPLIT, $0-48
	MOVQ         dst_base+0(FP), DI
	MOVQ         dst_len+8(FP), CX
	MOVQ         segments+32(FP), SI
	BEGIN(ret+40(FP))
	SPREAD(state+24(FP), X15, Y15)
	VPADDQ       goldenSteps<>(SB), Y15, Y15
	VPBROADCASTQ goldenSteps<>+32(SB), Y14
	SPREAD($0xbf58476d1ce4e5b9, X13, Y13)
	VPSRLQ       $32, Y13, Y12
	SPREAD($0x94d049bb133111eb, X11, Y11)
	VPSRLQ       $32, Y11, Y10
	SPREAD($0x4530000000000000, X9, Y9) // 2^84
	SPREAD($0x4330000000000000, X8, Y8) // 2^52
	VADDPD       Y8, Y9, Y7
	SPREAD($1<<23, X6, Y6)

	// The first pass leaves each draw as a float, with the sign of its result.
draw:
	VMOVDQA  Y15, Y0
	VPADDQ   Y14, Y15, Y15
	MIX(30, Y13, Y12)
	MIX(27, Y11, Y10)
	VPSRLQ   $31, Y0, Y1
	VPXOR    Y1, Y0, Y0
	VPSRLQ   $33, Y0, Y1
	VPOR     Y9, Y1, Y1
	VSUBPD   Y7, Y1, Y1
	VPSRLQ   $1, Y0, Y2
	VPOR     Y6, Y2, Y2
	VPBLENDD $0xaa, Y8, Y2, Y2
	VADDPD   Y2, Y1, Y1
	VPSLLQ   $63, Y0, Y0
	VPOR     Y1, Y0, Y0
	VMOVUPD  Y0, (DI)(AX*8)
	NEXT(draw)

	SPREAD(SIZE_BITS, X15, Y15)
	XORL AX, AX

interpolate:
	SEGMENT(0, R8)
	SEGMENT(1, R9)
	SEGMENT(2, R10)
	SEGMENT(3, R11)
	VMOVUPD     (SI)(R8*1), X1
	VMOVUPD     (SI)(R9*1), X2
	VINSERTF128 $1, (SI)(R10*1), Y1, Y1
	VINSERTF128 $1, (SI)(R11*1), Y2, Y2
	VUNPCKLPD   Y2, Y1, Y3
	VUNPCKHPD   Y2, Y1, Y4
	VANDPD      (DI)(AX*8), Y15, Y0
	VANDNPD     (DI)(AX*8), Y15, Y1
	VMULPD      Y4, Y0, Y0
	VADDPD      Y3, Y0, Y0
	VXORPD      Y1, Y0, Y0
	VMOVUPD     Y0, (DI)(AX*8)
	NEXT(interpolate)
	DONE

// func Dot(out *Products, a, b []float64) int
TEXT ·Dot(SB), NOSPLIT, $0-64
	MOVQ   out+0(FP), DI
	MOVQ   a_base+8(FP), SI
	MOVQ   a_len+16(FP), CX
	MOVQ   b_base+32(FP), BX
	FIT(b_len+40(FP), 0)
	BEGIN(ret+56(FP))
	SPREAD(SIZE_BITS, X15, Y15)
	VXORPD Y8, Y8, Y8
	VXORPD Y9, Y9, Y9

loop:
	VMOVUPD (SI)(AX*8), Y0
	VMULPD  (BX)(AX*8), Y0, Y0
	VADDPD  Y0, Y8, Y8
	VANDPD  Y15, Y0, Y0
	VADDPD  Y0, Y9, Y9
	NEXT(loop)
	VMOVUPD Y8, Products_Sums(DI)
	VMOVUPD Y9, Products_Sizes(DI)
	DONE

// TERMS puts the values' distances from Y14 in Y0, squared if BX is not 0.
#define TERMS \
	VMOVUPD (SI)(AX*8), Y0 \
	VSUBPD  Y14, Y0, Y0 \
	TESTL   BX, BX \
	JZ      2(PC) \
	VMULPD  Y0, Y0, Y0

// func Total(out *Totals, values []float64, centre float64, squared bool) int
TEXT ·Total(SB), NOSPLIT, $0-56
	MOVQ    out+0(FP), DI
	MOVQ    values_base+8(FP), SI
	MOVQ    values_len+16(FP), CX
	MOVBLZX squared+40(FP), BX
	BEGIN(ret+48(FP))
	SPREAD(SIZE_BITS, X15, Y15)
	SPREAD(centre+32(FP), X14, Y14)
	VXORPD  Y8, Y8, Y8
	VXORPD  Y9, Y9, Y9
	VXORPD  Y10, Y10, Y10

loop:
	TERMS
	VADDPD  Y0, Y8, Y1 // Knuth's exact sum
	VSUBPD  Y8, Y1, Y2
	VSUBPD  Y2, Y1, Y3
	VSUBPD  Y3, Y8, Y3
	VSUBPD  Y2, Y0, Y2
	VADDPD  Y2, Y3, Y3
	VMOVAPD Y1, Y8
	VADDPD  Y3, Y9, Y9
	VANDPD  Y15, Y0, Y0
	VADDPD  Y0, Y10, Y10
	NEXT(loop)
	VMOVUPD Y8, Totals_Sums(DI)
	VMOVUPD Y9, Totals_Lost(DI)
	VMOVUPD Y10, Totals_Sizes(DI)
	DONE

// TALLY adds an amount to a sum in the lanes of a mask, which it spoils.
#define TALLY(mask, amount, sum) \
	VANDPD amount, mask, mask \
	VADDPD mask, sum, sum

// func Describe(out *Traits, values []float64) int
TEXT ·Describe(SB), NOSPLIT, $0-40
	MOVQ    out+0(FP), DI
	MOVQ    values_base+8(FP), SI
	MOVQ    values_len+16(FP), CX
	BEGIN(ret+32(FP))
	SPREAD(SIZE_BITS, X15, Y15)
	SPREAD(ONE, X14, Y14)
	SPREAD(INFINITY, X9, Y9)
	VXORPD  Y13, Y13, Y13
	VXORPD  Y8, Y8, Y8
	VXORPD  Y10, Y10, Y10
	VXORPD  Y11, Y11, Y11

loop:
	VMOVUPD  (SI)(AX*8), Y0
	VCMPPD   EQUAL, Y13, Y0, Y1
	VANDNPD  Y0, Y1, Y2
	VORPD    Y2, Y11, Y11
	VANDNPD  Y14, Y1, Y2
	VADDPD   Y2, Y8, Y8
	VANDPD   Y15, Y0, Y2
	VORPD    Y1, Y2, Y2 // Zero becomes NaN, which the minimum passes over.
	VMINPD   Y9, Y2, Y9
	VROUNDPD $3, Y0, Y1
	VCMPPD   UNEQUAL, Y1, Y0, Y1
	TALLY(Y1, Y14, Y10)
	NEXT(loop)
	VMOVUPD  Y8, Traits_Count(DI)
	VMOVUPD  Y9, Traits_Least(DI)
	VMOVUPD  Y10, Traits_Fractions(DI)
	VMOVUPD  Y11, Traits_Bits(DI)
	DONE

// ROUND_OFF adds to a sum what rounding adds to Y0, leaves the size of that in Y1, and doubles Y0.
#define ROUND_OFF(sum) \
	VROUNDPD $0, Y0, Y1 \
	VSUBPD   Y0, Y1, Y1 \
	VADDPD   Y1, sum, sum \
	VANDPD   Y15, Y1, Y1 \
	VADDPD   Y0, Y0, Y0

// func RoundOff(out *RoundOffs, values []float64, centre float64, squared bool, scale float64) int
TEXT ·RoundOff(SB), NOSPLIT, $0-64
	MOVQ    out+0(FP), DI
	MOVQ    values_base+8(FP), SI
	MOVQ    values_len+16(FP), CX
	MOVBLZX squared+40(FP), BX
	BEGIN(ret+56(FP))
	SPREAD(SIZE_BITS, X15, Y15)
	SPREAD(centre+32(FP), X14, Y14)
	SPREAD(scale+48(FP), X13, Y13)
	SPREAD(ONE, X12, Y12)
	SPREAD(HALF, X11, Y11)
	VMULPD  Y11, Y11, Y10
	VXORPD  Y4, Y4, Y4
	VXORPD  Y5, Y5, Y5
	VXORPD  Y6, Y6, Y6
	VXORPD  Y7, Y7, Y7
	VXORPD  Y8, Y8, Y8
	VXORPD  Y9, Y9, Y9

loop:
	TERMS
	VMULPD  Y13, Y0, Y0
	VANDPD  Y15, Y0, Y1
	VCMPPD  LESS, Y12, Y1, Y2
	VCMPPD  LESS, Y1, Y4, Y1
	VANDPD  Y2, Y1, Y1
	TALLY(Y1, Y12, Y8)
	ROUND_OFF(Y5)
	VCMPPD  EQUAL, Y11, Y1, Y2
	VANDPD  Y11, Y2, Y2
	ROUND_OFF(Y6)
	VCMPPD  EQUAL, Y11, Y1, Y1
	TALLY(Y1, Y10, Y2)
	VADDPD  Y2, Y9, Y9
	ROUND_OFF(Y7)
	NEXT(loop)
	VMOVUPD Y5, RoundOffs_Coarse(DI)
	VMOVUPD Y6, RoundOffs_Middle(DI)
	VMOVUPD Y7, RoundOffs_Fine(DI)
	VMOVUPD Y8, RoundOffs_Small(DI)
	VMOVUPD Y9, RoundOffs_Ties(DI)
	DONE

// ULP turns a value into the distance between the values around it, given Y14 = INFINITY.
#define ULP(value, epsilon, minStep) \
	VANDPD Y14, value, value \
	VMULPD epsilon, value, value \
	VMAXPD minStep, value, value

// STOP_UNLESS goes to stop unless all the lanes of a mask are set.
#define STOP_UNLESS(mask) \
	VMOVMSKPD mask, DX \
	CMPL      DX, $15 \
	JNE       stop

// COUNT adds to the two bins that half a vector names.
#define COUNT(half) \
	VMOVQ   half, DX \
	INCQ    (R10)(DX*8) \
	VPEXTRQ $1, half, DX \
	INCQ    (R10)(DX*8)

// func Measure(e *Errors, bins *Bins, gots, wants, bounds []float64) int
TEXT ·Measure(SB), NOSPLIT, $0-96
	MOVQ    e+0(FP), DI
	MOVQ    bins+8(FP), BX
	MOVQ    gots_base+16(FP), SI
	MOVQ    gots_len+24(FP), CX
	MOVQ    wants_base+40(FP), R8
	MOVQ    bounds_base+64(FP), R9
	MOVQ    Bins_Counts(BX), R10
	BEGIN(ret+88(FP))
	SPREAD(SIZE_BITS, X15, Y15)
	SPREAD(INFINITY, X14, Y14)
	SPREAD(Errors_Epsilon(DI), X13, Y13)
	SPREAD(Errors_MinStep(DI), X12, Y12)
	SPREAD(Errors_Share(DI), X11, Y11)
	SPREAD($(1<<48-1), X10, Y10)
	SPREAD(Bins_First(BX), X9, Y9)
	MOVQ    (Bins_Counts+8)(BX), R11
	DECQ    R11
	SPREAD(R11, X8, Y8)
	VMOVUPD Errors_Sums(DI), Y7
	VMOVUPD Errors_Greatest(DI), Y6

loop:
	VMOVUPD (SI)(AX*8), Y0
	VMOVUPD (R8)(AX*8), Y1
	VMOVUPD (R9)(AX*8), Y2
	VSUBPD  Y1, Y0, Y0
	VANDPD  Y15, Y0, Y0
	VMULPD  Y11, Y2, Y3 // An infinite bound gives NaN or infinity.
	VCMPPD  LESS, Y14, Y3, Y4
	VCMPPD  AT_MOST, Y3, Y0, Y3
	VCMPPD  AT_MOST, Y2, Y0, Y2
	VANDPD  Y4, Y3, Y3
	VANDPD  Y3, Y2, Y2
	STOP_UNLESS(Y2)
	VPTEST  Y0, Y0
	JZ      exact
	ULP(Y1, Y13, Y12)
	VDIVPD  Y1, Y0, Y0
	VADDPD  Y0, Y7, Y7
	VMAXPD  Y0, Y6, Y6

	VPADDQ       Y10, Y0, Y0
	VPSRLQ       $48, Y0, Y0
	VPSUBUSW     Y9, Y0, Y0
	VPMINUW      Y8, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	COUNT(X0)
	COUNT(X1)
	NEXT(loop)
	JMP          stop

exact:
	ADDQ $4, (R10)
	NEXT(loop)

stop:
	MOVQ    AX, ret+88(FP)
	VMOVUPD Y7, Errors_Sums(DI)
	VMOVUPD Y6, Errors_Greatest(DI)
	DONE

// func AddRounding(errors, values []float64, epsilon, minStep float64) int
TEXT ·AddRounding(SB), NOSPLIT, $0-72
	MOVQ   errors_base+0(FP), DI
	MOVQ   errors_len+8(FP), CX
	MOVQ   values_base+24(FP), SI
	FIT(values_len+32(FP), 0)
	BEGIN(ret+64(FP))
	SPREAD(SIZE_BITS, X15, Y15)
	SPREAD(INFINITY, X14, Y14)
	SPREAD(epsilon+48(FP), X13, Y13)
	SPREAD(minStep+56(FP), X12, Y12)
	SPREAD(HALF, X11, Y11)
	VXORPD Y10, Y10, Y10

loop:
	VMOVUPD (DI)(AX*8), Y0
	VANDPD  (SI)(AX*8), Y15, Y1
	VADDPD  Y0, Y1, Y1
	VCMPPD  LESS, Y14, Y1, Y2
	VCMPPD  LESS, Y0, Y10, Y3
	VANDPD  Y3, Y2, Y2
	STOP_UNLESS(Y2)
	ULP(Y1, Y13, Y12)
	VMULPD  Y11, Y1, Y1
	VADDPD  Y1, Y0, Y0
	VMOVUPD Y0, (DI)(AX*8)
	NEXT(loop)

stop:
	MOVQ AX, ret+64(FP)
	DONE

// POWERS puts in half a vector the powers that the low bytes of another half name.
#define POWERS(steps, half) \
	VPEXTRB $0, steps, DX \
	VMOVQ   (BX)(DX*8), half \
	VPEXTRB $8, steps, DX \
	VPINSRQ $1, (BX)(DX*8), half, half

// func Exponentials(sums *[2]Lanes, values, distances []float64, top, farthest float64, powers *[256]uint64) int
TEXT ·Exponentials(SB), NOSPLIT, $0-88
	MOVQ   values_base+8(FP), SI
	MOVQ   values_len+16(FP), CX
	MOVQ   distances_base+32(FP), DI
	MOVQ   powers+72(FP), BX
	FIT(distances_len+40(FP), 0)
	BEGIN(ret+80(FP))
	SPREAD(top+56(FP), X15, Y15)
	SPREAD(farthest+64(FP), X14, Y14)
	SPREAD($0x40771547652b82fe, X13, Y13) // 256/ln 2
	SPREAD($0x3f662e42fefa39ef, X12, Y12) // its inverse
	SPREAD($0x4338000000000000, X11, Y11) // Adding this rounds to a whole number.
	SPREAD($0x3fc5555555555555, X10, Y10) // 1/6
	SPREAD(HALF, X9, Y9)
	VADDPD Y9, Y9, Y8
	VXORPD Y7, Y7, Y7
	VXORPD Y6, Y6, Y6

loop:
	VSUBPD       (SI)(AX*8), Y15, Y0
	VCMPPD       LESS, Y14, Y0, Y5
	VANDPD       Y5, Y0, Y0
	VMOVUPD      Y0, (DI)(AX*8)
	VMULPD       Y13, Y0, Y1
	VSUBPD       Y1, Y11, Y1
	VEXTRACTI128 $1, Y1, X3
	POWERS(X1, X2)
	POWERS(X3, X4)
	VINSERTI128  $1, X4, Y2, Y2
	VPSRLQ       $8, Y1, Y3
	VPSLLQ       $52, Y3, Y3
	VPADDQ       Y3, Y2, Y2 // the scale
	VSUBPD       Y1, Y11, Y1
	VMULPD       Y12, Y1, Y1
	VSUBPD       Y0, Y1, Y1 // the remainder
	VMULPD       Y10, Y1, Y3
	VADDPD       Y9, Y3, Y3
	VMULPD       Y1, Y1, Y4
	VMULPD       Y4, Y3, Y3
	VADDPD       Y8, Y1, Y1
	VADDPD       Y3, Y1, Y1
	VMULPD       Y2, Y1, Y1
	VANDPD       Y5, Y1, Y1
	VMOVUPD      Y1, (SI)(AX*8)
	VADDPD       Y1, Y7, Y7
	VMULPD       Y0, Y1, Y1
	VADDPD       Y1, Y6, Y6
	NEXT(loop)
	MOVQ         sums+0(FP), DI
	VMOVUPD      Y7, (DI)
	VMOVUPD      Y6, 32(DI)
	DONE
