/* Decides which values stand when several files and the command line set options. */
#include "stalltop/cli/assignments.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/ini.h"
#include "stalltop/cli/message.h"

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
	/* Two that come from one place both stay, for the command to judge, unless they are two
	 * ways to set one field. */
	if (later->path == earlier->path && later->for_command == earlier->for_command)
		return !later->cancels && !earlier->cancels &&
		       option_replaces(earlier->option, option) &&
		       option->offset == earlier->option->offset;
	/* --no-threads takes back "view = threads", and no other view. */
	return !later->cancels || (earlier->value && strcasecmp(earlier->value, option->name) == 0);
}

void assignments_append(struct assignments *list, const struct assignment *added)
{
	list->items = xreallocarray(list->items, list->count + 1, sizeof(*list->items));
	list->items[list->count++] = *added;
}

void assignments_add(struct assignments *list, const struct assignment *added)
{
	for (size_t i = list->count; i-- > 0;)
		if (overrides(added, &list->items[i]))
			assignments_remove(list, i);
	assignments_append(list, added);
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
