/* Reads the threads, gauges and cgroup of one process, and keeps their deltas. */
#include "process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

#define ALWAYS_READ_UP_TO 16	   /* Every thread of a process with this many is always read. */
#define HOT_FOR_NS (10 * NS_PER_S) /* How long a thread is still read after it last ran. */
#define BASELINE_MAX_THREADS 16	   /* Threads of a larger process are first read when it runs. */
#define MEMBERSHIPS_RECHECK_NS (5 * NS_PER_S)

/* After an interval with this much system time, the figures that explain it are read for a while.
 */
#define IN_KERNEL_SHARE 0.2
#define IN_KERNEL_TICKS 2
#define IN_KERNEL_FOR_NS (10 * NS_PER_S)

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

struct value process_total(const struct process *process, size_t row)
{
	const figure_mask bit = figure_bit(proc_figures[row].figure);
	const uint64_t reaped = process->reaped_ticks.delta;

	if ((process->denied | process->missing) & bit)
		return value_absent(process->denied & bit ? QUALITY_DENIED : QUALITY_UNSUPPORTED);
	/* This file gains the whole life of each child that is reaped. */
	if (reaped > 0 && reaped != DELTA_UNKNOWN && strcmp(proc_figures[row].file, "io") == 0)
		return value_absent(QUALITY_TOO_FEW);
	return delta_counter_value(&process->totals[row], 1);
}

size_t process_hottest_threads(const struct process *process, const struct thread **hottest,
			       size_t max, bool even_idle)
{
	size_t count = 0;

	for (size_t i = 0; process && i < process->threads.count; i++) {
		const struct thread *thread = &process->threads.list[i];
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
	delta_counter_advance(&thread->faults, stat.faults);
	if (!task_has_schedstat())
		delta_counter_advance(
			&thread->cpu_ns,
			(uint64_t)(field[STAT_USER_TICKS] + field[STAT_SYS_TICKS]) *
				(uint64_t)(proc_seconds_per_tick() * (double)NS_PER_S));
	return true;
}

static bool is_inspected(const struct process *process, const struct refresh *refresh)
{
	return process->identity.id.pid == refresh->demand->inspected.pid;
}

/* Before its first interval, a process that is running may turn out to be in the kernel. */
static bool is_in_kernel(const struct process *process)
{
	const uint64_t ticks = process->sys_ticks.delta;

	if (ticks == DELTA_UNKNOWN)
		return process->identity.state == 'R';
	return ticks >= IN_KERNEL_TICKS &&
	       (double)ticks * proc_seconds_per_tick() >=
		       IN_KERNEL_SHARE * ns_to_seconds(process_ran_ns(process));
}

/* Returns whether a row of proc_figures has to be read for `thread`, or for the whole process if
 * that is NULL. The detail pane shows every figure. */
static bool is_needed(size_t row, const struct process *process, const struct thread *thread,
		      const struct refresh *refresh)
{
	const enum figure figure = proc_figures[row].figure;
	const bool light =
		thread && process->threads.count > ALWAYS_READ_UP_TO &&
		ns_to_seconds(thread_ran_ns(thread)) < IN_KERNEL_TICKS * proc_seconds_per_tick();

	if (figure == FIGURE_MIGRATIONS && process->attachment.counters &&
	    group_spec_has_figures(refresh->spec))
		return false;
	if (thread && !proc_figures[row].per_thread_only && !process->threads.details)
		return false;
	if (figure_info(figure)->flags & IF_IN_KERNEL && !light &&
	    refresh->now_ns < process->in_kernel_until_ns)
		return true;
	return is_inspected(process, refresh) || refresh->demand->figures & figure_bit(figure);
}

static void read_totals(struct thread *thread, const struct process *process,
			const struct refresh *refresh, bool ran)
{
	for (size_t i = 0; i < PROC_FIGURE_COUNT; i++) {
		const struct proc_figure *row = &proc_figures[i];
		struct delta_counter *counter = &thread->totals[i];
		uint64_t total;

		if (!ran && counter->total != DELTA_UNKNOWN)
			continue;

		const int result = proc_figure_is_total(i) && is_needed(i, process, thread, refresh)
					   ? task_read_number(process->identity.id.pid, thread->tid,
							      row->file, row->key, &total)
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

static void read_thread(struct thread *thread, const struct process *process,
			const struct refresh *refresh)
{
	const pid_t pid = process->identity.id.pid;
	const bool schedstat = task_has_schedstat();
	/* A thread that the last scan skipped had not run, so its totals still held then. */
	const uint64_t since_ns = MAX(thread->read_ns, process->since_ns);
	struct read_timer timer = { .now_ns = clock_now_ns() };

	thread->read = true;
	thread->gone = !(schedstat ? read_schedstat(thread, pid, &timer) : read_stat(thread, pid));
	thread->read_ns = timer.now_ns;
	thread->interval_ns = timer.now_ns - since_ns;
	if (thread->gone)
		return;

	const bool ran = thread->cpu_ns.delta != 0;

	if (thread_ran_ns(thread) > 0)
		thread->last_ran_ns = refresh->now_ns;

	if (schedstat && process->threads.details && (ran || !thread->name)) {
		thread->gone = !read_stat(thread, pid);
	} else if (schedstat && ran) {
		thread->sys_ticks = thread->faults = delta_counter_unknown;
		free(thread->name);
		thread->name = NULL;
	}

	if (!ran)
		thread->sys_ticks.delta = thread->faults.delta = 0;
	read_totals(thread, process, refresh, ran);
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
static void list_again(struct process *process, uint64_t now_ns)
{
	const pid_t pid = process->identity.id.pid;
	struct threads *threads = &process->threads;
	size_t count = 1;
	pid_t *listing = process->identity.threads > 1 ? task_list_threads(pid, &count) : NULL;
	const pid_t *tids = listing ? listing : &pid;
	struct thread *merged = xcalloc(threads->count + count, sizeof(*merged));
	size_t size = 0, old = 0, listed = 0;

	while (old < threads->count || listed < count) {
		if (old == threads->count ||
		    (listed < count && tids[listed] < threads->list[old].tid)) {
			merged[size++] = thread_new(tids[listed++], threads->has_history, now_ns);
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
static uint64_t read_threads(struct process *process, const struct refresh *refresh)
{
	const struct threads *threads = &process->threads;
	uint64_t ran_ns = 0;

	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->list[i];
		const bool hot =
			thread->attachment.counters ||
			(thread->last_ran_ns && refresh->now_ns - thread->last_ran_ns < HOT_FOR_NS);

		if (thread->read || thread->gone || !(hot || threads->all_read))
			continue;
		read_thread(thread, process, refresh);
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

/* Returns whether the threads have to be read before the idle ones can be listed by name. */
static bool lacks_thread_names(const struct process *process)
{
	for (size_t i = 0; i < process->threads.count; i++)
		if (!process->threads.list[i].name)
			return true;
	return process->threads.count == 0;
}

static bool threads_are_due(const struct process *process, const struct refresh *refresh)
{
	const struct demand *demand = refresh->demand;
	const struct task_sample *identity = &process->identity;
	const bool listed = demand->threads && (demand->idle || process->named);
	const bool wants_baseline =
		!process->threads.has_history && identity->threads <= BASELINE_MAX_THREADS;

	if (process->described_ns == refresh->now_ns)
		return identity->ran || wants_baseline || listed;
	return demand->threads && demand->idle && !identity->exited && lacks_thread_names(process);
}

void process_read_threads(struct process *process, const struct refresh *refresh)
{
	struct threads *threads = &process->threads;

	if (!threads_are_due(process, refresh))
		return;
	process->touched = true;
	threads->details = refresh->demand->threads || is_inspected(process, refresh);

	/* A thread's time lags behind by up to a tick while it runs. */
	const int64_t ran_ns = (int64_t)process_ran_ns(process);
	const int64_t tolerance_ns = ran_ns / 20 + (int64_t)NS_PER_MS;
	const bool listed = threads->count != process->identity.threads ||
			    (threads->details && threads->count > 1);

	if (listed)
		list_again(process, refresh->now_ns);
	threads->all_read =
		threads->details || !threads->has_history || threads->count <= ALWAYS_READ_UP_TO;

	threads->unexplained_ns += ran_ns - (int64_t)read_threads(process, refresh);
	if (threads->unexplained_ns > tolerance_ns || (!threads->all_read && !any_read(threads))) {
		if (!listed)
			list_again(process, refresh->now_ns);
		threads->all_read = true;
		read_threads(process, refresh);
	}
	if (threads->all_read)
		threads->unexplained_ns = 0;
	threads->has_history = true;
}

void process_begin_interval(struct process *process)
{
	struct threads *threads = &process->threads;
	size_t kept = 0;

	process->touched = process->identity.ran = false;
	process->ran_ns = process->sys_ticks.delta = process->faults.delta = 0;
	process->reaped_ticks.delta = 0;
	for (size_t i = 0; i < threads->count; i++) {
		struct thread *thread = &threads->list[i];

		if (thread->gone) {
			task_counters_close(&thread->attachment.counters);
			free(thread->name);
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

void process_free(struct process *process)
{
	process_detach(process);
	for (size_t i = 0; i < process->threads.count; i++)
		free(process->threads.list[i].name);
	free(process->threads.list);
	free((char *)process->identity.name);
	job_release(process->huge_pages_lookup.job);
	job_release(process->command_lookup.job);
	software_lookup_release(&process->software);
	free((char *)process->identity.command);
	free((char *)process->identity.cgroup);
	free(process->memberships);
	free(process);
}

static void read_process_total(struct process *process, size_t row, const struct refresh *refresh)
{
	const struct proc_figure *source = &proc_figures[row];
	const figure_mask bit = figure_bit(source->figure);
	uint64_t total;
	const int result = !source->per_thread_only && is_needed(row, process, NULL, refresh)
				   ? task_read_number(process->identity.id.pid, 0, source->file,
						      source->key, &total)
				   : -EAGAIN;

	process->denied = (process->denied & ~bit) | (result == -EACCES ? bit : 0);
	process->missing = (process->missing & ~bit) | (result == -ENOENT ? bit : 0);
	if (result == 0)
		delta_counter_advance(&process->totals[row], total);
	else
		process->totals[row] = delta_counter_unknown;
}

void process_read_figures(struct process *process, const struct refresh *refresh)
{
	const bool described = process->described_ns == refresh->now_ns;

	if (described && is_in_kernel(process))
		process->in_kernel_until_ns =
			refresh->now_ns + MAX(IN_KERNEL_FOR_NS, 2 * refresh->demand->interval_ns);
	for (size_t i = 0; i < PROC_FIGURE_COUNT; i++) {
		const struct proc_figure *row = &proc_figures[i];
		struct value *gauge = &process->identity.figures[row->figure];
		uint64_t number;

		if (proc_figure_is_total(i) && described)
			read_process_total(process, i, refresh);
		if (proc_figure_is_total(i) || (!described && gauge->quality != QUALITY_PENDING))
			continue;
		*gauge = value_absent(QUALITY_PENDING);
		if (!is_needed(i, process, NULL, refresh))
			continue;

		const int result =
			task_read_number(process->live_tid, 0, row->file, row->key, &number);

		*gauge = result == 0 ? value_measured((double)number)
				     : value_absent(result == -EACCES ? QUALITY_DENIED
								      : QUALITY_UNSUPPORTED);
	}
}

uint64_t process_ran_ns(const struct process *process)
{
	return process->ran_ns == DELTA_UNKNOWN ? 0 : process->ran_ns;
}

struct task_sample process_identity(const struct process *process, const struct thread *thread)
{
	struct task_sample task = process->identity;

	if (!thread)
		return task;
	task.id.tid = thread->tid;
	task.process_name = task.name;
	if (thread->read)
		task.interval_ns = thread->interval_ns;
	task.ran = thread_ran_ns(thread) > 0;
	task.exited |= thread->gone;
	task.figures[FIGURE_LAST_CPU] =
		thread->name ? value_measured(thread->last_cpu) : value_absent(QUALITY_PENDING);
	if (thread->name) {
		task.id.start_ticks = thread->start_ticks;
		task.name = thread->name;
		task.state = thread->state;
		task.nice = thread->nice;
	}
	return task;
}

static void set_cgroup(struct process *process)
{
	char *path = cgroup_path_of(process->memberships);

	free((char *)process->identity.cgroup);
	process->identity.cgroup = text_clean(path, CGROUP_MAX_BYTES);
	free(path);
}

const char *process_memberships(struct process *process, uint64_t now_ns)
{
	char text[8192];

	/* The kernel moves an exiting process to the root cgroup, so its last answer is kept. */
	if (process->memberships &&
	    (process->identity.exited || now_ns == process->memberships_read_ns ||
	     now_ns < process->memberships_stale_ns))
		return process->memberships;

	task_read(text, sizeof(text), process->live_tid, 0, "cgroup");
	/* A new process is often moved just after its birth, so the first answer is not trusted. */
	process->memberships_stale_ns = process->memberships ? now_ns + MEMBERSHIPS_RECHECK_NS : 0;
	process->memberships_read_ns = now_ns;
	free(process->memberships);
	process->memberships = xstrdup(text);
	/* Samples are routed by the cgroup between scans, so it must not be left unset. */
	if (process->identity.cgroup)
		set_cgroup(process);
	return process->memberships;
}

const char *process_cgroup(struct process *process, uint64_t now_ns)
{
	process_memberships(process, now_ns);
	if (!process->identity.cgroup)
		set_cgroup(process);
	return process->identity.cgroup;
}

void process_detach(struct process *process)
{
	task_counters_close(&process->attachment.counters);
	process->attachment.part_time = false;
	for (size_t i = 0; i < process->threads.count; i++) {
		task_counters_close(&process->threads.list[i].attachment.counters);
		process->threads.list[i].attachment.part_time = false;
	}
}
