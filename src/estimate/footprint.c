/* Estimates how much data the sampled addresses represent.
 *
 * A program's processes are measured in two ways, and each can only overstate. Laid over each
 * other they have enough samples to show which lines are hot, but many small working sets may look
 * like one large one. Alone, a process with a few samples on hot lines seems to use all that lies
 * between them. So private data counts as the smaller of the two. */
#include <math.h>
#include <stdlib.h>

#include "waits.h"

/* The density of samples at an address is measured over this many gaps on either side. */
#define NEIGHBOURS 4

/* A few addresses may lie close by chance. So a size that rests on this many is doubled, and one
 * that rests on more is raised by less. */
#define FEW_ADDRESSES 6.0

struct address_point {
	uint64_t space, address;
	struct observation *seen;
	pid_t pid;	   /* 0 while processes are laid over each other. */
	unsigned run_size; /* The number of points in its region. */
	float owned_bytes; /* The amount of data that it represents. */
	float footprint_bytes;
};

static int compare_addresses(const void *left, const void *right)
{
	const struct address_point *a = left, *b = right;

	if (a->pid != b->pid)
		return COMPARE(a->pid, b->pid);
	return a->space != b->space ? COMPARE(a->space, b->space) : COMPARE(a->address, b->address);
}

static int compare_owned(const void *left, const void *right)
{
	const struct address_point *a = left, *b = right;

	return COMPARE(a->owned_bytes, b->owned_bytes);
}

static bool shares_line(const struct address_point *run, size_t count, size_t at)
{
	const uint64_t line = run[at].address / LINE_BYTES;

	return (at > 0 && run[at - 1].address / LINE_BYTES == line) ||
	       (at + 1 < count && run[at + 1].address / LINE_BYTES == line);
}

/* Estimates the mean gap around `run[at]` from the median. Gaps between random points are
 * exponentially distributed, so their median is ln 2 times their mean. */
static double typical_gap(const struct address_point *run, size_t count, size_t at)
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

/* Sets `owned_bytes` for the first points, as far as their regions overlap. Returns their number.
 */
static size_t measure_run(struct address_point *run, size_t count)
{
	uint64_t start = run->seen->region_start, end = run->seen->region_end;
	size_t length = 1;

	for (; length < count && run[length].space == run->space &&
	       run[length].seen->region_start < end;
	     length++) {
		const struct observation *seen = run[length].seen;

		start = seen->region_start < start ? seen->region_start : start;
		end = seen->region_end > end ? seen->region_end : end;
	}
	for (size_t i = 0; i < length; i++) {
		const double most = (double)(end - start) / (double)length;

		run[i].run_size = (unsigned)length;
		run[i].owned_bytes = shares_line(run, length, i)
					     ? 0
					     : (float)fmin(typical_gap(run, length, i), most);
	}
	return length;
}

/* Sets `footprint_bytes` of points that are in the order of their addresses, and reorders them. */
static void measure(struct address_point *points, size_t count, double l2_bytes)
{
	double sum = 0;

	for (size_t first = 0; first < count;)
		first += measure_run(&points[first], count - first);
	/* Data that is used more densely claims the cache first. */
	ARRAY_SORT(points, count, compare_owned);
	for (size_t i = 0, summed = 0; i < count; i++) {
		while (summed < count && points[summed].owned_bytes <= 2 * points[i].owned_bytes)
			sum += points[summed++].owned_bytes;

		/* Between two uses of a line, sparser data passes through the cache and pushes it
		 * out. Data that fits in the L2 is used far more often than its samples show, since
		 * its accesses take so little time. */
		const double passing =
			sum > l2_bytes ? (double)(count - summed) * points[i].owned_bytes : 0;

		points[i].footprint_bytes = (float)(sum + passing);
	}
}

/* Returns the number of processes. */
static size_t measure_each_process(struct address_point *points, size_t count, double l2_bytes)
{
	size_t processes = 0;

	ARRAY_SORT(points, count, compare_addresses);
	for (size_t first = 0, end = 0; first < count; first = end, processes++) {
		while (end < count && points[end].pid == points[first].pid)
			end++;
		measure(&points[first], end - first, l2_bytes);
	}
	for (size_t i = 0; i < count; i++) {
		const struct address_point *point = &points[i];
		float *footprint = &point->seen->sample.footprint_bytes;

		point->seen->unsized = point->run_size == 1;
		if (!point->seen->unsized)
			*footprint = fminf(*footprint,
					   point->footprint_bytes *
						   (float)(1 + FEW_ADDRESSES / point->run_size));
	}
	return processes;
}

size_t footprint_measure(struct observation *const *observations, size_t count, double l2_bytes)
{
	struct address_point *points = xcalloc(count + 1, sizeof(*points));
	size_t point_count = 0, private_count = 0;
	bool several = false;

	for (size_t i = 0; i < count; i++) {
		struct observation *seen = observations[i];

		several |= seen->sample.pid != observations[0]->sample.pid;
		seen->unsized = false;
		if (observation_has_address(seen))
			points[point_count++] =
				(struct address_point){ seen->space, seen->address, .seen = seen };
	}
	ARRAY_SORT(points, point_count, compare_addresses);
	measure(points, point_count, l2_bytes);
	for (size_t i = 0; i < point_count; i++) {
		struct observation *seen = points[i].seen;

		seen->sample.footprint_bytes = points[i].footprint_bytes;
		/* Shared memory is resident for a process only as far as it has touched it. */
		if (seen->shared)
			continue;
		seen->sample.footprint_bytes =
			fminf(points[i].footprint_bytes, seen->resident_bytes);
		points[private_count] = points[i];
		points[private_count++].pid = seen->sample.pid;
	}

	const size_t processes = several && private_count > 0
					 ? measure_each_process(points, private_count, l2_bytes)
					 : 1;

	free(points);
	return processes;
}
