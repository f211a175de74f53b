#include "stalltop/cli/complain.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/leaks.h"
#include "stalltop/base/replacement.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/destination.h"

/* Not stderr itself, which a launched command inherits. */
static int error_fd = STDERR_FILENO;

int complain_into(const char *path, struct error *err)
{
	struct replacement file;
	char *target;
	int fd;

	if (destination_open(path, &fd, &target, err) < 0)
		return err->code;
	if (!target) {
		error_fd = fd;
		return 0;
	}

	int result = replacement_open(&file, target, MODE_INHERITED);

	if (result == 0 && (result = replacement_commit(&file, false)) == 0)
		error_fd = file.fd;
	else
		replacement_close(&file);
	free(target);
	if (result == 0)
		return 0;
	error_set(err, result, "%s", strerror(-result));
	return destination_blame(path, err);
}

int complain(int status, const struct error *err)
{
	char *message = text_clean(err->message, sizeof(err->message));

	dprintf(error_fd, "stalltop: %s\n", message);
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
