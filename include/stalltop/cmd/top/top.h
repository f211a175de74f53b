/* The live table, for the command that records it. */
#ifndef STALLTOP_CMD_TOP_TOP_H
#define STALLTOP_CMD_TOP_TOP_H

#include "stalltop/cli/table_options.h"

struct top_options {
	struct table_options table;
	enum engine engine;
	bool keeps_idle, readonly;
};

/* How counters are attached. They fill a struct top_options. */
extern const struct option_spec top_engine_options[];

/* Runs the live table and returns the exit status. The options of `call` must start with a struct
 * top_options. If `recording` is not NULL, nothing is shown and the snapshots are recorded; its
 * metrics and scope are filled in here. */
int top_run(const struct invocation *call, const struct recorder_options *recording);

#endif
