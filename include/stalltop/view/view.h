/* From a snapshot to sorted rows of typed cells. No I/O. */
#ifndef STALLTOP_VIEW_VIEW_H
#define STALLTOP_VIEW_VIEW_H

#include "stalltop/metric/diagnosis.h"
#include "stalltop/model/demand.h"

#define TABLE_MAX_COLUMNS 128
#define TABLE_MAX_EXTRAS 16
#define CELL_TEXT_SIZE 32
#define ROW_TEXT_SIZE (COMMAND_MAX_BYTES + 256)

enum view_kind {
	VIEW_PROCESSES,
	VIEW_THREADS,
	VIEW_CGROUPS,
	VIEW_CPUS,
	VIEW_COUNT
};

enum user_column {
	USER_COLUMN_AS_LISTED,
	USER_COLUMN_SHOWN,
	USER_COLUMN_HIDDEN
};

/* Everything that the user has chosen. Plain data: copy it, change it, set it again. */
struct query {
	enum view_kind view;
	const struct screen *screen;
	const struct column *columns[TABLE_MAX_COLUMNS]; /* If any, they replace the screen's. */
	size_t column_count;
	bool adapts_columns; /* They were chosen for another view, and change as a screen's do. */
	const struct column *extras[TABLE_MAX_EXTRAS]; /* They join a screen's, before the name. */
	size_t extra_count;
	/* Adds the columns that a script can rely on whatever the counters, unless `columns` is
	 * set. */
	bool for_scripts;
	/* Need not be shown. Absent values come last either way, the busiest of them first. */
	const struct column *sort;
	bool reverse;
	bool tree;  /* Of tasks, by parent. Cgroups always are one. */
	size_t top; /* 0 is all. A tree has their ancestors besides. */
	struct task_filter filter;
	char text[128]; /* Keeps the rows that row_contains() it. */
	bool flagged;
	bool idle;
	double idle_below_pct;	  /* A task that uses less CPU counts as idle. */
	struct task_filter watch; /* If it is set, the rows that it lets through are marked. */
	enum user_column user_column;
	bool commands; /* Command lines in place of names. */
	bool sticky;
	bool epoch,
		numbered; /* Whether output gives the Unix time, and the number of the refresh. */
	unsigned long first_refresh;
	bool cgroups; /* Collects each task's cgroup, even if nothing shows it. */
	uint64_t interval_ns;
	enum kernel_mode kernel_mode;
	/* Rows that get stage two however little they run. Zeroed is none. The inspected one
	 * gets all of it, and every figure. */
	struct task_id selected, inspected;
	bool follow;	   /* The selected row is listed even when idle, or past `top`. */
	bool source_lines; /* Of the inspected one's functions. */
};

struct cell {
	/* For text and verdicts only the quality counts. An absent verdict has the reason why. */
	struct value value;
	const char *text; /* Clean text, or a verdict's ID. NULL if absent or a number. */
	const struct verdict *verdict;
	bool undecided; /* For an absent verdict: an estimate points neither way. */
	bool warn;	/* The column's `warn` formula holds. */
};

enum row_kind {
	ROW_TASK,
	ROW_SUM, /* Of tasks with one name that exited in the interval. */
	ROW_CGROUP,
	ROW_CPU,
};

/* A row's place in a tree. */
struct branch {
	unsigned depth;
	uint32_t continuing; /* Bit n: a sibling follows its nth ancestor, or for bit 0 itself. */
};

struct row {
	enum row_kind kind;
	struct task_id id; /* The same in each snapshot. Only a task has a PID. */
	const char *name;
	bool low_ipc;
	bool flagged; /* Low IPC, or a verdict that is flagged. */
	bool idle;
	bool exited;
	bool watched;
	bool context;	 /* It is listed only for being an ancestor. */
	unsigned summed; /* How many tasks a ROW_SUM stands for. */
	struct branch branch;
	const struct cell *cells;	 /* One for each of the table's columns. */
	const struct row_source *source; /* The table's own. */
};

/* What stalltop itself costs. */
struct overhead {
	struct value cpu_pct;
	struct value cpu_ms; /* In this refresh. */
	struct value resident_bytes;
	struct value instrumented_switches_per_s;
};

/* The machine as a whole. Only the sentence heeds the filter. 100 is one CPU. */
struct summary {
	struct value cpu_pct;
	struct value unattributed_cpu_pct; /* Busy time that no task accounts for. */
	struct value ipc;
	struct value backend_pct;
	struct value ghz;
	struct value stalled_cpus; /* Of the tasks for which it is known. 1 is one CPU. */
	struct overhead monitor;
	const char *sentence; /* "postgres (4021) and 1 more are memory-bound: ..." */
	bool alarming;	      /* Whether the sentence names a culprit. */
	struct task_id culprit;
	/* Sentences, or NULL: on busy time that is noticeably missing from the rows, and on a
	 * filter that the view cannot heed. */
	const char *unattributed, *unheeded;
};

/* What to show. Valid until the table's snapshot or query is set again. */
struct table {
	const struct model *model;
	const struct snapshot *snapshot;
	const struct query *query;
	enum view_kind
		view; /* Of these rows. It lags behind the query until a snapshot answers it. */
	const struct column *const *columns;
	size_t column_count;
	const struct column *label; /* The one of them that names the rows. May be NULL. */
	/* The query's. If that cannot be filled here, its estimate or else %CPU, and then the note
	 * says so. */
	const struct column *sort;
	const char *sort_note;
	bool tree;
	unsigned long refresh; /* Counts the snapshots, from the query's `first_refresh`. */
	const struct row *rows;
	size_t row_count;
	struct summary summary;
};

#define TREND_SECONDS 60
#define TREND_POINTS 120
#define TREND_MAX_COLUMNS 4

/* A few columns of one row over its last refreshes, oldest first. */
struct trend {
	const struct column *columns[TREND_MAX_COLUMNS];
	size_t column_count;
	size_t count;
	double seconds[TREND_POINTS]; /* How long each point lasted. */
	struct value values[TREND_MAX_COLUMNS][TREND_POINTS];
};

struct view;

/* Processes on the default screen, busiest first, every two seconds. */
void query_init(struct query *query, const struct catalog *catalog);

/* If `columns` is set, it goes among those too. */
void query_add_extra(struct query *query, const struct column *column);

const char *view_kind_name(enum view_kind view); /* As on the command line and in JSON. */

bool view_has_tasks(enum view_kind view);

struct view *view_new(const struct model *model, const struct query *query);
void view_free(struct view *view); /* Accepts NULL. */

void view_set_query(struct view *view, const struct query *query);
void view_set_snapshot(struct view *view, const struct snapshot *snapshot); /* Retains it. */

/* Drops every snapshot, with the verdicts, trends and exited tasks that came of them. */
void view_forget(struct view *view);

/* NULL until the first snapshot. */
const struct table *view_table(const struct view *view);

/* What the source should collect. Ask again after setting the query or a snapshot. */
void view_demand(const struct view *view, struct demand *demand);

/* Any column of one of the table's rows, shown or not. */
struct cell view_cell(const struct view *view, const struct row *row, const struct column *column);

/* Fills `row` for any task or CPU of the snapshot, listed or not, but without cells. False if it is
 * not there. It lasts as long as the table. */
bool view_find(const struct view *view, const struct task_id *id, struct row *row);

/* The caller releases it. */
void view_diagnose(const struct view *view, const struct row *row, struct diagnosis *diagnosis);

/* The last minute, as far as it was seen. It is kept for busy rows and for the inspected one. */
void view_trend(const struct view *view, const struct row *row, struct trend *trend);

const struct task_sample *row_task(const struct row *row); /* Only for a ROW_TASK. */

/* Whether the row's ID, user, name or known command line contains `text`, in any case. */
bool row_contains(const struct row *row, const char *text);

/* A cell for people, unpadded: "-" if absent, "~" before an estimate. A verdict comes with its mark
 * ("! memory", "  ok"), or gives the reason why there is none. Returns `buffer` or the cell's text.
 */
const char *cell_format(const struct column *column, const struct cell *cell,
			char buffer[static CELL_TEXT_SIZE]);
const char *value_format(enum number_format format, struct value value,
			 char buffer[static CELL_TEXT_SIZE]);

/* The same, with what the table's label adds: the lines of a tree, as the locale can show them, a
 * cgroup's short name, and the size of a sum. */
const char *row_format(const struct table *table, const struct row *row,
		       const struct column *column, const struct cell *cell,
		       char buffer[static ROW_TEXT_SIZE]);

#endif
