/* Resolves a path inside another process's root, with openat2() where the kernel has it. */
#include "open_in_root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stalltop/base/kernel.h"
#include "stalltop/proc/task.h"

int open_task_root(pid_t tid)
{
	const int fd = task_open(tid, O_PATH | O_DIRECTORY, "root");

	return fd < 0 ? -1 : fd;
}

/* Before Linux 5.6 the kernel cannot confine links, so none is followed. */
static int open_without_links(int root, const char *path)
{
	int at = fcntl(root, F_DUPFD_CLOEXEC, 0);

	for (path += strspn(path, "/"); *path && at >= 0; path += strspn(path, "/")) {
		const int length = (int)strcspn(path, "/");
		const int parent = at;
		char name[256];

		snprintf(name, sizeof(name), "%.*s", length, path);
		at = strcmp(name, "..") == 0
			     ? -1
			     : openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		close(parent);
		path += length;
	}
	return at;
}

int open_in_root(int root, const char *path)
{
	const struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};

	if (root == OWN_ROOT)
		return open(path, O_PATH | O_CLOEXEC);

	const int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	return fd < 0 && (errno == ENOSYS || errno == EPERM) ? open_without_links(root, path) : fd;
}

int open_in_root_cached(int root, const char *path)
{
	const bool own = root == OWN_ROOT;
	const struct open_how how = {
		.flags = O_PATH | O_CLOEXEC,
		.resolve = RESOLVE_CACHED | RESOLVE_NO_SYMLINKS | (own ? 0 : RESOLVE_IN_ROOT),
	};
	const int fd = (int)syscall(SYS_openat2, own ? AT_FDCWD : root, path, &how, sizeof(how));

	if (fd >= 0 || (errno != ENOSYS && errno != EPERM && errno != EINVAL))
		return fd;
	return own ? open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC) : open_without_links(root, path);
}

void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}
