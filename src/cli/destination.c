#include "destination.h"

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

#include "complain.h"
#include "stalltop/memory.h"

#define MAX_LINKS 40 /* As in the kernel. */

/* A step along a path. */
struct step {
	char *folder; /* Empty, or ends with a slash. */
	char *name;   /* Starts with the folder. */
	const char *rest;
};

int destination_blame(const char *path, struct error *err)
{
	return error_prefix(err, "cannot write to '%s'", excerpt(path).text);
}

int destination_fail(const char *path, struct error *err)
{
	error_set(err, -errno, "%s", strerror(errno));
	return destination_blame(path, err);
}

static bool is_strangers(const struct stat *status)
{
	const char *invoker = geteuid() == 0 ? getenv("SUDO_UID") : NULL;
	struct stat root;

	if (invoker && status->st_uid == strtoul(invoker, NULL, 10))
		return false;
	/* In a user namespace that lacks root, /dev/stdout seems to be a stranger's, as / does. */
	return status->st_uid != geteuid() && status->st_uid != 0 &&
	       (stat("/", &root) < 0 || status->st_uid != root.st_uid);
}

static const char *folder_of(const struct step *step)
{
	return *step->folder ? step->folder : ".";
}

/* The rule of fs.protected_symlinks, _regular and _fifos, which are off on many systems. */
static bool was_planted(const struct step *step, const struct stat *status)
{
	struct stat folder;

	return stat(folder_of(step), &folder) == 0 && folder.st_mode & S_ISVTX &&
	       folder.st_mode & S_IWOTH && folder.st_uid != status->st_uid;
}

static int check_step(const struct step *step, const struct stat *status, struct error *err)
{
	const bool last = !*step->rest;

	if (!is_strangers(status))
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

static bool is_in_proc(const struct step *step)
{
	struct statfs system;

	return statfs(folder_of(step), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* If the step is a link, sets `*next` to the path with the link's text in its place. */
static int take_step(const struct step *step, char **next, struct error *err)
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
		const struct step step = { xasprintf("%.*s", (int)(at - path), path),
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

/* What stands at the end now is checked again, and then nothing else may take its place. */
static int open_found(const char *found, struct error *err)
{
	const char *slash = strrchr(found, '/');
	const struct step step = { xasprintf("%.*s", slash ? (int)(slash + 1 - found) : 0, found),
				   xstrdup(found), "" };
	int flags = O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC;
	struct stat status;
	int result = 0;

	if (lstat(found, &status) < 0) {
		flags |= O_EXCL;
	} else if (!is_in_proc(&step)) {
		flags |= O_NOFOLLOW;
		result = check_step(&step, &status, err);
	}
	if (result == 0 && (result = open(found, flags, DEFFILEMODE)) < 0)
		result = error_set(err, -errno, "%s", strerror(errno));
	free(step.folder);
	free(step.name);
	return result;
}

int destination_open(const char *path, struct error *err)
{
	char *found = destination_find(path, err);
	const int fd = found ? open_found(found, err) : -1;

	free(found);
	return fd < 0 ? destination_blame(path, err) : fd;
}
