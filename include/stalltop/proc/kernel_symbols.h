/* The kernel's own functions, from /proc/kallsyms. */
#ifndef STALLTOP_PROC_KERNEL_SYMBOLS_H
#define STALLTOP_PROC_KERNEL_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

/* The address must reach no output. The strings last only for one call of the visitor. */
struct kernel_symbol {
	uint64_t address;
	const char *name;
	const char *module; /* "" for the kernel itself. */
};

/* Calls `visit` for each function. Those of the kernel itself come in order of address, and those
 * of modules in no order. Returns false if the file or its addresses are hidden, as they are by
 * kernel.kptr_restrict. The kernel takes tens of milliseconds to list them. */
bool proc_read_kernel_symbols(void (*visit)(void *context, const struct kernel_symbol *symbol),
			      void *context);

#endif
