/* A timer on each CPU, at a rate that falls as more of them are busy. An idle CPU is woken seldom,
 * and an isolated one never. */
#ifndef STALLTOP_COLLECT_ESTIMATES_CPU_TIMERS_H
#define STALLTOP_COLLECT_ESTIMATES_CPU_TIMERS_H

#include "stalltop/sampling/sampler.h"

struct timed_cpu {
	uint64_t used_ns;  /* When it last ran a program that is judged. */
	double sampled_ns; /* What its samples stood for since the last adjustment. */
};

/* Starts zeroed. */
struct cpu_timers {
	struct sampling_target *targets;
	size_t count;
	uint64_t period_ns; /* On the CPUs that are in use. */
	uint64_t listed_ns;
	double busy_cpus;
	bool strained; /* The owner sets this to halve the limit on all samples. */
	struct timed_cpu cpus[CPU_SETSIZE];
};

/* Opens the timers anew on the CPUs that are online and not `isolated`. Returns 0, or -errno if the
 * kernel refuses one, and then none is open. */
int cpu_timers_open(struct cpu_timers *timers, struct sampler *sampler, const cpu_set_t *isolated,
		    uint64_t now_ns);

/* Counts a sample. `judged` says whether its program is. */
void cpu_timers_count(struct cpu_timers *timers, const struct sample *sample, bool judged,
		      uint64_t now_ns);

/* Adjusts the rates and the rings to the samples of the last `elapsed_ns`. */
void cpu_timers_adjust(struct cpu_timers *timers, struct sampler *sampler, uint64_t elapsed_ns,
		       uint64_t now_ns);

void cpu_timers_clear(struct cpu_timers *timers);

#endif
