/* Groups that count whatever runs on each CPU. They outrank per-task groups and would starve them,
 * so the two are never open together. */
#ifndef STALLTOP_PERF_CPU_COUNTERS_H
#define STALLTOP_PERF_CPU_COUNTERS_H

#include "stalltop/perf/task_counters.h"

struct cpu_counters {
	bool online;
	bool changed; /* A group was opened, and whoever holds its descriptors must be told. */
	unsigned first_group; /* The plan's always-on group for its core type. */
	struct group *groups; /* By the plan's index. Those of other core types stay closed. */
};

/* Starts zeroed. */
struct percpu {
	struct cpu_counters *cpus; /* By number. */
	size_t count;
	enum quality refusal; /* QUALITY_MEASURED if there is none. */
	set_mask rotating;    /* The sets whose stage-two groups are enabled. */
	size_t rotating_descriptors;
};

/* Opens the always-on group on each online CPU that lacks it. */
void percpu_open(struct percpu *percpu, const struct group_spec *spec);

/* Opens or closes the plan's software groups, which only the CPUs view wants here. */
void percpu_count_software(struct percpu *percpu, const struct group_spec *spec, bool wanted);

/* Opens the groups of `sets` that are not open yet, for as long as the descriptors last. */
void percpu_prepare(struct percpu *percpu, const struct group_spec *spec, set_mask sets,
		    size_t descriptors);

/* Enables the groups of `sets`, and disables the other stage-two groups. */
void percpu_rotate(struct percpu *percpu, const struct plan *plan, set_mask sets);

/* Adds what the CPU counted since the last call. Closes groups that the CPU's going offline broke,
 * which is all that it does without a `tally`. */
void percpu_read(struct percpu *percpu, const struct plan *plan, size_t cpu, struct tally *tally);

void percpu_close(struct percpu *percpu, const struct plan *plan); /* Leaves it ready for use. */

unsigned core_type_of(const struct machine *machine, size_t cpu);

#endif
