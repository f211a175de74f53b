/* Where the counters are: on tasks, on CPUs for the CPUs view, or on CPUs with BPF charging them to
 * tasks. */
#ifndef STALLTOP_COLLECT_COUNTER_PLACEMENT_H
#define STALLTOP_COLLECT_COUNTER_PLACEMENT_H

#include "bpf_engine.h"
#include "drilldown.h"
#include "engine_selector.h"
#include "replanner.h"

struct counting {
	enum engine wanted;
	bool keeps_idle;
	pid_t launched;
	size_t descriptors;
	struct choice choice;
	bool bpf_failed;       /* Then it is not tried again. */
	struct tracer *tracer; /* NULL under the task engine. */
	struct ledger ledger;  /* The last interval's. */
	uint64_t ended_ns;     /* When that interval ended. */
	struct percpu percpu;
	bool on_cpus; /* Whether `percpu` is in use, and tasks have at most software groups. */
	struct closeups closeups;
};

/* Raises the limit on open files. Fails only if the options insist on an engine that cannot run. */
int counting_init(struct counting *counting, const struct collect_options *options,
		  const struct planning *planning, struct error *err);
void counting_release(struct counting *counting, const struct plan *plan);

/* Ends stage two, and with BPF fills the ledger. */
void counting_end_interval(struct counting *counting, const struct plan *plan,
			   const struct demand *demand);

/* Changes engine if the workload calls for it. */
void counting_choose(struct counting *counting, const struct planning *planning,
		     const struct demand *demand, const struct workload *workload);

/* Puts the always-on groups where they are needed now. */
void counting_place(struct counting *counting, struct census *census,
		    const struct planning *planning, const struct demand *demand);

void counting_look_closer(struct counting *counting, struct census *census,
			  const struct planning *planning, const struct demand *demand);

/* Closes the groups that count this process, or with `all` every group, until counting_place(). */
void counting_stand_back(struct counting *counting, struct census *census, const struct plan *plan,
			 bool all);

#endif
