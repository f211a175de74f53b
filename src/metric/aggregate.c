/* Sums over rows and over time. Both extrapolate for the parts that lack a value. */
#include <stdlib.h>
#include <string.h>

#include "binding.h"
#include "stalltop/model/coverage.h"

struct cumulative {
	struct sum sum;
};

struct aggregate {
	const struct catalog *catalog;
	struct sum figures[FIGURE_COUNT];
	const char *attributes[ATTRIBUTE_COUNT];
	double attribute_weights[ATTRIBUTE_COUNT]; /* The figures of the members that gave them. */
	struct sum measured_seconds;
	bool kernel_mode;
	struct value figure_results[FIGURE_COUNT];
	struct value *quantity_results;
	struct sum quantities[];
};

static void sum_add(struct sum *sum, struct value member, double seconds)
{
	if (value_known(member)) {
		sum->known.number += member.number;
		sum->known.quality = quality_worst(sum->known.quality, member.quality);
		sum->known_seconds += seconds;
		sum->any_known = true;
		return;
	}
	if (!sum->any_missing || seconds > sum->reason_seconds) {
		sum->reason = member.quality;
		sum->reason_seconds = seconds;
	}
	sum->missing_seconds += seconds;
	sum->any_missing = true;
}

/* `whole_leader` is the group leader's count over all members, or 0 to extrapolate by CPU time. */
static struct value extrapolate_from(const struct sum *sum, double least_share, double whole_leader)
{
	const double seconds = sum->known_seconds + sum->missing_seconds;
	struct value result = sum->known;

	if (!sum->any_known || sum->known_seconds < least_share * seconds)
		return value_absent(sum->any_missing ? sum->reason : QUALITY_PENDING);
	if (sum->known_seconds >= WHOLE_SHARE * seconds)
		return result;
	if (whole_leader > 0 && sum->known_leader > 0)
		result.number *= whole_leader / sum->known_leader;
	else
		result.number *= seconds / sum->known_seconds;
	result.quality = quality_worst(result.quality, QUALITY_SCALED);
	return result;
}

static struct value extrapolate(const struct sum *sum)
{
	return extrapolate_from(sum, MIN_KNOWN_SHARE, 0);
}

static double leader_amount(const struct catalog *catalog, const struct value *quantities,
			    size_t quantity)
{
	return value_or_zero(quantities[catalog->set_leaders[catalog->quantities[quantity].set]]);
}

void sum_add_quantities(struct sum *sums, const struct catalog *catalog, const struct value *member,
			double seconds)
{
	for (size_t i = 0; i < catalog->quantity_names.count; i++) {
		sum_add(&sums[i], member[i], seconds);
		if (value_known(member[i]))
			sums[i].known_leader += leader_amount(catalog, member, i);
	}
}

void sum_quantities(const struct sum *sums, const struct catalog *catalog, double drilldown_share,
		    struct value *results)
{
	for (size_t i = 0; i < catalog->quantity_names.count; i++) {
		/* Scarce descriptors go to the busiest members, which may be unlike the rest, and
		 * a guest is unlike its host. */
		const bool biased = catalog->quantities[i].set != SET_MAIN ||
				    sums[i].reason == QUALITY_NO_DESCRIPTORS ||
				    sums[i].reason == QUALITY_GUEST_EXCLUDED;

		results[i] =
			extrapolate_from(&sums[i], biased ? drilldown_share : MIN_KNOWN_SHARE,
					 i < LEADER_COUNT ? 0 : leader_amount(catalog, results, i));
	}
	level1_reconcile(catalog, results);
}

struct aggregate *aggregate_new(const struct metrics *metrics)
{
	const size_t count = metrics_quantity_count(metrics);
	struct aggregate *aggregate = xcalloc(1, sizeof(*aggregate) + count * sizeof(struct sum));

	aggregate->catalog = metrics->catalog;
	aggregate->quantity_results = xcalloc(count, sizeof(struct value));
	aggregate_clear(aggregate);
	return aggregate;
}

void aggregate_free(struct aggregate *aggregate)
{
	if (!aggregate)
		return;
	free(aggregate->quantity_results);
	free(aggregate);
}

void aggregate_clear(struct aggregate *aggregate)
{
	memset(aggregate->figures, 0, sizeof(aggregate->figures));
	memset(aggregate->attributes, 0, sizeof(aggregate->attributes));
	memset(aggregate->quantities, 0,
	       aggregate->catalog->quantity_names.count * sizeof(struct sum));
	aggregate->measured_seconds = (struct sum){ 0 };
	aggregate->kernel_mode = true;
}

static const struct value *quantities_to_add(const struct counts *member)
{
	return member->pooled_quantities ? member->pooled_quantities : member->quantities;
}

static void add_attributes(struct aggregate *aggregate, const struct counts *member)
{
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++) {
		const char *text = counts_attribute(member, i);
		const double weight = value_or_zero(member->figures[attribute_info(i)->figure]);

		if (text &&
		    (!aggregate->attributes[i] || weight > aggregate->attribute_weights[i])) {
			aggregate->attributes[i] = text;
			aggregate->attribute_weights[i] = weight;
		}
	}
}

void aggregate_add(struct aggregate *aggregate, const struct counts *member)
{
	const double seconds = value_or_zero(member->figures[FIGURE_CPU_SECONDS]);

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		const enum figure_over_rows how = figure_info(figure)->over_rows;

		/* With a weight of 0, a missing value causes no extrapolation. */
		if (how != OVER_ROWS_NONE && how != OVER_ROWS_PROCESS)
			sum_add(&aggregate->figures[figure], member->figures[figure],
				how == OVER_ROWS_KNOWN ? 0 : seconds);
	}
	add_attributes(aggregate, member);
	sum_add(&aggregate->measured_seconds, member->measured_seconds, 0);
	sum_add_quantities(aggregate->quantities, aggregate->catalog, quantities_to_add(member),
			   seconds);
	aggregate->kernel_mode = aggregate->kernel_mode && member->kernel_mode;
}

void aggregate_add_rates(struct aggregate *aggregate, const struct counts *member, double seconds)
{
	const double factor = seconds / member->seconds;
	struct counts scaled = *member;

	/* The results serve as scratch space, since a change invalidates them anyway. */
	scaled.figures = aggregate->figure_results;
	scaled.quantities = aggregate->quantity_results;
	scaled.pooled_quantities = NULL;
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		aggregate->figure_results[figure] = member->figures[figure];
		if (figure_info(figure)->over_time == OVER_TIME_SUM)
			aggregate->figure_results[figure].number *= factor;
	}
	for (size_t i = 0; i < aggregate->catalog->quantity_names.count; i++) {
		aggregate->quantity_results[i] = quantities_to_add(member)[i];
		aggregate->quantity_results[i].number *= factor;
	}
	scaled.measured_seconds.number *= factor;
	aggregate_add(aggregate, &scaled);
}

void aggregate_add_process(struct aggregate *aggregate, const struct task_sample *process)
{
	const bool gone = process->exited || process->summed;

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		const struct value value = gone ? value_measured(0) : process->figures[figure];

		/* A process that cannot have the figure is not missing from the sum, so it has no
		 * weight. A kernel thread has no line for swap in /proc, for example. */
		if (figure_info(figure)->over_rows == OVER_ROWS_PROCESS)
			sum_add(&aggregate->figures[figure], value,
				value.quality != QUALITY_UNSUPPORTED);
	}
}

struct counts aggregate_result(struct aggregate *aggregate, double seconds)
{
	for (size_t i = 0; i < FIGURE_COUNT; i++) {
		const enum figure_over_rows how = figure_info(i)->over_rows;
		struct value *result = &aggregate->figure_results[i];

		*result = how != OVER_ROWS_NONE ? extrapolate(&aggregate->figures[i])
						: value_absent(QUALITY_UNSUPPORTED);
		if (how == OVER_ROWS_AT_LEAST && value_known(*result))
			result->number = aggregate->figures[i].known.number;
	}
	sum_quantities(aggregate->quantities, aggregate->catalog, MIN_DRILLDOWN_COVERAGE,
		       aggregate->quantity_results);
	return (struct counts){
		.figures = aggregate->figure_results,
		.attributes = aggregate->attributes,
		.quantities = aggregate->quantity_results,
		.measured_seconds = extrapolate(&aggregate->measured_seconds),
		.seconds = seconds,
		.kernel_mode = aggregate->kernel_mode,
	};
}

struct cumulative *cumulative_new(const struct metrics *metrics)
{
	return xcalloc(metrics_total_count(metrics), sizeof(struct cumulative));
}

void cumulative_advance(struct cumulative *cumulative, const struct metrics *metrics,
			struct counts *counts, struct arena *arena)
{
	const struct catalog *catalog = metrics->catalog;
	const double cpu_seconds = value_or_zero(counts->figures[FIGURE_CPU_SECONDS]);
	struct value *totals = arena_alloc(arena, catalog->total_count * sizeof(*totals));

	for (size_t i = 0; i < catalog->total_count; i++) {
		const struct symbol *symbol = &catalog->symbols[catalog->totalled[i]];
		const struct value part = symbol->kind == SYMBOL_FIGURE
						  ? counts->figures[symbol->index]
						  : counts->quantities[symbol->index];
		struct sum *sum = &cumulative[i].sum;

		/* Counting begins with the first interval in which the row ran and was counted. */
		if (sum->known_seconds > 0 || value_known(part)) {
			sum_add(sum, part, cpu_seconds);
			totals[i] = extrapolate(sum);
		} else {
			totals[i] = part;
		}
	}
	counts->totals = totals;
}
