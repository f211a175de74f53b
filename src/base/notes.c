/* Lists of notes, kept in an arena. */
#include "stalltop/base/notes.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool contains(const struct notes *notes, const char *id, const char *text)
{
	for (size_t i = 0; i < notes->count; i++) {
		if (strcmp(notes->list[i].id, id) == 0 && strcmp(notes->list[i].text, text) == 0)
			return true;
	}
	return false;
}

static void grow(struct notes *notes, struct arena *arena)
{
	const struct note *old = notes->list;

	notes->capacity = 2 * notes->count + 1;
	notes->list = arena_alloc(arena, notes->capacity * sizeof(*old));
	for (size_t i = 0; i < notes->count; i++)
		notes->list[i] = old[i];
}

void notes_add(struct notes *notes, struct arena *arena, const char *id, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);

	if (!contains(notes, id, text)) {
		if (notes->count >= notes->capacity)
			grow(notes, arena);
		notes->list[notes->count++] =
			(struct note){ arena_strdup(arena, id), arena_strdup(arena, text) };
	}
	free(text);
}

void notes_add_all(struct notes *notes, struct arena *arena, const struct notes *from)
{
	for (size_t i = 0; i < from->count; i++)
		notes_add(notes, arena, from->list[i].id, "%s", from->list[i].text);
}
