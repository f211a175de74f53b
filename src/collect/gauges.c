/* Sets the gauges of tasks: quotas, huge pages, peak CPU use and the state of the machine. */
#include "gauges.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "stalltop/proc/task.h"

#define BUSIEST_TASKS 16
#define BUSY_CPUS 0.02

/* The kernel walks every page table for this, which takes milliseconds for each gigabyte. */
#define HUGE_PAGE_RECHECK_NS (15 * NS_PER_S)

#define NOTEWORTHY_THROTTLED_SHARE 0.1

static void *read_huge_page_share(id_t tid)
{
	struct value *share = xcalloc(1, sizeof(*share));
	struct resident_pages pages;
	const int result = task_read_resident_pages(&pages, (pid_t)tid);

	if (result < 0)
		*share = value_absent(result == -EACCES ? QUALITY_DENIED : QUALITY_UNSUPPORTED);
	else if (pages.bytes == 0)
		*share = value_absent(QUALITY_TOO_FEW);
	else
		*share = value_measured((double)pages.huge_bytes / (double)pages.bytes);
	return share;
}

static void request_huge_pages(struct workers *workers, struct process *process, uint64_t now_ns)
{
	struct lookup *lookup = &process->huge_pages_lookup;

	if (!lookup->begun_ns)
		process->huge_page_share = value_absent(QUALITY_PENDING);
	if (!lookup->begun_ns || now_ns - lookup->begun_ns > HUGE_PAGE_RECHECK_NS)
		lookup_begin(lookup, workers, read_huge_page_share, (id_t)process->live_tid,
			     now_ns);
}

static struct value huge_page_share(struct process *process, uint64_t now_ns)
{
	struct lookup *lookup = &process->huge_pages_lookup;
	struct value *share = lookup_finish(lookup);

	if (share)
		process->huge_page_share = *share;
	free(share);
	/* A figure is not carried forward for as long as a read is stuck. */
	return now_ns - lookup->begun_ns > HUGE_PAGE_RECHECK_NS && lookup->job
		       ? value_absent(QUALITY_PENDING)
		       : process->huge_page_share;
}

static double cpu_seconds_of(const struct task_sample *task)
{
	return value_or_zero(task->figures[FIGURE_CPU_SECONDS]);
}

static void note_throttling(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];
		const struct value share = task->figures[FIGURE_THROTTLED_SHARE];

		if (value_known(share) && share.number >= NOTEWORTHY_THROTTLED_SHARE) {
			snapshot_add_note(
				snapshot, "cpu_quota",
				"%s (%d) is held back by a CPU quota of %.0f%%, in %.0f%% of periods.",
				task->name, (int)task->id.pid,
				100 * task->figures[FIGURE_QUOTA_CPUS].number, 100 * share.number);
			return;
		}
	}
}

static void set_cheap_figures(const struct gauges *gauges, const struct snapshot *snapshot,
			      struct task_sample *task)
{
	struct value *figures = task->figures;

	figures[FIGURE_STEAL_SHARE] = snapshot->system.steal_share;
	figures[FIGURE_THERMAL_EVENTS] = snapshot->system.thermal_events;
	figures[FIGURE_PEAK_CPUS] = bursts_peak(&gauges->bursts, task);
	/* The ticks leave out a little at each end of the interval. */
	figures[FIGURE_PEAK_CPUS].number =
		fmax(figures[FIGURE_PEAK_CPUS].number,
		     cpu_seconds_of(task) / task_sample_seconds(task, snapshot));
}

void gauges_begin(struct gauges *gauges, const struct process_table *table,
		  const struct demand *demand, uint64_t now_ns)
{
	bursts_begin(&gauges->bursts, table, demand, now_ns);
	cgroup_watch_begin(&gauges->cgroups, table, demand, now_ns);
}

void gauges_add(struct gauges *gauges, struct snapshot *snapshot, struct process_table *table,
		const struct demand *demand, uint64_t now_ns)
{
	const double busy_seconds = BUSY_CPUS * ns_to_seconds(snapshot->interval_ns);
	size_t *with_huge_pages = NULL; /* Indexes of tasks. */
	size_t busy = 0, count = 0;

	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		const bool inspected = task_id_compare(&task->id, &demand->inspected) == 0;
		const bool among_busiest = busy < BUSIEST_TASKS &&
					   cpu_seconds_of(task) >= busy_seconds &&
					   task_filter_matches(&demand->filter, task);
		struct process *process = (inspected || among_busiest) && !task->exited
						  ? process_table_find(table, task->id.pid)
						  : NULL;

		set_cheap_figures(gauges, snapshot, task);
		if (!process)
			continue;
		busy += among_busiest;
		cgroup_watch_describe(&gauges->cgroups, process_memberships(process, now_ns),
				      now_ns, task);
		if (inspected || demand->figures & figure_bit(FIGURE_HUGE_PAGE_SHARE)) {
			request_huge_pages(gauges->workers, process, now_ns);
			*ARRAY_PUSH(with_huge_pages, count) = i;
		}
	}
	workers_run(gauges->workers);
	for (size_t i = 0; i < count; i++) {
		struct task_sample *task = &snapshot->tasks[with_huge_pages[i]];

		task->figures[FIGURE_HUGE_PAGE_SHARE] =
			huge_page_share(process_table_find(table, task->id.pid), now_ns);
	}
	free(with_huge_pages);
	cgroup_watch_sample(&gauges->cgroups, snapshot, demand, now_ns);
	note_throttling(snapshot);
}

void gauges_init(struct gauges *gauges)
{
	*gauges = (struct gauges){ .workers = workers_new() };
}

void gauges_free(struct gauges *gauges)
{
	workers_free(gauges->workers);
	cgroup_watch_free(&gauges->cgroups);
	bursts_free(&gauges->bursts);
}
