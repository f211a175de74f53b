/* Builds the tree of a report. */
#include "stalltop/report/report.h"

#include <stdarg.h>

struct report *report_new(void)
{
	struct arena arena = { 0 };
	struct report *report = arena_alloc(&arena, sizeof(*report));

	report->arena = arena_alloc(&arena, sizeof(arena));
	*report->arena = arena;
	return report;
}

void report_free(struct report *report)
{
	/* The arena lives in one of its own blocks, so a copy of it is freed. */
	if (report)
		arena_free(&(struct arena){ report->arena->blocks });
}

static struct report *add(struct report *parent, enum element_kind kind, const char *key,
			  const char *label)
{
	struct report *element = arena_alloc(parent->arena, sizeof(*element));

	element->kind = kind;
	element->key = arena_strdup(parent->arena, key);
	element->label = arena_strdup(parent->arena, label);
	element->style = parent->style;
	element->in_row = parent->in_row || parent->kind == ELEMENT_ROW;
	element->arena = parent->arena;
	*(parent->last ? &parent->last->next : &parent->first) = element;
	parent->last = element;
	return element;
}

struct report *report_object(struct report *parent, const char *key)
{
	return add(parent, ELEMENT_GROUP, key, NULL);
}

struct report *report_array(struct report *parent, const char *key)
{
	struct report *array = report_object(parent, key);

	array->array = true;
	return array;
}

struct report *report_section(struct report *parent, const char *key, const char *heading)
{
	return add(parent, ELEMENT_SECTION, key, heading);
}

struct report *report_line(struct report *parent, const char *key, const char *label)
{
	return add(parent, ELEMENT_LINE, key, label);
}

struct report *report_table(struct report *parent, const char *key)
{
	struct report *table = report_array(parent, key);

	table->kind = ELEMENT_TABLE;
	return table;
}

struct report *report_row(struct report *parent, const char *key)
{
	return add(parent, ELEMENT_ROW, key, NULL);
}

static struct report *add_value(struct report *parent, enum element_kind kind, const char *key,
				const char *label, struct value value)
{
	struct report *element = add(parent, kind, key, label);

	element->value = value;
	element->hidden = !label || (!value_known(value) && !element->in_row);
	return element;
}

static struct value known_if(bool known)
{
	return known ? value_measured(0) : value_absent(QUALITY_UNSUPPORTED);
}

struct report *report_text(struct report *parent, const char *key, const char *label,
			   const char *text)
{
	struct report *element = add_value(parent, ELEMENT_TEXT, key, label, known_if(text));

	element->text = arena_strdup(parent->arena, text);
	return element;
}

struct report *report_flag(struct report *parent, const char *key, const char *label, bool flag)
{
	return add_value(parent, ELEMENT_FLAG, key, label, value_measured(flag));
}

struct report *report_integer(struct report *parent, const char *key, const char *label,
			      int64_t integer, bool known)
{
	struct report *element = add_value(parent, ELEMENT_INTEGER, key, label, known_if(known));

	element->integer = integer;
	return element;
}

struct report *report_metric(struct report *parent, const char *key, const char *label,
			     struct value value, enum number_format format, const char *unit)
{
	struct report *element = add_value(parent, ELEMENT_NUMBER, key, label, value);

	element->format = format;
	element->unit = unit;
	return element;
}

struct report *report_number(struct report *parent, const char *key, const char *label,
			     struct value value, int decimals, const char *unit)
{
	struct report *element = report_metric(parent, key, label, value, FORMAT_INTEGER, unit);

	element->decimals = decimals;
	return element;
}

struct report *report_data(struct report *parent, const char *key, struct value value)
{
	return report_number(parent, key, NULL, value, 0, "");
}

void report_quality(struct report *parent, const char *key, enum quality quality)
{
	if (quality != QUALITY_MEASURED)
		report_text(parent, key, NULL, quality_name(quality));
}

struct report *report_words(struct report *parent, const char *label, const char *format, ...)
{
	struct report *element = report_text(parent, NULL, label, "");
	va_list arguments;

	va_start(arguments, format);
	element->text = arena_vprintf(parent->arena, format, arguments);
	va_end(arguments);
	return element;
}

struct report *report_bar(struct report *row, struct value percent, bool alarming)
{
	struct report *bar = add_value(row, ELEMENT_BAR, NULL, "", percent);

	bar->style = alarming ? STYLE_BAR_ALARM : STYLE_BAR;
	return bar;
}

void report_notes_hiding(struct report *parent, const char *key, const char *label,
			 const struct notes *notes, bool (*hides)(const struct note *note))
{
	struct report *array = report_array(parent, key);

	for (size_t i = 0; i < notes->count; i++) {
		struct report *item = report_text(array, REPORT_ITEM, label, notes->list[i].text);

		item->style = STYLE_NOTE;
		item->hidden |= hides && hides(&notes->list[i]);
	}
}

void report_notes(struct report *parent, const char *key, const char *label,
		  const struct notes *notes)
{
	report_notes_hiding(parent, key, label, notes, NULL);
}

struct report *report_show(struct report *element, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	element->shown = arena_vprintf(element->arena, format, arguments);
	va_end(arguments);
	if (value_mark(element->value)[0])
		element->shown = arena_printf(element->arena, "%s%s", value_mark(element->value),
					      element->shown);
	element->hidden = !element->label;
	return element;
}

void report_generate(struct report *array, struct generated_members members)
{
	array->generated = arena_copy(array->arena, &members, sizeof(members));
	/* The first member that people see stays in the tree, where a table can measure it. */
	if (members.shown_count > 0)
		members.add(array, members.subject, 0);
}
