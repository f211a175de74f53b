/* A consumer takes frame after frame. It is a table writer, a Prometheus exporter or a recorder. */
#ifndef STALLTOP_EXPORT_CONSUMER_H
#define STALLTOP_EXPORT_CONSUMER_H

#include <stdio.h>

#include "stalltop/record/recorder.h"
#include "stalltop/view/query.h"

/* It is the first member of each implementation's own struct. */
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

/* The metrics and the query must outlive the consumer. */
struct consumer_options {
	const struct metrics *metrics;
	const struct query *query;
	size_t max_series; /* How many names Prometheus keeps apart, or 0 for the default. */
};

/* Returns NULL on failure. Each of the other consumers is opened through its output_ops. */
struct consumer *consumer_open_recorder(const struct recorder_options *options, struct error *err);

/* Frees the consumer, even if finishing its output fails. Accepts NULL. */
int consumer_close(struct consumer *consumer, struct error *err);

/* Adds a note if some tasks are hidden, for a format that cannot say so itself. */
void consumer_note_hidden_tasks(struct consumer *consumer, const struct frame *frame);

#endif
