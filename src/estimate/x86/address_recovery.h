/* Recovers an address from the registers as they were some instructions later. */
#ifndef STALLTOP_ESTIMATE_X86_ADDRESS_RECOVERY_H
#define STALLTOP_ESTIMATE_X86_ADDRESS_RECOVERY_H

#include "instruction.h"

#define WINDOW_MAX 10

/* Instructions that run one after the other, up to a sample or on from it. Those that write no
 * register may be left out. */
struct insn_window {
	struct instruction steps[WINDOW_MAX];
	size_t count;
};

/* The address that `trail->steps[at]` used. False if a register that it needs is lost. */
bool recover_address(const struct insn_window *window, size_t at, const uint64_t *registers,
		     uint64_t *address);

/* The same without its index: where the array starts. False too if there is no index. */
bool recover_array_base(const struct insn_window *window, size_t at, const uint64_t *registers,
			uint64_t *address);

/* How far into its array the step would go if the trail ran again. It must have an index. */
bool recover_next_offset(const struct insn_window *window, size_t at, const uint64_t *registers,
			 uint64_t *offset);

/* The address that the last step will use, for a trail that starts at the sample. */
bool recover_address_ahead(const struct insn_window *window, const uint64_t *registers,
			   uint64_t *address);

/* The address that the operand would have with these registers. */
uint64_t operand_address(const struct memory_operand *memory, const uint64_t *registers);

#endif
