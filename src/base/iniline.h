/* One line of INI text, as the parser and a dump both have to see it. */
#ifndef STALLTOP_BASE_INILINE_H
#define STALLTOP_BASE_INILINE_H

#include <stdbool.h>
#include <stddef.h>

#define BLANKS " \t"

struct line {
	const char *start; /* Past the indentation. */
	size_t length;	   /* Without a comment or trailing blanks; 0 if nothing else is there. */
	size_t indent;
	const char *next;
};

/* Among options, " #" starts a comment too, and none starts within a quoted value. */
struct line line_at(const char *text, bool among_options);

/* Its size in bytes, or 0. Text that was pasted from a page has no-break spaces. */
size_t blank_at(const char *text);

/* Cuts them from both ends, in place. */
char *without_blanks(char *text);

#endif
