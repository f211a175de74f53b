/* Turns the drill-down readings of a task's chosen threads into one reading of each group. Each
 * thread's counts are weighted by the CPU time that it stands for in the whole interval. */
#include "drilldown.h"

#include <math.h>
#include <stdlib.h>

#include "stalltop/model/coverage.h"

/* A running thread's time lags behind its process's by up to a tick. */
#define CLOCK_LAG_NS 10e6

/* One group's readings on some threads, each times its thread's scale. */
struct weighted_reading {
	struct pool_coverage coverage;
	double running_ns;
	double counts[GROUP_MAX_EVENTS];
};

/* One heavy thread, or all of the light ones. */
struct stratum {
	double ran_ns;
	double running_ns, running_by_type_ns[MACHINE_MAX_CORE_TYPES]; /* Over all the groups. */
	struct weighted_reading *groups;
};

struct strata {
	const struct plan *plan;
	double ran_ns;	      /* The task's. */
	double listed_ns;     /* The part of it that is in threads which are still listed. */
	struct stratum *list; /* The light threads come first. */
	size_t count;
	struct arena arena;
};

static struct stratum *add_stratum(struct strata *strata)
{
	struct stratum *stratum = ARRAY_PUSH(strata->list, strata->count);

	stratum->groups =
		arena_alloc(&strata->arena, strata->plan->group_count * sizeof(*stratum->groups));
	return stratum;
}

static void add_thread(struct strata *strata, const struct drilldown *drilldown, double ran_ns)
{
	const bool heavy = ran_ns >= HEAVY_MEMBER_SHARE * strata->ran_ns;
	struct stratum *stratum = heavy ? add_stratum(strata) : strata->list;

	stratum->ran_ns += ran_ns;
	strata->listed_ns += ran_ns;
	for (size_t i = 0; drilldown && i < drilldown->readings.count; i++) {
		const struct reading *reading = &drilldown->readings.list[i];
		struct weighted_reading *sum = &stratum->groups[reading->group];
		const double running_ns = drilldown->scale * (double)reading->running_ns;

		sum->coverage.enabled += drilldown->scale * (double)reading->enabled_ns;
		sum->coverage.counted += running_ns > 0;
		sum->coverage.counted_cpu += running_ns > 0 ? ran_ns : 0;
		sum->running_ns += running_ns;
		for (size_t slot = 0; slot < GROUP_MAX_EVENTS; slot++)
			sum->counts[slot] += drilldown->scale * (double)reading->counts[slot];
		stratum->running_ns += running_ns;
		stratum->running_by_type_ns[strata->plan->groups[reading->group].core_type] +=
			running_ns;
	}
}

/* Of a thread that has exited, only the time that its groups saw is known. */
static double time_seen_ns(const struct drilldown *drilldown)
{
	double most = 0;

	for (size_t i = 0; drilldown && i < drilldown->readings.count; i++)
		most = fmax(most, (double)drilldown->readings.list[i].enabled_ns);
	return most;
}

/* Both lists are in the order of the threads' IDs. */
static void add_threads(struct strata *strata, const struct process *process,
			const struct drilldown *chosen, const struct drilldown *end)
{
	for (size_t i = 0; i < process->threads.count; i++) {
		const struct thread *thread = &process->threads.list[i];

		while (chosen < end && chosen->tid < thread->tid)
			chosen++;

		const struct drilldown *own =
			chosen < end && chosen->tid == thread->tid ? chosen : NULL;
		const double ran_ns = fmax((double)thread_ran_ns(thread), time_seen_ns(own));

		if (ran_ns > 0)
			add_thread(strata, own, ran_ns);
	}
}

/* Returns a reading that was never enabled if the threads cannot stand for the task. Its times are
 * the threads', times their scales, so that readings of a program's tasks can be added up. */
static struct reading combine(const struct strata *strata, unsigned group, double task_scale)
{
	const unsigned core_type = strata->plan->groups[group].core_type;
	double enabled_ns = 0, running_ns = 0, counts[GROUP_MAX_EVENTS] = { 0 };
	double seen_ns = 0, on_type_ns = 0, covered_ns = 0;

	for (size_t i = 0; i < strata->count; i++) {
		const struct stratum *stratum = &strata->list[i];
		const struct weighted_reading *sum = &stratum->groups[group];
		struct pool_coverage coverage = sum->coverage;

		enabled_ns += coverage.enabled;
		running_ns += sum->running_ns;
		if (stratum->running_ns == 0)
			continue;

		/* On a hybrid processor, a group stands only for the time on its own core type. */
		const double stands_for_ns = stratum->ran_ns *
					     stratum->running_by_type_ns[core_type] /
					     stratum->running_ns;

		seen_ns += stratum->ran_ns;
		on_type_ns += stands_for_ns;
		coverage.cpu = stratum->ran_ns;
		coverage.enabled /= task_scale;
		if (!pool_is_covered(&coverage))
			continue;
		covered_ns += stands_for_ns;
		for (size_t slot = 0; slot < GROUP_MAX_EVENTS; slot++)
			counts[slot] += sum->counts[slot] * stands_for_ns / sum->running_ns;
	}

	struct reading reading = { group, (uint64_t)enabled_ns,
				   .running_ns = (uint64_t)running_ns };

	if (running_ns == 0)
		return reading;
	if (covered_ns == 0 ||
	    seen_ns * covered_ns / on_type_ns <
		    MIN_DRILLDOWN_COVERAGE * fmax(strata->ran_ns - CLOCK_LAG_NS, strata->listed_ns))
		return (struct reading){ 0 };
	for (size_t slot = 0; slot < GROUP_MAX_EVENTS; slot++)
		reading.counts[slot] = (uint64_t)round(counts[slot] * running_ns / covered_ns);
	return reading;
}

void drilldowns_add_readings(const struct drilldowns *drilldowns, const struct task_sample *task,
			     struct readings *readings)
{
	size_t first = 0, end;

	while (first < drilldowns->count &&
	       task_id_compare(&drilldowns->list[first].task, &task->id) != 0)
		first++;
	for (end = first; end < drilldowns->count &&
			  task_id_compare(&drilldowns->list[end].task, &task->id) == 0;)
		end++;
	if (first == end)
		return;

	const struct drilldown *chosen = &drilldowns->list[first];
	const struct process *process =
		process_table_find(drilldowns->refresh->table, task->id.pid);
	struct strata strata = { drilldowns->refresh->spec->plan,
				 .ran_ns = 1e9 * value_or_zero(task->figures[FIGURE_CPU_SECONDS]) };

	add_stratum(&strata);
	if (process && !task->id.tid && !task->exited)
		add_threads(&strata, process, chosen, drilldowns->list + end);
	else if (end - first == 1 && (task->id.tid || task->threads == 1))
		add_thread(&strata, chosen, fmax(strata.ran_ns, time_seen_ns(chosen)));
	for (unsigned group = 0; group < strata.plan->group_count; group++) {
		const struct reading reading = combine(&strata, group, chosen->task_scale);

		readings_add(readings, &reading);
	}
	free(strata.list);
	arena_free(&strata.arena);
}
