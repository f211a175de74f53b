/* Sets the period of each CPU's timer. */
#include "cpu_timers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/proc/system.h"
#include "stalltop/sampling/budget.h"

/* A CPU counts as idle after this long without a sample that matters. */
#define IDLE_AFTER_NS (3 * NS_PER_S)
/* Idle CPUs share the rate of one busy CPU, down to this, at which new work is still found soon. */
#define LONGEST_IDLE_PERIOD_NS (24.0 * SAMPLING_PERIOD_NS)

/* A new period takes an interrupt on every CPU, so small changes are not made. */
#define PERIOD_TOLERANCE 1.2
#define SMOOTHING_NS (300.0 * NS_PER_MS)

/* However few CPUs are busy, the rings together have room for this many. Side-band records, which
 * come in bursts, need that. */
#define RING_CPUS 4.0
/* A ring that overflows hides how busy its CPU is, so it is sized for this many times as much. */
#define RING_GROWTH 3

/* Returns whether any period changed. */
static bool set_periods(struct cpu_timers *timers, uint64_t now_ns)
{
	const double wanted_ns =
		fmax(timers->busy_cpus * NS_PER_S / SAMPLING_MAX_PER_S * (timers->strained ? 2 : 1),
		     SAMPLING_PERIOD_NS);
	const double ratio = wanted_ns / (double)timers->period_ns;
	const double idle_ns =
		fmin((double)timers->count * SAMPLING_PERIOD_NS, LONGEST_IDLE_PERIOD_NS);
	bool changed = false;

	if (ratio > PERIOD_TOLERANCE || ratio < 1 / PERIOD_TOLERANCE)
		timers->period_ns = (uint64_t)wanted_ns;
	for (size_t i = 0; i < timers->count; i++) {
		struct sampling_target *target = &timers->targets[i];
		const bool idle = now_ns - timers->cpus[target->id].used_ns >= IDLE_AFTER_NS;
		const uint64_t period_ns =
			(uint64_t)fmax(idle ? idle_ns : 0, (double)timers->period_ns);

		changed |= period_ns != target->period_ns;
		target->period_ns = period_ns;
		target->busy_share = fmax(target->busy_share, RING_CPUS / (double)timers->count);
	}
	return changed;
}

int cpu_timers_open(struct cpu_timers *timers, struct sampler *sampler, const cpu_set_t *isolated,
		    uint64_t now_ns)
{
	const bool first = timers->count == 0;
	int result = 0;
	cpu_set_t online;

	cpu_timers_clear(timers);
	sampler_set_targets(sampler, NULL, 0);
	if (!sysfs_read_online_cpus(&online))
		return -EACCES;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &online) || CPU_ISSET(cpu, isolated))
			continue;
		*ARRAY_PUSH(timers->targets, timers->count) =
			(struct sampling_target){ SCOPE_CPU, cpu, .scale = 1 };
		if (first)
			timers->cpus[cpu] = (struct timed_cpu){ .used_ns = now_ns };
	}
	if (first) {
		timers->busy_cpus = (double)timers->count;
		timers->period_ns = SAMPLING_PERIOD_NS;
	}
	timers->listed_ns = now_ns;
	set_periods(timers, now_ns);
	sampler_set_targets(sampler, timers->targets, timers->count);
	/* ENODEV is for a CPU that has just gone offline. */
	for (size_t i = 0; i < timers->count && result == 0; i++)
		result = timers->targets[i].result == -ENODEV ? 0 : timers->targets[i].result;
	if (result < 0) {
		cpu_timers_clear(timers);
		sampler_set_targets(sampler, NULL, 0);
	}
	return result;
}

void cpu_timers_count(struct cpu_timers *timers, const struct sample *sample, bool judged,
		      uint64_t now_ns)
{
	struct timed_cpu *cpu = &timers->cpus[sample->cpu % CPU_SETSIZE];

	cpu->sampled_ns += sample->weight.cpu_ns;
	if (judged)
		cpu->used_ns = now_ns;
}

void cpu_timers_adjust(struct cpu_timers *timers, struct sampler *sampler, uint64_t elapsed_ns,
		       uint64_t now_ns)
{
	const double poll_ns = fmax((double)elapsed_ns, SAMPLER_POLL_MS * NS_PER_MS);
	double sampled_ns = 0;
	bool grown = false;

	for (size_t i = 0; i < timers->count; i++) {
		struct sampling_target *target = &timers->targets[i];
		struct timed_cpu *cpu = &timers->cpus[target->id];
		const double share = fmin(RING_GROWTH * cpu->sampled_ns / poll_ns, 1);

		grown |= share > target->busy_share;
		target->busy_share = fmax(target->busy_share, share);
		sampled_ns += cpu->sampled_ns;
		cpu->sampled_ns = 0;
	}
	timers->busy_cpus = (timers->busy_cpus * SMOOTHING_NS + sampled_ns) /
			    (SMOOTHING_NS + (double)elapsed_ns);
	if (set_periods(timers, now_ns) || grown)
		sampler_set_targets(sampler, timers->targets, timers->count);
}

void cpu_timers_clear(struct cpu_timers *timers)
{
	free(timers->targets);
	timers->targets = NULL;
	timers->count = 0;
}
