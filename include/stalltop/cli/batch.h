/* The loop without the full screen: each frame goes to a consumer. */
#ifndef STALLTOP_CLI_BATCH_H
#define STALLTOP_CLI_BATCH_H

#include "stalltop/base/child.h"
#include "stalltop/cli/sink.h"
#include "stalltop/export/consumer.h"
#include "stalltop/model/source.h"

struct batch_options {
	struct source *source;
	const struct query *query;
	struct analysis *analysis; /* The query has been applied to it. */
	struct consumer *consumer;
	struct sink *sink;	 /* NULL for a recorder. */
	unsigned long refreshes; /* Stop printing after this many; 0 is never. */
	struct child *child;	 /* Waited for, even once the printing has stopped. May be NULL. */
};

/* Like tui_run(), returns 0, the number of the signal that ended it, or -errno with `err` filled.
 * The signals that would end it stay blocked, so that the caller can clean up. */
int batch_run(const struct batch_options *options, struct error *err);

/* Gives one frame to the consumer, prints its new notes on stderr, and flushes `sink` if there is
 * one. `signals` is as for sink_flush(). */
int batch_deliver(struct consumer *consumer, const struct frame *frame, struct sink *sink,
		  int signals, struct error *err);

#endif
