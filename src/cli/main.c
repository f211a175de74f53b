#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#include "complain.h"
#include "parse.h"
#include "sink.h"

/* If one of the three were closed, a counter would take its number, and output would go to that.
 * What stands in for it fails in the same way, being open for the wrong direction. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

static void write_help(FILE *out, const void *command)
{
	command_write_help(out, command);
}

static void write_line(FILE *out, const void *text)
{
	fprintf(out, "%s\n", (const char *)text);
}

int main(int argc, char *argv[])
{
	const struct command *command = command_find(argc > 1 ? argv[1] : NULL);
	const int skipped = command->name ? 1 : 0;
	struct settings settings = { 0 };
	struct error err;

	reserve_standard_descriptors();
	/* Only the character set: numbers have a point in every locale. */
	setlocale(LC_CTYPE, "");
	if (parse_arguments(command, argc - skipped, argv + skipped, &settings, &err) < 0)
		return complain(EXIT_USAGE, &err);
	if (settings.help)
		return sink_deliver(NULL, write_help, command);
	if (settings.version)
		return sink_deliver(NULL, write_line, PACKAGE_STRING);
	return command->run(&settings);
}
