/* Sets the gauges of tasks and cgroups. */
#include "gauges.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/proc/io.h"

#define BUSIEST_TASKS 16
#define BUSY_CPUS 0.02
#define BUSIEST_PROGRAMS 32

/* Reading the share of huge pages walks every page table, which takes milliseconds per gigabyte. */
#define HUGE_PAGE_RECHECK_NS (15 * NS_PER_S)

#define MAX_PEAKS 128
#define PEAK_RAN_WITHIN_NS (30 * NS_PER_S)

/* A task whose CPU time is read at every tick, and the highest rate seen so far. */
struct peak {
	struct task_id task;
	clockid_t clock;
	uint64_t weight;
	uint64_t cpu_ns, read_ns;
	struct value cpus;
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct value unreadable(long long result)
{
	return value_absent(result == -EACCES ? QUALITY_DENIED : QUALITY_UNSUPPORTED);
}

static void read_cgroup_memory(struct cgroup_mounts *mounts, struct cgroup_sample *cgroup)
{
	const struct cgroup_directory memory = cgroup_directory_at(mounts, cgroup->path, "memory");
	/* The root of cgroup v2 has no memory.current, nor has a cgroup without the controller. */
	const long long bytes = memory.path ? cgroup_read_memory_bytes(&memory) : -ENOENT;

	free(memory.path);
	cgroup->figures[FIGURE_CGROUP_MEMORY_BYTES] =
		bytes >= 0 ? value_measured((double)bytes) : unreadable(bytes);
}

/* Adds the cgroups of the selected tasks and their ancestors, each once and in order. */
static void list_cgroups(struct snapshot *snapshot, const struct task_filter *filter)
{
	char **paths = NULL;
	size_t count = 0;

	for (size_t i = 0; i < snapshot->task_count; i++) {
		const char *path = snapshot->tasks[i].cgroup;

		if (!path || !task_filter_matches(filter, &snapshot->tasks[i]))
			continue;
		for (int length = 1; path[length - 1]; length++)
			if (length == 1 || path[length] == '/' || !path[length])
				*ARRAY_PUSH(paths, count) = xasprintf("%.*s", length, path);
	}
	ARRAY_SORT(paths, count, compare_paths);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 == count || strcmp(paths[i], paths[i + 1]) != 0)
			snapshot_add_cgroup(snapshot, paths[i]);
		free(paths[i]);
	}
	free(paths);
}

/* Watches `thread`, or the whole process if that is NULL, if its peak can be shown. */
static void consider_peak(struct gauges *gauges, const struct refresh *refresh,
			  const struct process *process, const struct thread *thread)
{
	const struct demand *demand = refresh->demand;
	const struct task_sample task = process_identity(process, thread);
	const uint64_t last_ran_ns = thread ? thread->last_ran_ns : process->last_ran_ns;
	struct peak peak = { .task = task.id, .cpus = value_absent(QUALITY_PENDING) };

	if (task_id_compare(&task.id, &demand->inspected) == 0)
		peak.weight = UINT64_MAX;
	else if (demand->figures & figure_bit(FIGURE_PEAK_CPUS) && last_ran_ns &&
		 refresh->now_ns - last_ran_ns < PEAK_RAN_WITHIN_NS &&
		 task_filter_matches(&demand->filter, &task))
		peak.weight = thread ? thread_ran_ns(thread) : process_ran_ns(process);
	else
		return;
	if (io_find_cpu_clock(task.id.pid, &peak.clock))
		*ARRAY_PUSH(gauges->peaks, gauges->peak_count) = peak;
}

static int by_weight(const void *a, const void *b)
{
	return COMPARE(((const struct peak *)b)->weight, ((const struct peak *)a)->weight);
}

void gauges_begin(struct gauges *gauges, const struct refresh *refresh)
{
	const struct demand *demand = refresh->demand;
	const bool wanted = demand->figures & figure_bit(FIGURE_PEAK_CPUS) || demand->inspected.pid;

	free(gauges->peaks);
	gauges->peaks = NULL;
	gauges->peak_count = 0;
	for (size_t i = 0; wanted && i < refresh->table->count; i++) {
		const struct process *process = refresh->table->processes[i];

		if (!demand->threads)
			consider_peak(gauges, refresh, process, NULL);
		for (size_t t = 0; demand->threads && t < process->threads.count; t++)
			consider_peak(gauges, refresh, process, &process->threads.list[t]);
	}
	if (gauges->peak_count > MAX_PEAKS) {
		ARRAY_SORT(gauges->peaks, gauges->peak_count, by_weight);
		gauges->peak_count = MAX_PEAKS;
	}
	gauges_tick(gauges);
	task_limits_begin(&gauges->limits, refresh);
}

void gauges_tick(struct gauges *gauges)
{
	for (size_t i = 0; i < gauges->peak_count; i++) {
		struct peak *peak = &gauges->peaks[i];
		struct schedstat stat;

		/* The CPU clock of a thread cannot be read from another process. */
		if (peak->task.tid)
			task_read_schedstat(&stat, peak->task.pid, peak->task.tid);
		else
			io_read_cpu_clock(peak->clock, &stat.cpu_ns);

		const uint64_t span_ns = clock_now_ns() - peak->read_ns;
		const double cpus = (double)(stat.cpu_ns - peak->cpu_ns) / (double)span_ns;

		/* In a shorter span, the tick by which the clock lags would look like a burst. */
		if (peak->cpu_ns > 0 && stat.cpu_ns >= peak->cpu_ns &&
		    span_ns > PEAK_TICK_NS * 3 / 4)
			peak->cpus = value_measured(fmax(peak->cpus.number, cpus));
		peak->cpu_ns = stat.cpu_ns;
		peak->read_ns += span_ns;
	}
}

static struct value peak_cpus(const struct gauges *gauges, const struct task_sample *task,
			      double average_cpus)
{
	struct value cpus = value_absent(QUALITY_PENDING);

	for (size_t i = 0; i < gauges->peak_count && !value_known(cpus); i++)
		if (task_id_compare(&gauges->peaks[i].task, &task->id) == 0)
			cpus = gauges->peaks[i].cpus;
	/* The ticks miss a little at each end of the interval, so the average can be higher. */
	cpus.number = fmax(fmin(cpus.number, task->id.tid ? 1 : task->threads), average_cpus);
	return cpus;
}

static void *read_huge_page_share(id_t tid)
{
	struct value *share = xcalloc(1, sizeof(*share));
	struct resident_pages pages;
	const int result = task_read_resident_pages(&pages, (pid_t)tid);

	if (result < 0)
		*share = unreadable(result);
	else if (pages.bytes == 0)
		*share = value_absent(QUALITY_TOO_FEW);
	else
		*share = value_measured((double)pages.huge_bytes / (double)pages.bytes);
	return share;
}

static struct value huge_page_share(struct process *process, uint64_t now_ns)
{
	struct lookup *lookup = &process->huge_pages_lookup;
	struct value *share = lookup_finish(lookup);

	if (share)
		process->huge_page_share = *share;
	free(share);
	/* While a read is stuck, the previous share is shown only until it is out of date. */
	return now_ns - lookup->begun_ns > HUGE_PAGE_RECHECK_NS && lookup->job
		       ? value_absent(QUALITY_PENDING)
		       : process->huge_page_share;
}

/* The programs of the busiest tasks. Light workers share their kind of pages, so the
 * gauges of one of them serve the whole program. */
struct busiest_programs {
	struct busy_program {
		uint64_t key;
		double cpu_seconds;
		const struct task_sample *busiest;
	} list[BUSIEST_PROGRAMS + 1]; /* The spare place is for the inspected program. */
	size_t count;
};

static void find_busiest_programs(struct busiest_programs *programs, const struct refresh *refresh)
{
	for (size_t i = 0; i < refresh->snapshot->task_count; i++) {
		const struct task_sample *task = &refresh->snapshot->tasks[i];

		if (!task->ran || task->exited || task->summed ||
		    !task_filter_matches(&refresh->demand->filter, task))
			continue;

		const uint64_t key = task_sample_program(task);
		size_t at = 0;

		while (at < programs->count && programs->list[at].key != key)
			at++;
		if (at == programs->count) {
			if (at >= BUSIEST_PROGRAMS && key != refresh->demand->inspected_program)
				continue;
			programs->list[at].key = key;
			programs->list[programs->count++].busiest = task;
		}
		programs->list[at].cpu_seconds += value_or_zero(task->figures[FIGURE_CPU_SECONDS]);
	}
}

/* Returns the program whose busiest task this is, or NULL. */
static const struct busy_program *program_led_by(const struct busiest_programs *programs,
						 const struct task_sample *task)
{
	for (size_t i = 0; task->ran && i < programs->count; i++)
		if (programs->list[i].busiest == task)
			return &programs->list[i];
	return NULL;
}

void gauges_add(struct gauges *gauges, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;
	const struct demand *demand = refresh->demand;
	const uint64_t now_ns = refresh->now_ns;
	const double busy_seconds = BUSY_CPUS * ns_to_seconds(snapshot->interval_ns);
	size_t *with_huge_pages = NULL; /* Indexes of tasks. */
	struct busiest_programs programs = { 0 };
	size_t busy = 0, count = 0;

	find_busiest_programs(&programs, refresh);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		const double cpu_seconds = value_or_zero(task->figures[FIGURE_CPU_SECONDS]);
		const struct busy_program *program = program_led_by(&programs, task);
		const bool inspected = task_id_compare(&task->id, &demand->inspected) == 0 ||
				       (program && program->key == demand->inspected_program);
		const bool leads = program && program->cpu_seconds >= busy_seconds;
		const bool among_busiest = busy < BUSIEST_TASKS && cpu_seconds >= busy_seconds &&
					   task_filter_matches(&demand->filter, task);
		struct process *process = (inspected || among_busiest || leads) && !task->exited
						  ? process_table_find(refresh->table, task->id.pid)
						  : NULL;

		task->figures[FIGURE_STEAL_SHARE] = snapshot->system.steal_share;
		task->figures[FIGURE_THERMAL_EVENTS] = snapshot->system.thermal_events;
		task->figures[FIGURE_PEAK_CPUS] =
			peak_cpus(gauges, task, cpu_seconds / task_sample_seconds(task, snapshot));
		if (!process)
			continue;
		busy += among_busiest;
		if (inspected || demand->figures & figure_bit(FIGURE_HUGE_PAGE_SHARE)) {
			lookup_begin(&process->huge_pages_lookup, gauges->workers,
				     read_huge_page_share, (id_t)process->live_tid, now_ns,
				     HUGE_PAGE_RECHECK_NS);
			*ARRAY_PUSH(with_huge_pages, count) = i;
		}
	}
	workers_run(gauges->workers);
	for (size_t i = 0; i < count; i++) {
		struct task_sample *task = &snapshot->tasks[with_huge_pages[i]];

		task->figures[FIGURE_HUGE_PAGE_SHARE] =
			huge_page_share(process_table_find(refresh->table, task->id.pid), now_ns);
	}
	free(with_huge_pages);

	if (demand->cgroup_samples)
		list_cgroups(snapshot, &demand->filter);
	for (size_t i = 0; i < snapshot->cgroup_count; i++)
		read_cgroup_memory(&gauges->limits.quotas.mounts, &snapshot->cgroup_samples[i]);
	task_limits_add(&gauges->limits, refresh);
}

void gauges_free(struct gauges *gauges)
{
	workers_free(gauges->workers);
	task_limits_release(&gauges->limits);
	free(gauges->peaks);
}
