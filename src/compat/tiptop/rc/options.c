/* Translates <options> into an [options] section. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/ini.h"
#include "stalltop/base/text.h"
#include "stalltop/model/demand.h"
#include "translate.h"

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
		writer_warn(writer, element, "%s cannot be %g; using %g", option->name, number,
			    allowed);
	if (option->kind != KIND_LIMIT || number > 0)
		fprintf(writer->out, "%s = %.10g\n", option->key, allowed);
}

static void write_name(struct rc_writer *writer, const struct element *element, const char *key,
		       const char *name)
{
	char *clean = text_clean(name, strlen(name));
	char *quoted = strlen(clean) < FILTER_NAME_SIZE ? ini_quote(clean) : NULL;

	if (quoted)
		fprintf(writer->out, "%s = %s\n", key, quoted);
	else
		writer_skip(writer, element, "name", "its value is too long, or cannot be quoted");
	free(quoted);
	free(clean);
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

void tiptoprc_translate_options(struct rc_writer *writer, const struct element *root)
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
