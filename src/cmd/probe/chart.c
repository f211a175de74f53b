/* Draws the chart of latency with block characters, or in ASCII. */
#include "chart.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define MARGIN 7 /* The figures on the left, and the axis. */
#define MOST_COLUMNS 69
#define ROWS_PER_OCTAVE 2
#define EIGHTHS 8
#define TICK_FACTOR 8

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
	bool marked[MOST_COLUMNS];
};

/* A line of words, each over or under its column. One that has no room is left out. */
struct labels {
	char text[MARGIN + MOST_COLUMNS + 5];
};

struct size_text chart_size_text(uint64_t bytes)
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

/* Row 0 has 1 ns at half its height. */
static double height_at(const struct chart *chart, int column)
{
	const double bytes =
		(double)chart->probe->points[0].bytes * exp2(column / chart->columns_per_octave);

	return log2(probe_nearest(chart->probe, bytes)->ns) * ROWS_PER_OCTAVE + 0.5;
}

static void mark_caches(FILE *out, struct chart *chart)
{
	struct probe_cache caches[PROBE_MAX_CACHES];
	const size_t count = probe_caches(chart->probe, caches);
	struct labels labels = { "   ns" };

	for (size_t i = 0; i < count && caches[i].bytes <= probe_largest(chart->probe)->bytes;
	     i++) {
		const int column = column_of(chart, caches[i].bytes);

		chart->marked[column] = true;
		add_label(&labels, column, caches[i].name);
	}
	fprintf(out, "%s\n", labels.text);
}

static const char *glyph_of(const struct glyphs *glyphs, long filled, bool marked)
{
	if (marked && filled == 0)
		return glyphs->mark;
	return marked && filled == EIGHTHS ? glyphs->mark_in_bar : glyphs->bar[filled];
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

		if (filled == 0 && !chart->marked[column]) {
			blanks++;
			continue;
		}
		fprintf(out, "%*s%s", blanks, "", glyph_of(glyphs, filled, chart->marked[column]));
		blanks = 0;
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
			add_label(&labels, column, chart_size_text(tick).text);
			tick *= TICK_FACTOR;
		}
	}
	fprintf(out, "\n%s", labels.text);
}

void chart_add(struct report *parent, const struct probe *probe)
{
	const double octaves =
		log2((double)probe_largest(probe)->bytes / (double)probe->points[0].bytes);
	const int columns =
		probe->point_count < MOST_COLUMNS ? (int)probe->point_count : MOST_COLUMNS;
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
