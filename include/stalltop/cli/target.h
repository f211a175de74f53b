/* The one program that a command reports on: the process of -p, or the command after "--". */
#ifndef STALLTOP_CLI_TARGET_H
#define STALLTOP_CLI_TARGET_H

#include "stalltop/base/child.h"
#include "stalltop/cli/command.h"

struct target_options {
	pid_t pid; /* 0 if a command is launched. */
	double duration_s;
};

extern const struct option_spec target_options[];

/* Fails unless there is either a PID or a command, and -d goes only with the PID. */
int target_check(const struct invocation *call, struct error *err);

/* Raises the limit on descriptors, and returns what signal_queue_open() does. */
int target_prepare(struct error *err);

/* What is done while waiting for the target. */
struct target_wait {
	int signals; /* From target_prepare(). */
	int tick_ms; /* How often to call `tick`. */
	void (*tick)(void *context);
	void *context;
};

/* Waits until the child exits, and passes signals on to it. Returns whether any was a request
 * to stop. */
bool target_wait_for_child(struct child *child, const struct target_wait *wait);

/* Waits until the process ends, the time is up or a signal comes. */
void target_wait_for_process(const struct target_options *options, const struct target_wait *wait);

/* Returns how many functions a report lists, or 0 for all. `top` is its --top, or 0. */
size_t target_function_limit(const struct invocation *call, unsigned long top);

#endif
