//go:build unix || windows

#include "textflag.h"

// func call(code *byte, frame unsafe.Pointer) int32
TEXT ·call(SB), NOSPLIT, $0-20
	MOVQ code+0(FP), AX
	MOVQ frame+8(FP), SI
	CALL AX
	VZEROUPPER
	MOVL AX, ret+16(FP)
	RET
