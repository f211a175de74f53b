/* A frame is one interval after analysis: rows with their counts and verdicts, and a summary of the
 * machine. Metrics are evaluated on request, so a frame is for one thread at a time. */
#ifndef STALLTOP_ANALYSIS_FRAME_H
#define STALLTOP_ANALYSIS_FRAME_H

#include "stalltop/metric/diagnosis.h"

#define TREND_SECONDS 60
#define TREND_POINTS 120
#define TREND_MAX_COLUMNS 4

/* What each row of a table stands for. */
enum view_kind {
	VIEW_PROCESSES,
	VIEW_THREADS,
	VIEW_CGROUPS,
	VIEW_CPUS,
	VIEW_PROGRAMS,
	VIEW_COUNT
};

enum row_kind {
	ROW_TASK,
	ROW_SUM, /* The sum of the tasks with one name that exited in the interval. */
	ROW_CGROUP,
	ROW_CPU,
	ROW_PROGRAM, /* The sum of the processes that have one name and one cgroup. */
	ROW_BRANCH,  /* The sum of a process and all below it in the tree. Its `task` is that
			process. */
};

/* Identifies a row from one frame to the next. A zeroed one matches no row. */
struct row_id {
	enum row_kind kind;
	struct task_id task; /* Zeroed for a cgroup, a CPU or a program. */
	uint64_t key;	     /* A CPU's number, the hash of a cgroup's path, or a program's key. */
};

/* Sorted by ID, unless stated otherwise. */
struct frame_rows {
	struct frame_row *list;
	size_t count;
};

struct frame_row {
	struct row_id id;
	const char *name;
	const struct task_sample *task; /* NULL for a cgroup, a CPU or a program. */
	struct counts counts;
	struct verdict_result verdict_result;
	bool ran, exited;
	bool kept_as_sticky; /* It has exited, and the frame's `exited` list has a copy of it. */
	bool low_ipc;
	union {
		struct {
			const char *path;
			uint64_t parent_key; /* 0 at the top of the tree. */
			unsigned processes;
		} cgroup;
		struct {
			int node;
			const char *core_type; /* NULL if unknown. */
		} cpu;
		struct {
			const char *label; /* Its name, with its cgroup if others have that name. */
			const char *cgroup; /* NULL if the snapshot has no cgroups. */
			const char *user;   /* NULL unless all members share it. */
			struct value processes;
			struct frame_rows members; /* Copies of its tasks' rows, busiest first. */
		} program;
		struct {
			struct value tasks;	   /* The process itself included. */
			struct frame_rows members; /* As for a program. */
		} branch;
	};
};

/* What stalltop itself costs. */
struct overhead {
	struct value cpu_pct;
	struct value cpu_ms; /* In this refresh. */
	struct value resident_bytes;
	struct value instrumented_switches_per_s;
	struct value switch_cost_us;	 /* What hardware counters add to each of those. */
	struct value switch_tax_cpu_pct; /* The product of the two, where 100 is one CPU. */
};

/* Short-lived processes or threads, and the lasting process that started most of them. */
struct storm {
	pid_t parent;	  /* 0 if there is no storm. */
	const char *name; /* The parent's, or NULL if it is not in the snapshot. */
	struct value cpu_pct;
	struct value tasks; /* Absent if only the parent's total for its children tells of them. */
	double listed_pct;  /* The part of `cpu_pct` that is in rows of sums. */
};

/* What the headline blames: a program, the flagged processes of one, or else a CPU. */
struct accusation {
	const char *name;
	const char *cgroup; /* NULL if there is none. */
	struct value processes;
	struct verdict_result verdict_result;
	struct value wasted_cpu_pct;
};

/* Whether the machine has too few CPUs for the threads that want to run. */
struct cpu_shortage {
	struct value present;	/* 1 or 0. */
	double waiting_threads; /* On average. */
};

/* The machine as a whole, where 100% is one CPU. What follows `monitor` depends on the filter. */
struct summary {
	struct value cpu_pct;
	struct value unattributed_cpu_pct; /* Busy time that no task accounts for. */
	struct value ipc;
	struct value backend_pct;
	struct value ghz;
	struct cpu_shortage shortage;
	struct overhead monitor;
	struct value judged_pct;     /* The share of the busy time that has a verdict. */
	struct value wasted_cpu_pct; /* Of all the programs. Absent if none has a verdict. */
	struct value stalled_cpus;   /* The same where 1 is one CPU, for a recording's timeline. */
	const char *sentence;	     /* "postgres (64 processes) is memory-bound: ..." */
	bool has_culprit; /* Whether the sentence names a culprit. The next two describe it. */
	struct accusation accused;
	struct row_id culprit; /* The row of this view that stands for it, or else its program's. */
	/* The program, or the process, that the sentence says is throttled. NULL if there is none.
	 */
	const struct frame_row *throttled;
	const char *unattributed;   /* A sentence about busy time that is in no row, or NULL. */
	struct storm storm;	    /* The greatest among the tasks that the filter matches. */
	const char *storm_sentence; /* NULL if there is none, or if `unattributed` names it. */
	const char *ignored_filter; /* A sentence that says the filter is ignored, or NULL. */
};

struct frame {
	const struct metrics *metrics;
	const struct key_columns *keys; /* Of the metrics' catalog. */
	const struct snapshot *snapshot;
	unsigned long number;	  /* How many frames came before this one. */
	enum view_kind view;	  /* It lags behind the scope until a snapshot has the data. */
	struct frame_rows tasks;  /* All of the snapshot's, whatever the filter. */
	struct frame_rows groups; /* The cgroups or CPUs, in those views. */
	/* Sums of the tasks that ran and that the filter matches, in every view. In the programs
	 * view, idle tasks are members too. */
	struct frame_rows programs;
	struct frame_rows branches; /* Those that the scope collapses, apart from nested ones. */
	struct frame_rows exited;   /* The last figures of exited tasks, if the scope keeps them. */
	struct frame_row asleep;    /* The counts of any task that did not run. */
	struct summary summary;

	/* The rest is private to analysis/. */
	const struct plan *plan;
	const struct history *history;
	struct normalizer *normalizer;
	struct evaluator *evaluator;
	struct aggregate *sum;
	struct arena arena;
	struct arena group_arena; /* Holds what a change of scope replaces. */
};

/* One column of one row. */
struct cell {
	/* For text and verdicts only the quality counts. An absent verdict has the reason why. */
	struct value value;
	const char *text; /* Clean text, or a verdict's ID. NULL if absent or a number. */
	const struct verdict *verdict;
	enum limit limit; /* For a limit, `text` is its ID, or NULL if the row has none. */
	bool undecided;	  /* For an absent verdict: an estimate points neither way. */
	bool light;	  /* For an absent verdict: the row used too little CPU to be judged. */
	bool warn;	  /* The column's `warn` formula holds. */
	double spread;	  /* How far the high end lies above it, if the column is a range. */
};

/* The catalog's trend columns of one row over its last refreshes, oldest first. */
struct trend {
	const struct column *columns[TREND_MAX_COLUMNS];
	size_t column_count;
	size_t count;
	double seconds[TREND_POINTS]; /* How long each point lasted. */
	struct value values[TREND_MAX_COLUMNS][TREND_POINTS];
	double high_ends[TREND_MAX_COLUMNS]; /* For a column that is a range, its highest point. */
};

/* A whole run of a program, which has no snapshot. */
struct counted_run {
	struct task_sample task; /* Only its figures and readings matter. */
	struct value seconds;	 /* Elapsed. */
};

/* Returns a frame whose tasks are the runs, in order, and whose one group is the average run. It
 * has no snapshot, summary or trends. There must be a run, and `runs` must outlive the frame. */
struct frame *frame_of_runs(const struct metrics *metrics, const struct plan *plan,
			    const struct counted_run *runs, size_t count);
void frame_free(struct frame *frame); /* Accepts NULL. Not for the frames of an analysis. */

const char *view_kind_name(enum view_kind view); /* As on the command line and in JSON. */
bool view_has_tasks(enum view_kind view);
bool view_has_users(enum view_kind view);

int row_id_compare(const struct row_id *a, const struct row_id *b);

/* Returns the TID of a thread, or the PID of a process. */
pid_t row_id_number(const struct row_id *id);

/* Returns NULL if there is no such row. An exited task is looked up in `exited` first. */
const struct frame_row *frame_find(const struct frame *frame, const struct row_id *id);

/* Returns the row of the program that the task is part of, or NULL if the frame has none. */
const struct frame_row *frame_program_of(const struct frame *frame, const struct task_sample *task);

/* Returns the row of the collapsed branch that the task is part of, or NULL. */
const struct frame_row *frame_branch_of(const struct frame *frame, const struct task_sample *task);

/* Returns the tasks of a program or a branch, busiest first. Other rows have none. */
struct frame_rows frame_row_members(const struct frame_row *row);

/* Returns the row's name, or a program's label. */
const char *frame_row_label(const struct frame_row *row);

/* Returns a sentence on the short-lived processes that the row holds or starts, or NULL. */
const char *frame_describe_storm(const struct frame *frame, const struct frame_row *row,
				 struct arena *arena);

/* Returns how many CPUs the row kept busy, or 0 if that is not known. */
double frame_row_cpus(const struct frame_row *row);

/* Evaluates a column that has a formula. */
struct value frame_value(const struct frame *frame, const struct frame_row *row,
			 const struct column *column);

/* Both evaluate any kind of column. frame_cells() computes shared terms only once. */
struct cell frame_cell(const struct frame *frame, const struct frame_row *row,
		       const struct column *column);
void frame_cells(const struct frame *frame, const struct frame_row *row,
		 const struct column *const *columns, size_t count, struct cell *cells);

/* Explains the row's verdict. The caller releases `diagnosis`. */
void frame_diagnose(const struct frame *frame, const struct frame_row *row,
		    struct diagnosis *diagnosis);

/* Fills `trend` with up to a minute for a busy or selected row, and with one interval otherwise. */
void frame_trend(const struct frame *frame, const struct frame_row *row, struct trend *trend);

#endif
