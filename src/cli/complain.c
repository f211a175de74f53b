#include "complain.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "destination.h"
#include "stalltop/leaks.h"
#include "stalltop/text.h"

/* Not stderr itself, which a launched command inherits. */
static FILE *error_log;

int complain_into(const char *path, struct error *err)
{
	const int fd = destination_open(path, err);

	if (fd < 0)
		return fd;
	/* EINVAL is for a pipe or a terminal, which has nothing to empty. */
	if ((ftruncate(fd, 0) < 0 && errno != EINVAL) || !(error_log = fdopen(fd, "w"))) {
		destination_fail(path, err);
		close(fd);
		return err->code;
	}
	setvbuf(error_log, NULL, _IONBF, 0);
	return 0;
}

int complain(int status, const struct error *err)
{
	char *message = text_clean(err->message, sizeof(err->message));

	fprintf(error_log ? error_log : stderr, "stalltop: %s\n", message);
	free(message);
	return status;
}

void remark(const char *format, ...)
{
	struct error note = { 0 };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note.message, sizeof(note.message), format, arguments);
	va_end(arguments);
	complain(EXIT_SUCCESS, &note);
}

/* A shell stops a loop only if the program in it died of the signal. */
int die_of(int number)
{
	sigset_t only;

	LEAKS_CHECK_NOW();
	sigemptyset(&only);
	sigaddset(&only, number);
	signal(number, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	/* The first process of a container is immune to its own signals. */
	return 128 + number;
}

struct excerpt excerpt(const char *typed)
{
	struct excerpt result;
	char *clean = text_clean(typed, sizeof(result.text) - 1);

	text_copy(result.text, sizeof(result.text), clean);
	free(clean);
	return result;
}
