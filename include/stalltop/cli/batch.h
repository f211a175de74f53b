/* The table without the full screen: each refresh is printed after the last. */
#ifndef STALLTOP_CLI_BATCH_H
#define STALLTOP_CLI_BATCH_H

#include "stalltop/base/child.h"
#include "stalltop/cli/sink.h"
#include "stalltop/export/exporter.h"
#include "stalltop/export/output.h"
#include "stalltop/model/source.h"
#include "stalltop/record/recorder.h"

struct batch_options {
	struct source *source;
	const struct query *query;
	struct analysis *analysis; /* The query has been applied to it. */
	const struct output_ops *ops;
	struct exporter *exporter; /* If not NULL, it writes in place of `ops`. */
	struct recorder
		*recorder; /* If not NULL, it takes the snapshots, and nothing is printed. */
	struct sink *sink;
	unsigned long refreshes; /* Stop printing after this many; 0 is never. */
	struct child *child;	 /* Waited for, even once the printing has stopped. May be NULL. */
};

/* Like tui_run(), returns 0, the number of the signal that ended it, or -errno with `err` filled.
 * The signals that would end it stay blocked, so that the caller can clean up. */
int batch_run(const struct batch_options *options, struct error *err);

#endif
