/* Breaks text into lines. */
#include "stalltop/report/wrap.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"
#include "stalltop/base/text.h"

#define WIDEST_CHARACTER 2

char *wrap_text(const char *text, int columns)
{
	const size_t size = strlen(text) + 1;
	char *words = xcalloc(size, 1);
	char *wrapped = xcalloc(size, 2); /* At worst, a newline follows every byte. */
	char *end = wrapped, *rest = NULL;
	int used = 0;

	columns = columns < WIDEST_CHARACTER ? WIDEST_CHARACTER : columns;
	text_fit(words, size, text, INT_MAX);
	for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
		while (*word) {
			char *piece = end == wrapped ? end : end + 1;
			const int width = text_fit(piece, size, word, columns);
			const bool fits = used + 1 + width <= columns;

			if (piece != end)
				*end = fits ? ' ' : '\n';
			used = piece != end && fits ? used + 1 + width : width;
			word += strlen(piece);
			end = piece + strlen(piece);
		}
	}
	free(words);
	return wrapped;
}

void wrap_write(FILE *out, const char *text, int indent)
{
	char *wrapped = wrap_text(text, WRAP_COLUMNS - indent);

	for (char *rest = wrapped, *line; (line = strsep(&rest, "\n"));)
		fprintf(out, "%*s%s\n", line == wrapped ? 0 : indent, "", line);
	free(wrapped);
}
