/* The options of the table, which the live table, `record` and `replay` share. */
#ifndef STALLTOP_CLI_TABLE_OPTIONS_H
#define STALLTOP_CLI_TABLE_OPTIONS_H

#include "stalltop/cli/counter_options.h"

/* The events of -e. */
struct event_columns {
	struct event_column {
		char typed[256];
		char id[41]; /* The column's ID, which has to fit the heading of a section. */
	} items[TABLE_MAX_EXTRAS];
	size_t count;
};

/* Must be the first member of a command's own struct. An option that is not given is 0 or NULL. */
struct table_options {
	struct counter_options counting;
	unsigned long refreshes;
	double interval_s;
	bool batch;
	const char *theme;

	struct task_filter filter, watch;
	const char *user; /* The command looks it up, on this machine or in a recording. */
	enum view_kind view;
	const char *sort;
	bool tree, reverse, flagged, idle, sticky;
	double cpu_min_pct;
	unsigned long top, max_series;

	const char *screen, *columns;
	struct event_columns events;
	bool commands, user_column, only_own_screens, list_screens, list_columns;
	bool epoch, numbered;
};

/* Each fills a struct table_options. They are split so that a command can take only some. */
extern const struct option_spec table_show_options[];	  /* -b, --theme */
extern const struct option_spec table_limit_options[];	  /* -n */
extern const struct option_spec table_task_options[];	  /* Which tasks are collected. */
extern const struct option_spec table_row_options[];	  /* How their rows are arranged. */
extern const struct option_spec table_figure_options[];	  /* Which figures are collected. */
extern const struct option_spec table_column_options[];	  /* Which columns are shown. */
extern const struct option_spec table_interval_options[]; /* -d */

/* The `prepare` of these commands. It also fails on an unknown column, screen or theme. */
int table_options_prepare(struct invocation *call, struct error *err);

/* Fails if the catalog lacks a name that was given. The query is usable even then. */
int table_options_query(const struct invocation *call, struct query *query, struct error *err);

/* Returns whether the user of -u is a valid numeric ID, and if so sets `*uid`. */
bool table_options_read_uid(const struct table_options *options, uid_t *uid);

/* Prints the list of --list-columns or --list-screens. Returns the exit status. */
int table_options_print_list(const struct invocation *call);

/* The parsers of -p and --cgroup, which fill a struct task_filter. The second takes "/a/b", "a/b/"
 * or the directory in the cgroup file system, and makes it "/a/b". */
option_parser table_options_parse_tasks;
option_parser table_options_parse_cgroup;

#endif
