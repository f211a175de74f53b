/* Measures the latency of a load at each working-set size, by timing alone. */
#ifndef STALLTOP_CMD_PROBE_PROBE_H
#define STALLTOP_CMD_PROBE_PROBE_H

#include "stalltop/model/machine.h"
#include "stalltop/proc/system.h"
#include "stalltop/report/report.h"

#define PROBE_MAX_POINTS 128

struct probe_point {
	uint64_t bytes;
	double ns; /* For one random load that depends on the one before. */
};

struct probe {
	struct machine machine; /* With the caches of the CPU that was timed. */
	int cpu;		/* -1 if the thread could not be pinned. */
	struct mem_available available;
	struct probe_point points[PROBE_MAX_POINTS]; /* Smallest first. */
	size_t point_count;			     /* At least 2. */
	struct value huge_share;		     /* Of the memory behind the points, 0 to 1. */
	/* These two are for the size of the last point. */
	double sequential_ns;
	struct value small_pages_ns; /* Absent unless the points reached DRAM in huge pages. */
};

const struct probe_point *probe_largest(const struct probe *probe);

/* Returns the smallest working set for which most loads are sure to miss every cache. */
uint64_t probe_dram_bytes(const struct machine *machine);
struct value probe_dram_ns(const struct probe *probe); /* Absent if the points end before it. */

bool probe_had_huge_pages(const struct probe *probe);

struct size_text {
	char text[24];
};

struct size_text probe_size_text(uint64_t bytes); /* Such as "1.25 MiB". */

struct report *probe_report(const struct probe *probe);

#endif
