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
#define BAR_MIN_WIDTH 4
#define BAR_USUAL_WIDTH 30
#define NARROW_PANE 70 /* Below this width, optional columns are left out. */

struct cells {
	const struct report *list[GRID_MAX_COLUMNS];
	size_t count;
};

static void collect_cells(void *context, const struct report *element)
{
	struct cells *cells = context;

	if (element->kind >= ELEMENT_TEXT && cells->count < GRID_MAX_COLUMNS)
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
	struct grid *grid = context;
	const bool narrow = grid->canvas->pane && grid->canvas->width < NARROW_PANE;
	struct cells cells = { 0 };

	if (element->kind == ELEMENT_ROW)
		layout_visit(element, collect_cells, &cells);
	for (size_t i = 0; i < cells.count; i++) {
		const struct report *cell = cells.list[i];
		struct grid_column *column = &grid->columns[i];

		if (i == grid->count) {
			column->kind = cell->kind;
			column->stretches = cell->kind == ELEMENT_BAR && cell->width == 0;
			column->dropped = cell->optional && narrow;
			text_copy(column->title, sizeof(column->title), cell->label);
			grid->count++;
		}
		column->width = larger(column->width, text_width(cell->label));
		column->width = larger(column->width, cell_width(cell));
	}
	layout_visit(element, measure_rows, grid);
}

/* Returns the width of the table. */
static int place_columns(struct grid *grid)
{
	int end = 0;

	for (size_t i = 0; i < grid->count; i++) {
		struct grid_column *column = &grid->columns[i];
		/* A pane has little room for a bar, so its neighbours come closer. */
		const bool tight = grid->canvas->pane &&
				   (column->stretches || (i > 0 && column[-1].stretches));

		column->x = end > 0 ? end + (tight ? 1 : GAP) : 0;
		if (!column->dropped)
			end = column->x + column->width;
	}
	return end;
}

/* A bar gives and takes room first, and then the widest text. Numbers are never cut. */
static struct grid_column *flexible_column(struct grid *grid, bool shrinking)
{
	struct grid_column *widest = NULL;

	for (struct grid_column *column = grid->columns; column != grid->columns + grid->count;
	     column++) {
		const int least = column->stretches ? BAR_MIN_WIDTH : TEXT_MIN_WIDTH;

		if (column->dropped || (shrinking && column->width <= least))
			continue;
		if (column->stretches)
			return column;
		if (column->kind == ELEMENT_TEXT && (!widest || column->width > widest->width))
			widest = column;
	}
	return widest;
}

static void fit_columns(struct grid *grid)
{
	int spare = grid->canvas->width - place_columns(grid);
	struct grid_column *column;

	for (; spare < 0 && (column = flexible_column(grid, true)); spare++)
		column->width--;
	if (spare > 0 && grid->canvas->pane && (column = flexible_column(grid, false)))
		column->width += spare;
	place_columns(grid);
}

/* Where text goes that is `width` columns wide. */
static int aligned_x(const struct grid_column *column, int width)
{
	return column->kind == ELEMENT_TEXT ? column->x : column->x + column->width - width;
}

/* The first title doubles as the heading of the table, if it is that of names. */
static void draw_titles(const struct grid *grid)
{
	struct canvas *canvas = grid->canvas;
	bool any = false;

	for (size_t i = 0; i < grid->count; i++) {
		const struct grid_column *column = &grid->columns[i];
		const bool heading = i == 0 && column->kind == ELEMENT_TEXT;

		if (column->dropped || !column->title[0])
			continue;
		canvas->put(canvas, aligned_x(column, text_width(column->title)), column->width,
			    heading ? STYLE_HEADING : STYLE_MUTED, column->title);
		any = true;
	}
	canvas->line += any;
}

void grid_begin(struct grid *grid, struct canvas *canvas, const struct report *table)
{
	*grid = (struct grid){ .canvas = canvas };
	measure_rows(grid, table);
	fit_columns(grid);
	draw_titles(grid);
}

static void retitle(struct grid *grid, const struct cells *cells)
{
	bool changed = false;

	for (size_t i = 0; i < cells->count; i++)
		changed |= strcmp(grid->columns[i].title, cells->list[i]->label) != 0;
	if (!changed)
		return;
	for (size_t i = 0; i < grid->count; i++)
		text_copy(grid->columns[i].title, GRID_TITLE_SIZE,
			  i < cells->count ? cells->list[i]->label : "");
	draw_titles(grid);
}

static void draw_bar(struct canvas *canvas, const struct grid_column *column,
		     const struct report *bar)
{
	const long full = lround(fmin(fmax(bar->value.number, 0), 100) * column->width / 100);

	for (int i = 0; value_known(bar->value) && i < column->width; i++)
		canvas->put(canvas, column->x + i, 1, i < full ? bar->style : STYLE_BAR_EMPTY,
			    i < full ? canvas->bar_full : canvas->bar_empty);
}

/* Writes nothing left of column `first`. Returns the first column for the next cell. */
static int draw_cell(struct canvas *canvas, const struct grid_column *column,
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
static void draw_reason(struct canvas *canvas, const struct grid_column *column,
			enum quality reason, int first)
{
	const char *text = quality_label(reason);
	const int last = canvas->width - text_width(text);

	canvas->put(canvas, larger(column->x < last ? column->x : last, first), INT_MAX,
		    STYLE_MUTED, text);
}

void grid_draw_row(struct grid *grid, const struct report *row)
{
	struct cells cells = { 0 };
	int first = 0;

	layout_visit(row, collect_cells, &cells);
	retitle(grid, &cells);
	for (size_t i = 0; i < cells.count; i++) {
		const struct grid_column *column = &grid->columns[i];

		if (column->dropped)
			continue;
		if (!value_known(row->value) && column->kind != ELEMENT_TEXT) {
			draw_reason(grid->canvas, column, row->value.quality, first);
			break;
		}
		if (column->kind == ELEMENT_BAR)
			draw_bar(grid->canvas, column, cells.list[i]);
		else
			first = draw_cell(grid->canvas, column, cells.list[i], first);
	}
	grid->canvas->line++;
}
