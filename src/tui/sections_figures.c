/* The sections of the detail pane that are numbers, bars and sparklines. */
#include <math.h>
#include <string.h>

#include "layout.h"
#include "sections.h"
#include "spark.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"

#define INDENT 2
#define PERCENT_WIDTH 6 /* " ~100%" */
#define FIGURE_WIDTH 8
#define ID_WIDTH 8
#define NAME_WIDTH 16

/* Takes `width` columns from the painter's right end, and writes the value at their right. */
static void write_value(struct painter *painter, int width, enum role role,
			enum number_format format, struct value value)
{
	struct painter field = *painter;
	char buffer[CELL_TEXT_SIZE];

	painter_right(&field, value_known(value) ? role : ROLE_MUTED,
		      value_format(format, value, buffer));
	painter->end = min_int(field.end, painter->end - width);
}

/* A label, and in the rest of the line a bar and its number, or why there is none. */
static void write_share(struct painter painter, int label_width, const char *label,
			struct value percent, bool lit)
{
	const enum role role = lit ? ROLE_ALARM : ROLE_TEXT;

	if (value_known(percent))
		write_value(&painter, PERCENT_WIDTH, role, FORMAT_BAR, percent);
	else
		painter_right(&painter, ROLE_MUTED, quality_label(percent.quality));

	struct painter label_painter = painter_take(&painter, label_width);

	painter_text(&label_painter, role, label);
	painter_take(&painter, 1);
	if (value_known(percent))
		painter_bar(&painter, lit ? ROLE_BAR_STALLED : ROLE_BAR, percent.number,
			    painter_room(&painter));
}

void section_tree(struct page *page, const struct inspection *inspection)
{
	const struct diagnosis *diagnosis = &inspection->diagnosis;
	int width = 0;

	for (size_t i = 0; i < diagnosis->node_count; i++)
		width = max_int(width, INDENT * diagnosis->nodes[i].depth +
					       text_width(diagnosis->nodes[i].label));
	if (diagnosis->node_count > 0)
		page_heading(page, "Where the time goes");
	for (size_t i = 0; i < diagnosis->node_count; i++) {
		const struct tree_node *node = &diagnosis->nodes[i];
		struct painter painter = page_next_line(page);

		painter_take(&painter, INDENT * node->depth);

		struct painter mark = painter_take(&painter, INDENT);

		painter_repeat(&mark, ROLE_ALARM, GLYPH_POINTER, node->bottleneck);
		write_share(painter, width - INDENT * node->depth, node->label, node->share,
			    node->bottleneck);
	}
}

static void write_cache_level(struct painter painter, const struct cache_level *level)
{
	const enum role role = level->warn ? ROLE_WARNING : ROLE_TEXT;
	struct painter mark = painter_take(&painter, INDENT);

	painter_whole(&mark, role, level->warn ? "!" : "");
	if (value_known(level->mpki) || value_known(level->miss_pct)) {
		write_value(&painter, FIGURE_WIDTH, role, FORMAT_FIXED1, level->miss_pct);
		write_value(&painter, FIGURE_WIDTH, role, FORMAT_FIXED1, level->mpki);
	} else {
		painter_right(&painter, ROLE_MUTED, quality_label(level->mpki.quality));
	}
	if (!level->starts_hierarchy)
		painter_text(&painter, ROLE_MUTED, "> ");
	painter_text(&painter, role, level->label);
}

void section_hierarchy(struct page *page, const struct inspection *inspection)
{
	const struct diagnosis *diagnosis = &inspection->diagnosis;

	if (diagnosis->cache_level_count == 0)
		return;
	page_heading(page, "Misses");

	struct painter titles = painter_at(page->area, page->line - 1);

	painter_take(&titles, FIGURE_WIDTH);
	painter_right(&titles, ROLE_MUTED, "MPKI   MISS%");
	for (size_t i = 0; i < diagnosis->cache_level_count; i++)
		write_cache_level(page_next_line(page), &diagnosis->levels[i]);
}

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

/* From zero, so that noise in a steady figure does not look like a change. */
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
	char title[32];

	if (trend->count == 0)
		return;
	for (size_t i = 0; i < trend->count; i++)
		seen_s += trend->seconds[i];

	/* At short intervals the points run out before the minute does. */
	const double span_s =
		trend->count == TREND_POINTS ? fmin(seen_s, TREND_SECONDS) : TREND_SECONDS;

	snprintf(title, sizeof(title), "The last %.0f seconds", span_s);
	page_heading(page, title);
	for (size_t i = 0; i < trend->column_count; i++)
		write_series(page, trend->columns[i],
			     &(struct series){ trend->values[i], trend->seconds, trend->count },
			     span_s);
}

void section_scheduling(struct page *page, const struct inspection *inspection)
{
	static const struct {
		const char *id, *label;
		enum number_format format;
	} figures[] = {
		{ "sys_pct", "In the kernel, %CPU", FORMAT_FIXED1 },
		{ "runq_pct", "Waiting for a CPU, %", FORMAT_FIXED1 },
		{ "switches_per_s", "Context switches/s", FORMAT_COUNT },
		{ "migrations_per_s", "Migrations/s", FORMAT_COUNT },
		{ "faults_per_s", "Page faults/s", FORMAT_COUNT },
		{ "resident_bytes", "Resident memory", FORMAT_BYTES },
	};

	page_heading(page, "What the kernel sees");
	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		const struct cell cell = inspection_cell(inspection, figures[i].id);
		const enum role role = cell.warn ? ROLE_WARNING : ROLE_TEXT;
		struct painter painter = page_next_line(page);
		struct painter mark = painter_take(&painter, INDENT);

		painter_whole(&mark, role, cell.warn ? "!" : "");
		if (value_known(cell.value))
			write_value(&painter, FIGURE_WIDTH, role, figures[i].format, cell.value);
		else
			painter_right(&painter, ROLE_MUTED, quality_label(cell.value.quality));
		painter_text(&painter, role, figures[i].label);
	}
}

void section_threads(struct page *page, const struct inspection *inspection)
{
	const struct snapshot *snapshot = inspection->snapshot;
	const struct value threads = inspection_cell(inspection, "threads").value;
	char title[48];

	/* Until the next refresh, the snapshot has those of the row that was inspected before. */
	if (snapshot->inspected_thread_count == 0 || threads.number < 2 ||
	    snapshot->inspected_threads[0].id.pid != inspection->id.pid)
		return;
	snprintf(title, sizeof(title), "Busiest of %.0f threads", threads.number);
	page_heading(page, title);
	for (size_t i = 0; i < snapshot->inspected_thread_count; i++) {
		const struct task_sample *thread = &snapshot->inspected_threads[i];
		struct value cpu_pct = thread->figures[FIGURE_CPU_SECONDS];
		struct painter painter = page_next_line(page);
		struct painter id = painter_take(&painter, ID_WIDTH);

		cpu_pct.number *= 100 / task_sample_seconds(thread, snapshot);
		painter_printf(&id, ROLE_MUTED, "%7d", thread->id.tid);
		write_share(painter, NAME_WIDTH, thread->name, cpu_pct, false);
	}
}
