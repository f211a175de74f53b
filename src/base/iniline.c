#include "iniline.h"

#include <ctype.h>
#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

/* `start` if the line has no quoted value. */
static const char *closing_quote(const char *start, const char *end)
{
	const char *equals = start + strcspn(start, "=#;\r\n");

	if (*equals != '=')
		return start;

	const char *open = equals + 1 + strspn(equals + 1, BLANKS);

	if (*open != '"' && *open != '\'')
		return start;

	const char *close = memchr(open + 1, *open, (size_t)(end - open - 1));

	return close ? close : start;
}

struct line line_at(const char *text, bool among_options)
{
	const char *end = text + strcspn(text, "\r\n");
	struct line line = { .indent = strspn(text, BLANKS) };

	line.start = text + line.indent;
	line.next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
	if (*line.start == '#' || *line.start == ';')
		return line;
	for (const char *at = among_options ? closing_quote(line.start, end) : line.start; at < end;
	     at++) {
		if ((*at == ';' || (among_options && *at == '#')) && isblank((unsigned char)at[-1]))
			break;
		if (!isblank((unsigned char)*at))
			line.length = (size_t)(at - line.start) + 1;
	}
	return line;
}

size_t blank_at(const char *text)
{
	if (strncmp(text, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) == 0)
		return strlen(NO_BREAK_SPACE);
	return isblank((unsigned char)*text) ? 1 : 0;
}

char *without_blanks(char *text)
{
	while (blank_at(text))
		text += blank_at(text);

	char *end = text;

	for (char *at = text; *at;) {
		if (blank_at(at))
			at += blank_at(at);
		else
			end = ++at;
	}
	*end = '\0';
	return text;
}
