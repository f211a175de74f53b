/* Walks a .tiptoprc, translates its options, and writes the INI text and the warnings. */
#include "tiptoprc.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/ini.h"
#include "stalltop/base/text.h"
#include "stalltop/model/demand.h"

#define MAX_SCREENS 32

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

static const char *clean(struct rc_writer *writer, const char *text)
{
	return text_clean_in(writer->arena, text, strlen(text));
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

/* Adds a warning, and also writes it as a comment. */
static void write_warning(struct rc_writer *writer, const struct element *element,
			  const char *cause)
{
	const char *message = clean(writer, arena_printf(writer->arena, "%s:%lu: %s", writer->path,
							 element->line, cause));

	notes_add(writer->warnings, writer->arena, "element_skipped", "%s", message);
	fprintf(writer->out, "# %s\n", message);
}

void writer_skip(struct rc_writer *writer, const struct element *element, const char *label,
		 const char *cause)
{
	const char *name = element_get(element, label, "");

	write_warning(writer, element,
		      arena_printf(writer->arena, "%s '%.60s' is skipped: %s", element->name,
				   name + strspn(name, " "), cause));
	writer_comment(writer, element);
}

enum rc_option_kind {
	KIND_FLAG,
	KIND_NUMBER,
	KIND_INTEGER,
	KIND_LIMIT, /* An integer, of which 0 is no limit. */
	KIND_NAME
};

static const struct known_option {
	const char *name, *key;
	enum rc_option_kind kind;
	double min, max;
} known[] = {
	{ "delay", "delay", KIND_NUMBER, INTERVAL_MIN_S, INTERVAL_MAX_S },
	{ "cpu_threshold", "cpu-min", KIND_NUMBER, 0, IDLE_BELOW_MAX_PCT },
	{ "max_iter", "iterations", KIND_LIMIT, 0, INT_MAX },
	{ "watch_uid", "user", KIND_INTEGER, 0, UINT32_MAX - 1 },
	{ "watch_name", "watch", .kind = KIND_NAME },
	{ "idle", "idle", .kind = KIND_FLAG },
	{ "sticky", "sticky", .kind = KIND_FLAG },
	{ "show_cmdline", "command-lines", .kind = KIND_FLAG },
	{ "show_epoch", "epoch", .kind = KIND_FLAG },
	{ "show_kernel", "kernel", .kind = KIND_FLAG },
	{ "show_threads", "threads", .kind = KIND_FLAG },
	{ "show_timestamp", "timestamp", .kind = KIND_FLAG },
	{ "show_user", "user-column", .kind = KIND_FLAG },
};

static void write_number(struct rc_writer *writer, const struct element *element,
			 const struct known_option *option, double number)
{
	const double allowed = fmin(fmax(number, option->min), option->max);

	if (option->kind != KIND_NUMBER && (allowed != number || number != floor(number))) {
		writer_skip(writer, element, "name", "its value is out of range");
		return;
	}
	if (allowed != number)
		write_warning(writer, element,
			      arena_printf(writer->arena, "%s cannot be %g; using %g", option->name,
					   number, allowed));
	if (option->kind != KIND_LIMIT || number > 0)
		fprintf(writer->out, "%s = %.10g\n", option->key, allowed);
}

static void write_name(struct rc_writer *writer, const struct element *element, const char *key,
		       const char *name)
{
	const char *safe = clean(writer, name);
	char *quoted = strlen(safe) < FILTER_NAME_SIZE ? ini_quote(safe) : NULL;

	if (quoted)
		fprintf(writer->out, "%s = %s\n", key, quoted);
	else
		writer_skip(writer, element, "name", "its value is too long, or cannot be quoted");
	free(quoted);
}

static void write_option(struct rc_writer *writer, const struct element *element,
			 const struct known_option *option)
{
	const char *value = element_get(element, "value", "");
	struct error ambiguity;
	double number;

	if (!value[strspn(value, " ")])
		writer_skip(writer, element, "name", "it has no value");
	else if (option->kind == KIND_NAME)
		write_name(writer, element, option->key, value);
	else if (text_check_comma(value, &ambiguity) < 0)
		writer_skip(writer, element, "name", ambiguity.message);
	else if (!text_to_number(value, &number))
		writer_skip(writer, element, "name", "its value is not a number");
	else if (option->kind == KIND_FLAG)
		fprintf(writer->out, "%s = %s\n", option->key, number != 0 ? "yes" : "no");
	else
		write_number(writer, element, option, number);
}

/* The last mention of an option counts. What tiptop does not read is ignored here too. */
static void choose(struct rc_writer *writer, const struct element *element,
		   const struct element **chosen)
{
	for (size_t i = 0; i < ARRAY_LENGTH(known) && element_is(element, "option"); i++) {
		if (strcasecmp(element_get(element, "name", ""), known[i].name) == 0) {
			if (chosen[i])
				writer_comment(writer, chosen[i]);
			chosen[i] = element;
			return;
		}
	}
	writer_comment(writer, element);
}

static void translate_options(struct rc_writer *writer, const struct element *root)
{
	const struct element *chosen[ARRAY_LENGTH(known)] = { 0 };

	fputs("[options]\n", writer->out);
	for (const struct element *group = root->children; group; group = group->next)
		for (const struct element *child = group->children;
		     child && element_is(group, "options"); child = child->next)
			choose(writer, child, chosen);
	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		if (chosen[i])
			write_option(writer, chosen[i], &known[i]);
}

/* In tiptop, a screen that is named like a built-in one does not replace it. */
static void reserve_ids(struct rc_writer *writer)
{
	struct ini_file builtin = { 0 };
	struct error impossible;

	ini_parse_embedded(&builtin, writer->arena, "data/screens.ini", &impossible);
	for (const struct ini_section *section = builtin.sections; section; section = section->next)
		if (strcmp(section->kind, "screen") == 0)
			*ARRAY_PUSH(writer->ids, writer->id_count) = section->name;
	*ARRAY_PUSH(writer->ids, writer->id_count) = "tiptop_default";
	*ARRAY_PUSH(writer->ids, writer->id_count) = "tiptop_branch";
}

static void translate_screens(struct rc_writer *writer, const struct element *root,
			      const struct core_type *cpu)
{
	const char *excess =
		arena_printf(writer->arena, "a file is limited to %d screens", MAX_SCREENS);
	unsigned screens = 0;

	for (const struct element *child = root->children; child; child = child->next) {
		if (element_is(child, "options"))
			continue;
		if (!element_is(child, "screen"))
			writer_comment(writer, child);
		else if (++screens > MAX_SCREENS)
			writer_skip(writer, child, "name", excess);
		else
			tiptoprc_translate_screen(writer, child, cpu);
	}
}

char *tiptoprc_translate(const struct textfile *file, const struct core_type *cpu,
			 struct notes *warnings, struct arena *arena, struct error *err)
{
	struct rc_writer writer = { .path = file->name, .warnings = warnings, .arena = arena };
	const struct element *root = xml_parse(arena, file, err);
	char *text = NULL;
	size_t length;

	if (root && element_is(root, "tiptop")) {
		writer.out = xopen_memstream(&text, &length);
		reserve_ids(&writer);
		translate_options(&writer, root);
		translate_screens(&writer, root, cpu);
		fclose(writer.out);
	} else if (root) {
		error_set(err, -EINVAL, "%s:%lu: expected <tiptop>, not <%.40s>", file->name,
			  root->line, root->name);
	}
	free(writer.ids);
	return text;
}
