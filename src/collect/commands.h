/* Adds command lines to a snapshot. They are in their processes' memory, so a read can block. */
#ifndef STALLTOP_COLLECT_COMMANDS_H
#define STALLTOP_COLLECT_COMMANDS_H

#include "process_table.h"

/* Gives the tasks that the filter selects their command lines, if those are demanded, and leaves
 * all other tasks without. A task whose read is stuck keeps the one that it had, if any. */
void commands_add(struct workers *workers, struct snapshot *snapshot, struct process_table *table,
		  const struct demand *demand, uint64_t now_ns);

#endif
