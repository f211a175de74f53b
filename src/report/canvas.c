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
#define VALUE_TEXT_SIZE 512 /* Enough for every digit of the largest double, and a unit. */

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

/* Returns `element` or the next one after it that is not hidden, or NULL. */
static const struct report *visible(const struct report *element)
{
	while (element && element->hidden)
		element = element->next;
	return element;
}

/* Returns what people read for a value, with its mark and its unit. */
static const char *value_text(const struct report *element, char buffer[static VALUE_TEXT_SIZE])
{
	const struct value value = element->value;

	if (element->shown)
		return element->shown;
	if (element->kind == ELEMENT_TEXT)
		return element->text ? element->text : "";
	if (!value_known(value))
		return "-";
	if (element->kind == ELEMENT_FLAG)
		return value.number != 0 ? "on" : "off";
	if (element->kind == ELEMENT_INTEGER)
		snprintf(buffer, VALUE_TEXT_SIZE, "%" PRId64, element->integer);
	else if (element->decimals > 0)
		snprintf(buffer, VALUE_TEXT_SIZE, "%s%.*f", value_mark(value), element->decimals,
			 value.number);
	else
		value_format(element->format, value, buffer);
	if (element->unit)
		strncat(buffer, element->unit, VALUE_TEXT_SIZE - 1 - strlen(buffer));
	return buffer;
}

static void collect_cells(struct row_cells *cells, const struct report *row)
{
	for (const struct report *at = visible(row->first); at; at = visible(at->next)) {
		if (at->kind >= ELEMENT_TEXT && cells->count < MAX_COLUMNS)
			cells->list[cells->count++] = at;
		else if (at->kind == ELEMENT_GROUP && !at->array)
			collect_cells(cells, at);
	}
}

static int cell_width(const struct report *cell)
{
	if (cell->kind == ELEMENT_BAR)
		return cell->width > 0 ? cell->width : BAR_USUAL_WIDTH;

	char buffer[VALUE_TEXT_SIZE];
	const int width = text_width(value_text(cell, buffer));

	if (cell->kind != ELEMENT_TEXT)
		return MAX(width, NUMBER_MIN_WIDTH);
	return cell->width > 0 ? MIN(cell->width, width) : width;
}

static void measure_rows(struct table_layout *layout, const struct report *element)
{
	const bool narrow = layout->canvas->pane && layout->canvas->width < NARROW_PANE;
	struct row_cells cells = { 0 };

	if (element->kind == ELEMENT_ROW)
		collect_cells(&cells, element);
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
	for (const struct report *at = visible(element->first); at; at = visible(at->next))
		measure_rows(layout, at);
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
	char buffer[VALUE_TEXT_SIZE];
	const char *text = value_text(cell, buffer);
	const bool cut = canvas->pane || cell->width > 0;
	const int whole = text_width(text);
	const int width = cut ? MIN(whole, column->width) : whole;
	const int x = MAX(aligned_x(column, width), first);

	canvas->put(canvas, x, width, value_known(cell->value) ? cell->style : STYLE_MUTED, text);
	return x + width + 1;
}

static void draw_row(struct table_layout *layout, const struct report *row)
{
	struct row_cells cells = { 0 };
	int first = 0;

	collect_cells(&cells, row);
	retitle(layout, &cells);
	for (size_t i = 0; i < cells.count; i++) {
		const struct table_column *column = &layout->columns[i];

		if (column->dropped)
			continue;
		if (!value_known(row->value) && column->kind != ELEMENT_TEXT) {
			/* The reason stands in place of the numbers, or further left if it is long.
			 */
			const char *reason = quality_label(row->value.quality);
			const int last = layout->canvas->width - text_width(reason);

			layout->canvas->put(layout->canvas, MAX(MIN(column->x, last), first),
					    INT_MAX, STYLE_MUTED, reason);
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
	for (const struct report *at = visible(element->first); at; at = visible(at->next))
		if (has_content(at))
			return true;
	return element->generated && element->generated->shown_count > 0;
}

static bool is_field(const struct report *element)
{
	return element->kind == ELEMENT_LINE || element->kind >= ELEMENT_TEXT;
}

/* Returns the column at which the text of fields can start, to the right of every label. */
static int measure_labels(const struct report *element, int indent)
{
	if (is_field(element) && has_content(element)) {
		const int needed = text_width(element->label) + LABEL_GAP;

		return needed <= MAX_INDENT ? MAX(indent, needed) : indent;
	}
	if (element->kind == ELEMENT_ROW || element->width > 0)
		return indent;
	for (const struct report *at = visible(element->first); at; at = visible(at->next))
		indent = measure_labels(at, indent);
	return indent;
}

static void join_values(FILE *stream, const struct report *element)
{
	char buffer[VALUE_TEXT_SIZE];

	if (element->kind >= ELEMENT_TEXT)
		fprintf(stream, "%s%s", ftell(stream) > 0 ? element->label : "",
			value_text(element, buffer));
	for (const struct report *at = visible(element->first); at; at = visible(at->next))
		join_values(stream, at);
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

static void draw_field(const struct flow *flow, const struct report *field)
{
	struct canvas *canvas = flow->canvas;
	const int x = draw_label(flow, field);
	char *text;
	size_t length;
	FILE *stream = xopen_memstream(&text, &length);

	join_values(stream, field);
	fclose(stream);

	char *lines = field->verbatim ? NULL : wrap_text(text, canvas->width - x);

	if (field->verbatim)
		draw_line(canvas, x, field->style, text);
	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
		draw_line(canvas, x, field->style, line);
	free(lines);
	free(text);
}

static void draw(struct flow flow, const struct report *element)
{
	const struct generated_members *generated = element->generated;
	struct table_layout layout;

	if (element->hidden || !has_content(element))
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
	} else if (element->kind == ELEMENT_ROW && flow.layout) {
		draw_row(flow.layout, element);
	}
	for (const struct report *member = element->first; member; member = member->next)
		draw(flow, member);
	for (size_t i = 1; generated && i < generated->shown_count; i++) {
		struct report *scratch = report_new();

		generated->add(scratch, generated->subject, i);
		draw(flow, scratch);
		report_free(scratch);
	}
}

void canvas_draw(struct canvas *canvas, const struct report *report)
{
	draw((struct flow){ .canvas = canvas, .indent = measure_labels(report, 0) }, report);
}
