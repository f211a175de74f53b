#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

#define NOTE_MAX_BYTES 1024

void stat_results_note(struct stat_results *results, const char *format, ...)
{
	char text[NOTE_MAX_BYTES];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (size_t i = 0; i < results->note_count; i++)
		if (strcmp(results->notes[i], text) == 0)
			return;
	*ARRAY_PUSH(results->notes, results->note_count) = arena_strdup(&results->arena, text);
}

void stat_results_release(struct stat_results *results)
{
	free(results->runs);
	free(results->notes);
	arena_free(&results->arena);
}
