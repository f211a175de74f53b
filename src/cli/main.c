#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config/dump.h"
#include "parse.h"
#include "privilege.h"
#include "stalltop/cli/complain.h"
#include "stalltop/cli/config/setup.h"
#include "stalltop/cli/inputs.h"
#include "stalltop/cli/relay.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cmd/complete/complete.h"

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

static const char features[] = PACKAGE_STRING "\nOptional parts:"
#ifdef HAVE_BPF
					      " bpf"
#endif
#ifdef HAVE_EXPAT
					      " expat"
#endif
#ifdef HAVE_LIBDW
					      " libdw"
#endif
#ifdef HAVE_ZYDIS
					      " zydis"
#endif
	;

static void print_warnings(const struct config *config)
{
	for (const char *const *text = config_warnings(config); *text; text++)
		remark("%s", *text);
}

static int run(struct setup *setup, int argc, char *argv[])
{
	const struct command *command = setup->command;
	struct settings *settings = &setup->settings;
	struct error err;

	if (parse_arguments(command, argc, argv, &setup->typed, settings, &err) < 0)
		return complain(EXIT_USAGE, &err);
	if (settings->help && setup->dialect.spoken) {
		command_write_help(stderr, command);
		return EXIT_SUCCESS;
	}
	if (settings->help)
		return sink_deliver(NULL, write_help, command);
	if (settings->version)
		return sink_deliver(NULL, write_line, PACKAGE_STRING);
	if (settings->features)
		return sink_deliver(NULL, write_line, features);
	relay_init(settings->program != NULL);
	/* A launched command would inherit this, so then it waits for sink_open(). */
	if (!settings->program)
		signal(SIGXFSZ, SIG_IGN);

	const char *error_log = settings->error_log;
	const int configured = setup_configure(setup, &err);
	const bool has_names = setup->config.layer_count > 0 || settings->dump_config;
	struct error refusal;

	if (inputs_check(setup, error_log, &refusal) < 0 ||
	    (error_log && complain_into(error_log, &refusal) < 0))
		return complain(EXIT_FAILURE, &refusal);
	print_warnings(&setup->config);
	if (configured < 0 || parse_check(command, settings, &err) < 0 ||
	    (has_names && setup_check_names(settings, &err) < 0))
		return complain(EXIT_USAGE, &err);
	if (settings->dump_config)
		return dump_print(&setup->config, command, &setup->typed, settings->output_path);
	return command->run(settings);
}

int main(int argc, char *argv[])
{
	struct error err;

	if (privilege_check(&err) < 0)
		return complain(EXIT_FAILURE, &err);

	struct setup setup = { .command = command_find(argc > 1 ? argv[1] : NULL) };
	const struct dialect dialect = dialect_detect(argv, &setup.config);

	if (dialect.patterns)
		setup.command = &live_command;
	if (dialect.spoken && setup.command == &live_command) {
		setup.dialect = dialect;
		setup.settings.dialect = &setup.dialect;
	}

	const int skipped = setup.command->name ? 1 : 0;

	reserve_standard_descriptors();
	/* Only the character set: numbers have a point in every locale. */
	setlocale(LC_CTYPE, "");
	if (argc > 1 && strcmp(argv[1], COMPLETE_COMMAND) == 0)
		return complete_run(argv + 2);

	const int status = run(&setup, argc - skipped, argv + skipped);

	setup_release(&setup);
	return setup.dialect.spoken && status == EXIT_USAGE ? EXIT_FAILURE : status;
}
