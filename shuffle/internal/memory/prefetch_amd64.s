#include "textflag.h"

// func Prefetch(base unsafe.Pointer, offsets []uint32)
TEXT ·Prefetch(SB), NOSPLIT, $0-32
	MOVQ base+0(FP), AX
	MOVQ offsets_base+8(FP), SI
	MOVQ offsets_len+16(FP), CX
	TESTQ CX, CX
	JZ   done

next:
	MOVL (SI), DX
	PREFETCHT0 (AX)(DX*1)
	PREFETCHT0 63(AX)(DX*1)
	ADDQ $4, SI
	DECQ CX
	JNZ  next

done:
	RET
