/* Prints errors and warnings, on standard error or into a log. */
#include "stalltop/cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/replacement.h"
#include "stalltop/base/text.h"
#include "stalltop/cli/destination.h"

/* Not stderr itself, which a launched command inherits. */
static int error_fd = STDERR_FILENO;

int message_redirect(const char *path, struct error *err)
{
	struct replacement file = { .fd = -1 };
	char *target;

	if (destination_open(path, &file.fd, &target, err) < 0)
		return err->code;

	int result = target ? replacement_open(&file, target, MODE_INHERITED) : 0;

	if (target && result == 0)
		result = replacement_commit(&file, false);
	if (result == 0)
		error_fd = file.fd;
	else
		replacement_close(&file);
	free(target);
	if (result == 0)
		return 0;
	error_set(err, result, "%s", strerror(-result));
	return destination_blame(path, err);
}

int message_error(int status, const struct error *err)
{
	char *message = text_clean(err->message, sizeof(err->message));

	dprintf(error_fd, "stalltop: %s\n", message);
	free(message);
	return status;
}

void message_warn(const char *format, ...)
{
	struct error note = { 0 };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(note.message, sizeof(note.message), format, arguments);
	va_end(arguments);
	message_error(EXIT_SUCCESS, &note);
}

struct excerpt excerpt(const char *typed)
{
	struct excerpt result;
	char *clean = text_clean(typed, sizeof(result.text) - 1);

	text_copy(result.text, sizeof(result.text), clean);
	free(clean);
	return result;
}
