/* Builds the report of a probe, with an 80-column chart of latency against size on log scales. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "probe.h"
#include "stalltop/base/text.h"

#define MAX_CACHES 3
#define MARGIN 7 /* The figures on the left, and the axis. */
#define MAX_COLUMNS 69
#define ROWS_PER_OCTAVE 2
#define EIGHTHS 8
#define TICK_FACTOR 8

struct cache_timing {
	const char *name; /* "L1d", "L2" or "LLC". */
	uint64_t bytes;
	const struct probe_point *hit; /* Well inside it. NULL if the points end before that. */
};

/* Returns the point whose size is nearest on a log scale. */
static const struct probe_point *nearest_point(const struct probe *probe, double bytes)
{
	const struct probe_point *point = probe->points;

	while (point < probe_largest(probe) &&
	       sqrt((double)point[0].bytes * (double)point[1].bytes) < bytes)
		point++;
	return point;
}

/* Lists the caches whose size is known, smallest first. Returns their number. */
static size_t list_caches(const struct probe *probe, struct cache_timing caches[MAX_CACHES])
{
	const struct cache_timing reported[MAX_CACHES] = {
		{ .name = "L1d", .bytes = probe->machine.l1d_bytes },
		{ .name = "L2", .bytes = probe->machine.l2_bytes },
		{ .name = "LLC", .bytes = probe->machine.llc_bytes },
	};
	uint64_t inner = probe->points[0].bytes;
	size_t count = 0;

	for (size_t i = 0; i < MAX_CACHES; i++) {
		/* Halfway on the log scale is furthest from both edges. */
		const double middle = sqrt((double)inner * (double)reported[i].bytes);

		if (reported[i].bytes <= inner)
			continue;
		caches[count] = reported[i];
		if (middle <= (double)probe_largest(probe)->bytes)
			caches[count].hit = nearest_point(probe, middle);
		inner = caches[count++].bytes;
	}
	return count;
}

struct glyphs {
	const char *bar[EIGHTHS + 1];
	const char *mark, *mark_in_bar, *side, *side_tick, *corner, *base, *base_tick;
};

/* clang-format off */
static const struct glyphs unicode = {
	{ " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }, "┊", "▒", "│", "┤", "└", "─", "┬"
};
static const struct glyphs ascii = {
	{ " ", "_", "_", "_", "=", "=", "#", "#", "#" }, ":", ":", "|", "+", "+", "-", "+"
};
/* clang-format on */

struct chart {
	const struct probe *probe;
	const struct glyphs *glyphs;
	int columns;
	double columns_per_octave;
	bool marked[MAX_COLUMNS];
};

/* A line of labels above or below the chart. A label that does not fit is left out. */
struct labels {
	char text[MARGIN + MAX_COLUMNS + 5];
};

static void add_label(struct labels *labels, int column, const char *word)
{
	const int used = (int)strlen(labels->text), length = (int)strlen(word);
	const int centred = MARGIN + column - length / 2;
	const int start = centred > used ? centred : used + 1;

	if (start <= MARGIN + column && start + length < (int)sizeof(labels->text))
		snprintf(labels->text + used, sizeof(labels->text) - (size_t)used, "%*s",
			 start - used + length, word);
}

static int column_of(const struct chart *chart, uint64_t bytes)
{
	return (int)lround(log2((double)bytes / (double)chart->probe->points[0].bytes) *
			   chart->columns_per_octave);
}

/* Returns the height of a bar in rows. The middle of row 0 stands for 1 ns. */
static double height_at(const struct chart *chart, int column)
{
	const double bytes =
		(double)chart->probe->points[0].bytes * exp2(column / chart->columns_per_octave);

	return log2(nearest_point(chart->probe, bytes)->ns) * ROWS_PER_OCTAVE + 0.5;
}

static void mark_caches(FILE *out, struct chart *chart)
{
	struct cache_timing caches[MAX_CACHES];
	const size_t count = list_caches(chart->probe, caches);
	struct labels labels = { "   ns" };

	for (size_t i = 0; i < count && caches[i].bytes <= probe_largest(chart->probe)->bytes;
	     i++) {
		const int column = column_of(chart, caches[i].bytes);

		chart->marked[column] = true;
		add_label(&labels, column, caches[i].name);
	}
	fprintf(out, "%s\n", labels.text);
}

static void write_row(FILE *out, const struct chart *chart, int row)
{
	const struct glyphs *glyphs = chart->glyphs;
	int blanks = 0;

	if (row % ROWS_PER_OCTAVE == 0)
		fprintf(out, "%*g %s", MARGIN - 2, exp2((double)row / ROWS_PER_OCTAVE),
			glyphs->side_tick);
	else
		fprintf(out, "%*s%s", MARGIN - 1, "", glyphs->side);
	for (int column = 0; column < chart->columns; column++) {
		const long filled =
			lround(fmax(0, fmin(1, height_at(chart, column) - row)) * EIGHTHS);
		const char *glyph = glyphs->bar[filled];

		if (chart->marked[column] && filled % EIGHTHS == 0)
			glyph = filled ? glyphs->mark_in_bar : glyphs->mark;
		/* Blanks are written only before a glyph, so that no line ends in them. */
		if (*glyph != ' ')
			fprintf(out, "%*s%s", blanks, "", glyph);
		blanks = *glyph == ' ' ? blanks + 1 : 0;
	}
	fputc('\n', out);
}

static void write_sizes(FILE *out, const struct chart *chart)
{
	struct labels labels = { "" };
	uint64_t tick = chart->probe->points[0].bytes;

	fprintf(out, "%*s%s", MARGIN - 1, "", chart->glyphs->corner);
	for (int column = 0; column < chart->columns; column++) {
		const bool ticked = column == column_of(chart, tick);

		fputs(ticked ? chart->glyphs->base_tick : chart->glyphs->base, out);
		if (ticked) {
			add_label(&labels, column, probe_size_text(tick).text);
			tick *= TICK_FACTOR;
		}
	}
	fprintf(out, "\n%s", labels.text);
}

static void add_chart(struct report *parent, const struct probe *probe)
{
	const double octaves =
		log2((double)probe_largest(probe)->bytes / (double)probe->points[0].bytes);
	const int columns =
		probe->point_count < MAX_COLUMNS ? (int)probe->point_count : MAX_COLUMNS;
	struct chart chart = { .probe = probe,
			       .glyphs = text_locale_is_utf8() ? &unicode : &ascii,
			       .columns = columns,
			       .columns_per_octave = (columns - 1) / octaves };
	double lowest = INFINITY, highest = -INFINITY;
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	for (int column = 0; column < columns; column++) {
		lowest = fmin(lowest, height_at(&chart, column));
		highest = fmax(highest, height_at(&chart, column));
	}
	mark_caches(out, &chart);
	/* The lowest bar keeps enough height to be seen. */
	for (int row = (int)floor(highest); row >= (int)floor(lowest - 0.25); row--)
		write_row(out, &chart, row);
	write_sizes(out, &chart);
	fclose(out);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		report_text(parent, NULL, "", line)->verbatim = true;
	free(text);
}

static void add_bytes(struct report *parent, const char *key, const char *label, uint64_t bytes)
{
	report_show(report_integer(parent, key, label, (int64_t)bytes, true), "%s",
		    probe_size_text(bytes).text);
}

static void add_setting(struct report *line, const struct probe *probe)
{
	const char *name = report_nonempty(probe->machine.cpu_name);
	const bool huge = probe_had_huge_pages(probe);
	const char *pages = huge ? "huge" : probe->huge_share.number > 0 ? "mixed" : "small";

	report_words(line, "", "Time per random load by size of data");
	report_show(report_text(line, "cpu", ", on ", name), "%s", name ? name : "this machine");

	struct report *cpu = report_integer(line, "pinned_to", " ", probe->cpu, probe->cpu >= 0);

	if (probe->cpu >= 0)
		report_show(cpu, "(CPU %d)", probe->cpu);
	else
		report_show(cpu, "(not pinned)");
	report_show(report_text(line, "pages", ", ", value_known(probe->huge_share) ? pages : NULL),
		    "%s.", huge ? "in huge pages" : "with the cost of TLB misses included");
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
	add_chart(section, probe);
}

/* `point` is NULL if the level was not timed. */
static void add_timing(struct report *row, const char *key, const struct probe_point *point)
{
	report_number(row, key, "LATENCY",
		      point ? value_measured(point->ns) : value_absent(QUALITY_DENIED), 1, " ns");
	report_show(report_integer(row, NULL, "TIMED AT", 0, point), "%s",
		    point ? probe_size_text(point->bytes).text : "-");
}

static void add_levels(struct report *section, const struct probe *probe)
{
	const bool reached_dram = value_known(probe_dram_ns(probe));
	struct cache_timing caches[MAX_CACHES];
	const size_t count = list_caches(probe, caches);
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

/* Returns a sentence that says what a miss costs, or why that is not known. */
static const char *summarize(const struct probe *probe, struct arena *arena)
{
	const struct value dram = probe_dram_ns(probe);
	struct cache_timing caches[MAX_CACHES];

	if (!value_known(dram))
		return arena_printf(
			arena,
			"DRAM was not reached, so the cost of a miss is unknown. That takes "
			"%s of data, and the probe stopped at %s to use at most half of "
			"what %s leaves.",
			probe_size_text(probe_dram_bytes(&probe->machine)).text,
			probe_size_text(probe_largest(probe)->bytes).text, probe->available.limit);

	/* The smallest point fits any L1 cache, whether or not its size is known. */
	const bool l1_known = list_caches(probe, caches) > 0 &&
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
