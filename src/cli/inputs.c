/* Compares an output with every file that the run reads. */
#include "stalltop/cli/inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/open_file.h"
#include "stalltop/cli/message.h"

static bool is_regular_output(const char *output, struct stat *status)
{
	return output && strcmp(output, "-") != 0 && stat(output, status) == 0 &&
	       S_ISREG(status->st_mode);
}

int inputs_check_one(const char *output, const char *input, struct error *err)
{
	struct stat written, read;

	if (!input || !is_regular_output(output, &written))
		return 0;

	const bool is_stdin = strcmp(input, "-") == 0;

	if ((is_stdin ? fstat(STDIN_FILENO, &read) : stat(input, &read)) < 0 ||
	    !file_is_same(&written, &read))
		return 0;
	if (is_stdin)
		return error_set(err, -EEXIST, "writing to '%s' would overwrite standard input",
				 excerpt(output).text);
	return error_set(err, -EEXIST, "writing to '%s' would overwrite the input '%s'",
			 excerpt(output).text, excerpt(input).text);
}

static int check_command(const char *output, char *const *argv, struct error *err)
{
	const char *search = strchr(argv[0], '/') ? NULL : getenv("PATH");
	char *folders = search ? xstrdup(search) : NULL, *rest = folders;
	int result = 0;

	for (const char *folder; result == 0 && (folder = strsep(&rest, ":"));) {
		char *path = xasprintf("%s/%s", *folder ? folder : ".", argv[0]);

		result = inputs_check_one(output, path, err);
		free(path);
	}
	free(folders);
	for (argv += search != NULL; result == 0 && *argv; argv++) {
		const char *equals = strchr(*argv, '=');

		result = inputs_check_one(output, *argv, err);
		/* As in --file=NAME, or dd's if=NAME. */
		if (result == 0 && equals)
			result = inputs_check_one(output, equals + 1, err);
	}
	return result;
}

int inputs_check(const struct invocation *call, const char *output, struct error *err)
{
	const char *const named[] = { call->inputs[0], call->inputs[1], "-", call->config_path };

	/* The file that `record` names is its output, and is no input of itself. */
	for (size_t i = 0; i < ARRAY_LENGTH(named); i++)
		if (named[i] != output && inputs_check_one(output, named[i], err) < 0)
			return err->code;
	for (const struct ini_file *file = config_layers(&call->config); file->path; file++)
		if (inputs_check_one(output, file->path, err) < 0)
			return err->code;
	return call->program && call->program[0] ? check_command(output, call->program, err) : 0;
}

bool inputs_are_one_file(const char *one, const char *other)
{
	struct stat first, second;

	if (stat(one, &first) < 0)
		return strcmp(one, other) == 0 && strcmp(one, "-") != 0;
	return strncmp(one, "/dev/", strlen("/dev/")) != 0 && is_regular_output(other, &second) &&
	       file_is_same(&first, &second);
}
