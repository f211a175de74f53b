/* Adds up judged samples by task and by CPU.
 *
 * A light task may have no sample at all, and yet a thousand of them are a busy program. So the
 * light tasks of a program share one estimate, which makes their sum right. Each has too few
 * samples to its name for that estimate to be shown as its own. */
#include "rows.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "stalltop/base/clock.h"

/* The columns hide an estimate with fewer samples, by `min_samples` in data/estimates.ini. */
#define MIN_OWN_SAMPLES 20

/* A task that should have had this many samples and is light all the same was not sampled. */
#define MISSED_SAMPLES (4 * MIN_OWN_SAMPLES)

/* Samples speak for a row only if they stand for this share of its time. A task may also run on
 * isolated CPUs, or in a thread that has no timer yet. */
#define MIN_TASK_COVERAGE 0.25
#define MIN_CPU_COVERAGE 0.5

struct estimated_row {
	pid_t pid, tid;
	struct task_sample *task;
	struct estimate own;
};

static int compare_rows(const void *left, const void *right)
{
	const struct estimated_row *a = left, *b = right;

	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
}

static struct estimated_row *row_of(struct estimated_row *rows, size_t count,
				    const struct judged_sample *sample, bool threads)
{
	struct estimated_row key;

	key.pid = sample->pid;
	key.tid = threads ? sample->tid : 0;
	return bsearch(&key, rows, count, sizeof(*rows), compare_rows);
}

static bool is_light(const struct estimated_row *row)
{
	return !row || estimate_samples(&row->own) < MIN_OWN_SAMPLES;
}

static double cpus_of(const struct task_sample *task, const struct snapshot *snapshot)
{
	return value_or_zero(task->figures[FIGURE_CPU_SECONDS]) /
	       task_sample_seconds(task, snapshot);
}

/* Returns whether the samples stand for that share of the task's time, as far as they can see it.
 * `ns` is the time that they span. */
static bool covers(const struct estimate *estimate, double ns, double share,
		   const struct task_sample *task, const struct snapshot *snapshot)
{
	const double unsampled = value_or_zero(estimate_unsampled_seconds(estimate, task)) /
				 task_sample_seconds(task, snapshot);

	return estimate->total > 0 &&
	       estimate->total >= share * ns * (cpus_of(task, snapshot) - unsampled);
}

/* Returns the time that the program's recent samples span. */
static double span_ns(const struct program_evidence *program, uint64_t now_ns)
{
	return fmax((double)now_ns - (double)program->recent.list[0].taken_ns, NS_PER_MS);
}

/* `share` is the task's part of the time that `pool` stands for. */
static void set_pooled(struct task_sample *task, const struct estimate *pool, double share)
{
	struct value *samples = &task->figures[FIGURE_EST_SAMPLES];

	estimate_set_figures(task, pool);
	samples->number *= share;
	if (task->summed)
		return;
	if (samples->number >= MISSED_SAMPLES)
		estimate_set_absent(task, QUALITY_PENDING);
	samples->number = fmin(samples->number, MIN_OWN_SAMPLES - 1);
}

void rows_estimate_tasks(const struct program_evidence *program, struct task_sample *const *tasks,
			 size_t count, const struct snapshot *snapshot, uint64_t now_ns)
{
	const struct judged_samples *recent = &program->recent;
	struct estimated_row *rows = xcalloc(count, sizeof(*rows));
	struct estimate whole = { 0 }, light = { 0 };
	double light_cpus = 0;

	for (size_t i = 0; i < count; i++)
		rows[i] = (struct estimated_row){ tasks[i]->id.pid, tasks[i]->id.tid,
						  .task = tasks[i] };
	ARRAY_SORT(rows, count, compare_rows);
	for (size_t i = 0; i < recent->count; i++) {
		struct estimated_row *row =
			row_of(rows, count, &recent->list[i], snapshot->threads);

		estimate_add(&whole, &recent->list[i]);
		if (row)
			estimate_add(&row->own, &recent->list[i]);
	}
	for (size_t i = 0; i < recent->count; i++)
		if (recent->list[i].proxy ||
		    is_light(row_of(rows, count, &recent->list[i], snapshot->threads)))
			estimate_add(&light, &recent->list[i]);
	for (size_t i = 0; i < count; i++)
		light_cpus += is_light(&rows[i]) ? cpus_of(rows[i].task, snapshot) : 0;

	const struct estimate *pool = estimate_samples(&light) >= MIN_OWN_SAMPLES ? &light : &whole;
	const double pool_cpus = fmax(pool->total / span_ns(program, now_ns), light_cpus);
	/* The time that both the samples and the interval span. */
	const double shared_ns = fmin(span_ns(program, now_ns), (double)snapshot->interval_ns);

	for (size_t i = 0; i < count; i++) {
		if (is_light(&rows[i]))
			set_pooled(rows[i].task, pool, cpus_of(rows[i].task, snapshot) / pool_cpus);
		else if (!covers(&rows[i].own, shared_ns, MIN_TASK_COVERAGE, rows[i].task,
				 snapshot))
			estimate_set_absent(rows[i].task, QUALITY_PENDING);
		else
			estimate_set_figures(rows[i].task, &rows[i].own);
	}
	free(rows);
}

void rows_estimate_cpus(const struct evidence_table *evidence, struct snapshot *snapshot,
			uint64_t now_ns)
{
	if (snapshot->cpu_count == 0)
		return;

	const size_t count = snapshot->cpus[snapshot->cpu_count - 1].number + 1;
	struct estimate *sums = xcalloc(count, sizeof(*sums));

	/* Programs' samples span different times, so each is weighed as its part of one second. */
	for (size_t i = 0; i < evidence->count; i++) {
		const struct program_evidence *program = evidence->programs[i];

		for (size_t j = 0; j < program->recent.count; j++) {
			struct judged_sample sample = program->recent.list[j];

			sample.cpu_ns *= (float)(NS_PER_S / span_ns(program, now_ns));
			if (sample.cpu < count)
				estimate_add(&sums[sample.cpu], &sample);
		}
	}
	for (size_t i = 0; i < snapshot->cpu_count; i++) {
		struct task_sample *activity = &snapshot->cpus[i].activity;
		const struct estimate *sum = &sums[snapshot->cpus[i].number];

		if (covers(sum, NS_PER_S, MIN_CPU_COVERAGE, activity, snapshot))
			estimate_set_figures(activity, sum);
	}
	free(sums);
}
