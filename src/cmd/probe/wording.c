#include "wording.h"

#include "stalltop/base/memory.h"

struct size_text size_text(uint64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	struct size_text size;
	double number = (double)bytes / 1024;
	size_t unit = 0;

	for (; number >= 999.5 && unit + 1 < ARRAY_LENGTH(units); unit++)
		number /= 1024;
	snprintf(size.text, sizeof(size.text), "%.3g %s", number, units[unit]);
	return size;
}

const char *describe_pages(const struct probe *probe)
{
	if (!value_known(probe->huge_share))
		return NULL;
	if (probe_had_huge_pages(probe))
		return "huge";
	return probe->huge_share.number > 0 ? "mixed" : "small";
}

const char *why_no_gain(const struct probe *probe)
{
	if (value_known(probe->small_pages_ns))
		return NULL;
	if (!value_known(probe_dram_ns(probe)))
		return "there was too little memory to get past the caches";
	if (probe->machine.huge_pages == HUGE_PAGES_NEVER)
		return "transparent huge pages are turned off";
	if (!value_known(probe->huge_share))
		return "/proc/self/smaps does not say whether any were granted";
	return probe->huge_share.number > 0 ? "the kernel granted too few huge pages"
					    : "the kernel granted no huge pages";
}

char *describe_miss(const struct probe *probe)
{
	const struct value dram = probe_dram_ns(probe);
	struct probe_cache caches[PROBE_MAX_CACHES];

	if (!value_known(dram))
		return xasprintf(
			"DRAM was not reached, so the cost of a miss is unknown. That takes "
			"%s of data, and the probe stopped at %s to use at most half of "
			"what %s leaves.",
			size_text(probe_dram_bytes(&probe->machine)).text,
			size_text(probe_largest(probe)->bytes).text, probe->available.limit);

	/* The smallest point fits any first cache, whether or not its size is known. */
	const bool l1_known = probe_caches(probe, caches) > 0 &&
			      caches[0].bytes == probe->machine.l1d_bytes && caches[0].hit;
	const double l1_ns = l1_known ? caches[0].hit->ns : probe->points[0].ns;

	return xasprintf(
		"A load that misses every cache costs %.0f ns here, as much as %.0f L1 hits.",
		dram.number, dram.number / l1_ns);
}
