/* Follows the measured processes during a run, to tell the software, the settings and the share of
 * huge pages of the busiest, and the time of their garbage collectors' threads. */
#include <stdlib.h>
#include <sys/param.h>

#include "stalltop/base/clock.h"
#include "stalltop/proc/system.h"
#include "stalltop/software/gc.h"
#include "stalltop/software/lookup.h"
#include "stat.h"

/* With many processes, a look is put off so that it takes at most 0.5% of a CPU. */
#define MIN_PERIOD_NS (100 * NS_PER_MS)
#define PERIOD_PER_COST 200

/* Only the busiest are watched, since a build may start thousands. */
#define MAX_WATCHED 8

/* A lookup may have to read the executable first. */
#define LAST_WAIT_NS (500 * NS_PER_MS)

/* The collector's time is told if the watched processes have this share of the CPU time. */
#define MIN_WATCHED_SHARE 0.5

/* A process's CPU time since its start: all of it, and that of its living threads by role. */
struct role_times {
	double cpu_seconds, seconds[GC_ROLE_COUNT];
};

struct watched_process {
	pid_t pid;
	bool began_in_run;
	long long ticks;	  /* Of CPU time in the run. */
	long long resident_pages; /* At the last lookup. */
	struct software_lookup software;
	struct role_times first, last; /* Read only if it has a collector's threads. */
};

struct software_watch {
	const struct members *members;
	struct member *at_start; /* Copies of the members, in their order. */
	size_t start_count;
	struct workers *workers;
	struct watched_process list[MAX_WATCHED];
	uint64_t due_ns;
};

struct software_watch *software_watch_new(const struct members *members)
{
	struct software_watch *watch = xcalloc(1, sizeof(*watch));

	watch->members = members;
	watch->workers = workers_new();
	watch->due_ns = clock_now_ns() + MIN_PERIOD_NS / 2;
	for (size_t i = 0; i < watch->members->count; i++)
		*ARRAY_PUSH(watch->at_start, watch->start_count) = watch->members->list[i];
	return watch;
}

void software_watch_free(struct software_watch *watch)
{
	if (!watch)
		return;
	for (size_t i = 0; i < MAX_WATCHED; i++)
		software_lookup_release(&watch->list[i].software);
	workers_free(watch->workers);
	free(watch->at_start);
	free(watch);
}

static long long ticks_in_run(const struct software_watch *watch, const struct member *member)
{
	const struct members at_start = { watch->at_start, .count = watch->start_count };
	const struct member *before = members_find(&at_start, member->pid);

	return member->charges.own[CHARGE_CPU_TICKS] -
	       (before ? before->charges.own[CHARGE_CPU_TICKS] : 0);
}

/* The member takes the place of the lightest process, if it is clearly busier. */
static void offer(struct software_watch *watch, const struct member *member)
{
	const long long ticks = ticks_in_run(watch, member);
	struct watched_process *lightest = watch->list;

	for (struct watched_process *at = watch->list; at < watch->list + MAX_WATCHED; at++) {
		if (at->pid == member->pid) {
			at->ticks = ticks;
			return;
		}
		lightest = at->ticks < lightest->ticks ? at : lightest;
	}
	if (ticks <= 2 * lightest->ticks)
		return;
	software_lookup_release(&lightest->software);
	*lightest = (struct watched_process){ member->pid, .ticks = ticks,
					      .software.reads_pages = true };
	lightest->began_in_run = ticks == member->charges.own[CHARGE_CPU_TICKS];
}

static double seconds_of_ticks(long long ticks)
{
	return (double)ticks * proc_seconds_per_tick();
}

static double collecting_seconds(const struct role_times *times)
{
	return times->seconds[GC_ROLE_SHARED] + times->seconds[GC_ROLE_DEDICATED];
}

static void read_role_times(struct watched_process *process, const struct task_stat *stat)
{
	const long long ticks = stat->field[STAT_USER_TICKS] + stat->field[STAT_SYS_TICKS];
	struct role_times now = { .cpu_seconds = seconds_of_ticks(ticks) };
	struct schedstat thread;
	size_t count;
	pid_t *tids = task_list_threads(process->pid, &count);

	for (size_t i = 0; i < count; i++) {
		const enum gc_role role =
			gc_role_read(&process->software.found, process->pid, tids[i]);

		if (role != GC_ROLE_NONE && task_read_schedstat(&thread, process->pid, tids[i]))
			now.seconds[role] += ns_to_seconds(thread.cpu_ns);
	}
	free(tids);
	if (process->last.cpu_seconds == 0 && !process->began_in_run)
		process->first = now;
	/* The threads of a process that is exiting take their totals with them. */
	if (collecting_seconds(&now) >= collecting_seconds(&process->last))
		process->last = now;
}

static void look_at(struct software_watch *watch, struct watched_process *process)
{
	struct task_stat stat;

	software_lookup_finish(&process->software);
	if (!members_find(watch->members, process->pid) || !task_stat_read(&stat, process->pid, 0))
		return;
	if (gc_has_threads(&process->software.found) && task_has_schedstat())
		read_role_times(process, &stat);
	/* The share of huge pages is that of its data only once it has the data. */
	if (stat.field[STAT_RESIDENT_PAGES] > process->resident_pages * 3 / 2)
		software_lookup_expire(&process->software);
	if (software_lookup_begin(&process->software, watch->workers, process->pid, stat.name,
				  (size_t)stat.field[STAT_THREADS])) {
		process->resident_pages = stat.field[STAT_RESIDENT_PAGES];
		workers_start(watch->workers);
	}
}

void software_watch_tick(struct software_watch *watch)
{
	if (clock_now_ns() < watch->due_ns)
		return;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	for (size_t i = 0; i < watch->members->count; i++)
		if (member_is_running(&watch->members->list[i], MEMBER_MEASURED))
			offer(watch, &watch->members->list[i]);
	for (size_t i = 0; i < MAX_WATCHED; i++)
		look_at(watch, &watch->list[i]);

	const uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;

	watch->due_ns = clock_now_ns() + MAX(MIN_PERIOD_NS, PERIOD_PER_COST * cost_ns);
}

/* The threads were read for only a part of the run, which stands for all of it. */
static struct value gc_seconds_of(const struct watched_process *process, struct task_sample run)
{
	const double cpu_seconds = seconds_of_ticks(process->ticks);
	const double read_seconds = process->last.cpu_seconds - process->first.cpu_seconds;
	double seconds[GC_ROLE_COUNT] = { 0 };

	if (gc_has_threads(&process->software.found) &&
	    read_seconds < MIN_WATCHED_SHARE * cpu_seconds)
		return value_absent(QUALITY_TOO_FEW);
	for (enum gc_role role = 0; role < GC_ROLE_COUNT && read_seconds > 0; role++)
		seconds[role] = (process->last.seconds[role] - process->first.seconds[role]) *
				cpu_seconds / read_seconds;
	run.figures[FIGURE_CPU_SECONDS] = (struct value){ cpu_seconds, QUALITY_SCALED };
	return gc_thread_seconds(&process->software.found, &run, seconds);
}

static struct value sum_gc_seconds(const struct software_watch *watch,
				   const struct task_sample *run)
{
	const double run_seconds = value_or_zero(run->figures[FIGURE_CPU_SECONDS]);
	struct value sum = value_measured(0);
	enum quality obstacle = QUALITY_TOO_FEW;
	double known_seconds = 0, unlike_seconds = 0;

	for (const struct watched_process *at = watch->list; at < watch->list + MAX_WATCHED; at++) {
		const struct value part = at->software.answered ? gc_seconds_of(at, *run)
								: value_absent(QUALITY_TOO_FEW);

		if (value_known(part)) {
			value_add(&sum, part);
			known_seconds += seconds_of_ticks(at->ticks);
		} else if (part.quality != QUALITY_PENDING) {
			obstacle = quality_worst(obstacle, part.quality);
		}
		/* A JVM says nothing of a runtime whose collector has no threads of its own. */
		if (part.quality == QUALITY_UNSUPPORTED)
			unlike_seconds += seconds_of_ticks(at->ticks);
	}
	if (known_seconds <= MIN_WATCHED_SHARE * run_seconds)
		return value_absent(obstacle);
	sum.number *= (run_seconds - unlike_seconds) / known_seconds;
	return sum;
}

void software_watch_describe(struct software_watch *watch, struct task_sample *task,
			     struct arena *arena)
{
	const struct watched_process *busiest = NULL;

	workers_wait(watch->workers, LAST_WAIT_NS);
	for (struct watched_process *at = watch->list; at < watch->list + MAX_WATCHED; at++) {
		software_lookup_finish(&at->software);
		if (at->software.answered && (!busiest || at->ticks > busiest->ticks))
			busiest = at;
	}
	task->figures[FIGURE_GC_THREAD_SECONDS] = sum_gc_seconds(watch, task);
	if (busiest)
		software_lookup_describe(&busiest->software, task, arena);
}
