/* The columns, screens and verdicts that data/ and a user's files define. Only
 * catalog_list_screens() and catalog_set_term() change a catalog. Call them before it is shared. */
#ifndef STALLTOP_METRIC_CATALOG_H
#define STALLTOP_METRIC_CATALOG_H

#include <stdbool.h>
#include <stddef.h>

#include "stalltop/base/embedded.h"
#include "stalltop/base/error.h"
#include "stalltop/base/ini.h"
#include "stalltop/model/attribute.h"

#define COLUMN_MAX_DECIMALS 9

enum column_type {
	COLUMN_NUMBER,
	COLUMN_FLAG, /* 0 or 1; a boolean in JSON. */
	COLUMN_TEXT,
	COLUMN_VERDICT,
	COLUMN_LIMIT,
};

/* How a number is written for people. */
enum number_format {
	FORMAT_INTEGER,
	FORMAT_FIXED1,
	FORMAT_FIXED2,
	FORMAT_COUNT, /* 950, 12.3k, 4.5G */
	FORMAT_BYTES, /* 950K, 12.3M */
	FORMAT_BAR,   /* A percentage, which a screen with room draws as a bar too. */
	FORMAT_AUTO,  /* Three digits whatever the size: 0.00123, 1.23, 12.3k */
};

/* What a column shows in place of a formula. */
enum field {
	FIELD_NONE,
	FIELD_PID,
	FIELD_TID,
	FIELD_PPID,
	FIELD_USER,
	FIELD_NAME,
	FIELD_COMMAND,
	FIELD_STATE,
	FIELD_NICE,
	FIELD_THREADS,
	FIELD_CGROUP,
	FIELD_PROCESSES,
	FIELD_CPU,
	FIELD_CORE_TYPE,
	FIELD_NODE,
	FIELD_VERDICT,
	FIELD_LIMIT,
	FIELD_ATTRIBUTE,
	FIELD_COUNT
};

struct column {
	const char *id;
	const char *title;
	const char *help; /* A sentence or two. */
	enum column_type type;
	enum number_format format;
	int decimals;	/* If not 0, a fixed number of them in place of FORMAT_AUTO. */
	int width;	/* Enough for the title and the usual values, without any bar. */
	int priority;	/* 1 to 9. On a narrow screen the lowest go first. */
	bool ascending; /* Sorts smallest first, as IDs and names do. */
	bool stretches; /* Takes whatever width is left. */
	enum field field;
	enum attribute attribute;      /* For FIELD_ATTRIBUTE. */
	const struct column *original; /* If its formula only names another column, that one. */
	/* Rows that lack this column are sorted by its estimate. May be NULL. */
	const struct column *estimate;
	const struct column *high_end; /* Of the range whose low end this is. May be NULL. */
	/* For printf-style layouts, which do no padding of their own. Either may be NULL. */
	const char *fixed_header;
	const struct printf_format *fixed_format;
	size_t index; /* For catalog_column(). */
};

struct column_list {
	const struct column **columns;
	size_t count;
};

/* Columns that the program itself relies on. A catalog does not load without them. */
struct key_columns {
	const struct column *pid, *tid, *name, *command;
	const struct column *cgroup, *processes, *cpu, *core_type, *node;
	const struct column *cgroup_memory_bytes, *quota_pct, *throttled_pct, *limited_by;
	const struct column *cpu_pct, *ipc, *low_ipc, *backend_pct, *llc_mpki, *stalled_cpu_pct,
		*est_stalled_cpu_pct, *wasted_cpu_pct, *ghz;
	/* Reports and the detail pane show these too. */
	const struct column *user, *verdict, *threads, *resident_bytes, *measured_pct, *cycles,
		*sys_pct, *runq_pct, *switches_per_s, *migrations_per_s, *faults_per_s,
		*instructions, *est_memory_pct, *est_memory_high_pct, *est_data_bytes;
};

/* Terms that the program itself relies on. */
#define TERM_IPC_THRESHOLD "ipc_threshold"
#define TERM_MIN_CYCLES "min_cycles"
#define TERM_BUSY_CPU_PCT "busy_cpu_pct"

struct screen {
	const char *id;
	const char *alias; /* Another name for -S, in any clean text. Defaults to the ID. */
	bool builtin, has_alias;
	const char *help;
	struct column_list hardware, software; /* With a PMU, and without. */
	const struct ini_section *section;     /* Its definition, for a later file to override. */
};

struct verdict {
	const char *id;	   /* "likely_memory" */
	const char *label; /* "memory?" */
	const char *help;
	bool flagged;
	bool guess;		       /* It is marked as a guess when it rests on an estimate. */
	int strength;		       /* Higher is more severe. */
	const char *singular, *plural; /* If flagged: "is core-bound", "are core-bound". */
	const struct formula *waste;   /* The per cent of CPU time that it costs. May be NULL. */
};

struct catalog;

/* Loads those of `files` that are in data/, and then `user_files`, which may be NULL and is not
 * kept. Both arrays end with a NULL path. Sections for options and themes are skipped, and a file
 * in a folder cpus/ describes a CPU. On failure, returns NULL and fills `err`. */
struct catalog *catalog_load(const struct embedded_file *files, const struct ini_file *user_files,
			     struct error *err);
void catalog_free(struct catalog *catalog); /* Accepts NULL. */

const struct key_columns *catalog_key_columns(const struct catalog *catalog);
const struct column_list *catalog_script_columns(const struct catalog *catalog);
const struct screen *catalog_trend(const struct catalog *catalog); /* Drawn as sparklines. */

/* Each returns NULL past the end. The first screen is the default. */
const struct column *catalog_column(const struct catalog *catalog, size_t index);
const struct screen *catalog_screen(const struct catalog *catalog, size_t index);
const struct verdict *catalog_verdict(const struct catalog *catalog, size_t index);

struct user_event;

/* Returns NULL past the end. pmu_check_event() finds the mistakes that only sysfs can show. */
const struct user_event *catalog_user_event(const struct catalog *catalog, size_t index);

/* Restricts catalog_screen() to these screens, in this order. The array is not kept. */
void catalog_list_screens(struct catalog *catalog, const struct screen *const *screens,
			  size_t count);

/* Both ignore letter case. On failure they return NULL, and `err` suggests the nearest name. */
const struct column *catalog_find_column(const struct catalog *catalog, const char *id,
					 struct error *err);
const struct screen *catalog_find_screen(const struct catalog *catalog, const char *id,
					 struct error *err);

/* Replaces a threshold, such as "ipc_threshold". Call it before metrics_new(). */
int catalog_set_term(struct catalog *catalog, const char *id, double number, struct error *err);

/* Whether rows in JSON and CSV use the ID as a key of their own, such as "time". */
bool column_id_is_reserved(const char *id);

/* Whether it shows a task's ID, user or name, and not a figure. */
bool column_identifies_task(const struct column *column);

#endif
