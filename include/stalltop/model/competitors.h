/* Names the programs that had the CPUs for which a task waited. */
#ifndef STALLTOP_MODEL_COMPETITORS_H
#define STALLTOP_MODEL_COMPETITORS_H

#include "stalltop/model/snapshot.h"

/* Starts zeroed. */
struct competitors {
	struct competitor *list;
	size_t count;
};

/* Adds a task that kept `cpus` busy, if it may have run on those of `affinity`. That is a list of
 * CPUs, or NULL for all of them. The task must last until competitors_finish(). */
void competitors_add(struct competitors *competitors, const char *affinity,
		     const struct task_sample *task, double cpus);

/* Returns "cc1 (140%) and xz (35%)", or NULL if the busiest explain little of the wait of
 * `waiting_threads`, which is a mean. Frees the list. */
const char *competitors_finish(struct competitors *competitors, double waiting_threads,
			       struct value allowed_cpus, struct arena *arena);

#endif
