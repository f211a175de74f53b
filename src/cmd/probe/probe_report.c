/* Builds the report of a probe. */
#include "chart.h"

static void add_bytes(struct report *parent, const char *key, const char *label, uint64_t bytes)
{
	report_show(report_integer(parent, key, label, (int64_t)bytes, true), "%s",
		    chart_size_text(bytes).text);
}

static const char *kind_of_pages(const struct probe *probe)
{
	if (!value_known(probe->huge_share))
		return NULL;
	if (probe_had_huge_pages(probe))
		return "huge";
	return probe->huge_share.number > 0 ? "mixed" : "small";
}

static void add_setting(struct report *line, const struct probe *probe)
{
	const char *name = report_nonempty(probe->machine.cpu_name);

	report_words(line, "", "Time per random load by size of data");
	report_show(report_text(line, "cpu", ", on ", name), "%s", name ? name : "this machine");

	struct report *cpu = report_integer(line, "pinned_to", " ", probe->cpu, probe->cpu >= 0);

	if (probe->cpu >= 0)
		report_show(cpu, "(CPU %d)", probe->cpu);
	else
		report_show(cpu, "(not pinned)");
	report_show(report_text(line, "pages", ", ", kind_of_pages(probe)), "%s.",
		    probe_had_huge_pages(probe) ? "in huge pages"
						: "with the cost of TLB misses included");
}

/* Scripts get the points, and people a chart of them. */
static void add_latency(struct report *section, const struct probe *probe)
{
	struct report *array = report_array(section, "latency");

	for (size_t i = 0; i < probe->point_count; i++) {
		struct report *point = report_object(array, REPORT_ITEM);

		add_bytes(point, "bytes", NULL, probe->points[i].bytes);
		report_data(point, "ns", value_measured(probe->points[i].ns));
	}
	chart_add(section, probe);
}

/* `point` is NULL if the level was not timed. */
static void add_timing(struct report *row, const char *key, const struct probe_point *point)
{
	report_number(row, key, "LATENCY",
		      point ? value_measured(point->ns) : value_absent(QUALITY_DENIED), 1, " ns");
	if (point)
		add_bytes(row, NULL, "TIMED AT", point->bytes);
	else
		report_integer(row, NULL, "TIMED AT", 0, false);
}

static void add_levels(struct report *section, const struct probe *probe)
{
	const bool reached_dram = value_known(probe_dram_ns(probe));
	struct probe_cache caches[PROBE_MAX_CACHES];
	const size_t count = probe_caches(probe, caches);
	struct report *table = report_table(section, NULL);
	struct report *array = report_array(table, "caches");
	struct report *row;

	for (size_t i = 0; i < count; i++) {
		row = report_row(array, REPORT_ITEM);
		report_text(row, "name", "LEVEL", caches[i].name);
		add_bytes(row, "bytes", "SIZE", caches[i].bytes);
		add_timing(row, "ns", caches[i].hit);
	}
	row = report_row(table, NULL);
	report_words(row, "LEVEL", "DRAM");
	report_text(row, NULL, "SIZE", "");
	add_timing(row, "dram_ns", reached_dram ? probe_largest(probe) : NULL);
	report_text(row, "stopped_by", NULL, reached_dram ? NULL : probe->available.limit);
	if (count == 0)
		report_words(section, "", "The kernel does not give the sizes of the caches.");
}

static void add_access(struct report *line, const struct probe *probe)
{
	const struct probe_point *largest = probe_largest(probe);

	report_words(line, "", "Over");
	add_bytes(line, "bytes", " ", largest->bytes);
	report_number(line, "sequential_ns", ", a load takes ",
		      value_measured(probe->sequential_ns), 1, " ns in sequence");
	report_number(line, "random_ns", " and ", value_measured(largest->ns), 1, " ns at random");
	report_words(line, " ", "(%.1fx).", largest->ns / probe->sequential_ns);
}

/* Returns NULL if the gain from huge pages is known. */
static const char *why_no_gain(const struct probe *probe)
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

static void add_huge_pages(struct report *section, const struct probe *probe)
{
	const struct value share = probe->huge_share, small = probe->small_pages_ns;
	const struct value huge = { probe_largest(probe)->ns, small.quality };
	struct report *line = report_line(section, "huge_pages", "");

	report_data(line, "granted_pct", (struct value){ 100 * share.number, share.quality });
	report_text(line, NULL, "",
		    value_known(small) ? "At random it takes"
				       : "The gain from huge pages is unknown");
	report_number(line, "huge_ns", " ", huge, 1, " ns in huge pages");
	report_number(line, "small_ns", " and ", small, 1, " ns in small ones");
	report_number(line, "gain", " (",
		      (struct value){ small.number / huge.number, small.quality }, 2, "x)");
	report_text(line, "reason", ": ", why_no_gain(probe));
	report_words(line, "", ".");
	if (value_known(small) && probe->machine.hypervisor[0])
		report_words(
			section, "",
			"This is a VM: if its host uses small pages, TLB misses remain in both.");
}

/* Says what a miss costs, or why that is not known. */
static const char *summarize(const struct probe *probe, struct arena *arena)
{
	const struct value dram = probe_dram_ns(probe);
	struct probe_cache caches[PROBE_MAX_CACHES];

	if (!value_known(dram))
		return arena_printf(
			arena,
			"DRAM was not reached, so the cost of a miss is unknown. That takes "
			"%s of data, and the probe stopped at %s to use at most half of "
			"what %s leaves.",
			chart_size_text(probe_dram_bytes(&probe->machine)).text,
			chart_size_text(probe_largest(probe)->bytes).text, probe->available.limit);

	/* The smallest point fits any L1 cache, whether or not its size is known. */
	const bool l1_known = probe_caches(probe, caches) > 0 &&
			      caches[0].bytes == probe->machine.l1d_bytes && caches[0].hit;
	const double l1_ns = l1_known ? caches[0].hit->ns : probe->points[0].ns;

	return arena_printf(
		arena,
		"A load that misses every cache costs %.0f ns here, as much as %.0f L1 hits.",
		dram.number, dram.number / l1_ns);
}

struct report *probe_report(const struct probe *probe)
{
	struct report *report = report_new();

	add_setting(report_line(report, NULL, ""), probe);
	add_latency(report_section(report, NULL, NULL), probe);
	add_levels(report_section(report, NULL, NULL), probe);

	struct report *section = report_section(report, NULL, NULL);

	add_access(report_line(section, "access", ""), probe);
	add_huge_pages(section, probe);
	report_text(report_section(report, NULL, NULL), "summary", "",
		    summarize(probe, report->arena));
	return report;
}
