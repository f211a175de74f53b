/* Recovers an address from the registers as they were some instructions later. */
#ifndef STALLTOP_ESTIMATE_REPLAY_H
#define STALLTOP_ESTIMATE_REPLAY_H

#include "instruction.h"

#define TRAIL_MAX 12

/* Instructions that ran one after the other, just before a sample. */
struct trail {
	struct instruction steps[TRAIL_MAX];
	size_t count;
};

/* The address that `trail->steps[at]` used. False if a register that it needs is lost. */
bool replay_address(const struct trail *trail, size_t at, const uint64_t *registers,
		    uint64_t *address);

/* The address that the operand would have with these registers. */
uint64_t operand_address(const struct memory_operand *memory, const uint64_t *registers);

#endif
