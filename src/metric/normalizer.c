/* Turns a task's readings into counts: adds up its core types, and extrapolates to the CPU time
 * that no counter covered. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "scaler.h"
#include "stalltop/metric/counts.h"
#include "sum.h"

#define QUALITIES (QUALITY_UNSUPPORTED + 1)

/* A user's event that needs no counter, and so has no core type and no group leader. */
struct software_event {
	size_t quantity, group, slot;
	const struct event *event;
};

struct normalizer {
	const struct metrics *metrics;
	const struct plan *plan;
	size_t quantity_count;
	struct arena arena;
	struct scaler *scalers[MACHINE_MAX_CORE_TYPES];
	struct software_event software[MAX_USER_EVENTS];
	size_t software_count;
	/* The quantities of a task without readings, indexed by the reason. QUALITY_MEASURED is for
	 * a task that slept: its quantities are 0 wherever the plan has their events. */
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

	for (unsigned i = 0; i < normalizer->metrics->machine.core_type_count; i++) {
		const enum quality quality = scaler_availability(normalizer->scalers[i], quantity);

		best = quality < best ? quality : best;
	}
	return best;
}

static void find_software_events(struct normalizer *normalizer)
{
	const struct catalog *catalog = normalizer->metrics->catalog;
	const struct plan *plan = normalizer->plan;

	for (size_t i = 0; i < normalizer->quantity_count; i++) {
		const struct user_event *user =
			catalog_user_event(catalog, catalog_user_event_index(catalog, i));
		size_t slot;
		const struct group_plan *group =
			user ? plan_find_event(plan, user->event.name, &slot) : NULL;

		if (group && group->software)
			normalizer->software[normalizer->software_count++] =
				(struct software_event){ i, (size_t)(group - plan->groups), slot,
							 &group->events[slot] };
	}
}

struct normalizer *normalizer_new(const struct metrics *metrics, const struct plan *plan)
{
	struct normalizer *normalizer = xcalloc(1, sizeof(*normalizer));

	normalizer->metrics = metrics;
	normalizer->plan = plan_retain(plan);
	normalizer->quantity_count = metrics_quantity_count(metrics);
	normalizer->part = quantities_new(normalizer, &normalizer->arena);
	normalizer->sums = arena_alloc(&normalizer->arena,
				       normalizer->quantity_count * sizeof(*normalizer->sums));
	for (unsigned i = 0; i < metrics->machine.core_type_count; i++)
		normalizer->scalers[i] = scaler_new(&normalizer->arena, metrics, plan, i);
	find_software_events(normalizer);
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
	for (unsigned i = 0; i < normalizer->metrics->machine.core_type_count; i++) {
		const struct scaler_times times =
			scaler_read(normalizer->scalers[i], task, normalizer->part);

		if (times.enabled_seconds == 0)
			continue;
		sum_add_quantities(normalizer->sums, normalizer->metrics->catalog, normalizer->part,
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

	sum_quantities(normalizer->sums, normalizer->metrics->catalog, quantities);
	if (value_known(cpu) && covered_seconds < WHOLE_SHARE * cpu.number)
		extend(normalizer, quantities, cpu.number / covered_seconds);
	counts.quantities = quantities;
	counts.measured_seconds =
		value_measured(covered_seconds * times.running_seconds / times.enabled_seconds);
	return counts;
}

/* A sum of exited tasks had no counters, but its figures give the most common of these events. */
static struct value of_exited_tasks(const struct event *event, const struct value *figures)
{
	const struct value cpu = figures[FIGURE_CPU_SECONDS];

	switch (event->type == PERF_TYPE_SOFTWARE ? event->config : PERF_COUNT_SW_MAX) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return (struct value){ cpu.number * 1e9, cpu.quality };
	case PERF_COUNT_SW_PAGE_FAULTS:
		return figures[FIGURE_FAULTS];
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return figures[FIGURE_SWITCHES];
	default:
		return value_absent(QUALITY_UNSUPPORTED);
	}
}

static struct value software_count(const struct software_event *event,
				   const struct task_sample *task)
{
	double count = 0, enabled_ns = 0, running_ns = 0;

	for (size_t i = 0; i < task->reading_count; i++) {
		const struct reading *reading = &task->readings[i];

		if (reading->group != event->group)
			continue;
		count += (double)reading->counts[event->slot];
		enabled_ns += (double)reading->enabled_ns;
		running_ns += (double)reading->running_ns;
	}
	if (running_ns == 0)
		return value_absent(quality_worst(task->figures[FIGURE_COVERED_SECONDS].quality,
						  QUALITY_PENDING));
	if (running_ns >= WHOLE_SHARE * enabled_ns)
		return value_measured(count);
	return (struct value){ count * enabled_ns / running_ns, QUALITY_SCALED };
}

struct counts normalizer_read(struct normalizer *normalizer, const struct task_sample *task,
			      double seconds, struct arena *arena)
{
	struct counts counts = read_hardware(normalizer, task, seconds, arena);

	if (normalizer->software_count > 0 && (task->ran || task->reading_count > 0)) {
		struct value *quantities =
			memcpy(quantities_new(normalizer, arena), counts.quantities,
			       normalizer->quantity_count * sizeof(*quantities));

		for (size_t i = 0; i < normalizer->software_count; i++) {
			const struct software_event *event = &normalizer->software[i];

			quantities[event->quantity] =
				task->summed ? of_exited_tasks(event->event, task->figures)
					     : software_count(event, task);
		}
		counts.quantities = quantities;
	}
	return counts;
}
