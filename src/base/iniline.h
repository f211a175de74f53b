/* One line of INI text, as the parser and the editor both have to see it. */
#ifndef STALLTOP_BASE_INILINE_H
#define STALLTOP_BASE_INILINE_H

#include <stdbool.h>
#include <stddef.h>

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"

struct line {
	const char *start; /* Past the indentation. */
	size_t length;	   /* Without a comment or trailing blanks; 0 if nothing else is there. */
	size_t indent;
	const char *next;
};

/* Among options, " #" starts a comment too, and none starts within a quoted value. */
struct line line_at(const char *text, bool among_options);

/* Past any byte-order mark. */
const char *text_after_mark(const char *text);

#endif
