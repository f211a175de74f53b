/* What the options chose. Its strings are borrowed, and NULL where nothing was chosen. */
#ifndef STALLTOP_CLI_SETTINGS_H
#define STALLTOP_CLI_SETTINGS_H

#include "stalltop/cli/config/config.h"
#include "stalltop/export/output.h"

#define SETTINGS_MAX_INPUTS 2

struct penalty_costs {
	bool chosen;
	double cycles[3]; /* For an L1 miss, a last-level miss and a mispredict. */
};

struct event_choices {
	struct event_choice {
		char typed[256];
		char id[41]; /* Of its column. A section's heading has room for no more. */
	} items[TABLE_MAX_EXTRAS];
	size_t count;
};

struct assignments;

struct dialect;

struct settings {
	bool help, version;
	const char *config_path;
	bool no_config, dump_config;
	const struct assignments *chosen; /* Where each setting came from. */
	const struct config *config;	  /* Never NULL once a command runs. */
	enum output_format format;
	const char *output_path;
	unsigned long max_series; /* 0 is the default. */

	bool list_screens, list_columns;
	bool batch;
	unsigned long refreshes; /* 0 is no limit. */
	const char *theme;
	bool readonly;
	struct event_choices events;
	enum view_kind view;
	struct task_filter filter; /* Without the user, whom a replay finds in its recording. */
	const char *user;
	const char *screen, *columns, *sort;
	unsigned long top;
	bool reverse, tree, flagged, idle, commands, sticky;

	/* 0 leaves these two to the defaults of the table and the catalog. */
	double interval_s;
	double ipc_threshold;

	const struct dialect *dialect; /* While the command line is read as tiptop's; else NULL. */
	const char *tiptoprc, *error_log;
	double cpu_min_pct;
	struct task_filter watch;
	bool features, epoch, timestamp, user_column, only_conf, no_collect;

	bool require_kernel, user_only;
	enum counters counters;
	enum engine engine;
	enum {
		ESTIMATE_AUTO,
		ESTIMATE_OFF
	} estimate;

	bool verify;
	double budget_s;       /* Of the probe. 0 is the default. */
	double duration_s;     /* Of a run with -p. 0 is the default. */
	unsigned long repeats; /* 0 unless -r was given. */
	const char *fail_if;

	struct penalty_costs costs;

	const char *cpu_model;
	bool perf_command;

	bool force;
	uint64_t max_bytes;	 /* 0 is no limit. */
	unsigned long old_files; /* 0 is the default. */
	const char *from;

	const char *inputs[SETTINGS_MAX_INPUTS]; /* The files that were named. */
	unsigned input_count;
	char *const *program; /* What follows "--". */
};

/* Whether a table is to be printed, and not shown on the full screen. */
bool settings_want_batch(const struct settings *settings);

/* How many functions a report lists. 0 is all. */
size_t settings_function_limit(const struct settings *settings);

/* Puts before the message where that option was set: "--name: " or "path:line: name: ". */
int settings_blame(const struct settings *settings, const char *name, struct error *err);

/* The same only if a file set one of `names`, which are separated by spaces. It is for a failure
 * that the message explains well enough to whoever typed the option. */
int settings_blame_file(const struct settings *settings, const char *names, struct error *err);

/* The same for the option that insisted on counters which could not be opened. */
int settings_blame_counting(const struct settings *settings, struct error *err);

/* Refuses choices that contradict each other. */
int settings_check(const struct settings *settings, struct error *err);

/* Fails if the catalog lacks a column or screen that was named. */
int settings_to_query(const struct settings *settings, const struct catalog *catalog,
		      struct query *query, struct error *err);

/* Applies --ipc-threshold to the catalog first. */
struct model *settings_to_model(const struct settings *settings, struct catalog *catalog,
				const struct machine *machine, struct error *err);

#endif
