#include "textflag.h"

// Appends the sign bits of R below those already in TO.
#define GATHER(R, TO) VMOVMSKPS R, R8; SHLL $8, TO; ORL R8, TO

// func mask(predicate *Vector) uint32
TEXT ·mask(SB), NOSPLIT, $0-12
	MOVQ predicate+0(FP), DI
	XORL AX, AX
	VMOVDQU 96(DI), Y3; GATHER(Y3, AX)
	VMOVDQU 64(DI), Y2; GATHER(Y2, AX)
	VMOVDQU 32(DI), Y1; GATHER(Y1, AX)
	VMOVDQU 0(DI), Y0; GATHER(Y0, AX)
	MOVL AX, ret+8(FP)
	VZEROUPPER
	RET

// func differing(v *Vector, value uint32) uint32
TEXT ·differing(SB), NOSPLIT, $0-20
	MOVQ v+0(FP), DI
	MOVL value+8(FP), AX
	VMOVD AX, X4
	VPBROADCASTD X4, Y4
	XORL AX, AX
	VPCMPEQD 96(DI), Y4, Y3; GATHER(Y3, AX)
	VPCMPEQD 64(DI), Y4, Y2; GATHER(Y2, AX)
	VPCMPEQD 32(DI), Y4, Y1; GATHER(Y1, AX)
	VPCMPEQD 0(DI), Y4, Y0; GATHER(Y0, AX)
	NOTL AX
	MOVL AX, ret+16(FP)
	VZEROUPPER
	RET

// Puts into TO the lanes after those at offset o; the last of them comes from offset next.
#define FOLLOWING(BASE, o, next, TO) \
	VMOVDQU o(BASE), Y2; VPBLENDD $1, next(BASE), Y2, Y2; VPERMD Y2, Y6, TO

#define COMPARE(o, next) \
	FOLLOWING(DI, o, next, Y0); VPSUBD o(DI), Y0, Y0; \
	FOLLOWING(SI, o, next, Y1); VPCMPEQD o(SI), Y1, Y1; \
	VPCMPEQD Y4, Y0, Y2; VPAND Y1, Y2, Y2; GATHER(Y2, AX); \
	VPCMPEQD Y5, Y0, Y2; VPAND Y1, Y2, Y2; GATHER(Y2, BX)

DATA rotation<>+0(SB)/8, $0x0007060504030201
GLOBL rotation<>(SB), RODATA, $8

// func pattern(lo, hi *Vector, step uint32) (consecutive, equal uint32)
TEXT ·pattern(SB), NOSPLIT, $0-32
	MOVQ lo+0(FP), DI
	MOVQ hi+8(FP), SI
	MOVL step+16(FP), AX
	VMOVD AX, X4
	VPBROADCASTD X4, Y4
	VPXOR Y5, Y5, Y5
	VPMOVZXBD rotation<>(SB), Y6
	XORL AX, AX
	XORL BX, BX
	COMPARE(96, 96)
	COMPARE(64, 96)
	COMPARE(32, 64)
	COMPARE(0, 32)
	BTRL $31, AX
	BTRL $31, BX
	MOVL AX, consecutive+24(FP)
	MOVL BX, equal+28(FP)
	VZEROUPPER
	RET

// Shifting lane i's copy of a mask left by 31-i puts its bit in the sign, where a blend looks.
DATA ·laneShifts+0(SB)/8, $0x18191a1b1c1d1e1f
DATA ·laneShifts+8(SB)/8, $0x1011121314151617
DATA ·laneShifts+16(SB)/8, $0x08090a0b0c0d0e0f
DATA ·laneShifts+24(SB)/8, $0x0001020304050607
GLOBL ·laneShifts(SB), RODATA, $32

#define FILL(o, shifts) \
	VPMOVZXBD ·laneShifts+shifts(SB), Y2; VPSLLVD Y2, Y1, Y2; \
	VMOVDQU o(DI), Y3; VBLENDVPS Y2, Y0, Y3, Y3; VMOVDQU Y3, o(DI)

// func fill(v *Vector, value, lanes uint32)
TEXT ·fill(SB), NOSPLIT, $0-16
	MOVQ v+0(FP), DI
	MOVL value+8(FP), AX
	MOVL lanes+12(FP), BX
	VMOVD AX, X0
	VPBROADCASTD X0, Y0
	VMOVD BX, X1
	VPBROADCASTD X1, Y1
	FILL(0, 0)
	FILL(32, 8)
	FILL(64, 16)
	FILL(96, 24)
	VZEROUPPER
	RET

// Each of the four eighths of the source is permuted, and bits 3 and 4 of the index choose among them.
#define PERMUTE(o) \
	VMOVDQU o(BX), Y4; \
	VPERMD Y0, Y4, Y5; VPERMD Y1, Y4, Y6; VPERMD Y2, Y4, Y7; VPERMD Y3, Y4, Y8; \
	VPSLLD $28, Y4, Y9; VBLENDVPS Y9, Y6, Y5, Y5; VBLENDVPS Y9, Y8, Y7, Y7; \
	VPSLLD $27, Y4, Y9; VBLENDVPS Y9, Y7, Y5, Y5; VMOVDQU Y5, o(DI)

// func permute(to, from, sources *Vector)
TEXT ·permute(SB), NOSPLIT, $0-24
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ sources+16(FP), BX
	VMOVDQU 0(SI), Y0
	VMOVDQU 32(SI), Y1
	VMOVDQU 64(SI), Y2
	VMOVDQU 96(SI), Y3
	PERMUTE(0)
	PERMUTE(32)
	PERMUTE(64)
	PERMUTE(96)
	VZEROUPPER
	RET

// func widen(to *Vector, from *[2 * Lanes]byte)
TEXT ·widen(SB), NOSPLIT, $0-16
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	VPMOVZXWD 0(SI), Y0; VMOVDQU Y0, 0(DI)
	VPMOVZXWD 16(SI), Y0; VMOVDQU Y0, 32(DI)
	VPMOVZXWD 32(SI), Y0; VMOVDQU Y0, 64(DI)
	VPMOVZXWD 48(SI), Y0; VMOVDQU Y0, 96(DI)
	VZEROUPPER
	RET

#define NARROW(o, to) \
	VPBLENDW $0x55, o(SI), Y2, Y0; VPBLENDW $0x55, (o+32)(SI), Y2, Y1; \
	VPACKUSDW Y1, Y0, Y0; VPERMQ $0xd8, Y0, Y0; VMOVDQU Y0, to(DI)

// func narrow(to *[2 * Lanes]byte, from *Vector)
TEXT ·narrow(SB), NOSPLIT, $0-16
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	VPXOR Y2, Y2, Y2
	NARROW(0, 0)
	NARROW(64, 32)
	VZEROUPPER
	RET
