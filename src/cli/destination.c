/* Follows a path link by link, and refuses what another user may have planted on the way. */
#include "stalltop/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "stalltop/base/memory.h"
#include "stalltop/base/open_file.h"
#include "stalltop/cli/message.h"
#include "stalltop/record/recorder.h"

#define MAX_LINKS 40 /* As in the kernel. */

/* A step along a path. */
struct path_step {
	char *folder; /* Empty, or ends with a slash. */
	char *name;   /* Starts with the folder. */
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
	/* In a user namespace that lacks root, /dev/stdout seems to be another user's, as / does.
	 */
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

/* If the step is a link, sets `*next` to the path with the link's text in its place. */
static int take_step(const struct path_step *step, char **next, struct error *err)
{
	char target[PATH_MAX];
	struct stat status;

	/* Whoever opens the file finds out why. */
	if (lstat(step->name, &status) < 0 || (S_ISLNK(status.st_mode) && is_in_proc(step)))
		return 0;
	if (check_step(step, &status, err) < 0)
		return err->code;
	if (!S_ISLNK(status.st_mode))
		return 0;

	const ssize_t length = readlink(step->name, target, sizeof(target));

	if (length <= 0)
		return error_set(err, -errno, "%s", strerror(errno));
	*next = xasprintf("%s%.*s%s", target[0] == '/' ? "" : step->folder, (int)length, target,
			  step->rest);
	return 0;
}

/* Checks `path` as far as its first link. Leaves `*next` NULL if there is none. */
static int follow_first_link(const char *path, char **next, struct error *err)
{
	int result = 0;

	for (const char *at = path; result == 0 && !*next && *(at += strspn(at, "/"));) {
		const char *end = strchrnul(at, '/');
		const struct path_step step = { xasprintf("%.*s", (int)(at - path), path),
						xasprintf("%.*s", (int)(end - path), path), end };

		result = take_step(&step, next, err);
		free(step.folder);
		free(step.name);
		at = end;
	}
	return result;
}

char *destination_find(const char *path, struct error *err)
{
	char *current = xstrdup(path);

	for (int links = 0; current && links <= MAX_LINKS; links++) {
		char *next = NULL;

		if (follow_first_link(current, &next, err) == 0 && !next)
			return current;
		free(current);
		current = next;
	}
	if (current)
		error_set(err, -ELOOP, "%s", strerror(ELOOP));
	free(current);
	return NULL;
}

static bool is_open_as(int fd, const struct stat *file)
{
	struct stat status;

	return fstat(fd, &status) == 0 && file_is_same(&status, file) &&
	       (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* The descriptor of this process that the name stands for, or -1. Writing through it keeps what the
 * shell's >> or a launched command has put there. */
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

/* Leaves `*fd` at -1 for a file that is to be replaced. What stands at the end now is checked
 * again, and then nothing else may take its place. */
static int open_stream(const struct path_step *step, int *fd, struct error *err)
{
	const int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC;
	struct stat status;

	if (stat(step->name, &status) < 0)
		return errno == ENOENT ? 0 : error_set(err, -errno, "%s", strerror(errno));

	const int own = own_descriptor(step, &status);

	if (own >= 0)
		*fd = fcntl(own, F_DUPFD_CLOEXEC, 0);
	else if (is_in_proc(step))
		*fd = open(step->name, flags);
	else if (S_ISREG(status.st_mode))
		return recorder_check_unlocked(step->name, err);
	else if (check_step(step, &status, err) < 0)
		return err->code;
	else
		*fd = open(step->name, flags | O_NOFOLLOW);
	return *fd < 0 ? error_set(err, -errno, "%s", strerror(errno)) : 0;
}

int destination_open(const char *path, int *fd, char **target, struct error *err)
{
	char *found = destination_find(path, err);

	*fd = -1;
	*target = NULL;
	if (!found)
		return destination_blame(path, err);

	const char *slash = strrchr(found, '/');
	const struct path_step step = {
		xasprintf("%.*s", slash ? (int)(slash + 1 - found) : 0, found), found, ""
	};
	const int result = open_stream(&step, fd, err);

	free(step.folder);
	if (result == 0 && *fd < 0)
		*target = found;
	else
		free(found);
	return result < 0 ? destination_blame(path, err) : 0;
}
