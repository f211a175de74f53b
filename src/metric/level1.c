/* Keeps the parts of top-down level 1 from adding up to more than all of the cycles. They can,
 * because the back end is counted all of the time, and the others in turns and on some threads. */
#include <math.h>

#include "binding.h"

/* A share of the cycles. Counting different parts of an interval explains an excess up to this. */
#define LARGEST_EXCESS 0.1

/* Returns the best count of the back end that the row has, or NAME_NONE. */
static size_t best_backend(const struct catalog *catalog, const struct value *quantities)
{
	size_t best = NAME_NONE;

	for (size_t i = 0; i < catalog->quantity_names.count; i++)
		if (catalog->quantities[i].level1 == LEVEL1_BACKEND && value_known(quantities[i]))
			best = i;
	return best;
}

static double sum_of_others(const struct catalog *catalog, const struct value *quantities)
{
	double sum = 0;

	for (size_t i = 0; i < catalog->quantity_names.count; i++)
		if (catalog->quantities[i].level1 == LEVEL1_OTHER)
			sum += value_or_zero(quantities[i]);
	return sum;
}

void level1_reconcile(const struct catalog *catalog, struct value *quantities)
{
	if (!value_known(quantities[LEADER_CYCLES]))
		return;

	const double cycles = quantities[LEADER_CYCLES].number;
	const size_t best = best_backend(catalog, quantities);
	const double room = fmax(cycles - (best == NAME_NONE ? 0 : quantities[best].number), 0);
	const double others = sum_of_others(catalog, quantities);
	const bool contradictory = others > room + LARGEST_EXCESS * cycles;
	const double left = contradictory ? cycles : cycles - fmin(others, room);

	for (size_t i = 0; i < catalog->quantity_names.count; i++) {
		const struct quantity *quantity = &catalog->quantities[i];
		/* Only the always-on count of the back end is trusted over the drill-down. */
		const bool doubted =
			quantity->level1 == LEVEL1_OTHER ||
			(quantity->level1 == LEVEL1_BACKEND && quantity->set != SET_MAIN);

		if (!value_known(quantities[i]))
			continue;
		if (doubted && contradictory)
			quantities[i] = value_absent(QUALITY_IMPLAUSIBLE);
		else if (quantity->level1 == LEVEL1_OTHER && others > room)
			quantities[i].number *= room / others;
		else if (quantity->level1 == LEVEL1_BACKEND)
			quantities[i].number = fmin(quantities[i].number, left);
	}
}
