#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "complain.h"
#include "parse.h"
#include "sink.h"
#include "stalltop/textfile.h"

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

/* Layers are added in the order in which they override each other. */
static int configure(const struct settings *settings, struct config *config, struct error *err)
{
	struct textfile file = { .name = settings->config_path };

	if (!settings->config_path)
		return 0;

	const int result = textfile_read(&file, settings->config_path, 1, err);

	if (result == 0)
		config_add_layer(config, file.name, file.text);
	free(file.text);
	return result;
}

int main(int argc, char *argv[])
{
	const struct command *command = command_find(argc > 1 ? argv[1] : NULL);
	const int skipped = command->name ? 1 : 0;
	struct config config = { 0 };
	struct settings settings = { .config = &config };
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

	const int status = configure(&settings, &config, &err) < 0 ? complain(EXIT_USAGE, &err)
								   : command->run(&settings);

	config_release(&config);
	return status;
}
