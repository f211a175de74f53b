/* Groups that count whatever runs on each CPU. The kernel schedules them before per-task groups and
 * would starve those, so the two kinds are never open together. */
#ifndef STALLTOP_PERF_CPU_COUNTERS_H
#define STALLTOP_PERF_CPU_COUNTERS_H

#include "stalltop/perf/multiplexer.h"

struct counted_cpu {
	bool online;
	bool changed; /* A group was opened. The holder of copied descriptors clears this. */
	unsigned first_group; /* The plan's always-on group for its core type. */
	struct task_counters *always_on, *software; /* NULL while they are closed. */
	struct multiplexer *multiplexer;	    /* There is one while `always_on` is open. */
};

/* Starts zeroed. It has to be closed before the plan is released. */
struct cpu_counters {
	const struct plan *plan;
	struct counted_cpu *cpus; /* By number. */
	size_t count;
	enum quality refusal; /* Why a CPU is not counted, or else QUALITY_MEASURED. */
	set_mask prepared;    /* The sets whose multiplexed groups are open. */
};

/* Opens the always-on group on each online CPU that lacks it. */
void cpu_counters_open(struct cpu_counters *counters, const struct group_spec *spec);

/* Opens or closes the groups of `spec`, which holds only the user's software events. */
void cpu_counters_count_software(struct cpu_counters *counters, const struct group_spec *spec,
				 bool wanted);

/* Opens the multiplexed groups of `sets`, and keeps those of earlier calls. The CPUs have equal
 * shares of `descriptors`. */
void cpu_counters_prepare(struct cpu_counters *counters, set_mask sets, size_t descriptors);

/* Enables the multiplexed groups of `sets`, and disables the others. */
void cpu_counters_enable(struct cpu_counters *counters, set_mask sets);

/* Adds what the CPU counted since the last call. Going offline breaks a CPU's groups; this closes
 * them, so that cpu_counters_open() replaces them. */
void cpu_counters_read(struct cpu_counters *counters, size_t cpu, struct readings *readings);

/* Closes the broken groups of every CPU, for a caller that does not need the counts. */
void cpu_counters_check(struct cpu_counters *counters);

/* Returns the plan's hardware group `index`, or NULL if it is not open on this CPU. */
const struct group *cpu_counters_group(const struct counted_cpu *cpu, size_t index);

void cpu_counters_close(struct cpu_counters *counters); /* Leaves them ready for use. */

#endif
