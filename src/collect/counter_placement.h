/* Where the counters are: on tasks, on CPUs for the CPUs view, or on CPUs with BPF charging their
 * counts to tasks. */
#ifndef STALLTOP_COLLECT_COUNTER_PLACEMENT_H
#define STALLTOP_COLLECT_COUNTER_PLACEMENT_H

#include "bpf_engine.h"
#include "drilldown.h"
#include "engine_selector.h"
#include "replanner.h"

/* It must not move once it is initialised. */
struct counter_placement {
	struct replanner *replanner;
	enum engine engine; /* As the user chose it. It becomes ENGINE_TASK if BPF fails. */
	bool keeps_idle;
	pid_t launched;
	size_t descriptors; /* How many all the counters may take. */
	struct engine_selector selector;
	struct bpf_engine *bpf;	      /* NULL under the task engine. */
	struct bpf_counts bpf_counts; /* Those of the last interval. */
	uint64_t ended_ns;	      /* When that interval ended. */
	uint64_t adjusted_ns;	      /* The `now_ns` of the last adjustment. */
	struct cpu_counters percpu;
	bool on_cpus; /* Whether `percpu` is in use, and tasks have at most software groups. */
	struct drilldowns drilldowns;
};

/* Raises the limit on open files. Fails only if the options insist on an engine that cannot run.
 * `replanner` must outlive the placement. */
int counter_placement_init(struct counter_placement *placement,
			   const struct collect_options *options, struct replanner *replanner,
			   struct error *err);
void counter_placement_release(struct counter_placement *placement);

/* Stops the drill-down, and under BPF fills `bpf_counts`. */
void counter_placement_end_interval(struct counter_placement *placement,
				    const struct demand *demand);

/* Changes the plan or the engine if the last interval calls for it, and then puts the always-on
 * groups where they are needed. `starved` says that one of those was never scheduled. */
void counter_placement_adjust(struct counter_placement *placement, struct process_table *table,
			      const struct demand *demand, const struct machine_load *load,
			      bool starved, uint64_t now_ns);

/* Enables the multiplexed groups that `demand` needs, for the rest of the interval. */
void counter_placement_drill_down(struct counter_placement *placement, struct process_table *table,
				  const struct demand *demand);

#endif
