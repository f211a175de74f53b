/* Lays out the sections, fields and paragraphs of a report. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "layout.h"
#include "stalltop/base/text.h"
#include "stalltop/report/wrap.h"
#include "stalltop/view/view.h"

#define LABEL_GAP 2
#define MAX_INDENT 23	  /* A longer label has a line of its own. */
#define MIN_TEXT_WIDTH 28 /* With less room beside the labels, text goes below them. */
#define STACKED_INDENT 2

struct flow {
	struct canvas *canvas;
	int indent;		     /* Of the text of fields. */
	struct table_layout *layout; /* Of the table around, or NULL. */
};

void layout_visit(const struct report *parent,
		  void (*visit)(void *context, const struct report *member), void *context)
{
	const struct generated_members *generated = parent->generated;

	for (const struct report *member = parent->first; member; member = member->next)
		if (!member->hidden)
			visit(context, member);
	for (size_t i = 0; generated && i < generated->shown_count; i++) {
		struct report *scratch = report_new();

		generated->add(scratch, generated->subject, i);
		layout_visit(scratch, visit, context);
		report_free(scratch);
	}
}

char *layout_value_text(const struct report *element)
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
		layout_visit(element, measure_labels, context);
	}
}

static void join_values(void *stream, const struct report *element)
{
	if (element->kind < ELEMENT_TEXT) {
		layout_visit(element, join_values, stream);
		return;
	}

	char *text = layout_value_text(element);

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
		table_layout_begin(&layout, flow.canvas, element);
		flow.layout = &layout;
	} else if (element->kind == ELEMENT_ROW) {
		table_layout_draw_row(flow.layout, element);
	}
	layout_visit(element, draw, &flow);
}

void canvas_draw(struct canvas *canvas, const struct report *report)
{
	struct flow flow = { .canvas = canvas };

	measure_labels(&flow.indent, report);
	draw(&flow, report);
}
