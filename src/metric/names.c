/* A hash table of names, and the errors that suggest the nearest name. */
#include "names.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"

#define MAX_LISTED_CHOICES 16

size_t names_index(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(names[i], name) == 0)
			return i;
	return NAME_NONE;
}

/* The slot that has the name, or else the empty one that it would get. */
static size_t *slot_for(const struct name_list *list, const char *name)
{
	size_t at = 0;

	for (const char *letter = name; *letter; letter++)
		at = at * 131 + (size_t)tolower((unsigned char)*letter);
	/* Spreads names that differ only in their last letter. */
	at = (size_t)(at * UINT64_C(0x9e3779b97f4a7c15) >> 32);
	for (;; at++) {
		size_t *slot = &list->slots[at % list->slot_count];

		if (*slot == 0 || strcasecmp(list->names[*slot - 1], name) == 0)
			return slot;
	}
}

static void enter(struct name_list *list, size_t index)
{
	size_t *slot = slot_for(list, list->names[index]);

	if (*slot == 0)
		*slot = index + 1;
}

static void enter_all(struct name_list *list)
{
	free(list->slots);
	list->slot_count = 4 * list->count;
	list->slots = xcalloc(list->slot_count, sizeof(*list->slots));
	for (size_t i = 0; i < list->count; i++)
		enter(list, i);
}

size_t name_list_add(struct name_list *list, const char *name)
{
	*ARRAY_PUSH(list->names, list->count) = name;
	if (2 * list->count > list->slot_count)
		enter_all(list);
	else
		enter(list, list->count - 1);
	return list->count - 1;
}

void name_list_release(const struct name_list *list)
{
	free(list->names);
	free(list->slots);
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
	enter_all(list);
}

size_t name_list_index(const struct name_list *list, const char *name)
{
	const size_t entry = list->count ? *slot_for(list, name) : 0;

	return entry ? entry - 1 : NAME_NONE;
}

size_t name_list_find(const struct name_list *list, const char *name, const char *kind,
		      struct error *err)
{
	const size_t index = name_list_index(list, name);

	return index != NAME_NONE ? index : names_find(list->names, list->count, name, kind, err);
}

static void list_choices(const char *const *names, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		const size_t used = strlen(err->message);

		snprintf(err->message + used, sizeof(err->message) - used, "%s%s%s",
			 i == 0 ? " (choose from " : ", ", names[i], i + 1 == count ? ")" : "");
	}
}

size_t names_find(const char *const *names, size_t count, const char *name, const char *kind,
		  struct error *err)
{
	const size_t index = names_index(names, count, name);
	struct suggestion suggestion = { .typed = name };

	if (index != NAME_NONE)
		return index;
	for (size_t i = 0; i < count; i++)
		suggestion_offer(&suggestion, names[i]);
	suggestion_fail(&suggestion, kind, err);
	if (!suggestion.best && count <= MAX_LISTED_CHOICES)
		list_choices(names, count, err);
	return NAME_NONE;
}
