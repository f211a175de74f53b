/* A task's counts: its core types merged, and extended to the time that no counter covered. */
#include <stdlib.h>
#include <string.h>

#include "scaler.h"
#include "software.h"
#include "stalltop/metric/counts.h"
#include "sum.h"

#define QUALITIES (QUALITY_UNSUPPORTED + 1)

struct normalizer {
	const struct model *model;
	const struct plan *plan;
	size_t quantity_count;
	struct arena arena;
	struct scaler *scalers[MACHINE_MAX_CORE_TYPES];
	struct software_events software;
	/* The quantities of every task that has counted nothing, by the reason. For one that slept,
	 * which is QUALITY_MEASURED, they are 0 where the plan has the events. */
	struct value *uncounted[QUALITIES];
	/* Scratch space. */
	struct value *part;
	struct sum *sums;
};

static struct value *quantities_new(const struct normalizer *normalizer, struct arena *arena)
{
	return arena_alloc(arena, normalizer->quantity_count * sizeof(struct value));
}

static enum quality best_availability(const struct normalizer *normalizer, size_t quantity)
{
	enum quality best = QUALITY_UNSUPPORTED;

	for (unsigned i = 0; i < normalizer->model->machine.core_type_count; i++) {
		const enum quality quality = scaler_availability(normalizer->scalers[i], quantity);

		best = quality < best ? quality : best;
	}
	return best;
}

struct normalizer *normalizer_new(const struct model *model, const struct plan *plan)
{
	struct normalizer *normalizer = xcalloc(1, sizeof(*normalizer));

	normalizer->model = model;
	normalizer->plan = plan_retain(plan);
	normalizer->quantity_count = model_quantity_count(model);
	normalizer->part = quantities_new(normalizer, &normalizer->arena);
	normalizer->sums = arena_alloc(&normalizer->arena,
				       normalizer->quantity_count * sizeof(*normalizer->sums));
	for (unsigned i = 0; i < model->machine.core_type_count; i++)
		normalizer->scalers[i] = scaler_new(&normalizer->arena, model, plan, i);
	normalizer->software = software_events_find(model, plan, &normalizer->arena);
	for (enum quality reason = 0; reason < QUALITIES; reason++) {
		normalizer->uncounted[reason] = quantities_new(normalizer, &normalizer->arena);
		for (size_t i = 0; i < normalizer->quantity_count; i++)
			normalizer->uncounted[reason][i].quality =
				quality_worst(reason, best_availability(normalizer, i));
	}
	return normalizer;
}

void normalizer_free(struct normalizer *normalizer)
{
	if (!normalizer)
		return;
	plan_release(normalizer->plan);
	arena_free(&normalizer->arena);
	free(normalizer);
}

static struct scaler_times sum_core_types(struct normalizer *normalizer,
					  const struct task_sample *task)
{
	struct scaler_times total = { 0 };

	memset(normalizer->sums, 0, normalizer->quantity_count * sizeof(*normalizer->sums));
	for (unsigned i = 0; i < normalizer->model->machine.core_type_count; i++) {
		const struct scaler_times times =
			scaler_read(normalizer->scalers[i], task, normalizer->part);

		if (times.enabled_seconds == 0)
			continue;
		sum_add_quantities(normalizer->sums, normalizer->model->catalog, normalizer->part,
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

static void extend(const struct normalizer *normalizer, struct value *quantities, double factor)
{
	for (size_t i = 0; i < normalizer->quantity_count; i++) {
		quantities[i].number *= factor;
		quantities[i].quality = quality_worst(quantities[i].quality, QUALITY_SCALED);
	}
}

static struct counts read_hardware(struct normalizer *normalizer, const struct task_sample *task,
				   double seconds, struct arena *arena)
{
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const struct value covered = task->figures[FIGURE_COVERED_SECONDS];
	const struct scaler_times times = task->reading_count > 0 ? sum_core_types(normalizer, task)
								  : (struct scaler_times){ 0 };
	struct counts counts = {
		.figures = task->figures,
		.quantities = normalizer->uncounted[why_uncounted(cpu, covered)],
		.measured_seconds = covered,
		.seconds = seconds,
		.kernel_mode = normalizer->plan->kernel_mode,
	};

	if (times.enabled_seconds == 0)
		return counts;

	struct value *quantities = quantities_new(normalizer, arena);
	const double covered_seconds =
		value_known(covered) && covered.number > 0 ? covered.number : times.enabled_seconds;

	sum_quantities(normalizer->sums, normalizer->model->catalog, quantities);
	if (value_known(cpu) && covered_seconds < WHOLE_SHARE * cpu.number)
		extend(normalizer, quantities, cpu.number / covered_seconds);
	counts.quantities = quantities;
	counts.measured_seconds =
		value_measured(covered_seconds * times.running_seconds / times.enabled_seconds);
	return counts;
}

struct counts normalizer_read(struct normalizer *normalizer, const struct task_sample *task,
			      double seconds, struct arena *arena)
{
	struct counts counts = read_hardware(normalizer, task, seconds, arena);

	if (normalizer->software.count > 0 && (task->ran || task->reading_count > 0)) {
		struct value *quantities =
			memcpy(quantities_new(normalizer, arena), counts.quantities,
			       normalizer->quantity_count * sizeof(*quantities));

		software_events_read(&normalizer->software, task, quantities);
		counts.quantities = quantities;
	}
	return counts;
}
