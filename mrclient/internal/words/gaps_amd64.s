#include "textflag.h"

// SSE2 only, so that every amd64 runs it.

#define SPREAD(pattern, reg) \
	MOVQ       $pattern, CX; \
	MOVQ       CX, reg;      \
	PUNPCKLQDQ reg, reg

// With its low bit set, form feed (0C) is carriage return (0D).
#define SIXTEEN(offset) \
	MOVOU    offset(SI), X0; \
	MOVO     X0, X1;         \
	MOVO     X0, X2;         \
	MOVO     X0, X3;         \
	PCMPEQB  X8, X0;         \
	PCMPEQB  X9, X1;         \
	PCMPEQB  X10, X2;        \
	POR      X12, X3;        \
	PCMPEQB  X11, X3;        \
	POR      X1, X0;         \
	POR      X3, X2;         \
	POR      X2, X0;         \
	PMOVMSKB X0, CX;         \
	SHLQ     $offset, CX;    \
	ORQ      CX, AX

// func separators(start *byte) uint64
TEXT ·separators(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), SI
	SPREAD(0x2020202020202020, X8)
	SPREAD(0x0909090909090909, X9)
	SPREAD(0x0A0A0A0A0A0A0A0A, X10)
	SPREAD(0x0D0D0D0D0D0D0D0D, X11)
	SPREAD(0x0101010101010101, X12)
	XORL AX, AX
	SIXTEEN(0)
	SIXTEEN(16)
	SIXTEEN(32)
	SIXTEEN(48)
	MOVQ AX, ret+8(FP)
	RET
