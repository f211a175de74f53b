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

static void write_clean(FILE *out, const char *text)
{
	char *clean = text_clean(text, strlen(text));

	fputs(clean, out);
	free(clean);
}

void writer_comment(struct writer *writer, const struct element *element)
{
	fputs("# <", writer->out);
	write_clean(writer->out, element->name);
	for (const char **pair = element->attributes; *pair; pair += 2) {
		fputc(' ', writer->out);
		write_clean(writer->out, pair[0]);
		fputs("=\"", writer->out);
		write_clean(writer->out, pair[1]);
		fputc('"', writer->out);
	}
	fputs(element->children ? ">\n" : "/>\n", writer->out);
	for (const struct element *child = element->children; child; child = child->next)
		writer_comment(writer, child);
}

void writer_warn(struct writer *writer, const struct element *element, const char *format, ...)
{
	struct translation *translation = writer->translation;
	struct error cause;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause.message, sizeof(cause.message), format, arguments);
	va_end(arguments);

	char *raw = xasprintf("%s:%lu: %s", writer->path, element->line, cause.message);
	char *message = text_clean(raw, strlen(raw));

	*ARRAY_PUSH(translation->messages, translation->message_count) = message;
	fprintf(writer->out, "# %s\n", message);
	free(raw);
}

void writer_skip(struct writer *writer, const struct element *element, const char *label,
		 const char *cause)
{
	const char *name = element_get(element, label, "");

	writer_warn(writer, element, "%s '%.60s' is skipped: %s", element->name,
		    name + strspn(name, " "), cause);
	writer_comment(writer, element);
}

void writer_text(struct writer *writer, const char *key, const char *text)
{
	char *clean = text_clean(text, MAX_TEXT_BYTES);

	fprintf(writer->out, "%s =", key);
	/* A semicolon after a blank would start a comment. */
	for (char *rest = NULL, *word = strtok_r(clean, " ", &rest); word;
	     word = strtok_r(NULL, " ", &rest))
		fprintf(writer->out, "%s%s", *word == ';' ? "" : " ", word);
	fputc('\n', writer->out);
	free(clean);
}

void writer_quoted(struct writer *writer, const char *key, const char *text)
{
	char *clean = text_clean(text, MAX_TEXT_BYTES);

	fprintf(writer->out, "%s = \"", key);
	for (const char *at = clean; *at; at++)
		fprintf(writer->out, "%s%c", strchr(";#\\", *at) ? "\\" : "", *at);
	fputs("\"\n", writer->out);
	free(clean);
}

/* " %MIS/I" gives "mis_i_pct". */
static char *stem_of(const char *text)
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
	return xasprintf("%s%s", length > 0 ? stem : "unnamed", unit);
}

static bool is_taken(const struct writer *writer, const char *id)
{
	for (size_t i = 0; i < writer->id_count; i++)
		if (strcmp(writer->ids[i], id) == 0)
			return true;
	return false;
}

const char *writer_new_id(struct writer *writer, const char *prefix, const char *text)
{
	char *stem = stem_of(text);
	char *id = xasprintf("%s%s%s", prefix, *prefix || isalpha(*stem) ? "" : "s", stem);

	free(stem);
	stem = xstrdup(id);
	for (unsigned number = 2; is_taken(writer, id); number++) {
		free(id);
		id = xasprintf("%s_%u", stem, number);
	}

	const char *kept = arena_strdup(&writer->arena, id);

	*ARRAY_PUSH(writer->ids, writer->id_count) = kept;
	free(id);
	free(stem);
	return kept;
}
