/* Measures the machine as a whole, each of its CPUs, and stalltop's own CPU time. */
#ifndef STALLTOP_COLLECT_SYSTEM_H
#define STALLTOP_COLLECT_SYSTEM_H

#include "delta_counter.h"
#include "stalltop/perf/cpu_counters.h"

struct system_watch {
	struct delta_counter busy_ticks, steal_ticks, thermal_events, switches, forks, own_cpu_ns;
	bool has_ticks, no_thermal_counts;
	struct watched_cpu *cpus; /* Indexed by CPU number. */
	size_t cpu_count;
	uint64_t cpus_read_ns; /* 0 before the first read. */
};

void system_watch_init(struct system_watch *watch);

/* Reads the machine's totals. Returns the time of the read, which ends the snapshot's interval. */
uint64_t system_watch_read(struct system_watch *watch);

/* Fills the snapshot's `system`, apart from the count of processes, and the CPU time of its `cost`.
 * Adds a note on whatever slows the whole machine or hides a part of it. */
void system_watch_sample(struct system_watch *watch, struct snapshot *snapshot);

/* Fills the snapshot's `cpus`. A CPU's figures are pending unless the last call saw it too. */
void system_watch_sample_cpus(struct system_watch *watch, struct snapshot *snapshot,
			      struct cpu_counters *percpu, const struct machine *machine);

/* Drops the baselines of the CPUs. That also frees all the memory that the watch holds. */
void system_watch_forget_cpus(struct system_watch *watch);

/* Returns whether the CPUs have been almost idle in the `elapsed_ns` since the last sample. */
bool system_watch_is_quiet(const struct system_watch *watch, uint64_t elapsed_ns);

#endif
