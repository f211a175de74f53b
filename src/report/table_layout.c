/* Lays out the tables of a report. Columns take their widths from their cells. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "layout.h"
#include "stalltop/base/text.h"

#define GAP 2
#define NUMBER_MIN_WIDTH 6 /* So that a column keeps its place when a number gains a digit. */
#define TEXT_MIN_WIDTH 8
#define TEXT_AMPLE_WIDTH 64 /* Spare room makes text no wider than this. */
#define BAR_MIN_WIDTH 4
#define BAR_USUAL_WIDTH 30
#define NARROW_PANE 70 /* Below this width, optional columns are left out. */

struct row_cells {
	const struct report *list[LAYOUT_MAX_COLUMNS];
	size_t count;
};

static void collect_cells(void *context, const struct report *element)
{
	struct row_cells *cells = context;

	if (element->kind >= ELEMENT_TEXT && cells->count < LAYOUT_MAX_COLUMNS)
		cells->list[cells->count++] = element;
	else if (element->kind == ELEMENT_GROUP && !element->array)
		layout_visit(element, collect_cells, cells);
}

static int larger(int a, int b)
{
	return a > b ? a : b;
}

static int cell_width(const struct report *cell)
{
	if (cell->kind == ELEMENT_BAR)
		return cell->width > 0 ? cell->width : BAR_USUAL_WIDTH;

	char *text = layout_value_text(cell);
	const int width = text_width(text);

	free(text);
	if (cell->kind != ELEMENT_TEXT)
		return larger(width, NUMBER_MIN_WIDTH);
	return cell->width > 0 && cell->width < width ? cell->width : width;
}

static void measure_rows(void *context, const struct report *element)
{
	struct table_layout *layout = context;
	const bool narrow = layout->canvas->pane && layout->canvas->width < NARROW_PANE;
	struct row_cells cells = { 0 };

	if (element->kind == ELEMENT_ROW)
		layout_visit(element, collect_cells, &cells);
	for (size_t i = 0; i < cells.count; i++) {
		const struct report *cell = cells.list[i];
		struct table_column *column = &layout->columns[i];

		if (i == layout->count) {
			column->kind = cell->kind;
			column->stretches = cell->kind == ELEMENT_BAR && cell->width == 0;
			column->dropped = cell->optional && narrow;
			text_copy(column->title, sizeof(column->title), cell->label);
			layout->count++;
		}
		column->width = larger(column->width, text_width(cell->label));
		column->width = larger(column->width, cell_width(cell));
	}
	layout_visit(element, measure_rows, layout);
}

/* Returns the width of the table. */
static int place_columns(struct table_layout *layout)
{
	int end = 0;

	for (size_t i = 0; i < layout->count; i++) {
		struct table_column *column = &layout->columns[i];
		/* A pane has little room for a bar, so its neighbours come closer. */
		const bool tight = layout->canvas->pane &&
				   (column->stretches || (i > 0 && column[-1].stretches));

		column->x = end > 0 ? end + (tight ? 1 : GAP) : 0;
		if (!column->dropped)
			end = column->x + column->width;
	}
	return end;
}

/* A bar gives and takes room first. Otherwise the widest text gives it, and the first text takes
 * it. Numbers are never cut. */
static struct table_column *flexible_column(struct table_layout *layout, bool shrinking)
{
	struct table_column *chosen = NULL;

	for (struct table_column *column = layout->columns;
	     column != layout->columns + layout->count; column++) {
		const int least = column->stretches ? BAR_MIN_WIDTH : TEXT_MIN_WIDTH;

		if (column->dropped || (shrinking && column->width <= least))
			continue;
		if (column->stretches)
			return column;
		if (column->kind == ELEMENT_TEXT &&
		    (!chosen || (shrinking && column->width > chosen->width)))
			chosen = column;
	}
	return chosen;
}

static void fit_columns(struct table_layout *layout)
{
	int spare = layout->canvas->width - place_columns(layout);
	struct table_column *column;

	for (; spare < 0 && (column = flexible_column(layout, true)); spare++)
		column->width--;
	column = layout->canvas->pane ? flexible_column(layout, false) : NULL;
	for (; spare > 0 && column && (column->stretches || column->width < TEXT_AMPLE_WIDTH);
	     spare--)
		column->width++;
	place_columns(layout);
}

/* Where text goes that is `width` columns wide. */
static int aligned_x(const struct table_column *column, int width)
{
	return column->kind == ELEMENT_TEXT ? column->x : column->x + column->width - width;
}

/* Titles on the first line are headings, and so is a first title that stands over names. */
static void draw_titles(const struct table_layout *layout)
{
	struct canvas *canvas = layout->canvas;
	bool any = false;

	for (size_t i = 0; i < layout->count; i++) {
		const struct table_column *column = &layout->columns[i];
		const bool heading = canvas->line == 0 || (i == 0 && column->kind == ELEMENT_TEXT);

		if (column->dropped || !column->title[0])
			continue;
		canvas->put(canvas, aligned_x(column, text_width(column->title)), column->width,
			    heading ? STYLE_HEADING : STYLE_MUTED, column->title);
		any = true;
	}
	canvas->line += any;
}

void table_layout_begin(struct table_layout *layout, struct canvas *canvas,
			const struct report *table)
{
	*layout = (struct table_layout){ .canvas = canvas };
	measure_rows(layout, table);
	fit_columns(layout);
	draw_titles(layout);
}

static void retitle(struct table_layout *layout, const struct row_cells *cells)
{
	bool changed = false;

	for (size_t i = 0; i < cells->count; i++)
		changed |= strcmp(layout->columns[i].title, cells->list[i]->label) != 0;
	if (!changed)
		return;
	for (size_t i = 0; i < layout->count; i++)
		text_copy(layout->columns[i].title, LAYOUT_TITLE_SIZE,
			  i < cells->count ? cells->list[i]->label : "");
	draw_titles(layout);
}

static void draw_bar(struct canvas *canvas, const struct table_column *column,
		     const struct report *bar)
{
	const long full = lround(fmin(fmax(bar->value.number, 0), 100) * column->width / 100);

	for (int i = 0; value_known(bar->value) && i < column->width; i++)
		canvas->put(canvas, column->x + i, 1, i < full ? bar->style : STYLE_BAR_EMPTY,
			    i < full ? canvas->bar_full : canvas->bar_empty);
}

/* Writes nothing left of column `first`. Returns the first column for the next cell. */
static int draw_cell(struct canvas *canvas, const struct table_column *column,
		     const struct report *cell, int first)
{
	char *text = layout_value_text(cell);
	const bool cut = canvas->pane || cell->width > 0;
	const int width =
		cut && text_width(text) > column->width ? column->width : text_width(text);
	const int x = larger(aligned_x(column, width), first);

	canvas->put(canvas, x, width, value_known(cell->value) ? cell->style : STYLE_MUTED, text);
	free(text);
	return x + width + 1;
}

/* It starts where the numbers would, or further left if it would not fit. */
static void draw_reason(struct canvas *canvas, const struct table_column *column,
			enum quality reason, int first)
{
	const char *text = quality_label(reason);
	const int last = canvas->width - text_width(text);

	canvas->put(canvas, larger(column->x < last ? column->x : last, first), INT_MAX,
		    STYLE_MUTED, text);
}

void table_layout_draw_row(struct table_layout *layout, const struct report *row)
{
	struct row_cells cells = { 0 };
	int first = 0;

	layout_visit(row, collect_cells, &cells);
	retitle(layout, &cells);
	for (size_t i = 0; i < cells.count; i++) {
		const struct table_column *column = &layout->columns[i];

		if (column->dropped)
			continue;
		if (!value_known(row->value) && column->kind != ELEMENT_TEXT) {
			draw_reason(layout->canvas, column, row->value.quality, first);
			break;
		}
		if (column->kind == ELEMENT_BAR)
			draw_bar(layout->canvas, column, cells.list[i]);
		else
			first = draw_cell(layout->canvas, column, cells.list[i], first);
	}
	layout->canvas->line++;
}
