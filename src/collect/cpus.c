/* Making a sample for each CPU from its ticks in /proc/stat and its counters. */
#include "cpus.h"

#include <math.h>
#include <stdlib.h>

#include "stalltop/base/clock.h"
#include "stalltop/proc/sysfs.h"
#include "stalltop/proc/system.h"
#include "system.h"

struct watched_cpu {
	int node;
	struct delta_counter busy_ticks, sys_ticks, idle_ticks; /* Idle includes steal. */
};

struct cpu_scan {
	struct cpu_watch *watch;
	struct snapshot *snapshot;
	struct cpu_counters *percpu;
	const struct machine *machine;
	uint64_t since_ns; /* The last read, or 0. */
};

static struct watched_cpu *watched(struct cpu_watch *watch, size_t cpu)
{
	while (watch->count <= cpu) {
		const int node = sysfs_node_of_cpu(watch->count);
		struct watched_cpu *added = ARRAY_PUSH(watch->list, watch->count);

		added->node = node;
		delta_counter_forget(&added->busy_ticks);
		delta_counter_forget(&added->sys_ticks);
		delta_counter_forget(&added->idle_ticks);
	}
	return &watch->list[cpu];
}

static struct value covered_seconds(const struct cpu_scan *scan, const struct readings *readings,
				    struct value busy)
{
	const struct plan *plan = scan->snapshot->plan;

	if (plan->group_count == 0)
		return value_absent(plan_absence(plan, 0, ""));
	if (readings->count > 0)
		return busy;
	return value_absent(quality_worst(scan->percpu->refusal, QUALITY_PENDING));
}

/* Busy time is sampled by ticks, which a CPU can miss, while idle time is exact. A CPU that has
 * just come online has neither for most of the interval. */
static struct value busy_seconds(const struct watched_cpu *history, uint64_t interval_ns)
{
	const double interval_s = ns_to_seconds(interval_ns);
	struct value busy = system_ticks_seconds(&history->busy_ticks, 1, interval_ns);
	const struct value idle =
		delta_counter_value(&history->idle_ticks, proc_seconds_per_tick());

	if (value_known(idle) && busy.number > 0 && busy.number + idle.number > interval_s / 3)
		busy.number = fmax(busy.number, interval_s - idle.number);
	busy.number = fmin(busy.number, interval_s);
	return busy;
}

static void on_cpu(void *context, size_t cpu, struct cpu_ticks ticks)
{
	const struct cpu_scan *scan = context;
	struct watched_cpu *history = watched(scan->watch, cpu);
	const uint64_t interval_ns = scan->since_ns ? scan->watch->read_ns - scan->since_ns
						    : scan->snapshot->interval_ns;
	struct readings readings = { 0 };
	char name[16];
	struct cpu_sample sample = {
		.number = (unsigned)cpu,
		.core_type = machine_core_type_of(scan->machine, cpu),
		.node = history->node,
		.activity = task_sample_blank(QUALITY_UNSUPPORTED),
	};
	struct value *figures = sample.activity.figures;

	snprintf(name, sizeof(name), "cpu%zu", cpu);
	sample.activity.name = name;
	sample.activity.user = "";
	sample.activity.ran = true;
	sample.activity.interval_ns = interval_ns;
	delta_counter_advance(&history->busy_ticks, ticks.busy);
	delta_counter_advance(&history->sys_ticks, ticks.sys);
	delta_counter_advance(&history->idle_ticks, ticks.idle + ticks.steal);
	if (cpu < scan->percpu->count)
		cpu_counters_read(scan->percpu, cpu, &readings);

	/* A software group runs all the time, so one that ran for less was opened late. */
	for (size_t i = 0; i < readings.count; i++)
		if (scan->snapshot->plan->groups[readings.list[i].group].software)
			readings.list[i].enabled_ns = interval_ns;

	figures[FIGURE_LAST_CPU] = value_measured((double)cpu);
	figures[FIGURE_CPU_SECONDS] = busy_seconds(history, interval_ns);
	figures[FIGURE_SYS_SECONDS] = system_ticks_seconds(&history->sys_ticks, 1, interval_ns);
	figures[FIGURE_COVERED_SECONDS] =
		covered_seconds(scan, &readings, figures[FIGURE_CPU_SECONDS]);
	if (value_known(figures[FIGURE_COVERED_SECONDS])) {
		sample.activity.readings = readings.list;
		sample.activity.reading_count = readings.count;
	}
	snapshot_add_cpu(scan->snapshot, &sample);
	free(readings.list);
}

void cpu_watch_sample(struct cpu_watch *watch, struct snapshot *snapshot,
		      struct cpu_counters *percpu, const struct machine *machine)
{
	proc_each_cpu(on_cpu,
		      &(struct cpu_scan){ watch, snapshot, percpu, machine, watch->read_ns },
		      &watch->read_ns);
}

void cpu_watch_free(struct cpu_watch *watch)
{
	free(watch->list);
	*watch = (struct cpu_watch){ 0 };
}
