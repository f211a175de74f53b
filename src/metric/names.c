/* A hash table of names, and the errors that suggest the nearest name. */
#include "names.h"

#include <ctype.h>
#include <string.h>

#define MAX_LISTED_CHOICES 16

size_t names_index(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(names[i], name) == 0)
			return i;
	return NAME_NONE;
}

/* Returns the slot that holds the name, or else the empty slot where it belongs. */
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

/* Opens a zeroed gap at `index`. The capacity is `count` rounded up to a power of two. */
static void *insert_element(struct arena *arena, void *array, size_t count, size_t size,
			    size_t index)
{
	char *bytes = array;

	if (count == 0)
		return arena_alloc(arena, size);
	if ((count & (count - 1)) == 0)
		bytes = memcpy(arena_alloc(arena, 2 * count * size), array, count * size);
	memmove(bytes + (index + 1) * size, bytes + index * size, (count - index) * size);
	memset(bytes + index * size, 0, size);
	return bytes;
}

void *name_list_insert(struct arena *arena, struct name_list *list, void *array, size_t size,
		       const char *name, size_t index)
{
	size_t hashed = list->count;

	array = insert_element(arena, array, list->count, size, index);
	list->names = insert_element(arena, list->names, list->count++, sizeof(char *), index);
	list->names[index] = name;
	if (2 * list->count > list->slot_count) {
		list->slot_count = 4 * list->count;
		list->slots = arena_alloc(arena, list->slot_count * sizeof(*list->slots));
		hashed = 0;
	} else if (index < hashed) {
		memset(list->slots, 0, list->slot_count * sizeof(*list->slots));
		hashed = 0;
	}
	for (; hashed < list->count; hashed++) {
		size_t *slot = slot_for(list, list->names[hashed]);

		if (*slot == 0)
			*slot = hashed + 1;
	}
	return array;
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
	for (size_t i = 0; i < count && count <= MAX_LISTED_CHOICES && !suggestion.best; i++) {
		const size_t used = strlen(err->message);

		snprintf(err->message + used, sizeof(err->message) - used, "%s%s%s",
			 i == 0 ? " (choose from " : ", ", names[i], i + 1 == count ? ")" : "");
	}
	return NAME_NONE;
}
