/* Chooses which threads of a process to read, and keeps their deltas. */
#include "threads.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

#define ALWAYS_READ_UP_TO 16	   /* Every thread of a process with this many is always read. */
#define HOT_FOR_NS (10 * NS_PER_S) /* How long a thread is still read after it last ran. */

uint64_t thread_ran_ns(const struct thread *thread)
{
	return thread->cpu_ns.delta == DELTA_UNKNOWN ? 0 : thread->cpu_ns.delta;
}

struct value thread_total(const struct thread *thread, size_t row)
{
	const struct value gain = delta_counter_value(&thread->totals[row], 1);
	const bool denied = thread->denied & figure_bit(proc_figures[row].figure);

	return denied && !value_known(gain) ? value_absent(QUALITY_DENIED) : gain;
}

size_t threads_hottest(const struct threads *threads, const struct thread **hottest, size_t max,
		       bool even_idle)
{
	size_t count = 0;

	for (size_t i = 0; i < threads->count; i++) {
		const struct thread *thread = &threads->list[i];
		const uint64_t ran_ns = thread_ran_ns(thread);
		size_t at = count;

		if (thread->gone || (ran_ns == 0 && !even_idle))
			continue;
		count += count < max;
		for (; at > 0 && thread_ran_ns(hottest[at - 1]) < ran_ns; at--)
			if (at < max)
				hottest[at] = hottest[at - 1];
		if (at < max)
			hottest[at] = thread;
	}
	return count;
}

static bool read_schedstat(struct thread *thread, pid_t pid, struct read_timer *timer)
{
	struct schedstat stat;
	bool found;

	do
		found = task_read_schedstat(&stat, pid, thread->tid);
	while (read_timer_retry(timer));
	if (!found)
		return false;
	delta_counter_advance(&thread->cpu_ns, stat.cpu_ns);
	delta_counter_advance(&thread->runq_ns, stat.runq_ns);
	delta_counter_advance(&thread->switches, stat.switches);
	return true;
}

static bool read_stat(struct thread *thread, pid_t pid)
{
	struct task_stat stat;
	const long long *field = stat.field;

	if (!task_stat_read(&stat, pid, thread->tid))
		return false;
	free(thread->name);
	thread->name = text_clean(stat.name, NAME_MAX_BYTES);
	thread->state = stat.state;
	thread->nice = (int)field[STAT_NICE];
	thread->last_cpu = (int)field[STAT_LAST_CPU];
	thread->start_ticks = (uint64_t)field[STAT_START_TICKS];
	delta_counter_advance(&thread->sys_ticks, (uint64_t)field[STAT_SYS_TICKS]);
	delta_counter_advance(&thread->faults,
			      (uint64_t)(field[STAT_MINOR_FAULTS] + field[STAT_MAJOR_FAULTS]));
	if (!task_has_schedstat())
		delta_counter_advance(
			&thread->cpu_ns,
			(uint64_t)(field[STAT_USER_TICKS] + field[STAT_SYS_TICKS]) *
				(uint64_t)(proc_seconds_per_tick() * (double)NS_PER_S));
	return true;
}

static void read_totals(struct thread *thread, const struct threads_request *request, bool ran)
{
	for (size_t i = 0; i < PROC_FIGURE_COUNT; i++) {
		const struct proc_figure *row = &proc_figures[i];
		struct delta_counter *counter = &thread->totals[i];
		const bool wanted =
			proc_figure_is_total(i) && request->figures & figure_bit(row->figure);
		uint64_t total;

		if (!ran && counter->total != DELTA_UNKNOWN)
			continue;

		const int result = wanted ? task_read_number(request->pid, thread->tid, row->file,
							     row->key, &total)
					  : -ENODATA;

		thread->denied &= ~figure_bit(row->figure);
		if (result == -EACCES)
			thread->denied |= figure_bit(row->figure);
		if (result == 0)
			delta_counter_advance(counter, total);
		else
			*counter = delta_counter_unknown;
		/* A thread that slept has gained nothing, even if this is only the baseline. */
		if (!ran)
			counter->delta = 0;
	}
}

static void read_thread(struct thread *thread, const struct threads_request *request)
{
	const bool schedstat = task_has_schedstat();
	/* A thread that the last scan skipped had not run, so its totals still held then. */
	const uint64_t since_ns = MAX(thread->read_ns, request->since_ns);
	struct read_timer timer = { .now_ns = clock_now_ns() };

	thread->read = true;
	thread->gone = !(schedstat ? read_schedstat(thread, request->pid, &timer)
				   : read_stat(thread, request->pid));
	thread->read_ns = timer.now_ns;
	thread->interval_ns = timer.now_ns - since_ns;
	if (thread->gone)
		return;

	const bool ran = thread->cpu_ns.delta != 0;

	if (thread_ran_ns(thread) > 0)
		thread->last_ran_ns = request->now_ns;

	if (schedstat && request->details && (ran || !thread->name)) {
		thread->gone = !read_stat(thread, request->pid);
	} else if (schedstat && ran) {
		thread->sys_ticks = thread->faults = delta_counter_unknown;
		free(thread->name);
		thread->name = NULL;
	}

	if (!ran)
		thread->sys_ticks.delta = thread->faults.delta = 0;
	read_totals(thread, request, ran);
}

static struct thread thread_new(pid_t tid, bool just_born, uint64_t now_ns)
{
	struct thread thread = { .tid = tid, .last_ran_ns = just_born ? now_ns : 0 };

	if (just_born)
		return thread;
	thread.cpu_ns = thread.runq_ns = thread.switches = delta_counter_unknown;
	thread.sys_ticks = thread.faults = delta_counter_unknown;
	for (size_t i = 0; i < PROC_FIGURE_COUNT; i++)
		thread.totals[i] = delta_counter_unknown;
	return thread;
}

/* Lists the threads again. Adds the new ones, and marks those that have exited. */
static void list_again(struct threads *threads, const struct threads_request *request)
{
	size_t count = 1;
	pid_t *listing = request->expected > 1 ? task_list_threads(request->pid, &count) : NULL;
	const pid_t *tids = listing ? listing : &request->pid;
	struct thread *merged = xcalloc(threads->count + count, sizeof(*merged));
	size_t size = 0, old = 0, listed = 0;

	while (old < threads->count || listed < count) {
		if (old == threads->count ||
		    (listed < count && tids[listed] < threads->list[old].tid)) {
			merged[size++] =
				thread_new(tids[listed++], threads->has_history, request->now_ns);
			continue;
		}
		merged[size] = threads->list[old++];
		if (listed < count && tids[listed] == merged[size].tid)
			listed++;
		else
			merged[size].gone = true;
		size++;
	}
	free(threads->list);
	threads->list = xreallocarray(merged, size, sizeof(*merged));
	threads->count = size;
	free(listing);
}

/* Reads the threads that ran lately, or all if `all_read`. Returns the sum of their CPU time. */
static uint64_t read_threads(struct threads *threads, const struct threads_request *request)
{
	uint64_t ran_ns = 0;

	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->list[i];
		const bool hot =
			thread->attachment.counters ||
			(thread->last_ran_ns && request->now_ns - thread->last_ran_ns < HOT_FOR_NS);

		if (thread->read || thread->gone || !(hot || threads->all_read))
			continue;
		read_thread(thread, request);
		ran_ns += thread_ran_ns(thread);
	}
	return ran_ns;
}

static bool any_read(const struct threads *threads)
{
	for (size_t i = 0; i < threads->count; i++)
		if (threads->list[i].read)
			return true;
	return false;
}

void threads_update(struct threads *threads, const struct threads_request *request)
{
	/* A thread's time lags behind by up to a tick while it runs. */
	const int64_t tolerance_ns = (int64_t)(request->ran_ns / 20 + NS_PER_MS);
	const bool listed =
		threads->count != request->expected || (request->details && threads->count > 1);

	if (listed)
		list_again(threads, request);
	threads->all_read =
		request->details || !threads->has_history || threads->count <= ALWAYS_READ_UP_TO;

	const uint64_t explained_ns = read_threads(threads, request);

	threads->unexplained_ns += (int64_t)request->ran_ns - (int64_t)explained_ns;
	if (threads->unexplained_ns > tolerance_ns || (!threads->all_read && !any_read(threads))) {
		if (!listed)
			list_again(threads, request);
		threads->all_read = true;
		read_threads(threads, request);
	}
	if (threads->all_read)
		threads->unexplained_ns = 0;
	threads->has_history = true;
}

static void thread_free(struct thread *thread)
{
	task_counters_close(&thread->attachment.counters);
	free(thread->name);
}

void threads_begin_interval(struct threads *threads)
{
	size_t kept = 0;

	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->list[i];

		if (thread->gone) {
			thread_free(thread);
			continue;
		}
		thread->read = false;
		thread->cpu_ns.delta = thread->runq_ns.delta = thread->switches.delta = 0;
		thread->sys_ticks.delta = thread->faults.delta = 0;
		for (size_t total = 0; total < PROC_FIGURE_COUNT; total++)
			thread->totals[total].delta = 0;
		if (kept != i)
			threads->list[kept] = *thread;
		kept++;
	}
	threads->count = kept;
}

void threads_free(struct threads *threads)
{
	for (size_t i = 0; i < threads->count; i++)
		thread_free(&threads->list[i]);
	free(threads->list);
	*threads = (struct threads){ 0 };
}
