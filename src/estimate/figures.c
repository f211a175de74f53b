/* Adds up judged samples, and turns the sum into the figures of a task. */
#include <math.h>

#include "stalltop/estimate/estimator.h"

/* The access pattern is told only if at least this many samples wait. */
#define MIN_WAITS 20

/* A collector that hid in this share of the time would still be short of its verdict. */
#define MAX_GC_UNKNOWN_SHARE 0.2

static const enum figure cause_figures[CAUSE_COUNT] = {
	[CAUSE_FALSE_SHARING] = FIGURE_EST_FALSE_SHARING_SECONDS,
	[CAUSE_TRUE_SHARING] = FIGURE_EST_TRUE_SHARING_SECONDS,
	[CAUSE_POSSIBLE_SHARING] = FIGURE_EST_POSSIBLE_SHARING_SECONDS,
	[CAUSE_SPIN] = FIGURE_EST_SPIN_SECONDS,
	[CAUSE_FUTEX] = FIGURE_EST_FUTEX_SECONDS,
	[CAUSE_FAULT] = FIGURE_EST_FAULT_SECONDS,
	[CAUSE_SYSCALL] = FIGURE_EST_SYSCALL_SECONDS,
	[CAUSE_GC] = FIGURE_EST_GC_SECONDS,
};

void estimate_add(struct estimate *estimate, const struct judged_sample *sample)
{
	const double ns = sample->cpu_ns;

	estimate->total += ns;
	estimate->squares += ns * ns;
	estimate->kernel += sample->kernel ? ns : 0;
	estimate->user_only += sample->user_only ? ns : 0;
	estimate->causes[sample->cause] += ns;
	estimate->gc_unknown += sample->gc_obstacle != QUALITY_MEASURED ? ns : 0;
	estimate->gc_obstacle = quality_worst(estimate->gc_obstacle, sample->gc_obstacle);
	kernel_time_add(&estimate->kernel_time, sample);
	if (sample->cause != CAUSE_NONE)
		return;
	estimate->low += sample->low * ns;
	estimate->high += sample->high * ns;
	estimate->sparse += sample->sparse_pages > 0 ? sample->high * ns : 0;
	estimate->sparse_pages = fmax(estimate->sparse_pages, sample->sparse_pages);
	estimate->scattered += sample->sequential ? 0 : sample->low * ns;
	estimate->unknown += sample->obstacle != QUALITY_MEASURED ? ns : 0;
	estimate->obstacle = quality_worst(estimate->obstacle, sample->obstacle);
	estimate->data_bytes = fmax(estimate->data_bytes, sample->footprint_bytes);
}

double estimate_samples(const struct estimate *estimate)
{
	return estimate->total > 0 ? estimate->total * estimate->total / estimate->squares : 0;
}

static void set_absent(struct task_sample *task, figure_mask figures, enum quality reason)
{
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figures & figure_bit(figure))
			task->figures[figure] = value_absent(reason);
}

void estimate_set_absent(struct task_sample *task, enum quality reason)
{
	set_absent(task, figures_with(FROM_SAMPLES), reason);
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++)
		if (figure_info(attribute_info(i)->figure)->flags & FROM_SAMPLES)
			task->attributes[i] = NULL;
}

/* These rest on knowing which access a sample waited for. */
static figure_mask figures_from_accesses(void)
{
	return figure_bit(FIGURE_EST_MEMORY_SECONDS) | figure_bit(FIGURE_EST_MEMORY_HIGH_SECONDS) |
	       figure_bit(FIGURE_EST_DATA_BYTES) | figure_bit(FIGURE_EST_SCATTERED_SHARE) |
	       figure_bit(FIGURE_EST_SPARSE_SECONDS) | figure_bit(FIGURE_EST_SPARSE_PAGES) |
	       figure_bit(FIGURE_EST_FALSE_SHARING_SECONDS) |
	       figure_bit(FIGURE_EST_TRUE_SHARING_SECONDS) |
	       figure_bit(FIGURE_EST_POSSIBLE_SHARING_SECONDS);
}

static figure_mask figures_from_code(void)
{
	return figures_from_accesses() | figure_bit(FIGURE_EST_SPIN_SECONDS);
}

void estimate_without_skid(struct task_sample *task)
{
	set_absent(task, observer_register_mask ? figures_from_accesses() : figures_from_code(),
		   QUALITY_UNSUPPORTED);
}

static struct value estimated(double number)
{
	return (struct value){ number, QUALITY_ESTIMATED };
}

struct value estimate_unsampled_seconds(const struct estimate *estimate,
					const struct task_sample *task)
{
	return estimate->user_only > estimate->total / 2 ? task->figures[FIGURE_SYS_SECONDS]
							 : value_measured(0);
}

void estimate_set_figures(struct task_sample *task, const struct estimate *estimate)
{
	struct value *figures = task->figures;
	const struct value cpu = figures[FIGURE_CPU_SECONDS];
	const struct value sys = estimate_unsampled_seconds(estimate, task);
	enum quality quality = quality_worst(cpu.quality, sys.quality);

	if (estimate->total <= 0)
		quality = quality_worst(quality, QUALITY_TOO_FEW);
	if (quality > QUALITY_ESTIMATED) {
		estimate_set_absent(task, quality);
		return;
	}

	const double unsampled = fmin(sys.number, cpu.number);
	const double seconds_per_ns = (cpu.number - unsampled) / estimate->total;
	const double samples = estimate_samples(estimate);

	figures[FIGURE_EST_MEMORY_SECONDS] = estimated(estimate->low * seconds_per_ns);
	figures[FIGURE_EST_MEMORY_HIGH_SECONDS] = estimated(estimate->high * seconds_per_ns);
	figures[FIGURE_EST_KERNEL_SECONDS] =
		estimated(unsampled + estimate->kernel * seconds_per_ns);
	for (enum sample_cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++)
		figures[cause_figures[cause]] = estimated(estimate->causes[cause] * seconds_per_ns);
	kernel_time_set_figures(task, estimate);
	figures[FIGURE_EST_SAMPLES] = estimated(samples);
	figures[FIGURE_EST_DATA_BYTES] = estimated(estimate->data_bytes);
	figures[FIGURE_EST_SPARSE_SECONDS] = estimated(estimate->sparse * seconds_per_ns);
	figures[FIGURE_EST_SPARSE_PAGES] = estimated(estimate->sparse_pages);
	figures[FIGURE_EST_SCATTERED_SHARE] =
		samples * estimate->low / estimate->total >= MIN_WAITS
			? estimated(estimate->scattered / estimate->low)
			: value_absent(QUALITY_TOO_FEW);
	if (estimate->gc_unknown >
	    fmax(MAX_GC_UNKNOWN_SHARE * estimate->total, estimate->causes[CAUSE_GC]))
		figures[FIGURE_EST_GC_SECONDS] = value_absent(estimate->gc_obstacle);
	if (estimate->unknown > estimate->total / 2)
		set_absent(task, figures_from_code(), estimate->obstacle);
}
