/* A timer on each CPU, at a rate that falls as more of them are busy. An idle CPU is woken seldom,
 * and an isolated one never. */
#ifndef STALLTOP_COLLECT_ESTIMATES_CPU_TIMERS_H
#define STALLTOP_COLLECT_ESTIMATES_CPU_TIMERS_H

#include "stalltop/sampling/sampler.h"

/* Starts zeroed. */
struct cpu_timers {
	struct sampling_target *targets;
	size_t count;
	uint64_t period_ns; /* On the CPUs that are in use. */
	uint64_t listed_ns;
	double busy_cpus;
	uint64_t used_ns[CPU_SETSIZE]; /* When each CPU last ran a program that is judged. */
};

/* Opens the timers anew on the CPUs that are online and not `isolated`. Returns false if the kernel
 * refuses, and then none is open. */
bool cpu_timers_open(struct cpu_timers *timers, struct sampler *sampler, const cpu_set_t *isolated,
		     uint64_t now_ns);

/* Adjusts the rates. `sampled_ns` is what all samples of the last `elapsed_ns` stood for. */
void cpu_timers_adjust(struct cpu_timers *timers, struct sampler *sampler, double sampled_ns,
		       uint64_t elapsed_ns, uint64_t now_ns);

void cpu_timers_clear(struct cpu_timers *timers);

#endif
