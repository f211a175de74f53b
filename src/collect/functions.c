/* Samples the busiest threads of the inspected task, and lets old samples fade. */
#include "functions.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "stalltop/base/clock.h"

#define MAX_THREADS 16
#define MAX_FUNCTIONS 100
#define HALF_LIFE_S 5.0

void functions_init(struct functions *functions, struct estimates *estimates,
		    const struct collect_options *options)
{
	*functions = (struct functions){ .estimates = estimates };
	functions->options = (struct profiler_options){
		.machine = options->machine,
		.cpu_events = options->cpu_events,
		.estimate = options->estimates,
		.reach = REACH_THREADS,
		.workers = workers_new(),
		.budget = &estimates->budget,
	};
}

static void stop_profiler(struct functions *functions)
{
	estimates_set_inspected(functions->estimates, functions->task, NULL);
	profiler_free(functions->profiler);
	functions->profiler = NULL;
}

void functions_free(struct functions *functions)
{
	stop_profiler(functions);
	workers_free(functions->options.workers);
}

static int busiest_first(const void *left, const void *right)
{
	const uint64_t a = thread_ran_ns(*(const struct thread *const *)left);
	const uint64_t b = thread_ran_ns(*(const struct thread *const *)right);

	return (a < b) - (a > b);
}

static size_t choose_threads(struct functions *functions, const struct threads *threads,
			     pid_t tids[static MAX_THREADS])
{
	size_t count = 0;

	functions->left_out = 0;
	if (functions->task.tid || threads->count == 0) {
		tids[0] = functions->task.tid ? functions->task.tid : functions->task.pid;
		return 1;
	}

	const struct thread **order = xcalloc(threads->count, ELEMENT_SIZE(order));

	for (size_t i = 0; i < threads->count; i++)
		order[i] = &threads->list[i];
	qsort(order, threads->count, ELEMENT_SIZE(order), busiest_first);
	for (size_t i = 0; i < threads->count; i++) {
		if (order[i]->gone)
			continue;
		if (count < MAX_THREADS)
			tids[count++] = order[i]->tid;
		else if (thread_ran_ns(order[i]) > 0)
			functions->left_out++;
	}
	free(order);
	return count;
}

static void move_to_busiest_threads(struct functions *functions, const struct process *process)
{
	pid_t tids[MAX_THREADS];
	const size_t count = choose_threads(functions, &process->threads, tids);

	profiler_keep_threads(functions->profiler, tids, count);
	for (size_t i = 0; i < count; i++) {
		const int result = profiler_add_thread(functions->profiler, tids[i], 0);

		/* EAGAIN means that a worker thread could not be started. */
		if (i == 0 || result == 0)
			functions->refusal =
				result == -EAGAIN ? QUALITY_UNSUPPORTED : refusal_of(result);
	}
	estimates_set_inspected(functions->estimates, functions->task,
				functions->refusal == QUALITY_MEASURED ? functions->profiler
								       : NULL);
}

/* Returns the process, or NULL if there is nothing to sample. */
static const struct process *follow_inspected(struct functions *functions,
					      const struct process_table *table,
					      const struct demand *demand, const struct plan *plan)
{
	const struct task_id *task = &demand->inspected;
	const struct process *process = task->pid > 0 ? process_table_find(table, task->pid) : NULL;
	const bool hardware = plan->counters == COUNTERS_HARDWARE;

	/* Its ID may have passed to another process. */
	if (process && !task->tid && task_id_compare(&process->identity.id, task) != 0)
		process = NULL;
	if (plan->counters == COUNTERS_PROC)
		process = NULL;
	if (!process || task_id_compare(task, &functions->task) != 0 ||
	    functions->options.hardware != hardware ||
	    functions->options.kernel_mode != plan->kernel_mode)
		stop_profiler(functions);
	if (process && !functions->profiler) {
		functions->task = *task;
		functions->options.hardware = hardware;
		functions->options.kernel_mode = plan->kernel_mode;
		functions->profiler = profiler_new(&functions->options);
		move_to_busiest_threads(functions, process);
	}
	return process;
}

/* Asks for two reports in each interval, so that a refresh finds a recent one without waiting. */
static void request_results(struct functions *functions, const struct demand *demand)
{
	if (profiler_estimate_is_due(functions->profiler))
		profiler_request_estimate(functions->profiler);
	profiler_request_report(functions->profiler,
				(struct profile_request){ MAX_FUNCTIONS, demand->source_lines },
				demand->interval_ns / 2);
}

void functions_tick(struct functions *functions, const struct process_table *table,
		    const struct demand *demand, const struct plan *plan)
{
	if (follow_inspected(functions, table, demand, plan))
		request_results(functions, demand);
}

void functions_add(struct functions *functions, struct snapshot *snapshot,
		   const struct process_table *table, const struct demand *demand)
{
	const struct process *process = follow_inspected(functions, table, demand, snapshot->plan);

	snapshot->profiled = demand->inspected;
	snapshot->profile_quality = process ? functions->refusal : QUALITY_UNSUPPORTED;
	if (!process)
		return;
	if (functions->refusal == QUALITY_MEASURED) {
		request_results(functions, demand);

		struct profile *profile =
			profiler_latest_report(functions->profiler, &snapshot->arena);

		if (!profile)
			snapshot->profile_quality = QUALITY_PENDING;
		else if (functions->left_out > 0)
			notes_add(&profile->notes, &snapshot->arena, "thread_limit",
				  "Only the %d busiest threads are sampled: stalltop profile "
				  "-p %d takes all.",
				  MAX_THREADS, (int)functions->task.pid);
		snapshot->profile = profile;
	}
	profiler_fade(functions->profiler,
		      exp2(-ns_to_seconds(snapshot->interval_ns) / HALF_LIFE_S));
	move_to_busiest_threads(functions, process);
}
