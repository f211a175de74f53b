/* What is known about each task, whatever the query shows. It changes once for each snapshot. */
#ifndef STALLTOP_ANALYSIS_ROW_STORE_H
#define STALLTOP_ANALYSIS_ROW_STORE_H

#include "stalltop/analysis/cumulatives.h"
#include "stalltop/metric/evaluator.h"
#include "stalltop/view/view.h"

#define ROW_STORE_MAX_KEPT 1000

struct row_source {
	enum row_kind kind;
	const struct task_sample *task;
	struct counts counts;
	struct verdict_history verdicts;
	bool of_threads; /* A thread, or a sum of them. */
	bool low_ipc;
	bool superseded; /* It has exited, and is among those kept. */
	union {
		struct {			      /* ROW_CGROUP */
			const struct task_id *parent; /* NULL at the top. */
			unsigned processes;
		};
		struct { /* ROW_CPU */
			const struct cpu_sample *cpu;
			const char *core_type; /* NULL if unknown. */
		};
	};
};

/* CPUs or cgroups, sorted by ID. */
struct group_list {
	struct row_source *sources;
	size_t count;
	struct arena arena;
};

/* One snapshot's tasks, sorted by ID. */
struct generation {
	const struct snapshot *snapshot;
	struct normalizer *normalizer;
	struct arena arena;
	struct row_source *sources;
	size_t count;
	struct counts asleep; /* Those of any task that did not run. */
};

/* Starts zeroed, apart from the first two members. */
struct row_store {
	const struct model *model;
	struct evaluator *evaluator;
	struct generation current;
	enum view_kind
		view; /* The one that the snapshot answers, or the query's if it answers several. */
	struct group_list groups; /* That view's rows, unless they are tasks. */
	struct row_source
		*kept[ROW_STORE_MAX_KEPT]; /* Copies of tasks that exited, oldest first. */
	size_t kept_count;
	struct cumulatives task_cumulatives, group_cumulatives;
};

/* Retains `snapshot`. A sticky query keeps those that have exited and that its filter matches. */
void row_store_advance(struct row_store *store, const struct snapshot *snapshot,
		       const struct query *query);

/* After a change of the query's view or filter, on which the sums of cgroups depend. */
void row_store_regroup(struct row_store *store, const struct query *query);
void row_store_forget_exited(struct row_store *store);

/* In the current snapshot, among its groups, or else among those kept. Otherwise NULL. */
const struct row_source *row_store_find_source(const struct row_store *store,
					       const struct task_id *id);

void row_store_release(struct row_store *store); /* Leaves it as it started. */

/* The ID that people know the task by: the thread's, or else the process's. */
pid_t task_number(const struct task_id *id);

#endif
