/* Recovers an address from the registers as they were some instructions later. */
#ifndef STALLTOP_ESTIMATE_X86_ADDRESS_RECOVERY_H
#define STALLTOP_ESTIMATE_X86_ADDRESS_RECOVERY_H

#include "instruction.h"

#define TRAIL_MAX 10

/* Instructions that run one after the other, up to a sample or on from it. Those that write no
 * register may be left out. */
struct trail {
	struct instruction steps[TRAIL_MAX];
	size_t count;
};

/* The address that `trail->steps[at]` used. False if a register that it needs is lost. */
bool replay_address(const struct trail *trail, size_t at, const uint64_t *registers,
		    uint64_t *address);

/* The same without its index: where the array starts. False too if there is no index. */
bool replay_table(const struct trail *trail, size_t at, const uint64_t *registers,
		  uint64_t *address);

/* How far into its array the step would go if the trail ran again. It must have an index. */
bool replay_next_offset(const struct trail *trail, size_t at, const uint64_t *registers,
			uint64_t *offset);

/* The address that the last step will use, for a trail that starts at the sample. */
bool replay_ahead(const struct trail *trail, const uint64_t *registers, uint64_t *address);

/* The address that the operand would have with these registers. */
uint64_t operand_address(const struct memory_operand *memory, const uint64_t *registers);

#endif
