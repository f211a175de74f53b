/* Writes the INI text of a translation, and gives out its IDs. */
#include "writer.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define MAX_TEXT_BYTES 1000
#define MAX_STEM_BYTES 14 /* Two of them, a prefix and a number fit in a section's name. */

bool element_is(const struct element *element, const char *name)
{
	return strcasecmp(element->name, name) == 0;
}

const char *element_get(const struct element *element, const char *name, const char *fallback)
{
	for (const char **pair = element->attributes; *pair; pair += 2)
		if (strcasecmp(pair[0], name) == 0)
			return pair[1];
	return fallback;
}

int element_require(const struct element *element, const char *const *names, struct error *err)
{
	for (; *names; names++)
		if (!*element_get(element, *names, ""))
			return error_set(err, -EINVAL, "it has no %s", *names);
	return 0;
}

static const char *clean(struct rc_writer *writer, const char *text)
{
	return text_clean_in(&writer->arena, text, strlen(text));
}

void writer_comment(struct rc_writer *writer, const struct element *element)
{
	fprintf(writer->out, "# <%s", clean(writer, element->name));
	for (const char **pair = element->attributes; *pair; pair += 2)
		fprintf(writer->out, " %s=\"%s\"", clean(writer, pair[0]), clean(writer, pair[1]));
	fputs(element->children ? ">\n" : "/>\n", writer->out);
	for (const struct element *child = element->children; child; child = child->next)
		writer_comment(writer, child);
}

void writer_warn(struct rc_writer *writer, const struct element *element, const char *format, ...)
{
	struct error cause;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause.message, sizeof(cause.message), format, arguments);
	va_end(arguments);

	char *raw = xasprintf("%s:%lu: %s", writer->path, element->line, cause.message);
	char *message = text_clean(raw, strlen(raw));

	notes_add(writer->warnings, writer->warning_arena, "element_skipped", "%s", message);
	fprintf(writer->out, "# %s\n", message);
	free(message);
	free(raw);
}

void writer_skip(struct rc_writer *writer, const struct element *element, const char *label,
		 const char *cause)
{
	const char *name = element_get(element, label, "");

	writer_warn(writer, element, "%s '%.60s' is skipped: %s", element->name,
		    name + strspn(name, " "), cause);
	writer_comment(writer, element);
}

void writer_text(struct rc_writer *writer, const char *key, const char *text)
{
	char *words = text_clean(text, MAX_TEXT_BYTES);

	fprintf(writer->out, "%s =", key);
	/* A semicolon after a blank would start a comment. */
	for (char *rest = NULL, *word = strtok_r(words, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest))
		fprintf(writer->out, "%s%s", *word == ';' ? "" : " ", word);
	fputc('\n', writer->out);
	free(words);
}

void writer_quoted(struct rc_writer *writer, const char *key, const char *text)
{
	fprintf(writer->out, "%s = \"", key);
	for (const char *at = text_clean_in(&writer->arena, text, MAX_TEXT_BYTES); *at; at++)
		fprintf(writer->out, "%s%c", strchr(";#\\", *at) ? "\\" : "", *at);
	fputs("\"\n", writer->out);
}

/* " %MIS/I" gives "mis_i_pct". */
static const char *stem_of(struct arena *arena, const char *text)
{
	char stem[MAX_STEM_BYTES + 1] = "";
	const char *unit = strchr(text, '%') ? "_pct" : "";
	size_t length = 0;

	for (const char *at = text; *at && length + strlen(unit) < MAX_STEM_BYTES; at++) {
		if (isascii(*at) && isalnum((unsigned char)*at))
			stem[length++] = (char)tolower((unsigned char)*at);
		else if (length > 0 && stem[length - 1] != '_')
			stem[length++] = '_';
	}
	if (length > 0 && stem[length - 1] == '_')
		stem[--length] = '\0';
	return arena_printf(arena, "%s%s", length > 0 ? stem : "unnamed", unit);
}

static bool is_taken(const struct rc_writer *writer, const char *id)
{
	for (size_t i = 0; i < writer->id_count; i++)
		if (strcmp(writer->ids[i], id) == 0)
			return true;
	return false;
}

const char *writer_new_id(struct rc_writer *writer, const char *prefix, const char *text)
{
	const char *stem = stem_of(&writer->arena, text);
	const char *first = arena_printf(&writer->arena, "%s%s%s", prefix,
					 *prefix || isalpha(*stem) ? "" : "s", stem);
	const char *id = first;

	for (unsigned number = 2; is_taken(writer, id); number++)
		id = arena_printf(&writer->arena, "%s_%u", first, number);
	*ARRAY_PUSH(writer->ids, writer->id_count) = id;
	return id;
}
