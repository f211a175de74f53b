/* Finds the program of each sample, and passes it on to be observed. A process that no scan has
 * seen is known from /proc while it lives, and otherwise from the records of its fork and exec. */
#ifndef STALLTOP_COLLECT_ESTIMATES_ROUTER_H
#define STALLTOP_COLLECT_ESTIMATES_ROUTER_H

#include "../process_table.h"
#include "observing.h"
#include "short_lived.h"

/* Starts zeroed, apart from the first group of members. */
struct sample_router {
	const struct refresh *refresh;
	struct evidence_table *evidence;
	struct workers *workers;

	void *tree; /* For tsearch(). */
	struct routed_process **processes;
	size_t count;
	bool has_work; /* A process is due, or has a job that is yet to be collected. */
	struct short_lived short_lived;
};

/* Returns whether the samples of a process are of use. */
bool router_wants(const struct task_sample *task, const struct demand *demand);

/* Records must come in order of time. Returns whether it is a sample of a program that is judged.
 */
bool router_add(struct sample_router *router, const struct decoded_record *record,
		uint64_t taken_ns);

/* Collects the jobs that are done, and submits those that are due, or with `all` every one. Returns
 * whether any is unfinished. It may be queued behind one that is stuck, and need another thread. */
bool router_dispatch(struct sample_router *router, bool all);

/* Call it after each scan, which may have found new names and cgroups. */
void router_follow_scan(struct sample_router *router);

void router_clear(struct sample_router *router);

#endif
