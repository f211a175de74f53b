/* Starts the program: reads the command line and the configuration, and runs a command. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/capability.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/message.h"
#include "stalltop/cli/signal_queue.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cmd/commands.h"
#include "stalltop/cmd/complete/complete.h"
#include "stalltop/compat/tiptop/tiptop.h"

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

/* If one of the three were closed, a counter would take its number and receive our output. The
 * substitute is open in the wrong direction, so using it fails as a closed descriptor does. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

/* If it ran setuid or setgid, it would write any file and run any command for any user. File
 * capabilities are allowed, because exec drops them from a launched command, but those that
 * override file permissions are lowered. */
static int check_privilege(struct error *err)
{
	if (getuid() != geteuid() || getgid() != getegid())
		return error_set(
			err, -EPERM,
			"refusing to run %s; clear the bit with 'chmod ug-s', then use sudo "
			"or 'setcap cap_perfmon+ep'",
			getuid() != geteuid() ? "setuid" : "setgid");
	if (!capability_set_aside())
		return error_set(err, -errno, "cannot lower the program's file capabilities: %s",
				 strerror(errno));
	return 0;
}

static int print_help_or_version(const struct invocation *call, const struct tiptop *tiptop)
{
	struct sink sink;
	FILE *out = sink_begin(&sink);

	if (call->help)
		command_write_help(tiptop->dialect ? stderr : out, call);
	else
		fprintf(out, "%s\n", call->version ? PACKAGE_STRING : features);
	return sink_deliver(&sink, NULL);
}

static int configure(struct invocation *call, struct tiptop *tiptop, struct error *err)
{
	if (call->no_config && call->config_path)
		return error_set(err, -EINVAL, "give --config or --no-config, not both");
	if (!call->no_config && config_read_files(&call->config, call->config_path, err) < 0)
		return err->code;
	if (tiptop_read_file(call, tiptop, err) < 0 || invocation_read_options(call, err) < 0)
		return err->code;
	tiptop_invert_toggles(call, tiptop);
	if (invocation_resolve(call, err) < 0)
		return err->code;
	return tiptop_apply_rules(call, tiptop, err);
}

static int run(struct invocation *call, struct tiptop *tiptop, int argc, char *argv[])
{
	struct error err, refusal;

	if (invocation_parse(call, argc, argv, tiptop->operand_option, &err) < 0)
		return message_error(EXIT_USAGE, &err);
	if (tiptop->dialect)
		tiptop_translate_arguments(call);
	if (invocation_apply_typed(call, &err) < 0)
		return message_error(EXIT_USAGE, &err);
	if (call->help || call->version || call->features)
		return print_help_or_version(call, tiptop);
	signal_queue_init(call->program != NULL);
	/* A launched command would inherit the ignored signal, so sink_open() does this later. */
	if (!call->program)
		signal(SIGXFSZ, SIG_IGN);

	/* A mistake in the configuration is reported only once the error log is open. */
	const int configured = configure(call, tiptop, &err);

	if (destination_check_inputs(call, call->output_path, &refusal) < 0 ||
	    tiptop_open_error_log(call, &refusal) < 0)
		return message_error(EXIT_FAILURE, &refusal);
	for (size_t i = 0; i < call->config.warnings.count; i++)
		message_warn("%s", call->config.warnings.list[i].text);
	if (configured < 0 || invocation_prepare(call, &err) < 0)
		return message_error(EXIT_USAGE, &err);
	return call->dump_config ? invocation_dump(call) : call->command->run(call);
}

/* Never released, because a collector thread that is stuck may still read its catalog. */
static struct invocation invocation;

int main(int argc, char *argv[])
{
	const char *first = argc > 1 ? argv[1] : NULL;
	struct error err;

	if (check_privilege(&err) < 0)
		return message_error(EXIT_FAILURE, &err);
	reserve_standard_descriptors();
	/* Only the character set follows the locale. Numbers always have a decimal point. */
	setlocale(LC_CTYPE, "");
	tiptop_register();
	if (first && strcmp(first, COMPLETE_COMMAND) == 0)
		return complete_run(all_commands, argc - 1, argv + 1);
	invocation.commands = all_commands;
	invocation.command = command_find(all_commands, first);

	struct tiptop tiptop = tiptop_detect(&invocation, argv);
	const int status = run(&invocation, &tiptop, argc, argv);

	return tiptop.dialect && status == EXIT_USAGE ? EXIT_FAILURE : status;
}
