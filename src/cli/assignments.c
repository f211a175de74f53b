#include "stalltop/cli/assignments.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/ini.h"
#include "stalltop/cli/complain.h"

static bool are_rivals(const char *one, const char *other)
{
	static const char *const rivals[] = { "view threads", "screen columns",
					      "kernel user-only" };

	for (size_t i = 0; i < ARRAY_LENGTH(rivals); i++)
		if (option_is_among(one, rivals[i]) && option_is_among(other, rivals[i]))
			return strcmp(one, other) != 0;
	return false;
}

static bool overrides(const struct assignment *later, const struct assignment *earlier)
{
	const char *name = later->option->name;

	if (strcmp(name, earlier->option->name) == 0) {
		if (later->cancels)
			return true;
		if (strcmp(name, "event") == 0)
			return !earlier->cancels && strcmp(later->value, earlier->value) == 0;
		return earlier->path || earlier->cancels;
	}
	if (!are_rivals(name, earlier->option->name))
		return false;
	/* Rivals side by side both stay, to be judged together, unless they set the same field. */
	if (later->path == earlier->path && later->for_command == earlier->for_command)
		return !later->cancels && later->option->offset == earlier->option->offset;
	/* --no-threads takes back "view = threads", and no other view. */
	return !later->cancels || (earlier->value && strcasecmp(earlier->value, name) == 0);
}

void assignments_add(struct assignments *list, const struct assignment *added)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (!overrides(added, &list->items[i]))
			list->items[kept++] = list->items[i];
	list->count = kept + 1;
	list->items = xreallocarray(list->items, list->count, sizeof(*list->items));
	list->items[kept] = *added;
}

void assignments_add_all(struct assignments *list, const struct assignments *added)
{
	for (size_t i = 0; i < added->count; i++)
		assignments_add(list, &added->items[i]);
}

void assignments_drop_configured(struct assignments *list, const char *names)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++)
		if (!list->items[i].path || !option_is_among(list->items[i].option->name, names))
			list->items[kept++] = list->items[i];
	list->count = kept;
}

const struct assignment *assignments_find(const struct assignments *list, const char *name)
{
	for (size_t i = list->count; i-- > 0;)
		if (strcmp(list->items[i].option->name, name) == 0)
			return &list->items[i];
	return NULL;
}

const struct assignment *assignments_find_configured(const struct assignments *list,
						     const char *names)
{
	for (size_t i = list->count; i-- > 0;) {
		const struct assignment *item = &list->items[i];

		if (item->path && !item->cancels && option_is_among(item->option->name, names))
			return item;
	}
	return NULL;
}

bool assignments_have_rival(const struct assignments *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (are_rivals(list->items[i].option->name, name))
			return true;
	return false;
}

int assignments_apply(const struct assignments *list, struct settings *settings, struct error *err)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct assignment *item = &list->items[i];

		if (!item->cancels && option_apply(item->option, settings, item->value, err) < 0)
			return assignment_blame(item, err);
	}
	return 0;
}

int assignment_read_value(struct assignment *assignment, const char *value, struct error *err)
{
	bool enabled;

	if (assignment->option->argument) {
		assignment->value = value;
		assignment->cancels = value[0] == '\0';
		return 0;
	}
	if (ini_to_boolean(value, &enabled)) {
		assignment->cancels = !enabled;
		return 0;
	}
	return error_set(err, -EINVAL, "%s: expected yes or no, not '%s'", assignment->option->name,
			 excerpt(value).text);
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
