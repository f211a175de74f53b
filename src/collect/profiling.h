/* Profiles the task or the program that is inspected, for as long as it is. */
#ifndef STALLTOP_COLLECT_PROFILING_H
#define STALLTOP_COLLECT_PROFILING_H

#include "process_table.h"
#include "stalltop/collect/collect.h"
#include "stalltop/profile/profiler.h"
#include "thread_timers.h"

struct profiling {
	struct task_id inspected;
	uint64_t inspected_program;
	struct profiler_options options;
	struct profiler *profiler; /* NULL while nothing is inspected, so no symbols are loaded. */
	struct thread_timers timers;
	enum quality refusal; /* QUALITY_MEASURED unless the kernel refused to sample. */
};

void profiling_init(struct profiling *profiling, const struct collect_options *options,
		    size_t descriptors);
void profiling_free(struct profiling *profiling);

/* Call it every SAMPLER_POLL_MS while something is inspected, and at `timers.next_ns`. It starts on
 * a new task at once. */
void profiling_tick(struct profiling *profiling, const struct refresh *refresh);

/* Adds the profile to the snapshot, and moves the timers to the threads that run now. */
void profiling_add(struct profiling *profiling, const struct refresh *refresh);

#endif
