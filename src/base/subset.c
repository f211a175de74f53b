/* Priority sampling: the items with the largest size divided by a random number are chosen. */
#include "stalltop/base/subset.h"

#include <math.h>
#include <stdlib.h>

#include "stalltop/base/memory.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)
#define MIXING_ROUNDS 3

double subset_random(uint64_t key)
{
	for (int i = 0; i < MIXING_ROUNDS; i++)
		key = ((key ^ key >> 32) + 1) * GOLDEN_RATIO;
	return (double)((key >> 32) + 1) / 0x1p32;
}

static int largest_first(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

void subset_choose(struct subset_item *items, size_t count, size_t limit, uint64_t seed)
{
	double *priorities = xcalloc(count + 1, sizeof(*priorities));

	for (size_t i = 0; i < count; i++)
		priorities[i] = items[i].scale =
			items[i].size / subset_random(items[i].id + seed * GOLDEN_RATIO);
	ARRAY_SORT(priorities, count, largest_first);

	const double threshold = limit < count ? priorities[limit] : 0;

	for (size_t i = 0; i < count; i++)
		items[i].scale =
			items[i].scale > threshold ? fmax(threshold / items[i].size, 1) : 0;
	free(priorities);
}
