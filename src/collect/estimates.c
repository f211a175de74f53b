#include "stalltop/collect/estimates.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/estimate/estimator.h"

#define MAX_CHECKS 3
#define MAX_SUBJECTS 32
#define BUSY_CPUS 0.08

/* Code with many hot spots needs about this many. A first answer may rest on fewer. */
#define SAMPLES_PER_TURN 600
#define SAMPLES_AT_FIRST 250

/* Enough for the 16 busiest at once. It then refills at a rate that costs stalltop under half a per
 * cent of a CPU, and a part is held back for tasks that have no estimate yet. */
#define BUDGET (16.0 * SAMPLES_PER_TURN)
#define BUDGET_HELD_BACK (8.0 * SAMPLES_PER_TURN)
#define BUDGET_PER_S 350

#define LONGEST_TURN_NS (10 * NS_PER_S)
#define STALE_NS (90 * NS_PER_S)
#define FORGET_NS (10 * NS_PER_S)

/* Looking for newcomers reads every process's clock once more. */
#define NEWCOMER_NS (50 * NS_PER_MS)
#define NEWCOMER_MAX_SCANNED 2000

/* Judging samples reads the process's mappings and code, which can block. */
struct analysis {
	struct job job;
	struct estimator *estimator;
	struct sampler *samplers[HOTTEST_THREADS];
	size_t sampler_count;
	struct estimate estimate;
};

struct subject {
	struct task_id task; /* The start time of a newcomer is 0 until it has been scanned. */
	char name[NAME_MAX_BYTES + 1];
	struct estimator *estimator; /* NULL while the analysis has it. */
	struct job *analysis;
	struct sampler *samplers[HOTTEST_THREADS];
	size_t sampler_count;
	struct estimate estimate;
	uint64_t busy_ns, begun_ns, analysis_ns, judged_ns;
};

void estimates_init(struct estimates *estimates, const struct machine *machine, bool enabled)
{
	*estimates = (struct estimates){
		.machine = machine, .enabled = enabled, .budget = BUDGET, .workers = workers_new()
	};
}

bool estimates_apply(const struct estimates *estimates, const struct plan *plan)
{
	return estimates->enabled && plan->counters == COUNTERS_SOFTWARE && !estimates->unsuitable;
}

/* A check can fail only because the machine was too busy, so it gets a few refreshes to pass in. */
static bool method_suits(struct estimates *estimates, uint64_t now_ns)
{
	struct error failure;

	if (estimates->suits || estimates->checked_ns == now_ns)
		return estimates->suits;
	estimates->checked_ns = now_ns;
	estimates->suits = estimator_check(estimates->machine, &failure) == 0;
	estimates->unsuitable = !estimates->suits &&
				(failure.code == -ENOSYS || ++estimates->failures == MAX_CHECKS);
	return estimates->suits;
}

static void close_samplers(struct sampler **samplers, size_t *count)
{
	while (*count > 0)
		sampler_close(samplers[--*count]);
}

static void forget(struct estimates *estimates, size_t index)
{
	struct subject *subject = &estimates->subjects[index];

	close_samplers(subject->samplers, &subject->sampler_count);
	job_release(subject->analysis);
	estimator_free(subject->estimator);
	estimates->subjects[index] = estimates->subjects[--estimates->count];
}

void estimates_free(struct estimates *estimates)
{
	while (estimates->count > 0)
		forget(estimates, 0);
	free(estimates->subjects);
	workers_free(estimates->workers);
}

static struct subject *find(const struct estimates *estimates, pid_t pid, pid_t tid)
{
	for (size_t i = 0; i < estimates->count; i++)
		if (estimates->subjects[i].task.pid == pid &&
		    estimates->subjects[i].task.tid == tid)
			return &estimates->subjects[i];
	return NULL;
}

static struct subject *enlist(struct estimates *estimates, struct task_id task, uint64_t now_ns)
{
	if (estimates->count == MAX_SUBJECTS || !method_suits(estimates, now_ns))
		return NULL;
	if (!estimates->subjects)
		estimates->subjects = xcalloc(MAX_SUBJECTS, sizeof(*estimates->subjects));
	estimates->subjects[estimates->count] = (struct subject){
		.task = task,
		.estimator = estimator_new(estimates->machine, task.pid),
		.estimate.quality = QUALITY_PENDING,
		.busy_ns = now_ns,
	};
	return &estimates->subjects[estimates->count++];
}

/* NULL if it has none, or if the ID now belongs to another task or program. */
static struct subject *subject_of(struct estimates *estimates, const struct task_sample *task)
{
	struct subject *subject = find(estimates, task->id.pid, task->id.tid);

	if (!subject)
		return NULL;
	if (!subject->name[0]) {
		subject->task = task->id;
		text_copy(subject->name, sizeof(subject->name), task->name);
	}
	if (subject->task.start_ticks == task->id.start_ticks &&
	    strcmp(subject->name, task->name) == 0)
		return subject;
	forget(estimates, (size_t)(subject - estimates->subjects));
	return NULL;
}

static void sample_thread(struct subject *subject, const struct plan *plan, pid_t tid, double share)
{
	const unsigned limit = (unsigned)ceil(share * SAMPLES_PER_TURN);
	const struct sampler_options options = {
		.tid = tid,
		.kernel_mode = plan->kernel_mode,
		.registers = true,
		.limit = limit,
		.room = limit + 1,
	};
	const int result = sampler_open(&subject->samplers[subject->sampler_count], &options);

	subject->sampler_count += result == 0;
	if (refusal_of(result) != QUALITY_MEASURED &&
	    subject->estimate.quality != QUALITY_ESTIMATED)
		subject->estimate.quality = refusal_of(result);
}

static void charge_turn(struct estimates *estimates, struct subject *subject, uint64_t now_ns)
{
	subject->begun_ns = now_ns;
	if (subject->sampler_count > 0)
		estimates->budget -= SAMPLES_PER_TURN;
	else
		subject->judged_ns = now_ns;
}

/* Each thread gets its share of the samples, so that they stand for the process's time. */
static void begin_turn(struct estimates *estimates, struct subject *subject,
		       const struct process_table *table, const struct plan *plan)
{
	const struct process *process = process_table_find(table, subject->task.pid);
	const struct thread *hottest[HOTTEST_THREADS];
	const size_t count =
		process && !subject->task.tid ? threads_hottest(&process->threads, hottest) : 0;
	double total_ns = 0;

	for (size_t i = 0; i < count; i++)
		total_ns += (double)thread_ran_ns(hottest[i]);
	for (size_t i = 0; i < count; i++)
		sample_thread(subject, plan, hottest[i]->tid,
			      (double)thread_ran_ns(hottest[i]) / total_ns);
	if (subject->task.tid)
		sample_thread(subject, plan, subject->task.tid, 1);
	charge_turn(estimates, subject, table->now_ns);
}

static double expected_samples(struct sampler *const *samplers, size_t count)
{
	double expected = 0;

	for (size_t i = 0; i < count; i++)
		expected += sampler_expected(samplers[i]);
	return expected;
}

static void analysis_run(struct job *job)
{
	struct analysis *analysis = (struct analysis *)job;
	const double expected = expected_samples(analysis->samplers, analysis->sampler_count);

	for (size_t i = 0; i < analysis->sampler_count; i++)
		sampler_drain(analysis->samplers[i], estimator_add, analysis->estimator);
	close_samplers(analysis->samplers, &analysis->sampler_count);
	analysis->estimate = estimator_conclude(analysis->estimator, expected);
}

static void analysis_destroy(struct job *job)
{
	struct analysis *analysis = (struct analysis *)job;

	close_samplers(analysis->samplers, &analysis->sampler_count);
	estimator_free(analysis->estimator);
	free(analysis);
}

static void analyse_if_ready(struct workers *workers, struct subject *subject, uint64_t now_ns)
{
	const bool first = subject->estimate.quality != QUALITY_ESTIMATED;
	const double expected = expected_samples(subject->samplers, subject->sampler_count);

	if (subject->sampler_count == 0 ||
	    (expected < (first ? SAMPLES_AT_FIRST : 0.8 * SAMPLES_PER_TURN) &&
	     now_ns - subject->begun_ns < LONGEST_TURN_NS))
		return;

	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	*analysis = (struct analysis){ .job = { .run = analysis_run, .destroy = analysis_destroy },
				       .estimator = subject->estimator,
				       .sampler_count = subject->sampler_count };
	memcpy(analysis->samplers, subject->samplers, sizeof(analysis->samplers));
	subject->estimator = NULL;
	subject->sampler_count = 0;
	subject->analysis = &analysis->job;
	subject->analysis_ns = now_ns;
	workers_submit(workers, &analysis->job);
}

static void take_analysis(struct subject *subject)
{
	struct analysis *analysis = (struct analysis *)subject->analysis;

	if (!job_is_done(subject->analysis))
		return;
	subject->estimate = analysis->estimate;
	subject->judged_ns = subject->analysis_ns;
	subject->estimator = analysis->estimator;
	analysis->estimator = NULL;
	job_release(subject->analysis);
	subject->analysis = NULL;
}

static bool deserves(const struct task_sample *task, const struct snapshot *snapshot,
		     const struct demand *demand)
{
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const bool inspected = task_id_compare(&task->id, &demand->inspected) == 0;

	/* The analysis would mostly find itself. */
	return value_known(cpu) && !task->exited && !task->summed && !task->self &&
	       cpu.number > (inspected ? BUSY_CPUS / 4 : BUSY_CPUS) *
				    task_sample_seconds(task, snapshot) &&
	       task_filter_matches(&demand->filter, task);
}

static void review_task(struct estimates *estimates, const struct task_sample *task, bool busy,
			uint64_t now_ns)
{
	struct subject *subject = subject_of(estimates, task);

	if (!subject && busy && enlist(estimates, task->id, now_ns))
		subject = subject_of(estimates, task);
	if (subject && busy)
		subject->busy_ns = now_ns;
	if (subject && !task->exited)
		analyse_if_ready(estimates->workers, subject, now_ns);
}

static void estimate_task(const struct estimates *estimates, struct task_sample *task, bool busy,
			  uint64_t now_ns)
{
	struct subject *subject = find(estimates, task->id.pid, task->id.tid);
	struct estimate none = { .quality = busy ? QUALITY_PENDING : QUALITY_TOO_FEW };

	/* A task that has exited can share its ID with a new one. */
	if (subject && subject->task.start_ticks != task->id.start_ticks)
		subject = NULL;
	if (subject)
		take_analysis(subject);
	if (subject && subject->estimate.quality == QUALITY_ESTIMATED &&
	    now_ns - subject->judged_ns > STALE_NS)
		subject->estimate.quality = QUALITY_PENDING;
	if (task->figures[FIGURE_COVERED_SECONDS].quality == QUALITY_DENIED)
		none.quality = QUALITY_DENIED;
	estimate_set_figures(task, subject ? &subject->estimate : &none);
}

/* Of those that are busy and not being sampled, the one that has waited longest. */
static struct subject *next_in_turn(const struct estimates *estimates, uint64_t now_ns)
{
	struct subject *next = NULL;

	for (size_t i = 0; i < estimates->count; i++) {
		struct subject *subject = &estimates->subjects[i];

		if (subject->busy_ns == now_ns && subject->begun_ns != now_ns &&
		    subject->sampler_count == 0 && !subject->analysis &&
		    (!next || subject->judged_ns < next->judged_ns))
			next = subject;
	}
	return next;
}

static void begin_turns(struct estimates *estimates, const struct process_table *table,
			const struct plan *plan)
{
	for (struct subject *next; (next = next_in_turn(estimates, table->now_ns));) {
		const double held_back =
			next->estimate.quality == QUALITY_PENDING ? 0 : BUDGET_HELD_BACK;

		if (estimates->budget < held_back + SAMPLES_PER_TURN)
			return;
		begin_turn(estimates, next, table, plan);
	}
}

void estimates_add(struct estimates *estimates, struct snapshot *snapshot,
		   const struct process_table *table, const struct demand *demand)
{
	const struct plan *plan = snapshot->plan;
	const bool off = !estimates->enabled || plan->counters == COUNTERS_HARDWARE;
	const struct estimate none = { .quality = off ? QUALITY_UNSUPPORTED
						      : plan_absence(plan, 0, "") };

	estimates->budget = fmin(
		BUDGET, estimates->budget + BUDGET_PER_S * ns_to_seconds(snapshot->interval_ns));
	for (size_t i = 0; i < snapshot->task_count && estimates_apply(estimates, plan); i++)
		review_task(estimates, &snapshot->tasks[i],
			    deserves(&snapshot->tasks[i], snapshot, demand), table->now_ns);
	workers_run(estimates->workers);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];

		if (estimates_apply(estimates, plan))
			estimate_task(estimates, task, deserves(task, snapshot, demand),
				      table->now_ns);
		else
			estimate_set_figures(task, &none);
	}

	for (size_t i = estimates->count; i-- > 0;) {
		const struct subject *subject = &estimates->subjects[i];

		if (table->now_ns - subject->busy_ns > FORGET_NS + demand->interval_ns ||
		    !process_table_find(table, subject->task.pid) ||
		    !subject->task.tid == demand->threads)
			forget(estimates, i);
	}
	begin_turns(estimates, table, plan);
}

static void catch_newcomer(struct estimates *estimates, pid_t pid,
			   const struct process_table *table, const struct plan *plan)
{
	if (find(estimates, pid, 0) || pid == getpid() || estimates->budget < SAMPLES_PER_TURN)
		return;

	size_t count;
	pid_t *tids = scanner_list_threads(&count, pid);
	/* Which of its threads are busy is not known yet, so all of them have to be sampled. */
	struct subject *subject =
		count > 0 && count <= HOTTEST_THREADS
			? enlist(estimates, (struct task_id){ .pid = pid }, table->now_ns)
			: NULL;

	for (size_t i = 0; subject && i < count; i++)
		sample_thread(subject, plan, tids[i], 1);
	if (subject)
		charge_turn(estimates, subject, table->now_ns);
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
		catch_newcomer(estimates, pids[i], table, plan);
	free(pids);
}
