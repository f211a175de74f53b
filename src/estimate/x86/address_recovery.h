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

/* Each of these returns false if a register that it needs is lost. The first gives the address
 * that `window->steps[at]` used. */
bool recover_address(const struct insn_window *window, size_t at, const uint64_t *registers,
		     uint64_t *address);

/* Gives that address without its index, which is where the array starts. Fails without an index. */
bool recover_array_base(const struct insn_window *window, size_t at, const uint64_t *registers,
			uint64_t *address);

/* Gives the offset in its array that the step would use if the window ran again. The step must
 * have an index. */
bool recover_next_offset(const struct insn_window *window, size_t at, const uint64_t *registers,
			 uint64_t *offset);

/* Gives the address that the last step will use, for a window that starts at the sample. */
bool recover_address_ahead(const struct insn_window *window, const uint64_t *registers,
			   uint64_t *address);

/* The address that the operand would have with these registers. */
uint64_t operand_address(const struct memory_operand *memory, const uint64_t *registers);

#endif
