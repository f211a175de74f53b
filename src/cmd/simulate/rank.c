/* Prices the misses, and puts the costliest code first. */
#include <stdlib.h>
#include <string.h>

#include "simulation.h"

/* From the kinds of miss that were simulated. Absent if none was. */
static void price(const struct simulation *simulation, struct sim_counts *counts)
{
	counts->lost = value_absent(QUALITY_UNSUPPORTED);
	for (enum sim_penalty penalty = 0; penalty < SIM_PENALTY_COUNT; penalty++) {
		const struct value misses =
			simulation_sum(simulation, counts, sim_penalty_events(penalty));
		const double before = value_known(counts->lost) ? counts->lost.number : 0;

		if (value_known(misses))
			counts->lost =
				(struct value){ before + simulation->costs[penalty] * misses.number,
						QUALITY_ESTIMATED };
	}
}

static int costlier_first(const struct sim_counts *a, const struct sim_counts *b)
{
	if (value_known(a->lost) && a->lost.number != b->lost.number)
		return a->lost.number > b->lost.number ? -1 : 1;
	return (a->of[SIM_IR] < b->of[SIM_IR]) - (a->of[SIM_IR] > b->of[SIM_IR]);
}

static int order_lines(const void *left, const void *right)
{
	const struct sim_line *a = *(struct sim_line *const *)left;
	const struct sim_line *b = *(struct sim_line *const *)right;
	const int order = costlier_first(&a->counts, &b->counts);

	return order ? order : (a->number > b->number) - (a->number < b->number);
}

static int order_functions(const void *left, const void *right)
{
	const struct sim_function *a = *(struct sim_function *const *)left;
	const struct sim_function *b = *(struct sim_function *const *)right;
	const int order = costlier_first(&a->counts, &b->counts);

	if (order)
		return order;
	return a->name != b->name ? strcmp(a->name, b->name) : strcmp(a->file, b->file);
}

static void note_gaps(struct simulation *simulation)
{
	if (sim_penalty_events(SIM_LL_MISS) & ~simulation->events)
		notes_add(&simulation->notes, &simulation->arena, "no_cache_simulation",
			  "Caches were not simulated, so their misses are not "
			  "priced. Give Cachegrind --cache-sim=yes.");
	if (sim_penalty_events(SIM_MISPREDICT) & ~simulation->events)
		notes_add(&simulation->notes, &simulation->arena, "no_branch_simulation",
			  "Branches were not simulated, so mispredicts are not "
			  "priced. Give Cachegrind --branch-sim=yes.");
}

void simulation_rank(struct simulation *simulation, const double costs[SIM_PENALTY_COUNT],
		     size_t top)
{
	const size_t count = simulation->function_count;

	memcpy(simulation->costs, costs, sizeof(simulation->costs));
	simulation->shown_count = top > 0 && top < count ? top : count;
	note_gaps(simulation);
	price(simulation, &simulation->totals);
	for (size_t i = 0; i < count; i++) {
		struct sim_function *function = simulation->functions[i];

		price(simulation, &function->counts);
		for (size_t j = 0; j < function->line_count; j++)
			price(simulation, &function->lines[j]->counts);
		qsort((void *)function->lines, function->line_count, ELEMENT_SIZE(function->lines),
		      order_lines);
	}
	if (count > 0)
		qsort((void *)simulation->functions, count, ELEMENT_SIZE(simulation->functions),
		      order_functions);
}
