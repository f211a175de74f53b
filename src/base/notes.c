/* Lists of notes, kept in an arena. */
#include "stalltop/base/notes.h"

#include <stdlib.h>
#include <string.h>

static void add(struct notes *notes, struct arena *arena, const char *id, const char *text)
{
	const struct note *old = notes->list;

	for (size_t i = 0; i < notes->count; i++)
		if (strcmp(old[i].id, id) == 0 && strcmp(old[i].text, text) == 0)
			return;
	if (notes->count >= notes->capacity) {
		notes->capacity = 2 * notes->count + 1;
		notes->list = arena_alloc(arena, notes->capacity * sizeof(*old));
		for (size_t i = 0; i < notes->count; i++)
			notes->list[i] = old[i];
	}
	notes->list[notes->count++] =
		(struct note){ arena_strdup(arena, id), arena_strdup(arena, text) };
}

void notes_add(struct notes *notes, struct arena *arena, const char *id, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	add(notes, arena, id, text);
	free(text);
}

void notes_add_all(struct notes *notes, struct arena *arena, const struct notes *from)
{
	for (size_t i = 0; i < from->count; i++)
		add(notes, arena, from->list[i].id, from->list[i].text);
}

bool note_is_on_quota(const struct note *note)
{
	return strncmp(note->id, "cpu_quota", strlen("cpu_quota")) == 0;
}
