/* The output formats, and the consumers that write frames in them. Callers check the stream for
 * errors. */
#ifndef STALLTOP_EXPORT_OUTPUT_H
#define STALLTOP_EXPORT_OUTPUT_H

#include <stdio.h>

#include "stalltop/record/recorder.h"
#include "stalltop/view/view.h"

#define LISTING_MAX_FIELDS 4
#define TIME_TEXT_SIZE 40
#define PROMETHEUS_DEFAULT_NAMES 100
#define PROMETHEUS_MAX_NAMES 10000

/* A consumer takes one frame after another. It is a table writer, a Prometheus exporter or a
 * recorder, and is the first member of that implementation's own struct. */
struct consumer {
	/* Call it once for each frame. `out` is NULL for a recorder, which has its own file.
	 * Returns 0 or -errno, and leaves errors of `out` for the caller to find. */
	int (*consume)(struct consumer *consumer, const struct frame *frame, FILE *out,
		       struct error *err);
	int (*finish)(struct consumer *consumer, struct error *err); /* May be NULL. */
	/* Warnings that the output has no place for, one for each ID. The list only grows. */
	struct notes notes;
	struct arena arena;
};

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_CSV,
	OUTPUT_JSON,
	OUTPUT_PROMETHEUS,
	OUTPUT_COMPAT, /* Another program's layout. It has no ops until they are registered. */
	OUTPUT_FORMAT_COUNT
};

struct listing_item {
	const char *fields[LISTING_MAX_FIELDS];
	const char *alias; /* A format may print it in place of the first field. May be NULL. */
};

/* Things that have names, such as the columns. The last field is a description. */
struct listing {
	const char *name; /* In the plural: "columns". */
	const char *keys[LISTING_MAX_FIELDS];
	size_t field_count;
	struct listing_item *items;
	size_t item_count;
};

struct output_ops {
	const char *name; /* As on the command line. */
	bool for_scripts; /* The value for the query's `for_scripts`. */
	bool has_notes;	  /* Whether it has a place for a table's notes. */
			  /* NULL for a format that writes tables. */
	struct consumer *(*open)(const struct query *query, size_t max_series);

	/* The rest is for formats that write tables. */
	void (*add_notes)(struct consumer *consumer, const struct table *first); /* May be NULL. */
	/* Whether the rows have such a key of their own, beside the columns. May be NULL. */
	bool (*adds_key)(const struct table *table, const char *key);
	void (*write_table)(FILE *out, const struct table *table, bool first);
	void (*write_listing)(FILE *out, const struct listing *listing);
};

extern const struct output_ops text_ops, csv_ops, json_ops, prometheus_ops;

const struct output_ops *output_ops(enum output_format format);
void output_register_compat(const struct output_ops *ops);

/* The query must outlive the consumer. `max_series` is how many names Prometheus keeps apart, or 0
 * for the default. */
struct consumer *consumer_open(const struct output_ops *ops, const struct query *query,
			       size_t max_series);

/* Returns NULL on failure. */
struct consumer *consumer_open_recorder(const struct recorder_options *options, struct error *err);

/* Frees the consumer, even if finishing its output fails. Accepts NULL. */
int consumer_close(struct consumer *consumer, struct error *err);

/* Adds a note if some tasks are hidden, for a format that cannot say so itself. */
void consumer_note_hidden_tasks(struct consumer *consumer, const struct frame *frame);

/* Sets the query's columns so that the source collects what the exporter needs. */
int prometheus_choose_columns(struct query *query, const struct catalog *catalog,
			      struct error *err);

/* Returns the key of each column, in `arena`. It is the column's ID, with an underscore after it if
 * the format adds that key itself. */
const char *const *output_column_keys(const struct output_ops *ops, const struct table *table,
				      struct arena *arena);

/* "2026-01-31T09:30:02.004Z" */
const char *output_format_time(uint64_t wall_time_ns, char buffer[static TIME_TEXT_SIZE]);
long long output_epoch(const struct table *table); /* In seconds. */

/* The fields of --timestamp and --epoch that start a line of text, if the query has them. */
void output_write_stamp_titles(FILE *out, const struct table *table);
void output_write_stamps(FILE *out, const struct table *table);

/* The phrases of the line about the whole machine, for the text table and the screen's header. */
struct load_line {
	char busy[48];	  /* "CPU 187% of 400" */
	char stalled[48]; /* "35% of busy time stalled", or empty if that is unknown. */
	char ipc[24];	  /* "IPC 0.85", or empty. */
};

/* The busy percentage is padded to `digits`. */
struct load_line output_load_line(const struct table *table, int digits);

#endif
