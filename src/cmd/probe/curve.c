/* Derives the latency of each cache, and of DRAM, from the points of a probe. */
#include <math.h>

#include "probe.h"

/* Arm's system caches are often not reported, so a smaller working set is never taken for DRAM. */
#define DRAM_LEAST_BYTES (UINT64_C(128) << 20)
#define DRAM_CACHE_MULTIPLE 4
#define HUGE_ENOUGH_SHARE 0.9

const struct probe_point *probe_largest(const struct probe *probe)
{
	return &probe->points[probe->point_count - 1];
}

const struct probe_point *probe_nearest(const struct probe *probe, double bytes)
{
	const struct probe_point *point = probe->points;

	while (point < probe_largest(probe) &&
	       sqrt((double)point[0].bytes * (double)point[1].bytes) < bytes)
		point++;
	return point;
}

size_t probe_caches(const struct probe *probe, struct probe_cache caches[PROBE_MAX_CACHES])
{
	const struct probe_cache reported[PROBE_MAX_CACHES] = {
		{ .name = "L1d", .bytes = probe->machine.l1d_bytes },
		{ .name = "L2", .bytes = probe->machine.l2_bytes },
		{ .name = "LLC", .bytes = probe->machine.llc_bytes },
	};
	uint64_t inner = probe->points[0].bytes;
	size_t count = 0;

	for (size_t i = 0; i < PROBE_MAX_CACHES; i++) {
		/* Halfway on the log scale is furthest from both edges. */
		const double middle = sqrt((double)inner * (double)reported[i].bytes);

		if (reported[i].bytes <= inner)
			continue;
		caches[count] = reported[i];
		if (middle <= (double)probe_largest(probe)->bytes)
			caches[count].hit = probe_nearest(probe, middle);
		inner = caches[count++].bytes;
	}
	return count;
}

uint64_t probe_dram_bytes(const struct machine *machine)
{
	const uint64_t bytes = DRAM_CACHE_MULTIPLE * machine->llc_bytes;

	return bytes > DRAM_LEAST_BYTES ? bytes : DRAM_LEAST_BYTES;
}

struct value probe_dram_ns(const struct probe *probe)
{
	const struct probe_point *largest = probe_largest(probe);

	return largest->bytes >= probe_dram_bytes(&probe->machine) ? value_measured(largest->ns)
								   : value_absent(QUALITY_DENIED);
}

bool probe_had_huge_pages(const struct probe *probe)
{
	return value_known(probe->huge_share) && probe->huge_share.number >= HUGE_ENOUGH_SHARE;
}
