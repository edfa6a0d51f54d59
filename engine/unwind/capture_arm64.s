#include "textflag.h"

// The top of the stack is the second word of the runtime's g, an offset that cgo relies on too.
TEXT ·capture(SB), NOSPLIT|NOFRAME, $0-56
	MOVD R30, pc+24(FP)
	MOVD RSP, R0
	MOVD R0, sp+32(FP)
	MOVD R29, fp+40(FP)
	MOVD 8(g), R1
	SUB  R0, R1, R2
	MOVD R2, size+48(FP)
	MOVD into_len+8(FP), R3
	CMP  R3, R2
	BHI  done
	MOVD into_base+0(FP), R3

copy:
	MOVD.P 8(R0), R4
	MOVD.P R4, 8(R3)
	CMP    R1, R0
	BLO    copy

done:
	RET
