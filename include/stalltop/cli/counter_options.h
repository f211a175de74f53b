/* The options that choose counters, and the threshold by which counts are judged. */
#ifndef STALLTOP_CLI_COUNTER_OPTIONS_H
#define STALLTOP_CLI_COUNTER_OPTIONS_H

#include "stalltop/cli/command.h"

struct counter_options {
	bool require_kernel, user_only;
	enum counters counters;
	enum {
		ESTIMATE_AUTO,
		ESTIMATE_OFF
	} estimate;
	double ipc_threshold; /* 0 leaves it to the catalog. */
};

/* Both fill a struct counter_options. A replay counts nothing, and takes only the second. */
extern const struct option_spec counter_options[], counter_threshold_options[];

/* Refuses -K together with --user-only. It can be the `prepare` of a command. */
int counter_options_check(struct invocation *call, struct error *err);

enum kernel_mode counter_options_kernel_mode(const struct counter_options *options);

/* Binds the catalog to the machine, with the threshold applied. Returns NULL on failure. */
struct metrics *counter_options_metrics(const struct invocation *call,
					const struct counter_options *options,
					const struct machine *machine, struct error *err);

/* If a file insisted on counters that could not be opened, puts its line before the message.
 * Returns the error's code. */
int counter_options_blame(const struct invocation *call, const struct counter_options *options,
			  struct error *err);

#endif
