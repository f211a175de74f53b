/* How a command says what went wrong. */
#ifndef STALLTOP_CLI_COMPLAIN_H
#define STALLTOP_CLI_COMPLAIN_H

#include "stalltop/base/error.h"

#define EXIT_USAGE 2

/* Prints one line on stderr. Returns `status`. */
int complain(int status, const struct error *err);

/* The same for what is no failure. */
void remark(const char *format, ...) PRINTF_LIKE(1, 2);

/* Sends all later complaints to that file, which is emptied. */
int complain_into(const char *path, struct error *err);

/* Ends the program by that signal. Should it survive, returns the exit status. */
int die_of(int number);

/* What the user typed, inert and short enough to leave room for the cause: excerpt(word).text */
struct excerpt {
	char text[120];
};

struct excerpt excerpt(const char *typed);

#endif
