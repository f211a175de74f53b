/* A recording's scope: which tasks it names, and how the scopes of several runs combine. */
#ifndef STALLTOP_RECORD_SCOPE_H
#define STALLTOP_RECORD_SCOPE_H

#include "stalltop/record/recorder.h"

/* Makes `scope` cover `other` too. */
void scope_widen(struct recording_scope *scope, const struct recording_scope *other);

/* Whether a run may append to a file. It may not if the file holds tasks or details that the run
 * does not select, because its user might then share them unawares. Only the PIDs may differ. */
bool scope_may_continue(const struct recording_scope *file, const struct recording_scope *run);

/* The tasks that match `filter`, and one nameless sum of the others that ran. The result lies in
 * `arena`, and borrows its strings from the snapshot. */
struct task_sample *scope_select_tasks(const struct snapshot *snapshot,
				       const struct task_filter *filter, size_t *count,
				       struct arena *arena);

/* Whether one of those tasks is in the cgroup or below it. */
bool scope_has_cgroup(const struct task_sample *tasks, size_t count, const char *path);

#endif
