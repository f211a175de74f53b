/* Sizes the data from the gaps between the sampled addresses. */
#include "footprint.h"

#include <math.h>
#include <stdlib.h>

/* This many gaps on either side of an address tell how dense the samples are there. */
#define NEIGHBOURS 4

static int compare_addresses(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	return ORDER(a->address, b->address);
}

static int compare_owned(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	return ORDER(a->owned_bytes, b->owned_bytes);
}

static bool shares_line(const struct observation *run, size_t count, size_t at)
{
	const uint64_t line = run[at].address / LINE_BYTES;

	return (at > 0 && run[at - 1].address / LINE_BYTES == line) ||
	       (at + 1 < count && run[at + 1].address / LINE_BYTES == line);
}

/* Gaps between random points are exponential, so their median is ln 2 times their mean. */
static double typical_gap(const struct observation *run, size_t count, size_t at)
{
	uint64_t gaps[2 * NEIGHBOURS];
	size_t found = 0;

	for (size_t i = at > NEIGHBOURS ? at - NEIGHBOURS : 0; i < at + NEIGHBOURS && i + 1 < count;
	     i++) {
		const uint64_t gap = run[i + 1].address - run[i].address;

		if (gap < LINE_BYTES)
			continue;

		size_t place = found++;

		for (; place > 0 && gaps[place - 1] > gap; place--)
			gaps[place] = gaps[place - 1];
		gaps[place] = gap;
	}
	if (!found)
		return LINE_BYTES;

	const uint64_t middle_two = gaps[(found - 1) / 2] + gaps[found / 2];

	return (double)middle_two / 2 / M_LN2;
}

/* Gives each address the bytes that it stands for. `run` is one region, sorted by address. */
static void assign_bytes(struct observation *run, size_t count)
{
	const double most = (double)run->region_bytes / (double)count;

	for (size_t i = 0; i < count; i++)
		run[i].owned_bytes =
			shares_line(run, count, i) ? 0 : fmin(typical_gap(run, count, i), most);
}

/* Data that is used more densely claims the cache first. */
static double accumulate(struct observation *observations, size_t count, double resident_bytes)
{
	double sum = 0;
	size_t summed = 0;

	qsort(observations, count, sizeof(*observations), compare_owned);
	for (size_t i = 0; i < count; i++) {
		while (summed < count &&
		       observations[summed].owned_bytes <= 2 * observations[i].owned_bytes)
			sum += observations[summed++].owned_bytes;
		observations[i].footprint_bytes = fmin(sum, resident_bytes);
	}
	return fmin(sum, resident_bytes);
}

static size_t bring_addresses_first(struct observation *observations, size_t count)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		const struct observation observation = observations[i];

		if (observation_has_address(&observation)) {
			observations[i] = observations[found];
			observations[found++] = observation;
		}
	}
	return found;
}

double footprint_measure(struct observation *observations, size_t count, double resident_bytes)
{
	count = bring_addresses_first(observations, count);
	qsort(observations, count, sizeof(*observations), compare_addresses);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && observations[end].region == observations[first].region)
			end++;
		assign_bytes(&observations[first], end - first);
	}
	return accumulate(observations, count, resident_bytes);
}
