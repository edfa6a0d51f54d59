#include "textflag.h"

// The top of the stack is the second word of the runtime's g, an offset that cgo relies on too.
TEXT ·capture(SB), NOSPLIT|NOFRAME, $0-56
	MOVQ (SP), AX
	MOVQ AX, pc+24(FP)
	MOVQ SP, SI
	ADDQ $8, SI
	MOVQ SI, sp+32(FP)
	MOVQ BP, fp+40(FP)
	MOVQ (TLS), CX
	MOVQ 8(CX), CX
	SUBQ SI, CX
	MOVQ CX, size+48(FP)
	CMPQ CX, into_len+8(FP)
	JHI  done
	MOVQ into_base+0(FP), DI
	REP; MOVSB

done:
	RET
