/* Profiles the busiest threads of the inspected task, and schedules the bursts of other tasks. */
#include "profiling.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/text.h"

#define MAX_PROFILED_THREADS 16
#define MAX_FUNCTIONS 100
#define PROFILE_HALF_LIFE_S 5.0

#define MAX_TASKS 32
#define BUSY_CPUS 0.08

#define LONGEST_BURST_NS (10 * NS_PER_S)
#define STALE_NS (90 * NS_PER_S)  /* An older estimate is not shown. */
#define FORGET_NS (10 * NS_PER_S) /* A task that has not been busy for this long is dropped. */

/* Looking for newly busy processes reads every process's clock once more. */
#define NEWCOMER_NS (50 * NS_PER_MS)
#define NEWCOMER_MAX_SCANNED 2000

struct estimated_task {
	struct task_id id; /* The start time of a newly busy task is 0 until it has been scanned. */
	char name[NAME_MAX_BYTES + 1];
	enum {
		BURST_NONE,
		BURST_SAMPLING,
		BURST_ANALYSING
	} burst;
	struct profiler *profiler; /* Kept between bursts, with the code that it has decoded. */
	bool kernel_mode;	   /* Of that profiler. */
	struct estimate estimate;
	uint64_t busy_ns, begun_ns, estimated_ns;
};

void profiling_init(struct profiling *profiling, const struct collect_options *options)
{
	*profiling = (struct profiling){ .burst_workers = workers_new(), .skid_check = -EAGAIN };
	profiling->options = (struct profiler_options){
		.machine = options->machine,
		.cpu_events = options->cpu_events,
		.estimate = options->estimates,
		.reach = REACH_THREADS,
		.workers = workers_new(),
		.budget = &profiling->budget,
	};
}

bool profiling_estimates(const struct profiling *profiling, const struct plan *plan)
{
	return profiling->options.estimate && plan->counters == COUNTERS_SOFTWARE &&
	       (profiling->skid_check == 0 || profiling->skid_check == -EAGAIN);
}

static void free_profiler(struct estimated_task *task)
{
	profiler_free(task->profiler);
	task->profiler = NULL;
	task->burst = BURST_NONE;
}

static void forget(struct profiling *profiling, struct estimated_task *task)
{
	free_profiler(task);
	*task = profiling->tasks[--profiling->count];
}

void profiling_free(struct profiling *profiling)
{
	profiler_free(profiling->profiler);
	workers_free(profiling->options.workers);
	while (profiling->count > 0)
		forget(profiling, profiling->tasks);
	free(profiling->tasks);
	workers_free(profiling->burst_workers);
}

/* Returns whether the inspected task's profiler already samples some of this task. */
static bool overlaps_inspected(const struct profiling *profiling, struct task_id id)
{
	const struct task_id *inspected = &profiling->inspected;

	return profiling->profiler && profiling->refusal == QUALITY_MEASURED &&
	       id.pid == inspected->pid && (id.tid == inspected->tid || !id.tid || !inspected->tid);
}

static void move_to_busiest_threads(struct profiling *profiling, const struct process *process)
{
	const struct task_id *task = &profiling->inspected;
	const struct thread *hottest[MAX_PROFILED_THREADS + 1];
	pid_t tids[MAX_PROFILED_THREADS] = { task->tid ? task->tid : task->pid };
	size_t count = 1;

	profiling->omits_threads = false;
	if (!task->tid && process->threads.count > 0) {
		count = process_hottest_threads(process, hottest, ARRAY_LENGTH(hottest), true);
		if (count > MAX_PROFILED_THREADS)
			profiling->omits_threads = thread_ran_ns(hottest[--count]) > 0;
		for (size_t i = 0; i < count; i++)
			tids[i] = hottest[i]->tid;
	}
	profiler_keep_threads(profiling->profiler, tids, count);
	for (size_t i = 0; i < count; i++) {
		const int result = profiler_add_thread(profiling->profiler, tids[i], 0);

		/* EAGAIN means that a worker thread could not be started. */
		if (i == 0 || result == 0)
			profiling->refusal = result == -EAGAIN ? QUALITY_UNSUPPORTED
							       : quality_after_open(result);
	}
	for (size_t i = 0; i < profiling->count; i++)
		if (overlaps_inspected(profiling, profiling->tasks[i].id))
			free_profiler(&profiling->tasks[i]);
}

/* Starts or stops the profiler to suit the demand. Returns the profiled process, or NULL. */
static const struct process *follow_inspected(struct profiling *profiling,
					      const struct refresh *refresh)
{
	const struct task_id *task = &refresh->demand->inspected;
	const struct plan *plan = refresh->spec->plan;
	const struct process *process = process_table_find(refresh->table, task->pid);
	const bool hardware = plan->counters == COUNTERS_HARDWARE;

	/* The PID may have been reused by another process. */
	if (plan->counters == COUNTERS_PROC ||
	    (process && !task->tid && task_id_compare(&process->identity.id, task) != 0))
		process = NULL;
	if (!process || task_id_compare(task, &profiling->inspected) != 0 ||
	    profiling->options.hardware != hardware ||
	    profiling->options.kernel_mode != plan->kernel_mode) {
		profiler_free(profiling->profiler);
		profiling->profiler = NULL;
	}
	if (process && !profiling->profiler) {
		profiling->inspected = *task;
		profiling->options.hardware = hardware;
		profiling->options.kernel_mode = plan->kernel_mode;
		profiling->profiler = profiler_new(&profiling->options);
		move_to_busiest_threads(profiling, process);
	}
	return process;
}

/* Asks for two reports in each interval, so that a refresh finds a recent one without waiting. */
static void request_results(struct profiler *profiler, const struct demand *demand)
{
	if (profiler_estimate_is_due(profiler))
		profiler_request_estimate(profiler);
	profiler_request_report(profiler,
				(struct profile_request){ MAX_FUNCTIONS, demand->source_lines },
				demand->interval_ns / 2);
}

void profiling_tick(struct profiling *profiling, const struct refresh *refresh)
{
	if (follow_inspected(profiling, refresh))
		request_results(profiling->profiler, refresh->demand);
}

static void add_profile(struct profiling *profiling, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;
	const struct process *process = follow_inspected(profiling, refresh);

	snapshot->profiled = refresh->demand->inspected;
	snapshot->profile_quality = process ? profiling->refusal : QUALITY_UNSUPPORTED;
	if (!process)
		return;
	if (profiling->refusal == QUALITY_MEASURED) {
		request_results(profiling->profiler, refresh->demand);

		struct profile *profile =
			profiler_latest_report(profiling->profiler, &snapshot->arena);

		if (!profile)
			snapshot->profile_quality = QUALITY_PENDING;
		else if (profiling->omits_threads)
			notes_add(&profile->notes, &snapshot->arena, "thread_limit",
				  "Only the %d busiest threads are sampled: stalltop profile "
				  "-p %d takes all.",
				  MAX_PROFILED_THREADS, (int)profiling->inspected.pid);
		snapshot->profile = profile;
	}
	profiler_fade(profiling->profiler,
		      exp2(-ns_to_seconds(snapshot->interval_ns) / PROFILE_HALF_LIFE_S));
	move_to_busiest_threads(profiling, process);
}

static struct estimated_task *find(const struct profiling *profiling, pid_t pid, pid_t tid)
{
	for (size_t i = 0; i < profiling->count; i++)
		if (profiling->tasks[i].id.pid == pid && profiling->tasks[i].id.tid == tid)
			return &profiling->tasks[i];
	return NULL;
}

/* Returns NULL if there is no room, or if the skid check has not passed. */
static struct estimated_task *add_task(struct profiling *profiling, struct task_id id,
				       uint64_t now_ns)
{
	struct error failure;

	/* An inconclusive skid check is repeated at most once in each refresh. */
	if (profiling->checked_ns != now_ns)
		profiling->skid_check = estimator_check(profiling->options.machine, &failure);
	profiling->checked_ns = now_ns;
	if (profiling->skid_check < 0 || profiling->count == MAX_TASKS)
		return NULL;

	struct estimated_task *task = ARRAY_PUSH(profiling->tasks, profiling->count);

	*task = (struct estimated_task){ id, .estimate.quality = QUALITY_PENDING,
					 .busy_ns = now_ns };
	return task;
}

/* Adds a thread to the task's burst. `share` is its part of the task's CPU time and samples. */
static void sample_thread(struct profiling *profiling, struct estimated_task *task,
			  const struct plan *plan, pid_t tid, double share)
{
	if (task->kernel_mode != plan->kernel_mode)
		free_profiler(task);
	task->kernel_mode = plan->kernel_mode;
	if (!task->profiler)
		task->profiler = profiler_new(&(struct profiler_options){
			.machine = profiling->options.machine,
			.estimate = true,
			.estimate_only = true,
			.kernel_mode = plan->kernel_mode,
			.workers = profiling->burst_workers,
		});

	const int result =
		profiler_add_thread(task->profiler, tid, (unsigned)ceil(share * BURST_SAMPLES));

	if (result == 0 && task->burst == BURST_NONE)
		sampling_budget_charge_burst(&profiling->budget);
	if (result == 0)
		task->burst = BURST_SAMPLING;
	if (quality_after_open(result) != QUALITY_MEASURED &&
	    task->estimate.quality != QUALITY_ESTIMATED)
		task->estimate.quality = quality_after_open(result);
}

static void begin_burst(struct profiling *profiling, struct estimated_task *task,
			const struct refresh *refresh)
{
	const struct process *process = process_table_find(refresh->table, task->id.pid);
	const struct thread *hottest[HOTTEST_THREADS];
	const size_t count =
		task->id.tid ? 0
			     : process_hottest_threads(process, hottest, HOTTEST_THREADS, false);
	double total_ns = 0;

	for (size_t i = 0; i < count; i++)
		total_ns += (double)thread_ran_ns(hottest[i]);
	for (size_t i = 0; i < count; i++)
		sample_thread(profiling, task, refresh->spec->plan, hottest[i]->tid,
			      (double)thread_ran_ns(hottest[i]) / total_ns);
	if (task->id.tid)
		sample_thread(profiling, task, refresh->spec->plan, task->id.tid, 1);
	task->begun_ns = refresh->now_ns;
	/* A task that cannot be sampled goes to the back of the queue. */
	if (task->burst == BURST_NONE)
		task->estimated_ns = refresh->now_ns;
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

/* Starts tracking a task that is busy, and ends its burst if that has enough samples. */
static void review_task(struct profiling *profiling, const struct task_sample *row, bool busy,
			uint64_t now_ns)
{
	struct estimated_task *task = find(profiling, row->id.pid, row->id.tid);

	/* The ID may have been reused, or the task may have run exec(). */
	if (task && task->name[0] &&
	    (task->id.start_ticks != row->id.start_ticks || strcmp(task->name, row->name) != 0)) {
		forget(profiling, task);
		task = NULL;
	}
	if (!task && !(busy && (task = add_task(profiling, row->id, now_ns))))
		return;
	task->id = row->id;
	text_copy(task->name, sizeof(task->name), row->name);
	if (busy)
		task->busy_ns = now_ns;
	if (!row->exited && task->burst == BURST_SAMPLING &&
	    (profiler_estimate_is_due(task->profiler) ||
	     now_ns - task->begun_ns >= LONGEST_BURST_NS)) {
		profiler_keep_threads(task->profiler, NULL, 0);
		profiler_request_estimate(task->profiler);
		task->burst = BURST_ANALYSING;
	}
}

static void update_estimate(const struct profiling *profiling, struct estimated_task *task,
			    uint64_t now_ns)
{
	const bool inspected = overlaps_inspected(profiling, task->id) &&
			       task_id_compare(&task->id, &profiling->inspected) == 0;
	struct profiler *profiler = inspected ? profiling->profiler : task->profiler;

	if (profiler && profiler_take_estimate(profiler, &task->estimate)) {
		task->burst = BURST_NONE;
		task->estimated_ns = now_ns;
	}
	if (task->estimate.quality == QUALITY_ESTIMATED && now_ns - task->estimated_ns > STALE_NS)
		task->estimate.quality = QUALITY_PENDING;
}

static void set_figures(const struct profiling *profiling, struct task_sample *row, bool busy)
{
	const struct estimated_task *task = find(profiling, row->id.pid, row->id.tid);
	struct estimate none = { .quality = busy ? QUALITY_PENDING : QUALITY_TOO_FEW };

	if (row->figures[FIGURE_COVERED_SECONDS].quality == QUALITY_DENIED)
		none.quality = QUALITY_DENIED;
	/* A task that has exited can share its ID with a new one. */
	estimate_set_figures(
		row, task && task->id.start_ticks == row->id.start_ticks ? &task->estimate : &none);
}

/* Finds the busy task that has waited longest for a burst. */
static struct estimated_task *next_to_sample(const struct profiling *profiling, uint64_t now_ns)
{
	struct estimated_task *next = NULL;

	for (size_t i = 0; i < profiling->count; i++) {
		struct estimated_task *task = &profiling->tasks[i];

		if (task->busy_ns == now_ns && task->begun_ns != now_ns &&
		    task->burst == BURST_NONE && !overlaps_inspected(profiling, task->id) &&
		    (!next || task->estimated_ns < next->estimated_ns))
			next = task;
	}
	return next;
}

void profiling_add(struct profiling *profiling, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;
	const struct demand *demand = refresh->demand;
	const struct plan *plan = refresh->spec->plan;
	const uint64_t now_ns = refresh->now_ns;
	const bool off = !profiling->options.estimate || plan->counters == COUNTERS_HARDWARE;
	const struct estimate none = { .quality = off ? QUALITY_UNSUPPORTED
						      : plan_absence(plan, 0, "") };
	struct estimated_task *next;

	add_profile(profiling, refresh);
	sampling_budget_refill(&profiling->budget, snapshot->interval_ns);
	for (size_t i = 0; i < snapshot->task_count && profiling_estimates(profiling, plan); i++)
		review_task(profiling, &snapshot->tasks[i],
			    is_worth_sampling(&snapshot->tasks[i], snapshot, demand), now_ns);
	workers_run(profiling->burst_workers);
	for (size_t i = 0; i < profiling->count; i++)
		update_estimate(profiling, &profiling->tasks[i], now_ns);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *row = &snapshot->tasks[i];

		if (profiling_estimates(profiling, plan))
			set_figures(profiling, row, is_worth_sampling(row, snapshot, demand));
		else
			estimate_set_figures(row, &none);
	}

	for (size_t i = profiling->count; i-- > 0;) {
		struct estimated_task *task = &profiling->tasks[i];

		if (now_ns - task->busy_ns > FORGET_NS + demand->interval_ns ||
		    !process_table_find(refresh->table, task->id.pid) ||
		    !task->id.tid == demand->threads)
			forget(profiling, task);
	}
	while ((next = next_to_sample(profiling, now_ns)) &&
	       sampling_budget_allows_burst(&profiling->budget,
					    next->estimate.quality == QUALITY_PENDING))
		begin_burst(profiling, next, refresh);
}

static void start_if_busy(struct profiling *profiling, pid_t pid, const struct refresh *refresh)
{
	const struct task_id id = { .pid = pid };
	size_t count;

	if (find(profiling, pid, 0) || pid == getpid() || overlaps_inspected(profiling, id) ||
	    !sampling_budget_allows_burst(&profiling->budget, true))
		return;

	pid_t *tids = task_list_threads(pid, &count);
	/* Which of its threads are busy is not known yet, so all of them have to be sampled. */
	struct estimated_task *task = count > 0 && count <= HOTTEST_THREADS
					      ? add_task(profiling, id, refresh->now_ns)
					      : NULL;

	for (size_t i = 0; task && i < count; i++)
		sample_thread(profiling, task, refresh->spec->plan, tids[i], 1);
	if (task)
		task->begun_ns = refresh->now_ns;
	free(tids);
}

void profiling_start_newly_busy(struct profiling *profiling, const struct refresh *refresh)
{
	size_t count;

	if (refresh->demand->threads || task_filter_is_set(&refresh->demand->filter) ||
	    refresh->table->scan.count > NEWCOMER_MAX_SCANNED)
		return;

	pid_t *pids = pid_scan_peek(&refresh->table->scan, NEWCOMER_NS, &count);

	for (size_t i = 0; i < count; i++)
		start_if_busy(profiling, pids[i], refresh);
	free(pids);
}
