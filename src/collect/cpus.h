/* Each CPU as a row of its own. */
#ifndef STALLTOP_COLLECT_CPUS_H
#define STALLTOP_COLLECT_CPUS_H

#include "delta_counter.h"
#include "stalltop/perf/cpu_counters.h"
#include "stalltop/proc/scanner.h"

/* Starts zeroed. */
struct cpu_watch {
	struct watched_cpu *list; /* By number. */
	size_t count;
	uint64_t read_ns;
};

/* Fills the snapshot's `cpus`. A CPU's figures are pending unless the last call saw it too. */
void cpu_watch_sample(struct cpu_watch *watch, struct snapshot *snapshot,
		      struct cpu_counters *percpu, const struct machine *machine);
void cpu_watch_free(struct cpu_watch *watch); /* Leaves it ready for use. */

#endif
