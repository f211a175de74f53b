/* Has one process's samples observed, in jobs of its own. Those read its memory and can block, and
 * then they hold up no other process. */
#ifndef STALLTOP_COLLECT_ESTIMATES_OBSERVING_H
#define STALLTOP_COLLECT_ESTIMATES_OBSERVING_H

#include "evidence.h"
#include "stalltop/base/workers.h"

/* Starts zeroed. */
struct observing {
	struct observed_process
		*process; /* Its mappings and observer. NULL while a job has them. */
	struct observing_job *queued, *running;
};

/* Queues a sample of process `pid`, or of a child that has its code, for the program with `key`.
 * `taken_ns` is on the monotonic clock, which the sample's own time is not. Returns the length of
 * the queue. */
size_t observing_queue(struct observing *observing, pid_t pid, uint64_t key,
		       const struct sample *sample, uint64_t taken_ns);

/* Adds the results of a job that is done to the evidence. */
void observing_collect(struct observing *observing, struct evidence_table *evidence);

/* Submits the queued samples, unless a job is running. Returns whether it did. */
bool observing_submit(struct observing *observing, struct workers *workers);

size_t observing_mappings(const struct observing *observing); /* How many it holds between jobs. */

/* Drops all that is queued, running or known of the process. Leaves it ready for use. */
void observing_reset(struct observing *observing);

#endif
