#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

#define NOTE_MAX_BYTES 1024

void laps_note(struct laps *laps, const char *format, ...)
{
	char text[NOTE_MAX_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (size_t i = 0; i < laps->note_count; i++)
		if (strcmp(laps->notes[i], text) == 0)
			return;
	*ARRAY_PUSH(laps->notes, laps->note_count) = arena_strdup(&laps->arena, text);
}

void laps_release(struct laps *laps)
{
	free(laps->runs);
	free(laps->notes);
	arena_free(&laps->arena);
}
