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

/* Returns whether any period changed. */
static bool set_periods(struct cpu_timers *timers, uint64_t now_ns)
{
	const double wanted_ns =
		fmax(timers->busy_cpus * NS_PER_S / SAMPLING_MAX_PER_S, SAMPLING_PERIOD_NS);
	const double ratio = wanted_ns / (double)timers->period_ns;
	double used = 0;
	bool changed = false;

	if (ratio > PERIOD_TOLERANCE || ratio < 1 / PERIOD_TOLERANCE)
		timers->period_ns = (uint64_t)wanted_ns;
	for (size_t i = 0; i < timers->count; i++)
		used += now_ns - timers->used_ns[timers->targets[i].id] < IDLE_AFTER_NS;

	const double idle_ns =
		fmin((double)timers->count * SAMPLING_PERIOD_NS, LONGEST_IDLE_PERIOD_NS);

	for (size_t i = 0; i < timers->count; i++) {
		struct sampling_target *target = &timers->targets[i];
		const bool idle = now_ns - timers->used_ns[target->id] >= IDLE_AFTER_NS;
		const uint64_t period_ns =
			(uint64_t)fmax(idle ? idle_ns : 0, (double)timers->period_ns);

		changed |= period_ns != target->period_ns;
		target->period_ns = period_ns;
		target->busy_share = fmax(fmin(timers->busy_cpus / fmax(used, 1), 1),
					  RING_CPUS / (double)timers->count);
	}
	return changed;
}

bool cpu_timers_open(struct cpu_timers *timers, struct sampler *sampler, const cpu_set_t *isolated,
		     uint64_t now_ns)
{
	const bool first = timers->count == 0;
	bool refused = false;
	cpu_set_t online;

	cpu_timers_clear(timers);
	sampler_set_targets(sampler, NULL, 0);
	if (!sysfs_read_online_cpus(&online))
		return false;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &online) || CPU_ISSET(cpu, isolated))
			continue;
		*ARRAY_PUSH(timers->targets, timers->count) =
			(struct sampling_target){ SCOPE_CPU, cpu, .scale = 1 };
		if (first)
			timers->used_ns[cpu] = now_ns;
	}
	if (first) {
		timers->busy_cpus = (double)timers->count;
		timers->period_ns = SAMPLING_PERIOD_NS;
	}
	timers->listed_ns = now_ns;
	set_periods(timers, now_ns);
	sampler_set_targets(sampler, timers->targets, timers->count);
	/* ENODEV is for a CPU that has just gone offline. */
	for (size_t i = 0; i < timers->count; i++)
		refused |= timers->targets[i].result < 0 && timers->targets[i].result != -ENODEV;
	if (refused) {
		cpu_timers_clear(timers);
		sampler_set_targets(sampler, NULL, 0);
	}
	return !refused;
}

void cpu_timers_adjust(struct cpu_timers *timers, struct sampler *sampler, double sampled_ns,
		       uint64_t elapsed_ns, uint64_t now_ns)
{
	timers->busy_cpus = (timers->busy_cpus * SMOOTHING_NS + sampled_ns) /
			    (SMOOTHING_NS + (double)elapsed_ns);
	if (set_periods(timers, now_ns))
		sampler_set_targets(sampler, timers->targets, timers->count);
}

void cpu_timers_clear(struct cpu_timers *timers)
{
	free(timers->targets);
	timers->targets = NULL;
	timers->count = 0;
}
