/* The report for people. */
#include <stdlib.h>

#include "chart.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"
#include "stalltop/export/output.h"
#include "wording.h"

static void write_and_free(FILE *out, char *paragraph)
{
	output_paragraph(out, paragraph, 0);
	free(paragraph);
}

static void write_heading(FILE *out, const struct probe *probe)
{
	const char *name = probe->machine.cpu_name[0] ? probe->machine.cpu_name : "this machine";
	char cpu[24] = "not pinned";

	if (probe->cpu >= 0)
		snprintf(cpu, sizeof(cpu), "CPU %d", probe->cpu);
	write_and_free(out,
		       xasprintf("Time per random load by size of data, on %s (%s), %s.", name, cpu,
				 probe_had_huge_pages(probe)
					 ? "in huge pages"
					 : "with the cost of TLB misses included"));
}

static void write_levels(FILE *out, const struct probe *probe)
{
	struct probe_cache caches[PROBE_MAX_CACHES];
	const size_t count = probe_caches(probe, caches);
	const struct value dram = probe_dram_ns(probe);

	fprintf(out, "%-6s%10s%12s%12s\n", "LEVEL", "SIZE", "LATENCY", "TIMED AT");
	for (size_t i = 0; i <= count; i++) {
		const struct probe_point *beyond = value_known(dram) ? probe_largest(probe) : NULL;
		const struct probe_point *point = i < count ? caches[i].hit : beyond;

		fprintf(out, "%-6s%10s", i < count ? caches[i].name : "DRAM",
			i < count ? size_text(caches[i].bytes).text : "");
		if (point)
			fprintf(out, "%9.1f ns%12s\n", point->ns, size_text(point->bytes).text);
		else
			fprintf(out, "%12s%12s\n", "-", "-");
	}
	if (count == 0)
		fputs("The kernel does not give the sizes of the caches.\n", out);
}

static void write_comparisons(FILE *out, const struct probe *probe)
{
	const struct probe_point *largest = probe_largest(probe);
	const struct size_text size = size_text(largest->bytes);
	const double small_ns = probe->small_pages_ns.number;

	write_and_free(out, xasprintf("Over %s, a load takes %.1f ns in sequence and %.1f ns at "
				      "random (%.1fx).",
				      size.text, probe->sequential_ns, largest->ns,
				      largest->ns / probe->sequential_ns));
	if (!value_known(probe->small_pages_ns)) {
		write_and_free(out, xasprintf("The gain from huge pages is unknown: %s.",
					      why_no_gain(probe)));
		return;
	}
	write_and_free(out,
		       xasprintf("At random it takes %.1f ns in huge pages and %.1f ns in small "
				 "ones (%.2fx).",
				 largest->ns, small_ns, small_ns / largest->ns));
	if (probe->machine.hypervisor[0])
		fputs("This is a VM: if its host uses small pages, TLB misses remain in both.\n",
		      out);
}

void probe_write_text(FILE *out, const struct probe *probe)
{
	write_heading(out, probe);
	fputc('\n', out);
	chart_write(out, probe, text_locale_is_utf8());
	fputc('\n', out);
	write_levels(out, probe);
	fputc('\n', out);
	write_comparisons(out, probe);
	fputc('\n', out);
	write_and_free(out, describe_miss(probe));
}
