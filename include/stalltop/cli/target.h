/* What a command reports on: the processes of -p and --cgroup, or the command after "--". */
#ifndef STALLTOP_CLI_TARGET_H
#define STALLTOP_CLI_TARGET_H

#include "stalltop/base/child.h"
#include "stalltop/cli/selection.h"

struct target_options {
	struct task_filter filter; /* Not set if a command is launched. */
	double duration_s;
};

extern const struct option_spec target_options[];

/* Fails unless there is either a filter or a command, and -d goes only with the filter. */
int target_check(const struct invocation *call, struct error *err);

/* Returns the command after "--" as one line of clean text. */
const char *target_command_line(const struct invocation *call, struct arena *arena);

/* Raises the limit on descriptors, and returns what signal_queue_open() does. */
int target_prepare(struct error *err);

/* Lists the threads to sample: the launched `child` unless it is 0, else those of the members. The
 * caller frees the list. */
struct ids target_list_threads(pid_t child, struct members *members);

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

/* Keeps the selection up to date until all measured processes have ended, the time is up or a
 * signal comes. */
void target_wait_for_processes(struct selection *selection, double seconds,
			       const struct target_wait *wait);

/* Returns how many functions a report lists, or 0 for all. `top` is its --top, or 0. */
size_t target_function_limit(const struct invocation *call, unsigned long top);

#endif
