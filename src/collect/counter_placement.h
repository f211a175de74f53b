/* Which events are counted, and where: on tasks, on CPUs for the CPUs view, or on CPUs with BPF
 * charging their counts to tasks. */
#ifndef STALLTOP_COLLECT_COUNTER_PLACEMENT_H
#define STALLTOP_COLLECT_COUNTER_PLACEMENT_H

#include "bpf_engine.h"
#include "drilldown.h"
#include "engine_selector.h"
#include "stalltop/collect/collect.h"

/* Starts zeroed, and must not move once it is initialised. */
struct counter_placement {
	struct collect_options options; /* Its engine becomes ENGINE_TASK if BPF fails. */
	size_t descriptors;		/* How many all the counters together may take. */

	struct perf_access access;
	struct plan_request request; /* Its kernel mode is the one demanded, granted or not. */
	bool kernel_mode_refused;
	const struct plan *plan;
	struct group_spec spec, software_spec;
	bool starved; /* The collector sets it if an always-on group was never scheduled. */
	uint64_t checked_ns, check_period_ns; /* For retrying a plan that is short of counters. */

	struct engine_selector selector;
	struct bpf_engine *bpf;	      /* NULL under the task engine. */
	struct bpf_counts bpf_counts; /* Those of the last interval. */
	uint64_t ended_ns;	      /* When that interval ended. */
	struct cpu_counters percpu;
	bool on_cpus; /* Whether `percpu` is in use, and tasks have at most software groups. */
	struct drilldowns drilldowns;
};

/* Makes the first plan, and raises the limit on open files. Fails if the options or the demand
 * require counters or an engine that are not available. */
int counter_placement_init(struct counter_placement *placement,
			   const struct collect_options *options, const struct demand *demand,
			   struct error *err);
void counter_placement_release(struct counter_placement *placement);

/* Stops the drill-down, and under BPF fills `bpf_counts`. */
void counter_placement_end_interval(struct counter_placement *placement,
				    const struct demand *demand);

/* Changes the plan or the engine if the last interval calls for it, and then puts the always-on
 * groups where they are needed. */
void counter_placement_adjust(struct counter_placement *placement, const struct refresh *refresh,
			      const struct machine_load *load);

/* Enables the demanded multiplexed groups for the rest of the interval. */
void counter_placement_drill_down(struct counter_placement *placement,
				  const struct refresh *refresh);

#endif
