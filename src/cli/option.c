/* Parses and describes the values of options, and decides which of several values takes effect. */
#include "stalltop/cli/option.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/ini.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/message.h"
#include "stalltop/report/wrap.h"

#define HELP_INDENT 27

/* Returns "a, b or c", or "1 to 9", or an empty text. */
static const char *valid_values(struct arena *arena, const struct option_spec *option,
				unsigned choices)
{
	const char *text = "";

	if (option->max > 0)
		return arena_printf(arena, "%.10g to %.10g", option->min, option->max);
	for (unsigned i = 0; option->choice && option->choice(i); i++) {
		const char *joint = option->choice(i + 1) && choices >> (i + 1) ? ", " : " or ";

		if (choices & 1U << i)
			text = arena_printf(arena, "%s%s%s", text, *text ? joint : "",
					    option->choice(i));
	}
	return text;
}

static int refuse(const struct option_spec *option, const char *kind, const char *value,
		  struct error *err)
{
	struct arena arena = { 0 };

	error_set(err, -EINVAL, "expected %s%s, not '%s'", kind,
		  valid_values(&arena, option, OPTION_ALL_CHOICES), excerpt(value).text);
	arena_free(&arena);
	return err->code;
}

int option_parse_flag(const struct option_spec *option, void *field, const char *value,
		      struct error *err)
{
	(void)option, (void)value, (void)err;
	*(bool *)field = true;
	return 0;
}

int option_parse_text(const struct option_spec *option, void *field, const char *value,
		      struct error *err)
{
	(void)option, (void)err;
	*(const char **)field = value;
	return 0;
}

int option_parse_count(const struct option_spec *option, void *field, const char *value,
		       struct error *err)
{
	long long count;

	if (strchr(value, ','))
		return refuse(option, "a whole number without a comma, from ", value, err);
	if (!text_to_integer(value, &count) || (double)count < option->min ||
	    (double)count > option->max)
		return refuse(option, "a whole number from ", value, err);
	*(unsigned long *)field = (unsigned long)count;
	return 0;
}

int option_parse_number(const struct option_spec *option, void *field, const char *value,
			struct error *err)
{
	double number;

	if (text_check_comma(value, err) < 0)
		return err->code;
	if (!text_to_number(value, &number) || number < option->min || number > option->max)
		return refuse(option, "a number from ", value, err);
	*(double *)field = number;
	return 0;
}

/* GCC and Clang store an enum that has no negative member as an unsigned int. */
int option_parse_choice(const struct option_spec *option, void *field, const char *value,
			struct error *err)
{
	for (unsigned i = 0; option->choice(i); i++) {
		if (strcasecmp(value, option->choice(i)) == 0) {
			*(unsigned *)field = i;
			return 0;
		}
	}
	return refuse(option, "", value, err);
}

bool option_is_configurable(const struct option_spec *option)
{
	return option->scope != OPTION_COMMAND_LINE;
}

bool option_can_be_negated(const struct option_spec *option)
{
	return !option->argument && option_is_configurable(option);
}

bool option_replaces(const struct option_spec *option, const struct option_spec *other)
{
	for (size_t i = 0; i < ARRAY_LENGTH(option->replaces); i++)
		if (option->replaces[i] && strcmp(option->replaces[i], other->name) == 0)
			return true;
	return false;
}

void option_write_help(FILE *out, const struct option_spec *option, unsigned choices)
{
	struct arena arena = { 0 };
	const char *valid = valid_values(&arena, option, choices), *help = option->help;
	int used =
		option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

	used += fprintf(out, "--%s %s", option->name, option->argument ? option->argument : "");
	fprintf(out, "%*s", used < HELP_INDENT ? HELP_INDENT - used : 0, "");
	/* A range that ends at INT_MAX only keeps the number from overflowing, and is not shown. */
	if (valid[0] && option->max < INT_MAX)
		help = arena_printf(&arena, "%s (%s)", help, valid);
	wrap_write(out, help, HELP_INDENT);
	arena_free(&arena);
}

static bool overrides(const struct assignment *later, const struct assignment *earlier)
{
	const struct option_spec *option = later->option;

	if (strcmp(option->name, earlier->option->name) == 0) {
		if (later->cancels)
			return true;
		if (option->accumulates)
			return !earlier->cancels && strcmp(later->value, earlier->value) == 0;
		return earlier->path || earlier->cancels;
	}
	if (!option_replaces(option, earlier->option))
		return false;
	/* Two conflicting options from the same place both stay, for the command to refuse, unless
	 * they are two ways to set one field. */
	if (later->path == earlier->path && later->for_command == earlier->for_command)
		return !later->cancels && !earlier->cancels &&
		       option_replaces(earlier->option, option) &&
		       option->offset == earlier->option->offset;
	/* --no-threads cancels "view = threads", and no other view. */
	return !later->cancels || (earlier->value && strcasecmp(earlier->value, option->name) == 0);
}

void assignments_add(struct assignments *list, const struct assignment *added)
{
	for (size_t i = list->count; i-- > 0;)
		if (overrides(added, &list->items[i]))
			assignments_remove(list, i);
	*ARRAY_PUSH(list->items, list->count) = *added;
}

void assignments_add_all(struct assignments *list, const struct assignments *added)
{
	for (size_t i = 0; i < added->count; i++)
		assignments_add(list, &added->items[i]);
}

void assignments_remove(struct assignments *list, size_t index)
{
	struct assignment *gap = &list->items[index];

	memmove(gap, gap + 1, (--list->count - index) * sizeof(*gap));
}

const struct assignment *assignments_find(const struct assignments *list, const char *name)
{
	for (size_t i = list->count; i-- > 0;)
		if (strcmp(list->items[i].option->name, name) == 0)
			return &list->items[i];
	return NULL;
}

int assignment_read_value(struct assignment *assignment, const char *value, struct error *err)
{
	bool yes;

	if (assignment->option->argument) {
		assignment->value = value;
		assignment->cancels = value[0] == '\0';
		return 0;
	}
	if (!ini_to_boolean(value, &yes))
		return error_set(err, -EINVAL, "%s: expected yes or no, not '%s'",
				 assignment->option->name, excerpt(value).text);
	assignment->cancels = !yes;
	return 0;
}

int assignment_blame(const struct assignment *assignment, struct error *err)
{
	if (!assignment->path)
		return error_prefix(err, "--%s", assignment->option->name);
	return error_prefix(err, "%s:%d: %s", assignment->path, assignment->line,
			    assignment->option->name);
}

void assignments_release(struct assignments *list)
{
	free(list->items);
	*list = (struct assignments){ 0 };
}
