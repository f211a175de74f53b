/* Keeps counter groups open on every CPU, while CPUs go offline and come back. */
#include "stalltop/perf/cpu_counters.h"

#include <stdlib.h>

#include "stalltop/proc/system.h"

static struct group_target target_of(size_t cpu)
{
	return (struct group_target){ .tid = -1, .cpu = (int)cpu };
}

static int open_cpu(struct counted_cpu *cpu, size_t number, const struct group_spec *spec)
{
	struct group_spec always_on;

	cpu->first_group = spec->indexes[machine_core_type_of(spec->machine, number)];
	group_spec_init_one(&always_on, spec->machine, spec->plan, cpu->first_group);

	const int result = task_counters_open(&cpu->always_on, &always_on, target_of(number));

	if (result < 0)
		return result;
	cpu->multiplexer = multiplexer_new(spec->machine, spec->plan, target_of(number));
	cpu->changed = true;
	return 0;
}

static void close_cpu(struct counted_cpu *cpu)
{
	/* A BPF map may still hold the events, and they would go on using the PMU. */
	task_counters_enable(cpu->always_on, false);
	task_counters_close(&cpu->always_on);
	task_counters_close(&cpu->software);
	multiplexer_free(cpu->multiplexer);
	cpu->multiplexer = NULL;
}

void cpu_counters_open(struct cpu_counters *counters, const struct group_spec *spec)
{
	cpu_set_t online;

	if (!sysfs_read_online_cpus(&online))
		sched_getaffinity(0, sizeof(online), &online);
	counters->plan = spec->plan;
	counters->refusal = QUALITY_MEASURED;

	for (size_t i = 0, left = (size_t)CPU_COUNT(&online); left > 0 || i < counters->count;
	     i++) {
		struct counted_cpu *cpu = i < counters->count
						  ? &counters->cpus[i]
						  : ARRAY_PUSH(counters->cpus, counters->count);

		cpu->online = CPU_ISSET(i, &online);
		left -= cpu->online;
		if (!cpu->online)
			close_cpu(cpu);
		else if (!cpu->always_on && spec->plan->counters == COUNTERS_HARDWARE)
			counters->refusal = quality_worst(
				counters->refusal, quality_after_open(open_cpu(cpu, i, spec)));
	}
}

void cpu_counters_count_software(struct cpu_counters *counters, const struct group_spec *spec,
				 bool wanted)
{
	for (size_t i = 0; i < counters->count && spec->count > 0; i++) {
		struct counted_cpu *cpu = &counters->cpus[i];

		if (!wanted)
			task_counters_close(&cpu->software);
		else if (cpu->online && !cpu->software &&
			 quality_after_open(task_counters_open(&cpu->software, spec,
							       target_of(i))) == QUALITY_DENIED)
			counters->refusal = QUALITY_DENIED;
	}
}

void cpu_counters_prepare(struct cpu_counters *counters, set_mask sets, size_t descriptors)
{
	counters->prepared |= sets;
	for (size_t i = 0; i < counters->count; i++) {
		struct counted_cpu *cpu = &counters->cpus[i];
		size_t share = descriptors / counters->count;

		if (!cpu->multiplexer)
			continue;
		multiplexer_select(cpu->multiplexer, counters->prepared, &share);
		cpu->changed |= multiplexer_open(cpu->multiplexer) != 0;
	}
}

void cpu_counters_enable(struct cpu_counters *counters, set_mask sets)
{
	for (size_t i = 0; i < counters->count; i++)
		if (counters->cpus[i].multiplexer)
			multiplexer_enable(counters->cpus[i].multiplexer, sets);
}

void cpu_counters_read(struct cpu_counters *counters, size_t cpu, struct readings *readings)
{
	struct counted_cpu *counted = &counters->cpus[cpu];

	if (!task_counters_read(counted->always_on, readings) ||
	    (counted->multiplexer && !multiplexer_read(counted->multiplexer, readings)) ||
	    !task_counters_read(counted->software, readings))
		close_cpu(counted);
}

void cpu_counters_check(struct cpu_counters *counters)
{
	struct readings ignored = { 0 };

	for (size_t i = 0; i < counters->count; i++)
		if (!task_counters_read(counters->cpus[i].always_on, &ignored))
			close_cpu(&counters->cpus[i]);
	free(ignored.list);
}

const struct group *cpu_counters_group(const struct counted_cpu *cpu, size_t index)
{
	if (!cpu->always_on)
		return NULL;
	return index == cpu->first_group ? &cpu->always_on->groups[0]
					 : multiplexer_group(cpu->multiplexer, index);
}

void cpu_counters_close(struct cpu_counters *counters)
{
	for (size_t i = 0; i < counters->count; i++)
		close_cpu(&counters->cpus[i]);
	free(counters->cpus);
	*counters = (struct cpu_counters){ 0 };
}
