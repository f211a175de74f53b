/* Lays out a report for people: its tables, fields and paragraphs. */
#include "stalltop/report/canvas.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/text.h"
#include "stalltop/report/wrap.h"
#include "stalltop/view/view.h"

#define GAP 2
#define NUMBER_MIN_WIDTH 6 /* So that a column keeps its place when a number gains a digit. */
#define TEXT_MIN_WIDTH 8
#define TEXT_AMPLE_WIDTH 64 /* Spare room makes text no wider than this. */
#define BAR_MIN_WIDTH 4
#define BAR_USUAL_WIDTH 30
#define NARROW_PANE 70 /* Below this width, optional columns are left out. */

#define LABEL_GAP 2
#define MAX_INDENT 23	  /* A longer label has a line of its own. */
#define MIN_TEXT_WIDTH 28 /* With less room beside the labels, text goes below them. */
#define STACKED_INDENT 2

#define MAX_COLUMNS 8 /* Further cells are left out. */
#define TITLE_SIZE 32

struct table_column {
	enum element_kind kind;
	char title[TITLE_SIZE];
	bool stretches; /* It is a bar without a fixed length. */
	bool dropped;
	int x, width;
};

/* The columns of one table. */
struct table_layout {
	struct canvas *canvas;
	struct table_column columns[MAX_COLUMNS];
	size_t count;
};

struct row_cells {
	const struct report *list[MAX_COLUMNS];
	size_t count;
};

/* What an element inherits from those around it while it is drawn. */
struct flow {
	struct canvas *canvas;
	int indent;		     /* Of the text of fields. */
	struct table_layout *layout; /* Of the table around, or NULL. */
};

/* Calls `visit` for each member of `parent` that is not hidden, generated ones included. */
static void visit_members(const struct report *parent,
			  void (*visit)(void *context, const struct report *member), void *context)
{
	const struct generated_members *generated = parent->generated;

	for (const struct report *member = parent->first; member; member = member->next)
		if (!member->hidden)
			visit(context, member);
	for (size_t i = 0; generated && i < generated->shown_count; i++) {
		struct report *scratch = report_new();

		generated->add(scratch, generated->subject, i);
		visit_members(scratch, visit, context);
		report_free(scratch);
	}
}

/* Returns what people read for a value, with its marks and its unit. The caller frees it. */
static char *value_text(const struct report *element)
{
	const struct value value = element->value;
	char buffer[CELL_TEXT_SIZE];

	if (element->shown)
		return xasprintf("%s%s", value_mark(value), element->shown);
	if (element->kind == ELEMENT_TEXT)
		return xstrdup(element->text ? element->text : "");
	if (!value_known(value))
		return xstrdup(value_format(element->format, value, buffer));
	if (element->kind == ELEMENT_FLAG)
		return xstrdup(value.number != 0 ? "on" : "off");
	if (element->kind == ELEMENT_INTEGER)
		return xasprintf("%" PRId64, element->integer);
	if (element->decimals > 0)
		return xasprintf("%s%.*f%s", value_mark(value), element->decimals, value.number,
				 element->unit);
	return xasprintf("%s%s", value_format(element->format, value, buffer), element->unit);
}

static void collect_cells(void *context, const struct report *element)
{
	struct row_cells *cells = context;

	if (element->kind >= ELEMENT_TEXT && cells->count < MAX_COLUMNS)
		cells->list[cells->count++] = element;
	else if (element->kind == ELEMENT_GROUP && !element->array)
		visit_members(element, collect_cells, cells);
}

static int cell_width(const struct report *cell)
{
	if (cell->kind == ELEMENT_BAR)
		return cell->width > 0 ? cell->width : BAR_USUAL_WIDTH;

	char *text = value_text(cell);
	const int width = text_width(text);

	free(text);
	if (cell->kind != ELEMENT_TEXT)
		return MAX(width, NUMBER_MIN_WIDTH);
	return cell->width > 0 ? MIN(cell->width, width) : width;
}

static void measure_rows(void *context, const struct report *element)
{
	struct table_layout *layout = context;
	const bool narrow = layout->canvas->pane && layout->canvas->width < NARROW_PANE;
	struct row_cells cells = { 0 };

	if (element->kind == ELEMENT_ROW)
		visit_members(element, collect_cells, &cells);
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

		const int width = cell_width(cell), title_width = text_width(cell->label);

		column->width = MAX(column->width, MAX(width, title_width));
	}
	visit_members(element, measure_rows, layout);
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

/* Returns the column to shrink or widen next, or NULL. A bar comes first. Otherwise the widest text
 * shrinks, and the first text widens. Numbers are never cut. */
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

/* Returns where text of `width` columns starts: text is aligned left, and numbers right. */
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

/* A row whose labels differ from the titles above it gets a new line of titles. */
static void retitle(struct table_layout *layout, const struct row_cells *cells)
{
	bool changed = false;

	for (size_t i = 0; i < cells->count; i++)
		changed |= strcmp(layout->columns[i].title, cells->list[i]->label) != 0;
	if (!changed)
		return;
	for (size_t i = 0; i < layout->count; i++)
		text_copy(layout->columns[i].title, TITLE_SIZE,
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
	char *text = value_text(cell);
	const bool cut = canvas->pane || cell->width > 0;
	const int whole = text_width(text);
	const int width = cut ? MIN(whole, column->width) : whole;
	const int x = MAX(aligned_x(column, width), first);

	canvas->put(canvas, x, width, value_known(cell->value) ? cell->style : STYLE_MUTED, text);
	free(text);
	return x + width + 1;
}

/* Says why a row has no numbers. Starts in their place, or further left if it would not fit. */
static void draw_reason(struct canvas *canvas, const struct table_column *column,
			enum quality reason, int first)
{
	const char *text = quality_label(reason);
	const int last = canvas->width - text_width(text);

	canvas->put(canvas, MAX(MIN(column->x, last), first), INT_MAX, STYLE_MUTED, text);
}

static void draw_row(struct table_layout *layout, const struct report *row)
{
	struct row_cells cells = { 0 };
	int first = 0;

	visit_members(row, collect_cells, &cells);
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

static bool has_content(const struct report *element)
{
	if (element->kind >= ELEMENT_TEXT)
		return true;
	for (const struct report *member = element->first; member; member = member->next)
		if (!member->hidden && has_content(member))
			return true;
	return element->generated && element->generated->shown_count > 0;
}

static bool is_field(const struct report *element)
{
	return element->kind == ELEMENT_LINE || element->kind >= ELEMENT_TEXT;
}

static void measure_labels(void *context, const struct report *element)
{
	int *indent = context;

	if (is_field(element) && has_content(element)) {
		const int needed = text_width(element->label) + LABEL_GAP;

		if (needed > *indent && needed <= MAX_INDENT)
			*indent = needed;
	} else if (element->kind != ELEMENT_ROW && element->width == 0 && !element->generated) {
		visit_members(element, measure_labels, context);
	}
}

static void join_values(void *stream, const struct report *element)
{
	if (element->kind < ELEMENT_TEXT) {
		visit_members(element, join_values, stream);
		return;
	}

	char *text = value_text(element);

	fprintf(stream, "%s%s", ftell(stream) > 0 ? element->label : "", text);
	free(text);
}

/* Returns the column at which the field's text starts. */
static int draw_label(const struct flow *flow, const struct report *field)
{
	struct canvas *canvas = flow->canvas;
	const bool beside = canvas->width >= flow->indent + MIN_TEXT_WIDTH;

	if (field->label[0] == '\0')
		return 0;
	if (strcmp(field->label, REPORT_BULLET) == 0) {
		canvas->put(canvas, 0, INT_MAX, STYLE_MUTED, canvas->bullet);
		return text_width(canvas->bullet);
	}
	canvas->put(canvas, 0, INT_MAX, field->style == STYLE_PLAIN ? STYLE_STRONG : STYLE_MUTED,
		    field->label);
	if (!beside || text_width(field->label) >= flow->indent)
		canvas->line++;
	return beside ? flow->indent : STACKED_INDENT;
}

static void draw_line(struct canvas *canvas, int x, enum report_style style, const char *text)
{
	canvas->put(canvas, x, INT_MAX, style, text);
	canvas->line++;
}

static void draw_wrapped(struct canvas *canvas, int x, enum report_style style, const char *text)
{
	char *lines = wrap_text(text, canvas->width - x);

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
		draw_line(canvas, x, style, line);
	free(lines);
}

static void draw_field(const struct flow *flow, const struct report *field)
{
	struct canvas *canvas = flow->canvas;
	const int x = draw_label(flow, field);
	char *text;
	size_t length;
	FILE *stream = xopen_memstream(&text, &length);

	join_values(stream, field);
	fclose(stream);
	if (field->verbatim)
		draw_line(canvas, x, field->style, text);
	else
		draw_wrapped(canvas, x, field->style, text);
	free(text);
}

static void draw(void *context, const struct report *element)
{
	struct flow flow = *(const struct flow *)context;
	struct table_layout layout;

	if (!has_content(element))
		return;
	if (is_field(element)) {
		if (!element->in_row)
			draw_field(&flow, element);
		return;
	}
	if (element->width > 0)
		flow.indent = element->width;
	if (element->kind == ELEMENT_SECTION) {
		flow.canvas->line += flow.canvas->line > 0;
		if (element->label)
			draw_line(flow.canvas, 0, STYLE_HEADING, element->label);
	} else if (element->kind == ELEMENT_TABLE) {
		layout = (struct table_layout){ .canvas = flow.canvas };
		measure_rows(&layout, element);
		fit_columns(&layout);
		draw_titles(&layout);
		flow.layout = &layout;
	} else if (element->kind == ELEMENT_ROW) {
		draw_row(flow.layout, element);
	}
	visit_members(element, draw, &flow);
}

void canvas_draw(struct canvas *canvas, const struct report *report)
{
	struct flow flow = { .canvas = canvas };

	measure_labels(&flow.indent, report);
	draw(&flow, report);
}
