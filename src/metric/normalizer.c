/* A task's counts: its core types merged, and extended to the time that no counter covered. */
#include <stdlib.h>
#include <string.h>

#include "scaler.h"
#include "software.h"
#include "stalltop/metric/counts.h"
#include "sum.h"

#define QUALITIES (QUALITY_UNSUPPORTED + 1)

struct converter {
	const struct model *model;
	const struct plan *plan;
	size_t quantity_count;
	struct arena arena;
	struct gauge *gauges[MACHINE_MAX_CORE_TYPES];
	struct software_events software;
	/* The quantities of every task that has counted nothing, by the reason. For one that slept,
	 * which is QUALITY_MEASURED, they are 0 where the plan has the events. */
	struct value *uncounted[QUALITIES];
	/* Scratch space. */
	struct value *part;
	struct sum *sums;
};

static struct value *quantities_new(const struct converter *converter, struct arena *arena)
{
	return arena_alloc(arena, converter->quantity_count * sizeof(struct value));
}

static enum quality best_availability(const struct converter *converter, size_t quantity)
{
	enum quality best = QUALITY_UNSUPPORTED;

	for (unsigned i = 0; i < converter->model->machine.core_type_count; i++) {
		const enum quality quality = gauge_availability(converter->gauges[i], quantity);

		best = quality < best ? quality : best;
	}
	return best;
}

struct converter *converter_new(const struct model *model, const struct plan *plan)
{
	struct converter *converter = xcalloc(1, sizeof(*converter));

	converter->model = model;
	converter->plan = plan_retain(plan);
	converter->quantity_count = model_quantity_count(model);
	converter->part = quantities_new(converter, &converter->arena);
	converter->sums = arena_alloc(&converter->arena,
				      converter->quantity_count * sizeof(*converter->sums));
	for (unsigned i = 0; i < model->machine.core_type_count; i++)
		converter->gauges[i] = gauge_new(&converter->arena, model, plan, i);
	converter->software = software_events_find(model, plan, &converter->arena);
	for (enum quality reason = 0; reason < QUALITIES; reason++) {
		converter->uncounted[reason] = quantities_new(converter, &converter->arena);
		for (size_t i = 0; i < converter->quantity_count; i++)
			converter->uncounted[reason][i].quality =
				quality_worst(reason, best_availability(converter, i));
	}
	return converter;
}

void converter_free(struct converter *converter)
{
	if (!converter)
		return;
	plan_release(converter->plan);
	arena_free(&converter->arena);
	free(converter);
}

static struct gauge_times sum_core_types(struct converter *converter,
					 const struct task_sample *task)
{
	struct gauge_times total = { 0 };

	memset(converter->sums, 0, converter->quantity_count * sizeof(*converter->sums));
	for (unsigned i = 0; i < converter->model->machine.core_type_count; i++) {
		const struct gauge_times times =
			gauge_read(converter->gauges[i], task, converter->part);

		if (times.enabled_seconds == 0)
			continue;
		sum_add_quantities(converter->sums, converter->model->catalog, converter->part,
				   times.enabled_seconds);
		total.enabled_seconds += times.enabled_seconds;
		total.running_seconds += times.running_seconds;
	}
	return total;
}

static enum quality why_uncounted(struct value cpu, struct value covered)
{
	if (!value_known(covered))
		return covered.quality;
	/* It ran, but only before it had counters. */
	if (value_known(cpu) && covered.number < WHOLE_SHARE * cpu.number)
		return QUALITY_PENDING;
	return QUALITY_MEASURED;
}

static void extend(const struct converter *converter, struct value *quantities, double factor)
{
	for (size_t i = 0; i < converter->quantity_count; i++) {
		quantities[i].number *= factor;
		quantities[i].quality = quality_worst(quantities[i].quality, QUALITY_SCALED);
	}
}

static struct counts read_hardware(struct converter *converter, const struct task_sample *task,
				   double seconds, struct arena *arena)
{
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const struct value covered = task->figures[FIGURE_COVERED_SECONDS];
	const struct gauge_times times = task->reading_count > 0 ? sum_core_types(converter, task)
								 : (struct gauge_times){ 0 };
	struct counts counts = {
		.figures = task->figures,
		.quantities = converter->uncounted[why_uncounted(cpu, covered)],
		.measured_seconds = covered,
		.seconds = seconds,
		.kernel_mode = converter->plan->kernel_mode,
	};

	if (times.enabled_seconds == 0)
		return counts;

	struct value *quantities = quantities_new(converter, arena);
	const double covered_seconds =
		value_known(covered) && covered.number > 0 ? covered.number : times.enabled_seconds;

	sum_quantities(converter->sums, converter->model->catalog, quantities);
	if (value_known(cpu) && covered_seconds < WHOLE_SHARE * cpu.number)
		extend(converter, quantities, cpu.number / covered_seconds);
	counts.quantities = quantities;
	counts.measured_seconds =
		value_measured(covered_seconds * times.running_seconds / times.enabled_seconds);
	return counts;
}

struct counts converter_read(struct converter *converter, const struct task_sample *task,
			     double seconds, struct arena *arena)
{
	struct counts counts = read_hardware(converter, task, seconds, arena);

	if (converter->software.count > 0 && (task->ran || task->reading_count > 0)) {
		struct value *quantities =
			memcpy(quantities_new(converter, arena), counts.quantities,
			       converter->quantity_count * sizeof(*quantities));

		software_events_read(&converter->software, task, quantities);
		counts.quantities = quantities;
	}
	return counts;
}
