/* Chooses a few of many items at random, so that sums over the chosen ones can stand for all. */
#ifndef STALLTOP_BASE_SUBSET_H
#define STALLTOP_BASE_SUBSET_H

#include <stddef.h>
#include <stdint.h>

struct subset_item {
	uint64_t id;  /* With the seed, it fixes the item's random number. */
	double size;  /* Larger items are more likely to be chosen. One of size 0 never is. */
	double scale; /* The result: 0 if it is not chosen, and otherwise 1 / its probability. */
};

/* Chooses up to `limit` items by priority sampling (Duffield, Lund and Thorup, 2007). Any quantity
 * of the chosen items, times their `scale`, adds up to an unbiased estimate of its total. With the
 * same seed, the choice changes only as far as the items and their sizes do. */
void subset_choose(struct subset_item *items, size_t count, size_t limit, uint64_t seed);

/* Returns a number above 0 and up to 1 that looks random, and is always the same for one `key`. */
double subset_random(uint64_t key);

#endif
