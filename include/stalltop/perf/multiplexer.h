/* The multiplexed groups of one thread, process tree or CPU. Every enabled group takes PMU time
 * from the always-on group, so these are opened disabled and enabled only for a while. */
#ifndef STALLTOP_PERF_MULTIPLEXER_H
#define STALLTOP_PERF_MULTIPLEXER_H

#include "stalltop/perf/task_counters.h"

#define ALL_SETS ((set_mask)-1)

struct multiplexer;

/* Returns whether the plan has any multiplexed group. */
bool multiplexer_is_needed(const struct plan *plan);

/* `target` is as for task_counters_open(). The machine and the plan must outlive the result. */
struct multiplexer *multiplexer_new(const struct machine *machine, const struct plan *plan,
				    struct group_target target);
void multiplexer_free(struct multiplexer *multiplexer); /* Accepts NULL. */

/* Selects the groups of `sets` in the plan's order, and closes all others. Each takes what it needs
 * for one thread from `*descriptors`, and is left out if too few remain. A CPU gets only the groups
 * of its core type. */
void multiplexer_select(struct multiplexer *multiplexer, set_mask sets, size_t *descriptors);

/* Opens each selected group that is not open yet. Returns how many it opened, or the -errno of a
 * group that failed; the others are opened all the same. */
int multiplexer_open(struct multiplexer *multiplexer);

/* Enables the open groups of `sets`, for the kernel to multiplex, and disables the others. */
void multiplexer_enable(struct multiplexer *multiplexer, set_mask sets);

/* Enables only the next open group of each core type, round robin. Then the always-on group
 * competes with one group at most, where the kernel would give it the same small share as each. */
void multiplexer_rotate(struct multiplexer *multiplexer);

/* Adds what was counted since the last call. Closes any group that cannot be read, and then
 * returns false. */
bool multiplexer_read(struct multiplexer *multiplexer, struct readings *readings);

/* Returns the plan's group `index` on the target's first thread, or NULL if it is not open. */
const struct group *multiplexer_group(const struct multiplexer *multiplexer, size_t index);

#endif
