/* The section of the detail pane that draws the last minute as sparklines. */
#include <math.h>
#include <string.h>

#include "sections.h"
#include "spark.h"

static void write_range(struct painter painter, const struct column *column, struct value low,
			struct value high)
{
	char from[CELL_TEXT_SIZE];
	char to[CELL_TEXT_SIZE];
	char range[2 * CELL_TEXT_SIZE + 4];

	snprintf(range, sizeof(range), "%s to %s", value_format(column->format, low, from),
		 value_format(column->format, high, to));
	if (!value_known(high))
		painter_right(&painter, ROLE_MUTED, quality_label(high.quality));
	else
		painter_right(&painter, ROLE_MUTED, strcmp(from, to) == 0 ? to : range);
	painter_text(&painter, ROLE_TEXT, column->title);
}

/* The scale starts at zero, so that noise in a steady figure does not look like a change. */
static void write_series(struct page *page, const struct column *column,
			 const struct series *series, double span_s)
{
	struct value low;
	struct value high;

	series_range(series, &low, &high);
	write_range(page_next_line(page), column, low, high);
	if (!value_known(high))
		return;

	struct painter painter = page_next_line(page);
	const int cells = painter_room(&painter);
	const double ceiling = column->format == FORMAT_BAR ? fmax(100, high.number) : high.number;

	for (int cell = 0; cell < cells; cell++) {
		const int level = spark_level(series, span_s, ceiling, cell, cells);

		if (level == SPARK_GAP)
			painter_repeat(&painter, ROLE_FADED, GLYPH_BAR_EMPTY, 1);
		else
			painter_repeat(&painter, ROLE_BAR, GLYPH_SPARK + level, 1);
	}
}

void section_trend(struct page *page, const struct inspection *inspection)
{
	const struct trend *trend = &inspection->trend;
	double seen_s = 0;

	if (trend->count == 0)
		return;
	for (size_t i = 0; i < trend->count; i++)
		seen_s += trend->seconds[i];

	/* At short intervals the points run out before the minute does. */
	const double span_s =
		trend->count == TREND_POINTS ? fmin(seen_s, TREND_SECONDS) : TREND_SECONDS;

	page->line += page->line > 0;

	struct painter heading = page_next_line(page);

	painter_printf(&heading, ROLE_ACCENT, "The last %.0f seconds", span_s);
	for (size_t i = 0; i < trend->column_count; i++)
		write_series(page, trend->columns[i],
			     &(struct series){ trend->values[i], trend->seconds, trend->count },
			     span_s);
}
