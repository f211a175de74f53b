/* Writes a report to a stream, as plain text or as one line of JSON. */
#include <json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/report/canvas.h"
#include "stalltop/report/script_format.h"
#include "stalltop/report/wrap.h"

/* The schema changes only when a key is removed or takes another meaning. */
#define SCHEMA 1

#define JSON_STYLE (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

struct stream_canvas {
	struct canvas canvas;
	FILE *out;
	int line, x;  /* The position that the output has reached. */
	char *buffer; /* Reused for each piece of text. */
};

static void end_lines(struct stream_canvas *stream)
{
	for (; stream->line < stream->canvas.line; stream->line++) {
		fputc('\n', stream->out);
		stream->x = 0;
	}
}

static void put(struct canvas *canvas, int x, int room, enum report_style style, const char *text)
{
	struct stream_canvas *stream = (struct stream_canvas *)canvas;
	const size_t size = strlen(text) + 1;

	(void)style;
	/* Padding is written only before text, so that no line ends in blanks. */
	if (text[strspn(text, " ")] == '\0')
		return;
	end_lines(stream);

	const size_t gap = x > stream->x ? (size_t)(x - stream->x) : 0;

	stream->buffer = xreallocarray(stream->buffer, gap + size, 1);
	memset(stream->buffer, ' ', gap);
	stream->x = x + text_fit(stream->buffer + gap, size, text, room);
	fputs(stream->buffer, stream->out);
}

/* To json-c, a NULL object is null. */
static struct json_object *convert(const struct report *element);

/* A key that is used twice keeps its first place and its last value. Keys are not copied,
 * since the report outlives the JSON. */
static void add_members(struct json_object *container, const struct report *parent)
{
	for (const struct report *member = parent->first; member; member = member->next) {
		if (!member->key)
			add_members(container, member);
		else if (json_object_is_type(container, json_type_array))
			json_object_array_add(container, convert(member));
		else
			json_object_object_add_ex(container, member->key, convert(member),
						  JSON_C_OBJECT_KEY_IS_CONSTANT);
	}
}

/* A json-c serializer that builds, writes and frees one member at a time. */
static int write_generated(struct json_object *array, struct printbuf *out, int level, int style)
{
	const struct generated_members *members = json_object_get_userdata(array);

	(void)level;
	printbuf_strappend(out, "[");
	for (size_t i = 0; i < members->count; i++) {
		struct report *scratch = report_new();

		members->add(scratch, members->subject, i);

		struct json_object *member = convert(scratch->first);
		size_t length;
		const char *text = json_object_to_json_string_length(member, style, &length);

		printbuf_memappend(out, ",", i > 0);
		printbuf_memappend(out, text, (int)length);
		json_object_put(member);
		report_free(scratch);
	}
	return printbuf_strappend(out, "]");
}

static struct json_object *convert(const struct report *element)
{
	const double number = element->value.number;
	char text[NUMBER_TEXT_SIZE];

	if (element->kind < ELEMENT_TEXT) {
		struct json_object *container =
			element->array ? json_object_new_array() : json_object_new_object();

		if (element->generated)
			json_object_set_serializer(container, write_generated,
						   (void *)element->generated, NULL);
		else
			add_members(container, element);
		return container;
	}
	if (!value_known(element->value))
		return NULL;
	if (element->kind == ELEMENT_TEXT)
		return json_object_new_string(element->text);
	if (element->kind == ELEMENT_FLAG)
		return json_object_new_boolean(number != 0);
	if (element->kind == ELEMENT_INTEGER)
		return json_object_new_int64(element->integer);
	/* From 100,000 on, the usual form has six digits too, and needs no exponent. */
	if (!element->precise || fabs(number) >= 1e5)
		return json_object_new_double_s(number, script_format_number(number, text));
	snprintf(text, sizeof(text), "%.6g", number);
	return json_object_new_double_s(number, text);
}

void report_write(FILE *out, const struct report *report, enum report_format format)
{
	if (format == REPORT_JSON) {
		struct json_object *document = json_object_new_object();

		json_object_object_add(document, "schema", json_object_new_int(SCHEMA));
		add_members(document, report);
		fprintf(out, "%s\n", json_object_to_json_string_ext(document, JSON_STYLE));
		json_object_put(document);
		return;
	}

	const bool utf8 = text_locale_is_utf8();
	struct stream_canvas stream = {
		.canvas = { .put = put,
			    .width = WRAP_COLUMNS,
			    .bullet = "  - ",
			    .bar_full = utf8 ? "█" : "#",
			    .bar_empty = utf8 ? "·" : "." },
		.out = out,
	};

	canvas_draw(&stream.canvas, report);
	end_lines(&stream);
	free(stream.buffer);
}
