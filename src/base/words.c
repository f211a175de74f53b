/* The part of text.h that reads what people type: numbers, words and mistyped names. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "stalltop/base/text.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define MAX_NAME_BYTES 96

static bool only_blanks(const char *text)
{
	return text[strspn(text, BLANKS)] == '\0';
}

int text_check_comma(const char *text, struct error *err)
{
	const char *whole = text + strspn(text, BLANKS "+-");
	const int digits = (int)strspn(whole, DIGITS);
	const char *group = whole + digits + 1;

	if (whole[strspn(whole, "0")] == ',' || whole[digits] != ',' || strspn(group, DIGITS) != 3)
		return 0;
	/* With a second mark, as in 1,000.5, the comma can only separate thousands. */
	if (group[3] == ',' || group[3] == '.')
		return error_set(err, -EINVAL, "write '%.*s' without separators of thousands",
				 (int)strspn(whole, DIGITS ",."), whole);
	return error_set(err, -EINVAL, "'%.*s,%.3s' is ambiguous: write %.*s%.3s or %.*s.%.3s",
			 digits, whole, group, digits, whole, group, digits, whole, group);
}

bool text_to_number(const char *text, double *number)
{
	struct error ambiguity;
	char copy[64];
	char *end;

	/* strtod() would also take "inf", "nan" and hexadecimal. */
	if (strlen(text) >= sizeof(copy) || text[strspn(text, DIGITS "+-.,eE" BLANKS)] ||
	    text_check_comma(text, &ambiguity) < 0)
		return false;
	text_copy(copy, sizeof(copy), text);

	char *comma = strchr(copy, ',');

	if (comma)
		*comma = '.';
	*number = strtod(copy, &end);
	return end != copy && only_blanks(end) && isfinite(*number);
}

bool text_to_integer(const char *text, long long *integer)
{
	char *end;

	errno = 0;
	*integer = strtoll(text, &end, 10);
	return errno == 0 && end != text && only_blanks(end);
}

char *text_next_word(char **cursor)
{
	char *word = *cursor + strspn(*cursor, "," BLANKS);
	char *end = word + strcspn(word, "," BLANKS);

	*cursor = *end ? end + 1 : end;
	*end = '\0';
	return *word ? word : NULL;
}

char *text_next_line(char **cursor)
{
	char *line = *cursor;
	char *end = line + strcspn(line, "\r\n");

	*cursor = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
	*end = '\0';
	return line;
}

/* Returns the Levenshtein distance, without regard to case. */
static size_t edit_distance(const char *a, const char *b)
{
	const size_t length = strnlen(b, MAX_NAME_BYTES);
	size_t row[MAX_NAME_BYTES + 1] = { 0 };

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < MAX_NAME_BYTES; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < length; j++) {
			const bool same =
				tolower((unsigned char)a[i]) == tolower((unsigned char)b[j]);
			const size_t replaced = diagonal + !same;
			const size_t shifted = MIN(row[j], row[j + 1]) + 1;

			diagonal = row[j + 1];
			row[j + 1] = MIN(replaced, shifted);
		}
	}
	return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	const size_t length = strlen(suggestion->typed);
	const size_t distance = edit_distance(suggestion->typed, candidate);
	const bool close = distance <= 1 + length / 3 ||
			   (length >= 3 && strcasestr(candidate, suggestion->typed));

	if (close && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

int suggestion_fail(const struct suggestion *suggestion, const char *kind, struct error *err)
{
	if (!suggestion->best)
		return error_set(err, -EINVAL, "unknown %s '%.96s'", kind, suggestion->typed);
	return error_set(err, -EINVAL, "unknown %s '%.96s'; did you mean '%s'?", kind,
			 suggestion->typed, suggestion->best);
}
