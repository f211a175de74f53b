#include "names.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/memory.h"

static size_t index_of(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(names[i], name) == 0)
			return i;
	return NAME_NONE;
}

size_t name_list_add(struct name_list *list, const char *name)
{
	*ARRAY_PUSH(list->names, list->count) = name;
	return list->count - 1;
}

static void move_last(void *array, size_t count, size_t size, size_t index)
{
	char *place = (char *)array + index * size;
	const size_t between = (count - 1 - index) * size;
	void *last = memcpy(xcalloc(1, size), place + between, size);

	memmove(place + size, place, between);
	memcpy(place, last, size);
	free(last);
}

void name_list_move_last(struct name_list *list, void *array, size_t size, size_t index)
{
	move_last(list->names, list->count, ELEMENT_SIZE(list->names), index);
	move_last(array, list->count, size, index);
}

size_t name_list_index(const struct name_list *list, const char *name)
{
	return index_of(list->names, list->count, name);
}

size_t name_list_find(const struct name_list *list, const char *name, const char *kind,
		      struct error *err)
{
	return names_find(list->names, list->count, name, kind, err);
}

size_t names_find(const char *const *names, size_t count, const char *name, const char *kind,
		  struct error *err)
{
	const size_t index = index_of(names, count, name);
	struct suggestion suggestion = { .typed = name };

	if (index != NAME_NONE)
		return index;
	for (size_t i = 0; i < count; i++)
		suggestion_offer(&suggestion, names[i]);
	names_fail(&suggestion, kind, err);
	return NAME_NONE;
}

int names_fail(const struct suggestion *suggestion, const char *kind, struct error *err)
{
	if (!suggestion->best)
		return error_set(err, -EINVAL, "unknown %s '%.96s'", kind, suggestion->typed);
	return error_set(err, -EINVAL, "unknown %s '%.96s'; did you mean '%s'?", kind,
			 suggestion->typed, suggestion->best);
}
