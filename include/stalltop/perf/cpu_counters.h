/* Groups that count whatever runs on each CPU. They outrank per-task groups and would starve them,
 * so the two are never open together. */
#ifndef STALLTOP_PERF_CPU_COUNTERS_H
#define STALLTOP_PERF_CPU_COUNTERS_H

#include "stalltop/perf/task_counters.h"

struct counted_cpu {
	bool online;
	bool changed; /* A group was opened, and whoever holds its descriptors must be told. */
	unsigned first_group; /* The plan's always-on group for its core type. */
	struct group *groups; /* By the plan's index. Those of other core types stay closed. */
};

/* Starts zeroed. */
struct cpu_counters {
	struct counted_cpu *cpus; /* By number. */
	size_t count;
	enum quality refusal; /* QUALITY_MEASURED if there is none. */
	set_mask rotating;    /* The sets whose stage-two groups are enabled. */
	size_t rotating_descriptors;
};

/* Opens the always-on group on each online CPU that lacks it. */
void cpu_counters_open(struct cpu_counters *percpu, const struct group_spec *spec);

/* Opens or closes the plan's software groups, which only the CPUs view wants here. */
void cpu_counters_count_software(struct cpu_counters *percpu, const struct group_spec *spec,
				 bool wanted);

/* Opens the groups of `sets` that are not open yet, for as long as the descriptors last. */
void cpu_counters_prepare(struct cpu_counters *percpu, const struct group_spec *spec, set_mask sets,
			  size_t descriptors);

/* Enables the groups of `sets`, and disables the other stage-two groups. */
void cpu_counters_rotate(struct cpu_counters *percpu, const struct plan *plan, set_mask sets);

/* Adds what the CPU counted since the last call. Closes groups that the CPU's going offline broke,
 * which is all that it does without a `readings`. */
void cpu_counters_read(struct cpu_counters *percpu, const struct plan *plan, size_t cpu,
		       struct readings *readings);

void cpu_counters_close(struct cpu_counters *percpu,
			const struct plan *plan); /* Leaves it ready for use. */

unsigned core_type_of(const struct machine *machine, size_t cpu);

#endif
