/* The live table, for the command that records it. */
#ifndef STALLTOP_CMD_TOP_TOP_H
#define STALLTOP_CMD_TOP_TOP_H

#include "stalltop/cli/table_options.h"
#include "stalltop/record/recorder.h"

struct top_options {
	struct table_options table;
	enum engine engine;
	bool keeps_idle, readonly;
};

/* How counters are attached. They fill a struct top_options. */
extern const struct option_spec top_engine_options[];

/* The options of `call` must start with a struct top_options. Unless `recording` is NULL, it shows
 * nothing, and records what a script would get. It fills in the recording's metrics and scope.
 * Returns the exit status. */
int top_run(const struct invocation *call, const struct recorder_options *recording);

#endif
