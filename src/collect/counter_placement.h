/* Where the counters are: on tasks, on CPUs for the CPUs view, or on CPUs with BPF charging them to
 * tasks. */
#ifndef STALLTOP_COLLECT_COUNTER_PLACEMENT_H
#define STALLTOP_COLLECT_COUNTER_PLACEMENT_H

#include "bpf_engine.h"
#include "drilldown.h"
#include "engine_selector.h"
#include "replanner.h"

struct counter_placement {
	enum engine wanted;
	bool keeps_idle;
	pid_t launched;
	size_t descriptors;
	struct engine_selector selector;
	bool bpf_failed;	      /* Then it is not tried again. */
	struct bpf_engine *bpf;	      /* NULL under the task engine. */
	struct bpf_counts bpf_counts; /* The last interval's. */
	uint64_t ended_ns;	      /* When that interval ended. */
	struct cpu_counters percpu;
	bool on_cpus; /* Whether `percpu` is in use, and tasks have at most software groups. */
	struct drilldowns drilldowns;
};

/* Raises the limit on open files. Fails only if the options insist on an engine that cannot run. */
int counter_placement_init(struct counter_placement *placement,
			   const struct collect_options *options, const struct replanner *replanner,
			   struct error *err);
void counter_placement_release(struct counter_placement *placement);

/* Ends stage two, and with BPF fills the BPF counts. */
void counter_placement_end_interval(struct counter_placement *placement, const struct plan *plan,
				    const struct demand *demand);

/* Changes engine if the workload calls for it. */
void counter_placement_choose(struct counter_placement *placement,
			      const struct replanner *replanner, const struct demand *demand,
			      const struct workload *workload);

/* Puts the always-on groups where they are needed now. */
void counter_placement_place(struct counter_placement *placement, struct process_table *table,
			     const struct replanner *replanner, const struct demand *demand);

void counter_placement_drill_down(struct counter_placement *placement, struct process_table *table,
				  const struct replanner *replanner, const struct demand *demand);

/* Closes the groups that count this process, or with `all` every group, until
 * counter_placement_place(). */
void counter_placement_suspend(struct counter_placement *placement, struct process_table *table,
			       bool all);

#endif
