/* The options of the table, which the live table, `record` and `replay` share. */
#ifndef STALLTOP_CLI_TABLE_OPTIONS_H
#define STALLTOP_CLI_TABLE_OPTIONS_H

#include "stalltop/cli/counter_options.h"
#include "stalltop/record/playback.h"

/* The events of -e. */
struct event_columns {
	struct event_column {
		char typed[256];
		char id[41]; /* The column's ID, which has to fit the heading of a section. */
	} items[TABLE_MAX_EXTRAS];
	size_t count;
};

/* It must be the first member of a command's own struct. A text is NULL if it was not given. */
struct table_options {
	struct counter_options counting;
	unsigned long refreshes; /* 0 is no limit. */
	double interval_s;	 /* 0 for a replay. */
	bool batch;
	const char *theme;

	struct task_filter filter; /* It lacks the user: see table_options_add_user(). */
	const char *user;
	struct task_filter watch;
	enum view_kind view;
	const char *sort;
	bool tree, reverse, flagged, idle, sticky;
	double cpu_min_pct;
	unsigned long top, max_series; /* 0 if they were not given. */

	const char *screen, *columns;
	struct event_columns events;
	bool commands, user_column, only_own_screens, list_screens, list_columns;
	bool epoch, numbered;

	/* The rest is set by `table_internal_options`. */
	bool exact_names;	     /* -p and -w match as the filter's `exact` describes. */
	bool sorts_by_first_figure;  /* Without --sort, the first column of figures is sorted. */
	bool own_screens_first;	     /* The user's screens come before the built-in ones. */
	unsigned long first_refresh; /* Refreshes before this one count for -n, but never run. */
	bool child_alone;	     /* A command is shown even when idle, without descendants. */
	bool hides_child_status;     /* The exit status of a command is not passed on. */
};

/* Each fills a struct table_options. They are split as the commands need them. */
extern const struct option_spec table_show_options[];	  /* -b, --theme */
extern const struct option_spec table_limit_options[];	  /* -n */
extern const struct option_spec table_interval_options[]; /* -d */
extern const struct option_spec table_task_options[];	  /* Which tasks are collected. */
extern const struct option_spec table_row_options[];	  /* How their rows are arranged. */
extern const struct option_spec table_figure_options[];	  /* Which figures are collected. */
extern const struct option_spec table_column_options[];	  /* Which columns are shown. */
extern const struct option_spec table_stamp_options[];	  /* --epoch, --timestamp */
extern const struct option_spec table_internal_options[];

/* For the `prepare` of a command. It also fails on a column, screen or theme that nothing defines.
 */
int table_options_prepare(struct invocation *call, struct error *err);

/* Fails if the catalog lacks a name that was given. The query is whole either way. */
int table_options_query(const struct invocation *call, struct query *query, struct error *err);

/* Adds the user of -u, if any, to `filter`. A name is looked up on this machine, or in `playback`
 * unless that is NULL. */
int table_options_add_user(const struct invocation *call, struct playback *playback,
			   struct task_filter *filter, struct error *err);

/* Fails if the recording cannot show that kind of rows. */
int table_options_check_view(const struct playback *playback, enum view_kind view,
			     struct error *err);

/* Whether the table is to be printed, and not shown on the full screen. */
bool table_options_want_batch(const struct invocation *call);

/* Prints the list of --list-columns or --list-screens. Returns the exit status. */
int table_options_print_list(const struct invocation *call);

#endif
