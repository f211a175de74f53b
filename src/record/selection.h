/* Keeps what the user did not select out of a recording. */
#ifndef STALLTOP_RECORD_SELECTION_H
#define STALLTOP_RECORD_SELECTION_H

#include "stalltop/model/demand.h"

/* The tasks that match `filter`, and one nameless sum of the others that ran. The result lies in
 * `arena`, and borrows its strings from the snapshot. */
struct task_sample *selection_apply(const struct snapshot *snapshot,
				    const struct task_filter *filter, size_t *count,
				    struct arena *arena);

/* Whether one of those tasks is in the cgroup or below it. */
bool selection_has_cgroup(const struct task_sample *tasks, size_t count, const char *path);

#endif
