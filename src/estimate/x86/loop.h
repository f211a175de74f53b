/* Finds how the loop around an instruction moves its address. */
#ifndef STALLTOP_ESTIMATE_X86_LOOP_H
#define STALLTOP_ESTIMATE_X86_LOOP_H

#include "instruction.h"

/* Bytes per iteration: a constant, plus a multiple of a register that the loop leaves alone. */
struct stride {
	int64_t constant;
	int64_t factor;
	uint8_t variable;
	/* An unrolled loop makes several accesses in an iteration through the same registers. */
	unsigned accesses;
	uint64_t stream; /* The address of the first. */
};

/* Returns the stride of `listing[at]`. It is zeroed unless a simple loop sweeps that address. */
struct stride loop_stride(const struct instruction *listing, size_t count, size_t at);

/* Returns the distance from one access to the next. `accesses` must not be 0. */
static inline uint64_t stride_bytes(const struct stride *stride, const uint64_t *registers)
{
	const uint64_t step =
		(uint64_t)stride->constant + (uint64_t)stride->factor * registers[stride->variable];

	return ((int64_t)step < 0 ? -step : step) / stride->accesses;
}

#endif
