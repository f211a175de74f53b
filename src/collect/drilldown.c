/* Chooses the threads that get a multiplexer, and the event sets that each one counts. */
#include "counter_placement.h"

#include <stdlib.h>

#define MAX_TASKS_PER_SCREEN 48

/* A thread with less than this part of its process's CPU time would hardly move the figures. */
#define MINOR_THREAD_DIVISOR 50

struct drilldown {
	struct task_id task;
	pid_t tid;
	struct multiplexer *multiplexer;
	struct readings readings;
};

struct candidate {
	struct task_id task;
	const struct process *process;
	const struct thread *thread; /* NULL for a whole process. */
	uint64_t ran_ns;
	set_mask sets;
	bool in_drilldown_request;
};

struct candidates {
	struct candidate *list;
	size_t count;
};

static void add_candidate(struct candidates *candidates, const struct demand *demand,
			  const struct process *process, const struct thread *thread)
{
	const struct task_sample identity = process_identity(process, thread);
	const uint64_t ran_ns = thread ? thread_ran_ns(thread) : process->ran_ns;
	struct candidate candidate = { identity.id, process, thread, ran_ns, demand->sets, false };

	if (ran_ns == 0 || identity.exited || !task_filter_matches(&demand->filter, &identity))
		return;
	for (size_t i = 0; i < demand->drilldown_request_count; i++) {
		if (task_id_compare(&demand->drilldown_requests[i].task, &candidate.task) == 0) {
			candidate.sets |= demand->drilldown_requests[i].sets;
			candidate.in_drilldown_request = true;
		}
	}
	*ARRAY_PUSH(candidates->list, candidates->count) = candidate;
}

static int by_importance(const void *a, const void *b)
{
	const struct candidate *first = a, *second = b;

	if (first->in_drilldown_request != second->in_drilldown_request)
		return second->in_drilldown_request - first->in_drilldown_request;
	return COMPARE(second->ran_ns, first->ran_ns);
}

static struct candidates choose_candidates(const struct process_table *table,
					   const struct demand *demand)
{
	struct candidates candidates = { 0 };

	for (size_t i = 0; i < table->count; i++) {
		const struct process *process = table->processes[i];

		if (!process->identity.ran || process->attachment.refusal == QUALITY_DENIED)
			continue;
		if (!demand->threads)
			add_candidate(&candidates, demand, process, NULL);
		for (size_t t = 0; demand->threads && t < process->threads.count; t++)
			add_candidate(&candidates, demand, process, &process->threads.list[t]);
	}
	ARRAY_SORT(candidates.list, candidates.count, by_importance);
	while (candidates.count > MAX_TASKS_PER_SCREEN &&
	       !candidates.list[candidates.count - 1].in_drilldown_request)
		candidates.count--;
	return candidates;
}

/* Returns the multiplexer that the thread had in the last interval, or a new one. */
static struct multiplexer *take_multiplexer(struct drilldowns *old, const struct task_id *task,
					    pid_t tid, const struct group_spec *spec)
{
	for (size_t i = 0; i < old->count; i++) {
		struct multiplexer *multiplexer = old->list[i].multiplexer;

		if (multiplexer && old->list[i].tid == tid &&
		    task_id_compare(&old->list[i].task, task) == 0) {
			old->list[i].multiplexer = NULL;
			return multiplexer;
		}
	}
	return multiplexer_new(spec->machine, spec->plan,
			       (struct group_target){ .tid = tid, .cpu = -1 });
}

void drilldowns_begin(struct drilldowns *drilldowns, const struct refresh *refresh,
		      size_t descriptors)
{
	if (!multiplexer_is_needed(refresh->spec->plan))
		return;

	const struct candidates candidates = choose_candidates(refresh->table, refresh->demand);
	struct drilldowns wanted = { 0 };

	for (size_t i = 0; i < candidates.count; i++) {
		const struct candidate *candidate = &candidates.list[i];
		const struct thread *threads[HOTTEST_THREADS] = { candidate->thread };
		size_t count = 1;

		if (!candidate->thread)
			count = process_hottest_threads(candidate->process, threads,
							HOTTEST_THREADS, false);
		while (count > 1 &&
		       thread_ran_ns(threads[count - 1]) < candidate->ran_ns / MINOR_THREAD_DIVISOR)
			count--;
		for (size_t t = 0; t < count; t++) {
			struct drilldown *added = ARRAY_PUSH(wanted.list, wanted.count);

			added->task = candidate->task;
			added->tid = threads[t]->tid;
			added->multiplexer = take_multiplexer(drilldowns, &added->task, added->tid,
							      refresh->spec);
			multiplexer_select(added->multiplexer, candidate->sets | 1U << SET_MAIN,
					   &descriptors);
		}
	}
	free(candidates.list);
	/* The old groups are closed first, so that the descriptors stay within their budget. */
	drilldowns_free(drilldowns);
	*drilldowns = wanted;

	/* If an open fails, the thread has gone or is not ours, and its figures stay pending. */
	for (size_t i = 0; i < wanted.count; i++) {
		multiplexer_open(wanted.list[i].multiplexer);
		multiplexer_enable(wanted.list[i].multiplexer, ALL_SETS);
	}
}

void drilldowns_end(struct drilldowns *drilldowns)
{
	for (size_t i = 0; i < drilldowns->count; i++) {
		struct drilldown *drilldown = &drilldowns->list[i];

		free(drilldown->readings.list);
		drilldown->readings = (struct readings){ 0 };
		multiplexer_enable(drilldown->multiplexer, 0);
		multiplexer_read(drilldown->multiplexer, &drilldown->readings);
	}
}

void drilldowns_add_readings(const struct drilldowns *drilldowns, const struct task_id *task,
			     struct readings *readings)
{
	for (size_t i = 0; i < drilldowns->count; i++)
		if (task_id_compare(&drilldowns->list[i].task, task) == 0)
			readings_add_all(readings, &drilldowns->list[i].readings);
}

void drilldowns_free(struct drilldowns *drilldowns)
{
	for (size_t i = 0; i < drilldowns->count; i++) {
		multiplexer_free(drilldowns->list[i].multiplexer);
		free(drilldowns->list[i].readings.list);
	}
	free(drilldowns->list);
	*drilldowns = (struct drilldowns){ 0 };
}
