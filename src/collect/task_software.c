/* Chooses the processes whose software is looked up, describes their tasks, and adds up the time
 * of their garbage collectors' threads. */
#include "task_software.h"

#include <stdlib.h>

/* A lighter program gets no verdict from samples either. */
#define BUSY_PROGRAM_CPUS 0.02

/* This bounds the cost on a machine with many busy processes. */
#define MAX_LOOKUPS_PER_S 6

struct program_time {
	uint64_t program;
	double cpu_seconds;
	bool has_candidate;
};

struct lookup_candidate {
	struct process *process;
	const struct task_sample *task;
	const struct program_time *program;
	bool leads; /* It is its program's busiest, whose answer the program's row takes. */
};

static int by_program(const void *left, const void *right)
{
	const struct program_time *a = left, *b = right;

	return COMPARE(a->program, b->program);
}

/* Returns the CPU time of each program that ran, by key. The caller frees it. */
static struct program_time *sum_programs(const struct snapshot *snapshot, size_t *count)
{
	struct program_time *times = xcalloc(snapshot->task_count + 1, sizeof(*times));
	size_t tasks = 0;

	for (const struct task_sample *task = snapshot->tasks;
	     task < snapshot->tasks + snapshot->task_count; task++)
		if (task->ran)
			times[tasks++] = (struct program_time){
				task_sample_program(task),
				.cpu_seconds = value_or_zero(task->figures[FIGURE_CPU_SECONDS])
			};
	ARRAY_SORT(times, tasks, by_program);
	*count = 0;
	for (size_t i = 0; i < tasks; i++)
		if (*count > 0 && times[*count - 1].program == times[i].program)
			times[*count - 1].cpu_seconds += times[i].cpu_seconds;
		else
			times[(*count)++] = times[i];
	return times;
}

static int by_urgency(const void *left, const void *right)
{
	const struct lookup_candidate *a = left, *b = right;

	if (a->leads != b->leads)
		return COMPARE(b->leads, a->leads);
	if (a->process->software.answered != b->process->software.answered)
		return COMPARE(a->process->software.answered, b->process->software.answered);
	if (a->program->cpu_seconds != b->program->cpu_seconds)
		return COMPARE(b->program->cpu_seconds, a->program->cpu_seconds);
	return COMPARE(a->task, b->task);
}

static void begin_lookups(struct workers *workers, const struct refresh *refresh)
{
	const struct snapshot *snapshot = refresh->snapshot;
	const double seconds = ns_to_seconds(snapshot->interval_ns);
	size_t program_count, count = 0, begun = 0;
	struct program_time *times = sum_programs(snapshot, &program_count);
	struct lookup_candidate *candidates =
		xcalloc(snapshot->task_count + 1, sizeof(*candidates));

	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];

		if (!task->ran || task->exited || task->summed || task->self ||
		    !task_filter_matches(&refresh->demand->filter, task))
			continue;

		const struct program_time key = { .program = task_sample_program(task) };
		struct program_time *sum =
			bsearch(&key, times, program_count, sizeof(key), by_program);
		struct process *process = process_table_find(refresh->table, task->id.pid);

		if (!process || sum->cpu_seconds < BUSY_PROGRAM_CPUS * seconds)
			continue;
		candidates[count++] =
			(struct lookup_candidate){ process, task, sum, !sum->has_candidate };
		sum->has_candidate = true;
	}
	ARRAY_SORT(candidates, count, by_urgency);
	for (size_t i = 0; i < count && (double)begun < MAX_LOOKUPS_PER_S * seconds; i++) {
		struct process *process = candidates[i].process;

		begun +=
			software_lookup_begin(&process->software, workers, process->identity.id.pid,
					      process->identity.name, process->identity.threads);
	}
	free(candidates);
	free(times);
}

void task_software_add(struct workers *workers, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;

	begin_lookups(workers, refresh);
	workers_run(workers);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		struct process *process =
			task->summed ? NULL : process_table_find(refresh->table, task->id.pid);

		if (!process)
			continue;
		software_lookup_finish(&process->software);
		software_lookup_describe(&process->software, task, &snapshot->arena);
	}
}

/* Returns false if the time of a thread is not known. */
static bool sum_roles(struct process *process, double seconds[GC_ROLE_COUNT])
{
	for (size_t i = 0; i < process->threads.count; i++) {
		struct thread *thread = &process->threads.list[i];

		if (!thread->gone && thread->cpu_ns.delta == DELTA_UNKNOWN)
			return false;
		if (thread_ran_ns(thread) == 0)
			continue;

		const enum gc_role role =
			thread->gc_role != GC_ROLE_UNREAD
				? thread->gc_role
				: gc_role_read(&process->software.found, process->identity.id.pid,
					       thread->tid);

		/* A new thread may still have the name of the one that started it. */
		if (!thread_is_newborn(thread))
			thread->gc_role = role;
		seconds[role] += ns_to_seconds(thread_ran_ns(thread));
	}
	return true;
}

static struct value gc_time_of(const struct task_sample *task, const struct refresh *refresh)
{
	struct process *process = task->summed || task->exited || !task->ran
					  ? NULL
					  : process_table_find(refresh->table, task->id.pid);
	double seconds[GC_ROLE_COUNT] = { 0 };

	/* A light process is never looked up, so it must not seem to be pending. */
	if (!process || !process->software.answered)
		return value_absent(process && process->software.job ? QUALITY_PENDING
								     : QUALITY_UNSUPPORTED);

	const struct software *software = &process->software.found;

	if (gc_has_threads(software) && refresh->snapshot->threads)
		seconds[gc_role_of(software, task->name)] =
			value_or_zero(task->figures[FIGURE_CPU_SECONDS]);
	else if (gc_has_threads(software) && !sum_roles(process, seconds))
		return value_absent(QUALITY_PENDING);
	return gc_thread_seconds(software, task, seconds);
}

void task_software_add_gc_time(const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;

	for (size_t i = 0; i < snapshot->task_count; i++)
		snapshot->tasks[i].figures[FIGURE_GC_THREAD_SECONDS] =
			gc_time_of(&snapshot->tasks[i], refresh);
}
