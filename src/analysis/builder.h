/* The steps that build a frame, and the history that is carried from one frame to the next. */
#ifndef STALLTOP_ANALYSIS_BUILDER_H
#define STALLTOP_ANALYSIS_BUILDER_H

#include "stalltop/analysis/analysis.h"
#include "stalltop/model/cgroup_name.h"

/* Returns a frame without rows. It takes over the normalizer of `previous`, which may be NULL, if
 * the plan is the same. The rows of `previous` then last only as long as the new frame. */
struct frame *frame_new(const struct metrics *metrics, const struct plan *plan,
			struct frame *previous);

/* Sets the row's verdict, its limit and its low-IPC flag from its counts alone. */
void frame_judge(const struct frame *frame, struct frame_row *row);

void frame_rows_sort(struct frame_rows *rows);

/* Returns counts whose rates are the sums of the rows' rates, in the frame's group arena. Memory is
 * summed only if `all_processes` says that the rows are processes and include the idle ones. */
struct counts frame_sum(struct frame *frame, struct frame_rows rows, bool all_processes);

/* Like frame_sum(), for tasks that are sorted busiest first. A gauge that cannot be added up comes
 * from the busiest task that has it. There must be a task. `with_idle` says that the rows
 * include the idle tasks, if the snapshot lists those. */
struct counts frame_sum_tasks(struct frame *frame, struct frame_rows rows, bool with_idle);

/* Returns the row of a process or of any of its threads, or NULL. */
const struct frame_row *frame_find_process(const struct frame *frame, pid_t pid);

/* Returns how many processes the task adds to the count of a cgroup or a program. */
unsigned scope_processes_of(const struct analysis_scope *scope, const struct task_sample *task);

/* Sets the `pooled_quantities` of the light tasks that the filter matches. Call it before any sum.
 */
void frame_pool_light_tasks(struct frame *frame, const struct task_filter *filter);

/* Fills the empty list of programs, with counts but no verdicts. The tasks must have theirs. */
void frame_add_programs(struct frame *frame, const struct analysis_scope *scope);

/* Fills the empty list of branches in the same way. */
void frame_add_branches(struct frame *frame, const struct analysis_scope *scope);
bool collapsed_rows_equal(const struct collapsed_rows *a, const struct collapsed_rows *b);

/* Fills the empty list of groups for the frame's view, with counts but no verdicts. A cgroup is the
 * sum of the tasks in and below it that the filter matches. */
void frame_add_groups(struct frame *frame, const struct analysis_scope *scope);

/* Fills the summary, once all rows have their verdicts. */
void frame_summarize(struct frame *frame, const struct task_filter *filter);

/* Adds the sentences on busy time that is in no row, once the summary has its figures. */
void frame_explain_gaps(struct frame *frame, const struct task_filter *filter);

/* Returns the greatest storm that those tasks are or start, however light. `filter` may be NULL. */
struct storm storm_find(const struct frame *frame, struct frame_rows rows,
			const struct task_filter *filter);

/* Return "sh (4021)", and a whole sentence, which is NULL if there is no storm. */
const char *storm_parent_in_words(struct arena *arena, const struct storm *storm);
const char *storm_in_words(const struct frame *frame, struct arena *arena,
			   const struct storm *storm);

/* Returns "40% of a CPU" or "2.5 CPUs", with "about" before an estimate. */
const char *cpu_pct_in_words(struct arena *arena, struct value pct);

/* The limit that a row shows, and for how many refreshes it has outlasted its rule. Starts zeroed.
 */
struct limit_state {
	enum limit shown;
	unsigned upheld;
	bool missed; /* In the last refresh the row was not even within the rule's margin. */
};

/* Applies hysteresis to the limit that frame_judge() has just given the row. */
void limit_state_advance(struct limit_state *state, const struct frame *frame,
			 struct frame_row *row);

/* Sets the summary's `shortage` from the tasks. Call it once for each frame. */
void frame_assess_machine(struct frame *frame, struct limit_state *state);

/* Returns the programs that had the CPUs for which the row waited, or NULL. */
const char *frame_name_competitors(const struct frame *frame, const struct frame_row *row,
				   struct arena *arena);

/* A verdict or a limit outlasts its rule by no more intervals than this, so that a replay finds it
 * again. */
#define MAX_UPHELD 10

/* Starts zeroed. A row has at most one entry, with its recent verdicts, its running totals, its
 * counts over the last minute and, once it has exited, its last figures. An entry is dropped once
 * it holds nothing, so most idle rows have none. */
struct history {
	struct row_history **entries; /* Sorted by ID. */
	size_t count;
	struct limit_state machine;
	unsigned long refresh;
	unsigned long uses; /* Orders the entries from least to most recently used. */
};

/* Expires what the next frame cannot use. Call it before each frame is built. */
void history_start_refresh(struct history *history);

/* Gives the row its totals, and a verdict and a limit with hysteresis. Call it once for each row of
 * a frame. */
void history_assess(struct history *history, struct frame *frame, struct frame_row *row);

/* Copies a task that has exited. `previous` may be NULL. */
void history_keep_exited(struct history *history, const struct frame *frame,
			 const struct frame_row *row, const struct frame *previous);

/* Fills an empty list with those copies, which last until the history next changes. */
void history_list_exited(const struct history *history, struct frame_rows *rows);

/* Adds the frame's counts to every trend, and starts one for each of `wanted` that has none. */
void history_add_points(struct history *history, const struct frame *frame,
			const struct frame_row *const *wanted, size_t wanted_count);

void history_forget_exited(struct history *history);
void history_forget_groups(struct history *history); /* Cgroups and CPUs. */
void history_forget_programs(struct history *history);
void history_forget_branches(struct history *history);
void history_clear(struct history *history);

#endif
