/* Follows an output's path link by link, and compares the file with those that the run reads. */
#include "stalltop/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "stalltop/base/open_file.h"
#include "stalltop/cli/message.h"
#include "stalltop/record/recorder.h"

#define MAX_LINKS 40 /* As in the kernel. */

/* A path, split around one of its components. */
struct path_step {
	const char *folder; /* Empty, or ends with a slash. */
	const char *name;   /* The folder and the component. */
	const char *rest;
};

int destination_blame(const char *path, struct error *err)
{
	return error_prefix(err, "cannot write to '%s'", excerpt(path).text);
}

static bool is_other_users(const struct stat *status)
{
	const char *invoker = geteuid() == 0 ? getenv("SUDO_UID") : NULL;
	struct stat root;

	if (invoker && status->st_uid == strtoul(invoker, NULL, 10))
		return false;
	/* In a user namespace that does not map root, / and /dev/stdout have the overflow UID. */
	return status->st_uid != geteuid() && status->st_uid != 0 &&
	       (stat("/", &root) < 0 || status->st_uid != root.st_uid);
}

static const char *folder_of(const struct path_step *step)
{
	return *step->folder ? step->folder : ".";
}

/* The rule of fs.protected_symlinks, _regular and _fifos, which are off on many systems. */
static bool was_planted(const struct path_step *step, const struct stat *status)
{
	struct stat folder;

	return stat(folder_of(step), &folder) == 0 && folder.st_mode & S_ISVTX &&
	       folder.st_mode & S_IWOTH && folder.st_uid != status->st_uid;
}

static int check_step(const struct path_step *step, const struct stat *status, struct error *err)
{
	const bool last = !*step->rest;

	if (!is_other_users(status))
		return 0;
	/* Root also writes into the folders of services, such as node_exporter's. */
	if (S_ISLNK(status->st_mode) && (was_planted(step, status) || (last && geteuid() == 0)))
		return error_set(err, -EACCES, "'%s' is another user's symbolic link",
				 excerpt(step->name).text);
	if (last && was_planted(step, status))
		return error_set(err, -EACCES, "'%s' is another user's file in a shared folder",
				 excerpt(step->name).text);
	return 0;
}

static bool is_in_proc(const struct path_step *step)
{
	struct statfs system;

	return statfs(folder_of(step), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Splits `path` around the component that ends at `end`. */
static struct path_step step_to(struct arena *arena, const char *path, const char *end)
{
	const char *slash = memrchr(path, '/', (size_t)(end - path));
	const int folder_length = slash ? (int)(slash + 1 - path) : 0;

	return (struct path_step){ arena_printf(arena, "%.*s", folder_length, path),
				   arena_printf(arena, "%.*s", (int)(end - path), path), end };
}

/* Checks `path` as far as its first link, and returns it with that link expanded. Returns `path`
 * itself if it has no link, and NULL on failure. */
static const char *follow_first_link(struct arena *arena, const char *path, struct error *err)
{
	for (const char *at = path; *(at += strspn(at, "/")); at = strchrnul(at, '/')) {
		const struct path_step step = step_to(arena, path, strchrnul(at, '/'));
		char target[PATH_MAX];
		struct stat status;

		/* If lstat() fails, opening the file will report why. */
		if (lstat(step.name, &status) < 0 || (S_ISLNK(status.st_mode) && is_in_proc(&step)))
			continue;
		if (check_step(&step, &status, err) < 0)
			return NULL;
		if (!S_ISLNK(status.st_mode))
			continue;

		const ssize_t length = readlink(step.name, target, sizeof(target));

		if (length > 0)
			return arena_printf(arena, "%s%.*s%s", target[0] == '/' ? "" : step.folder,
					    (int)length, target, step.rest);
		error_set(err, -errno, "%s", strerror(errno));
		return NULL;
	}
	return path;
}

const char *destination_find(struct arena *arena, const char *path, struct error *err)
{
	for (int links = 0; links <= MAX_LINKS; links++) {
		const char *next = follow_first_link(arena, path, err);

		if (!next || next == path)
			return next;
		path = next;
	}
	error_set(err, -ELOOP, "%s", strerror(ELOOP));
	return NULL;
}

static bool is_open_as(int fd, const struct stat *file)
{
	struct stat status;

	return fstat(fd, &status) == 0 && file_is_same(&status, file) &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* Returns the descriptor of this process that refers to the file, or -1. Writing through it keeps
 * what the shell's >> or a launched command has put there. */
static int own_descriptor(const struct path_step *step, const struct stat *file)
{
	const int named =
		is_in_proc(step) ? (int)strtol(step->name + strlen(step->folder), NULL, 10) : -1;
	const int candidates[] = { named, STDOUT_FILENO, STDERR_FILENO };

	for (size_t i = 0; i < ARRAY_LENGTH(candidates); i++)
		if (is_open_as(candidates[i], file))
			return candidates[i];
	return -1;
}

/* Leaves `*fd` at -1 for a file that is to be replaced. The file may have changed since its path
 * was resolved, so it is checked again and opened without following links. */
static int open_stream(struct arena *arena, const char *path, int *fd, struct error *err)
{
	const struct path_step step = step_to(arena, path, strchr(path, '\0'));
	const int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC;
	struct stat status;

	if (stat(path, &status) < 0)
		return errno == ENOENT ? 0 : error_set(err, -errno, "%s", strerror(errno));

	const int own = own_descriptor(&step, &status);

	if (own >= 0)
		*fd = fcntl(own, F_DUPFD_CLOEXEC, 0);
	else if (is_in_proc(&step))
		*fd = open(path, flags);
	else if (S_ISREG(status.st_mode))
		return recorder_check_unlocked(path, err);
	else if (check_step(&step, &status, err) < 0)
		return err->code;
	else
		*fd = open(path, flags | O_NOFOLLOW);
	return *fd < 0 ? error_set(err, -errno, "%s", strerror(errno)) : 0;
}

int destination_open(const char *path, int *fd, char **target, struct error *err)
{
	struct arena arena = { 0 };
	const char *found = destination_find(&arena, path, err);

	*fd = -1;

	const int result = found ? open_stream(&arena, found, fd, err) : err->code;

	*target = found && result == 0 && *fd < 0 ? xstrdup(found) : NULL;
	arena_free(&arena);
	return result < 0 ? destination_blame(path, err) : 0;
}

static bool is_regular_output(const char *output, struct stat *status)
{
	return output && strcmp(output, "-") != 0 && stat(output, status) == 0 &&
	       S_ISREG(status->st_mode);
}

int destination_check_input(const char *output, const char *input, struct error *err)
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

		result = destination_check_input(output, path, err);
		free(path);
	}
	free(folders);
	for (argv += search != NULL; result == 0 && *argv; argv++) {
		const char *equals = strchr(*argv, '=');

		result = destination_check_input(output, *argv, err);
		/* As in --file=NAME, or dd's if=NAME. */
		if (result == 0 && equals)
			result = destination_check_input(output, equals + 1, err);
	}
	return result;
}

int destination_check_inputs(const struct invocation *call, const char *output, struct error *err)
{
	const char *const named[] = { call->inputs[0], call->inputs[1], "-", call->config_path };

	/* The file that `record` names is its output, and is no input of itself. */
	for (size_t i = 0; i < ARRAY_LENGTH(named); i++)
		if (named[i] != output && destination_check_input(output, named[i], err) < 0)
			return err->code;
	for (const struct ini_file *file = config_layers(&call->config); file->path; file++)
		if (destination_check_input(output, file->path, err) < 0)
			return err->code;
	return call->program && call->program[0] ? check_command(output, call->program, err) : 0;
}

bool destination_is_same_file(const char *one, const char *other)
{
	struct stat first, second;

	if (stat(one, &first) < 0)
		return strcmp(one, other) == 0 && strcmp(one, "-") != 0;
	return strncmp(one, "/dev/", strlen("/dev/")) != 0 && is_regular_output(other, &second) &&
	       file_is_same(&first, &second);
}
