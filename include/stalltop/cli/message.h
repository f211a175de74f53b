/* How a command prints an error or a warning. */
#ifndef STALLTOP_CLI_MESSAGE_H
#define STALLTOP_CLI_MESSAGE_H

#include "stalltop/base/error.h"

#define EXIT_USAGE 2

/* Prints one line on stderr. Returns `status`. */
int message_error(int status, const struct error *err);

/* Prints a warning as one line on stderr. */
void message_warn(const char *format, ...) PRINTF_LIKE(1, 2);

/* Empties that file, and sends all later messages to it. */
int message_redirect(const char *path, struct error *err);

/* For quoting user input in a message: excerpt(word).text is sanitised and cut short. */
struct excerpt {
	char text[120];
};

struct excerpt excerpt(const char *typed);

#endif
