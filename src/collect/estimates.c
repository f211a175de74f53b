/* Keeps the tasks that have estimates, and schedules their bursts. */
#include "estimates.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/task.h"

#define MAX_TASKS 32
#define BUSY_CPUS 0.08

#define LONGEST_BURST_NS (10 * NS_PER_S)
#define STALE_NS (90 * NS_PER_S)
#define FORGET_NS (10 * NS_PER_S)

/* Looking for newcomers reads every process's clock once more. */
#define NEWCOMER_NS (50 * NS_PER_MS)
#define NEWCOMER_MAX_SCANNED 2000

struct estimated_task {
	struct task_id id; /* The start time of a newcomer is 0 until it has been scanned. */
	char name[NAME_MAX_BYTES + 1];
	enum {
		BURST_NONE,
		BURST_SAMPLING,
		BURST_JUDGING
	} burst;
	struct profiler *profiler; /* For its bursts. It keeps the decoded code between them. */
	bool kernel_mode;	   /* Of that profiler. */
	struct estimate estimate;
	uint64_t busy_ns, begun_ns, judged_ns;
};

void estimates_init(struct estimates *estimates, const struct machine *machine, bool enabled)
{
	*estimates = (struct estimates){ machine, enabled, -EAGAIN, .workers = workers_new() };
}

bool estimates_apply(const struct estimates *estimates, const struct plan *plan)
{
	return estimates->enabled && plan->counters == COUNTERS_SOFTWARE &&
	       (estimates->skid_check == 0 || estimates->skid_check == -EAGAIN);
}

static void free_profiler(struct estimated_task *task)
{
	profiler_free(task->profiler);
	task->profiler = NULL;
	task->burst = BURST_NONE;
}

static void forget(struct estimates *estimates, struct estimated_task *task)
{
	free_profiler(task);
	*task = estimates->tasks[--estimates->count];
}

void estimates_free(struct estimates *estimates)
{
	while (estimates->count > 0)
		forget(estimates, estimates->tasks);
	free(estimates->tasks);
	workers_free(estimates->workers);
}

/* Whether the inspected task's profiler samples any of this task. */
static bool overlaps_inspected(const struct estimates *estimates, struct task_id id)
{
	const struct task_id *inspected = &estimates->inspected;

	return estimates->inspected_profiler && id.pid == inspected->pid &&
	       (id.tid == inspected->tid || !id.tid || !inspected->tid);
}

void estimates_set_inspected(struct estimates *estimates, struct task_id task,
			     struct profiler *profiler)
{
	estimates->inspected = task;
	estimates->inspected_profiler = profiler;
	for (size_t i = 0; i < estimates->count; i++)
		if (overlaps_inspected(estimates, estimates->tasks[i].id))
			free_profiler(&estimates->tasks[i]);
}

static struct estimated_task *find(const struct estimates *estimates, pid_t pid, pid_t tid)
{
	for (size_t i = 0; i < estimates->count; i++)
		if (estimates->tasks[i].id.pid == pid && estimates->tasks[i].id.tid == tid)
			return &estimates->tasks[i];
	return NULL;
}

/* Returns NULL if there is no room, or if the skid check has not passed. */
static struct estimated_task *add_task(struct estimates *estimates, struct task_id id)
{
	const uint64_t now_ns = estimates->now_ns;
	struct error failure;

	/* A check that may yet pass gets one trial in each refresh. */
	if (estimates->checked_ns != now_ns)
		estimates->skid_check = estimator_check(estimates->machine, &failure);
	estimates->checked_ns = now_ns;
	if (estimates->skid_check < 0 || estimates->count == MAX_TASKS)
		return NULL;

	struct estimated_task *task = ARRAY_PUSH(estimates->tasks, estimates->count);

	*task = (struct estimated_task){ id, .estimate.quality = QUALITY_PENDING,
					 .busy_ns = now_ns };
	return task;
}

/* Each thread gets its share of the samples, so that together they stand for the process's time. */
static void sample_thread(struct estimates *estimates, struct estimated_task *task,
			  const struct plan *plan, pid_t tid, double share)
{
	if (task->kernel_mode != plan->kernel_mode)
		free_profiler(task);
	task->kernel_mode = plan->kernel_mode;
	if (!task->profiler)
		task->profiler = profiler_new(&(struct profiler_options){
			.machine = estimates->machine,
			.estimate = true,
			.estimate_only = true,
			.kernel_mode = plan->kernel_mode,
			.workers = estimates->workers,
		});

	const int result =
		profiler_add_thread(task->profiler, tid, (unsigned)ceil(share * BURST_SAMPLES));

	if (result == 0 && task->burst == BURST_NONE)
		sampling_budget_charge_burst(&estimates->budget);
	if (result == 0)
		task->burst = BURST_SAMPLING;
	if (refusal_of(result) != QUALITY_MEASURED && task->estimate.quality != QUALITY_ESTIMATED)
		task->estimate.quality = refusal_of(result);
}

static void begin_burst(struct estimates *estimates, struct estimated_task *task,
			const struct process_table *table, const struct plan *plan)
{
	const struct process *process = process_table_find(table, task->id.pid);
	const struct thread *hottest[HOTTEST_THREADS];
	const size_t count =
		process && !task->id.tid ? threads_hottest(&process->threads, hottest) : 0;
	double total_ns = 0;

	for (size_t i = 0; i < count; i++)
		total_ns += (double)thread_ran_ns(hottest[i]);
	for (size_t i = 0; i < count; i++)
		sample_thread(estimates, task, plan, hottest[i]->tid,
			      (double)thread_ran_ns(hottest[i]) / total_ns);
	if (task->id.tid)
		sample_thread(estimates, task, plan, task->id.tid, 1);
	task->begun_ns = estimates->now_ns;
	/* A task that cannot be sampled goes to the back of the queue. */
	if (task->burst == BURST_NONE)
		task->judged_ns = estimates->now_ns;
}

static void end_burst_if_due(struct estimated_task *task, uint64_t now_ns)
{
	if (task->burst != BURST_SAMPLING || (!profiler_estimate_is_due(task->profiler) &&
					      now_ns - task->begun_ns < LONGEST_BURST_NS))
		return;
	profiler_keep_threads(task->profiler, NULL, 0);
	profiler_request_estimate(task->profiler);
	task->burst = BURST_JUDGING;
}

static bool is_worth_sampling(const struct task_sample *task, const struct snapshot *snapshot,
			      const struct demand *demand)
{
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const bool inspected = task_id_compare(&task->id, &demand->inspected) == 0;

	/* An estimate of stalltop would mostly measure the estimator. */
	return value_known(cpu) && !task->exited && !task->summed && !task->self &&
	       cpu.number > (inspected ? BUSY_CPUS / 4 : BUSY_CPUS) *
				    task_sample_seconds(task, snapshot) &&
	       task_filter_matches(&demand->filter, task);
}

static void review_task(struct estimates *estimates, const struct task_sample *row, bool busy,
			uint64_t now_ns)
{
	struct estimated_task *task = find(estimates, row->id.pid, row->id.tid);

	/* The ID may have passed to another task, or the task may have become another program. */
	if (task && task->name[0] &&
	    (task->id.start_ticks != row->id.start_ticks || strcmp(task->name, row->name) != 0)) {
		forget(estimates, task);
		task = NULL;
	}
	if (!task && !(busy && (task = add_task(estimates, row->id))))
		return;
	task->id = row->id;
	text_copy(task->name, sizeof(task->name), row->name);
	if (busy)
		task->busy_ns = now_ns;
	if (!row->exited)
		end_burst_if_due(task, now_ns);
}

static void update_estimate(const struct estimates *estimates, struct estimated_task *task,
			    uint64_t now_ns)
{
	const bool inspected = estimates->inspected_profiler &&
			       task_id_compare(&task->id, &estimates->inspected) == 0;
	struct profiler *profiler = inspected ? estimates->inspected_profiler : task->profiler;

	if (profiler && profiler_take_estimate(profiler, &task->estimate)) {
		task->burst = BURST_NONE;
		task->judged_ns = now_ns;
	}
	if (task->estimate.quality == QUALITY_ESTIMATED && now_ns - task->judged_ns > STALE_NS)
		task->estimate.quality = QUALITY_PENDING;
}

static void set_figures(const struct estimates *estimates, struct task_sample *row, bool busy)
{
	const struct estimated_task *task = find(estimates, row->id.pid, row->id.tid);
	struct estimate none = { .quality = busy ? QUALITY_PENDING : QUALITY_TOO_FEW };

	if (row->figures[FIGURE_COVERED_SECONDS].quality == QUALITY_DENIED)
		none.quality = QUALITY_DENIED;
	/* A task that has exited can share its ID with a new one. */
	estimate_set_figures(
		row, task && task->id.start_ticks == row->id.start_ticks ? &task->estimate : &none);
}

/* Finds the busy task that has waited longest for a burst. */
static struct estimated_task *next_to_sample(const struct estimates *estimates, uint64_t now_ns)
{
	struct estimated_task *next = NULL;

	for (size_t i = 0; i < estimates->count; i++) {
		struct estimated_task *task = &estimates->tasks[i];

		if (task->busy_ns == now_ns && task->begun_ns != now_ns &&
		    task->burst == BURST_NONE && !overlaps_inspected(estimates, task->id) &&
		    (!next || task->judged_ns < next->judged_ns))
			next = task;
	}
	return next;
}

void estimates_add(struct estimates *estimates, struct snapshot *snapshot,
		   const struct process_table *table, const struct demand *demand, uint64_t now_ns)
{
	const struct plan *plan = snapshot->plan;
	const bool off = !estimates->enabled || plan->counters == COUNTERS_HARDWARE;
	const struct estimate none = { .quality = off ? QUALITY_UNSUPPORTED
						      : plan_absence(plan, 0, "") };
	struct estimated_task *next;

	estimates->now_ns = now_ns;
	sampling_budget_refill(&estimates->budget, snapshot->interval_ns);
	for (size_t i = 0; i < snapshot->task_count && estimates_apply(estimates, plan); i++)
		review_task(estimates, &snapshot->tasks[i],
			    is_worth_sampling(&snapshot->tasks[i], snapshot, demand), now_ns);
	workers_run(estimates->workers);
	for (size_t i = 0; i < estimates->count; i++)
		update_estimate(estimates, &estimates->tasks[i], now_ns);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *row = &snapshot->tasks[i];

		if (estimates_apply(estimates, plan))
			set_figures(estimates, row, is_worth_sampling(row, snapshot, demand));
		else
			estimate_set_figures(row, &none);
	}

	for (size_t i = estimates->count; i-- > 0;) {
		struct estimated_task *task = &estimates->tasks[i];

		if (now_ns - task->busy_ns > FORGET_NS + demand->interval_ns ||
		    !process_table_find(table, task->id.pid) || !task->id.tid == demand->threads)
			forget(estimates, task);
	}
	while ((next = next_to_sample(estimates, now_ns)) &&
	       sampling_budget_allows_burst(&estimates->budget,
					    next->estimate.quality == QUALITY_PENDING))
		begin_burst(estimates, next, table, plan);
}

static void catch_newcomer(struct estimates *estimates, pid_t pid, const struct plan *plan)
{
	const struct task_id id = { .pid = pid };
	size_t count;

	if (find(estimates, pid, 0) || pid == getpid() || overlaps_inspected(estimates, id) ||
	    !sampling_budget_allows_burst(&estimates->budget, true))
		return;

	pid_t *tids = task_list_threads(pid, &count);
	/* Which of its threads are busy is not known yet, so all of them have to be sampled. */
	struct estimated_task *task =
		count > 0 && count <= HOTTEST_THREADS ? add_task(estimates, id) : NULL;

	for (size_t i = 0; task && i < count; i++)
		sample_thread(estimates, task, plan, tids[i], 1);
	if (task)
		task->begun_ns = estimates->now_ns;
	free(tids);
}

void estimates_catch_newcomers(struct estimates *estimates, const struct process_table *table,
			       const struct demand *demand, const struct plan *plan)
{
	size_t count;

	if (demand->threads || task_filter_is_set(&demand->filter) ||
	    table->scan.count > NEWCOMER_MAX_SCANNED)
		return;

	pid_t *pids = pid_scan_peek(&table->scan, NEWCOMER_NS, &count);

	for (size_t i = 0; i < count; i++)
		catch_newcomer(estimates, pids[i], plan);
	free(pids);
}
