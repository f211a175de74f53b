/* The addresses of the kernel functions that tell a call chain's control path. */
#ifndef STALLTOP_SAMPLING_KERNEL_MAP_H
#define STALLTOP_SAMPLING_KERNEL_MAP_H

#include "stalltop/base/memory.h"
#include "stalltop/proc/kernel_symbols.h"
#include "stalltop/sampling/kernel_path.h"

/* Starts zeroed. It is never freed, since snapshots point to its names. */
struct kernel_map {
	struct kernel_range *ranges;
	size_t count;
	struct arena names;
};

/* Give it every symbol, as proc_read_kernel_symbols() lists them, and then finish it. */
void kernel_map_add(struct kernel_map *map, const struct kernel_symbol *symbol);
void kernel_map_finish(struct kernel_map *map);

/* `chain` is as in struct sample. A call that was sampled in its entry or exit code has no name,
 * and is PATH_SYSCALL whichever it is. */
struct kernel_path kernel_map_read_chain(const struct kernel_map *map, const uint64_t *chain,
					 size_t length);

#endif
