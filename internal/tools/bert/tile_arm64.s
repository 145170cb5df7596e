#include "textflag.h"

// ROW adds the next number of a row of a, times the sixteen weights in V24 to V27, to a row of the tile.
#define ROW(row, spare, c0, c1, c2, c3) \
	VLD1R.P 4(row), [spare.S4];      \
	VFMLA   V24.S4, spare.S4, c0.S4; \
	VFMLA   V25.S4, spare.S4, c1.S4; \
	VFMLA   V26.S4, spare.S4, c2.S4; \
	VFMLA   V27.S4, spare.S4, c3.S4

#define START(c0, c1, c2, c3) VLD1 (R9), [c0.S4, c1.S4, c2.S4, c3.S4]

#define STORE(c0, c1, c2, c3) \
	VST1 [c0.S4, c1.S4, c2.S4, c3.S4], (R10); \
	ADD  R11<<2, R10

// The tile stays in V0 to V23 until it is done.
//
// func neonTile(a *float32, aStep int, panel *float32, in int, bias, c *float32, cStep int)
TEXT ·neonTile(SB), NOSPLIT, $0-56
	MOVD a+0(FP), R0
	MOVD aStep+8(FP), R6
	MOVD panel+16(FP), R7
	MOVD in+24(FP), R8
	MOVD bias+32(FP), R9
	MOVD c+40(FP), R10
	MOVD cStep+48(FP), R11
	ADD  R6<<2, R0, R1
	ADD  R6<<2, R1, R2
	ADD  R6<<2, R2, R3
	ADD  R6<<2, R3, R4
	ADD  R6<<2, R4, R5
	START(V0, V1, V2, V3)
	START(V4, V5, V6, V7)
	START(V8, V9, V10, V11)
	START(V12, V13, V14, V15)
	START(V16, V17, V18, V19)
	START(V20, V21, V22, V23)

next:
	VLD1.P 64(R7), [V24.S4, V25.S4, V26.S4, V27.S4]
	ROW(R0, V28, V0, V1, V2, V3)
	ROW(R1, V29, V4, V5, V6, V7)
	ROW(R2, V30, V8, V9, V10, V11)
	ROW(R3, V31, V12, V13, V14, V15)
	ROW(R4, V28, V16, V17, V18, V19)
	ROW(R5, V29, V20, V21, V22, V23)
	SUBS   $1, R8
	BNE    next

	STORE(V0, V1, V2, V3)
	STORE(V4, V5, V6, V7)
	STORE(V8, V9, V10, V11)
	STORE(V12, V13, V14, V15)
	STORE(V16, V17, V18, V19)
	STORE(V20, V21, V22, V23)
	RET
