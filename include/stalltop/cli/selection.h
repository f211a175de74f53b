/* The running processes that -p and --cgroup select for stat and profile. They are those that the
 * table would list, with the descendants of each PID, and all that these start afterwards. */
#ifndef STALLTOP_CLI_SELECTION_H
#define STALLTOP_CLI_SELECTION_H

#include "stalltop/cli/command.h"
#include "stalltop/model/demand.h"
#include "stalltop/proc/members.h"
#include "stalltop/report/report.h"

/* Starts zeroed. */
struct selection {
	struct task_filter filter;
	struct members members;
	const char *subject; /* Clean text, such as "postgres (65 processes)". */
	struct notes notes;  /* What is left out, and why. Complete after selection_finish(). */
	struct arena arena;
	/* How many processes there were at the start. */
	size_t measured, denied, without_descriptors, unselected_children;
	struct ids latecomers; /* They came to match, but no member started them. */
};

/* Fails if the cgroup of a filter does not exist. The table makes the same check. */
int selection_check_cgroup(const struct invocation *call, const struct task_filter *filter,
			   struct error *err);

/* Finds the processes. Each thread will take `descriptors` for its perf events. Unless that is 0, a
 * process is left out if they are denied or would exceed the limit. Fails if none remains. The
 * caller calls selection_release() even after a failure. */
int selection_open(struct selection *selection, const struct invocation *call,
		   const struct task_filter *filter, size_t descriptors, struct error *err);
void selection_release(struct selection *selection);

/* Updates the members, and looks through all processes for latecomers. */
void selection_find_latecomers(struct selection *selection);

/* Does that a last time, and writes the notes. */
void selection_finish(struct selection *selection);

/* Adds the key "selection", for scripts. */
void selection_report(struct report *report, const struct selection *selection);

#endif
