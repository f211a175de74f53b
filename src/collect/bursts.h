/* The busiest tenth of a second within an interval, which the average hides. */
#ifndef STALLTOP_COLLECT_BURSTS_H
#define STALLTOP_COLLECT_BURSTS_H

#include "process_table.h"
#include "stalltop/base/clock.h"

#define BURST_TICK_NS (100 * NS_PER_MS)

/* Starts zeroed. */
struct bursts {
	struct burst *list;
	size_t count;
};

/* Starts over with the tasks that the demand wants watched, which are usually none. */
void bursts_begin(struct bursts *bursts, const struct process_table *table,
		  const struct demand *demand, uint64_t now_ns);

/* Call it every BURST_TICK_NS while `count` is not 0, and at the end of the interval. */
void bursts_tick(struct bursts *bursts);

/* In CPUs. Pending if the task was not watched. */
struct value bursts_peak(const struct bursts *bursts, const struct task_sample *task);
void bursts_free(struct bursts *bursts);

#endif
