/* Follows how long the threads of a run wait for a CPU, and finds the quota or the other programs
 * that they wait for. The kernel keeps no total of that time, so each thread is read repeatedly. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/text.h"
#include "stalltop/model/competitors.h"
#include "stalltop/proc/io.h"
#include "stat.h"

/* With many threads, the reads are put off so that they take at most 0.5% of a CPU. */
#define MIN_READ_PERIOD_NS (50 * NS_PER_MS)
#define READ_PERIOD_PER_COST 200

/* The threads that were read stand for the rest if they have this share of the CPU time. */
#define MIN_SEEN_SHARE 0.5
#define WHOLE_SEEN_SHARE 0.95

/* The other processes are read only once the run has waited this long, and this share of it. */
#define COMPETITORS_FROM_NS (50 * NS_PER_MS)
#define COMPETITORS_FROM_SHARE 0.1

#define NOTEWORTHY_THROTTLED_SHARE 0.01

struct waiting_thread {
	pid_t tid; /* Comes first, for ids_compare(). */
	struct schedstat totals;
};

struct other_process {
	pid_t pid;
	clockid_t clock;
	uint64_t cpu_ns;
};

static void add_cgroup(struct wait_watch *watch, pid_t pid)
{
	char *memberships = task_read_all(pid, "cgroup");
	bool listed = !memberships[0];

	for (size_t i = 0; i < watch->membership_count; i++)
		listed |= strcmp(watch->memberships[i], memberships) == 0;
	if (listed)
		free(memberships);
	else
		*ARRAY_PUSH(watch->memberships, watch->membership_count) = memberships;
}

/* Returns the quota that stopped any of the run's cgroups for longest. */
static struct throttling read_quotas(struct wait_watch *watch)
{
	const struct value unknown = value_absent(QUALITY_UNSUPPORTED);
	struct throttling worst = { .share = unknown, .seconds = unknown };
	struct quota_watch *quotas = &watch->quotas;

	quota_watch_advance(quotas, clock_now_ns());
	for (size_t i = 0; i < watch->membership_count; i++) {
		const struct throttling own = quota_watch_read(
			quotas,
			cgroup_find_directory(&quotas->mounts, watch->memberships[i], "cpu"), true);
		const int order = COMPARE(value_or_zero(own.seconds), value_or_zero(worst.seconds));

		if (order > 0 || (order == 0 && !worst.level))
			worst = own;
	}
	return worst;
}

/* A thread that the last read did not list has started since, so all of its totals count. */
static void add_thread(struct wait_watch *watch, const struct waiting_thread *thread)
{
	const struct waiting_thread *last =
		watch->thread_count > 0 ? bsearch(thread, watch->threads, watch->thread_count,
						  sizeof(*thread), ids_compare)
					: NULL;
	struct schedstat gain = thread->totals;

	if (last && last->totals.cpu_ns <= gain.cpu_ns && last->totals.runq_ns <= gain.runq_ns) {
		gain.cpu_ns -= last->totals.cpu_ns;
		gain.runq_ns -= last->totals.runq_ns;
	}
	watch->cpu_ns += gain.cpu_ns;
	watch->runq_ns += gain.runq_ns;
	if (gain.runq_ns >= NS_PER_MS)
		affinity_add_thread(&watch->allowed, thread->tid);
}

static void read_members(struct wait_watch *watch, bool baseline)
{
	struct waiting_thread *threads = NULL;
	size_t thread_count = 0;

	if (watch->members == &watch->launched)
		members_update(watch->members);
	for (size_t i = 0; i < watch->members->count; i++) {
		const struct member *member = &watch->members->list[i];
		size_t count = 0;

		if (member->role != MEMBER_MEASURED)
			continue;

		pid_t *tids = task_list_threads(member->pid, &count);

		for (size_t j = 0; j < count; j++) {
			struct waiting_thread thread = { .tid = tids[j] };

			if (!task_read_schedstat(&thread.totals, member->pid, tids[j]))
				continue;
			if (!baseline)
				add_thread(watch, &thread);
			*ARRAY_PUSH(threads, thread_count) = thread;
		}
		free(tids);
		/* A command can move itself, as under systemd-run. A zombie has left its cgroup. */
		if (!member->exited)
			add_cgroup(watch, member->pid);
	}
	ARRAY_SORT(threads, thread_count, ids_compare);
	free(watch->threads);
	watch->threads = threads;
	watch->thread_count = thread_count;
}

static void list_others(struct wait_watch *watch)
{
	size_t count;
	pid_t *pids = task_list_processes(&count);

	for (size_t i = 0; i < count; i++) {
		struct other_process other = { .pid = pids[i] };

		if (!members_find(watch->members, other.pid) &&
		    io_find_cpu_clock(other.pid, &other.clock) &&
		    io_read_cpu_clock(other.clock, &other.cpu_ns))
			*ARRAY_PUSH(watch->others, watch->other_count) = other;
	}
	free(pids);
	watch->others_read_ns = clock_now_ns();
}

static const char *name_competitors(const struct wait_watch *watch, const struct counted_run *run,
				    struct arena *arena)
{
	const struct value *figures = run->task.figures;
	const char *affinity = run->task.attributes[ATTRIBUTE_AFFINITY];
	const double span_ns = (double)(clock_now_ns() - watch->others_read_ns);
	struct arena scratch = { 0 };
	struct competitors competitors = { 0 };

	for (size_t i = 0; i < watch->other_count; i++) {
		const struct other_process *other = &watch->others[i];
		struct task_stat stat;
		uint64_t cpu_ns;

		if (!io_read_cpu_clock(other->clock, &cpu_ns) || cpu_ns <= other->cpu_ns ||
		    !task_stat_read(&stat, other->pid, 0))
			continue;

		struct task_sample *task = arena_alloc(&scratch, sizeof(*task));

		task->name = text_clean_in(&scratch, stat.name, NAME_MAX_BYTES);
		task->figures[FIGURE_LAST_CPU] = value_measured((double)stat.field[STAT_LAST_CPU]);
		competitors_add(&competitors, affinity, task,
				(double)(cpu_ns - other->cpu_ns) / span_ns);
	}

	const char *names = competitors_finish(
		&competitors, value_or_zero(figures[FIGURE_RUNQ_SECONDS]) / run->seconds.number,
		figures[FIGURE_ALLOWED_CPUS], arena);

	arena_free(&scratch);
	return names;
}

void wait_watch_begin(struct wait_watch *watch, struct members *members, pid_t launched)
{
	watch->members = members ? members : &watch->launched;
	watch->quotas.accumulates = true;
	if (!members) {
		members_add(&watch->launched, launched);
		members_begin(&watch->launched, NULL, NULL);
	}
	read_members(watch, true);
	read_quotas(watch);
	idle_watch_read(&watch->idle);
	watch->totals = proc_read_totals();
	watch->due_ns = clock_now_ns() + MIN_READ_PERIOD_NS;
}

void wait_watch_tick(struct wait_watch *watch)
{
	if (clock_now_ns() < watch->due_ns)
		return;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	read_members(watch, false);
	read_quotas(watch);

	const uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;

	watch->due_ns = clock_now_ns() + MAX(MIN_READ_PERIOD_NS, READ_PERIOD_PER_COST * cost_ns);
	if (!watch->others_read_ns && watch->runq_ns >= COMPETITORS_FROM_NS &&
	    (double)watch->runq_ns >= COMPETITORS_FROM_SHARE * (double)watch->cpu_ns)
		list_others(watch);
}

static struct value steal_share_of(struct proc_totals before, struct proc_totals after)
{
	const double steal = (double)after.ticks.steal - (double)before.ticks.steal;
	const double wanted = (double)after.ticks.busy - (double)before.ticks.busy + steal;

	if (!before.known || !after.known)
		return value_absent(QUALITY_DENIED);
	return steal >= 0 && wanted >= STEAL_MIN_TICKS ? value_measured(steal / wanted)
						       : value_absent(QUALITY_TOO_FEW);
}

void wait_watch_stop(struct wait_watch *watch)
{
	const struct proc_totals totals = proc_read_totals();

	read_members(watch, false);
	watch->throttling = read_quotas(watch);
	idle_watch_read(&watch->idle);
	watch->steal_share = steal_share_of(watch->totals, totals);
}

static struct value runq_seconds(const struct wait_watch *watch, struct value cpu)
{
	const double seen_seconds = ns_to_seconds(watch->cpu_ns);
	const double waited_seconds = ns_to_seconds(watch->runq_ns);

	if (!task_has_schedstat())
		return value_absent(QUALITY_UNSUPPORTED);
	if (seen_seconds >= WHOLE_SEEN_SHARE * value_or_zero(cpu))
		return value_measured(waited_seconds);
	if (seen_seconds < MIN_SEEN_SHARE * cpu.number)
		return value_absent(QUALITY_TOO_FEW);
	return (struct value){ waited_seconds * cpu.number / seen_seconds, QUALITY_SCALED };
}

void wait_watch_set_figures(const struct wait_watch *watch, struct counted_run *run,
			    struct stat_cmd *cmd)
{
	struct task_sample *task = &run->task;
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const struct throttling *throttling = &watch->throttling;

	task->figures[FIGURE_RUNQ_SECONDS] = runq_seconds(watch, cpu);
	task->figures[FIGURE_STEAL_SHARE] = watch->steal_share;
	affinity_set_task(&watch->allowed, &watch->idle, task, &cmd->arena);
	throttling_set_task(throttling, task, run->seconds.number, io_count_online_cpus(),
			    &cmd->arena);
	/* Of the other tasks under the quota, nothing is known. */
	task->figures[FIGURE_QUOTA_USED_CPUS] = task->figures[FIGURE_QUOTA_BUSIEST_CPUS] =
		value_absent(QUALITY_UNSUPPORTED);
	task->attributes[ATTRIBUTE_COMPETING_PROGRAMS] = name_competitors(watch, run, &cmd->arena);
	if (value_or_zero(throttling->share) >= NOTEWORTHY_THROTTLED_SHARE)
		notes_add(
			&cmd->notes, &cmd->arena, "cpu_quota",
			"The cgroup %s was held back by a CPU quota of %.0f%%, in %.0f%% of periods.",
			task->attributes[ATTRIBUTE_QUOTA_CGROUP],
			100 * task->figures[FIGURE_QUOTA_CPUS].number,
			100 * throttling->share.number);
}

void wait_watch_release(struct wait_watch *watch)
{
	for (size_t i = 0; i < watch->membership_count; i++)
		free(watch->memberships[i]);
	free(watch->memberships);
	free(watch->threads);
	free(watch->others);
	members_release(&watch->launched);
	quota_watch_release(&watch->quotas);
	idle_watch_release(&watch->idle);
}
