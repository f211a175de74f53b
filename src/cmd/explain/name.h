/* An event's name as perf prints it, taken apart. */
#ifndef STALLTOP_CMD_EXPLAIN_NAME_H
#define STALLTOP_CMD_EXPLAIN_NAME_H

#include <stdbool.h>

#include "stalltop/model/event.h"

#define PERF_CONFIG_ANY_THREAD (1ULL << 21)

enum perf_mode {
	PERF_MODE_BOTH,
	PERF_MODE_USER,
	PERF_MODE_KERNEL,
	PERF_MODE_COUNT
};

struct perf_name {
	char pmu[32];	    /* In lower case. Empty if none is named. */
	struct event event; /* Its name is empty if it has only a code. */
	bool has_code;
	enum perf_mode mode;
};

/* Fails for an event that no formula could use: one outside the cores, or with unknown terms. */
bool perf_name_parse(struct perf_name *name, const char *text);

/* By name, or by generic event, or if `by_raw_code` by that too. */
bool perf_name_is(const struct perf_name *name, const struct event *event, bool by_raw_code);

#endif
