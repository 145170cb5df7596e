#include "textflag.h"

// ROW adds one number of a, times the sixteen weights in Y12 and Y13, to a row of the tile.
#define ROW(number, spare, left, right) \
	VBROADCASTSS number, spare;    \
	VFMADD231PS  Y12, spare, left; \
	VFMADD231PS  Y13, spare, right

#define START(left, right) \
	VMOVUPS (AX), left; \
	VMOVUPS 32(AX), right

#define STORE(left, right) \
	VMOVUPS left, (DI);    \
	VMOVUPS right, 32(DI); \
	LEAQ    (DI)(DX*4), DI

// The tile stays in Y0 to Y11 until it is done.
//
// func fmaTile(a *float32, aStep int, panel *float32, in int, bias, c *float32, cStep int)
TEXT ·fmaTile(SB), NOSPLIT, $0-56
	MOVQ a+0(FP), SI
	MOVQ aStep+8(FP), R8
	MOVQ panel+16(FP), BX
	MOVQ in+24(FP), CX
	MOVQ bias+32(FP), AX
	MOVQ c+40(FP), DI
	MOVQ cStep+48(FP), DX
	SHLQ $2, R8
	LEAQ (SI)(R8*2), R9
	ADDQ R8, R9 // the fourth row of a
	START(Y0, Y1)
	START(Y2, Y3)
	START(Y4, Y5)
	START(Y6, Y7)
	START(Y8, Y9)
	START(Y10, Y11)

next:
	VMOVUPS (BX), Y12
	VMOVUPS 32(BX), Y13
	ROW((SI), Y14, Y0, Y1)
	ROW((SI)(R8*1), Y15, Y2, Y3)
	ROW((SI)(R8*2), Y14, Y4, Y5)
	ROW((R9), Y15, Y6, Y7)
	ROW((R9)(R8*1), Y14, Y8, Y9)
	ROW((R9)(R8*2), Y15, Y10, Y11)
	ADDQ    $4, SI
	ADDQ    $4, R9
	ADDQ    $64, BX
	DECQ    CX
	JNZ     next

	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)
	STORE(Y8, Y9)
	STORE(Y10, Y11)
	VZEROUPPER
	RET
