#include "stalltop/perf/cpu_counters.h"

#include <errno.h>
#include <stdlib.h>

#include "stalltop/proc/file.h"

unsigned core_type_of(const struct machine *machine, size_t cpu)
{
	for (unsigned i = 1; i < machine->core_type_count; i++)
		if (CPU_ISSET(cpu, &machine->core_types[i].cpus))
			return i;
	return 0;
}

static int open_on(struct counted_cpu *counters, const struct group_spec *spec, size_t cpu,
		   unsigned index)
{
	const struct group_plan *plan = &spec->plan->groups[index];
	const struct group_target target = {
		.tid = -1,
		.cpu = (int)cpu,
		.kernel_mode = spec->plan->kernel_mode,
		.disabled = group_is_multiplexed(plan),
	};
	const int result = group_open(&counters->groups[index], plan, spec->machine, &target);

	counters->changed |= result == 0;
	return result;
}

static void close_on(struct counted_cpu *counters, const struct plan *plan)
{
	for (size_t i = 0; i < plan->group_count; i++) {
		/* A BPF map may still hold the events, and they would go on using the PMU. */
		group_enable(&counters->groups[i], false);
		group_close(&counters->groups[i]);
	}
}

void cpu_counters_open(struct cpu_counters *percpu, const struct group_spec *spec)
{
	const struct plan *plan = spec->plan;
	cpu_set_t online;

	if (!file_read_cpu_list(&online, "/sys/devices/system/cpu/online"))
		sched_getaffinity(0, sizeof(online), &online);
	percpu->refusal = QUALITY_MEASURED;

	for (size_t cpu = 0, left = (size_t)CPU_COUNT(&online); left > 0 || cpu < percpu->count;
	     cpu++) {
		if (cpu == percpu->count)
			ARRAY_PUSH(percpu->cpus, percpu->count)->groups =
				xcalloc(plan->group_count, sizeof(struct group));

		struct counted_cpu *counters = &percpu->cpus[cpu];

		counters->online = CPU_ISSET(cpu, &online);
		left -= counters->online;
		if (!counters->online)
			close_on(counters, plan);
		if (!counters->online || plan->counters != COUNTERS_HARDWARE)
			continue;
		counters->first_group = spec->indexes[core_type_of(spec->machine, cpu)];
		if (counters->groups[counters->first_group].count > 0)
			continue;

		const int result = open_on(counters, spec, cpu, counters->first_group);

		/* ENODEV is a CPU that has just gone offline. */
		if (result < 0 && result != -ENODEV)
			percpu->refusal = refusal_of(result);
	}
}

void cpu_counters_count_software(struct cpu_counters *percpu, const struct group_spec *spec,
				 bool wanted)
{
	for (size_t cpu = 0; cpu < percpu->count; cpu++) {
		struct counted_cpu *counters = &percpu->cpus[cpu];

		for (size_t i = spec->first_software; i < spec->plan->group_count; i++) {
			if (!wanted)
				group_close(&counters->groups[i]);
			if (!wanted || !counters->online || counters->groups[i].count > 0)
				continue;

			const int result = open_on(counters, spec, cpu, (unsigned)i);

			if (refusal_of(result) == QUALITY_DENIED)
				percpu->refusal = QUALITY_DENIED;
		}
	}
}

void cpu_counters_prepare(struct cpu_counters *percpu, const struct group_spec *spec, set_mask sets,
			  size_t descriptors)
{
	const struct plan *plan = spec->plan;

	for (unsigned i = 0; i < plan->group_count; i++) {
		const struct group_plan *group = &plan->groups[i];

		for (size_t cpu = 0;
		     cpu < percpu->count && !group->software && (sets >> group->set & 1); cpu++) {
			struct counted_cpu *counters = &percpu->cpus[cpu];

			if (counters->online && counters->groups[counters->first_group].count > 0 &&
			    counters->groups[i].count == 0 &&
			    core_type_of(spec->machine, cpu) == group->core_type &&
			    percpu->rotating_descriptors + group->count <= descriptors &&
			    open_on(counters, spec, cpu, i) == 0)
				percpu->rotating_descriptors += group->count;
		}
	}
}

void cpu_counters_rotate(struct cpu_counters *percpu, const struct plan *plan, set_mask sets)
{
	for (size_t i = 0; i < plan->group_count; i++) {
		const struct group_plan *group = &plan->groups[i];

		if (!group_is_multiplexed(group) || !((sets ^ percpu->rotating) >> group->set & 1))
			continue;
		for (size_t cpu = 0; cpu < percpu->count; cpu++)
			group_enable(&percpu->cpus[cpu].groups[i], sets >> group->set & 1);
	}
	percpu->rotating = sets;
}

void cpu_counters_read(struct cpu_counters *percpu, const struct plan *plan, size_t cpu,
		       struct readings *readings)
{
	struct counted_cpu *counters = &percpu->cpus[cpu];

	for (unsigned i = 0; i < plan->group_count; i++) {
		struct reading reading;

		if (counters->groups[i].count == 0 || (!readings && !plan->groups[i].always_on))
			continue;
		if (group_read(&counters->groups[i], &reading) < 0) {
			close_on(counters, plan);
			return;
		}
		reading.group = i;
		if (readings)
			readings_add(readings, &reading);
	}
}

void cpu_counters_close(struct cpu_counters *percpu, const struct plan *plan)
{
	for (size_t cpu = 0; cpu < percpu->count; cpu++) {
		close_on(&percpu->cpus[cpu], plan);
		free(percpu->cpus[cpu].groups);
	}
	free(percpu->cpus);
	*percpu = (struct cpu_counters){ 0 };
}
