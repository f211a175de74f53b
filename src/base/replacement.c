/* Replaces a file atomically, by writing a temporary one and renaming it. */
#include "stalltop/base/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"

#define NAME_ATTEMPTS 100
#define ACL_ATTRIBUTE "system.posix_acl_access"

static int status_of(long result)
{
	return result < 0 ? -errno : 0;
}

int write_fully(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return -errno;
		done += (size_t)written;
	}
	return 0;
}

int copy_bytes(int to, int from, uint64_t start, uint64_t end)
{
	char bytes[16 * BUFSIZ];
	int result = 0;
	ssize_t got = 1;

	for (; result == 0 && got > 0 && start < end; start += (uint64_t)got) {
		got = pread(from, bytes, MIN(sizeof(bytes), end - start), (off_t)start);
		result = got < 0 ? -errno : write_fully(to, bytes, (size_t)got);
	}
	return result;
}

/* Creates it beside the file, since rename() cannot cross file systems, under a name that *.prom
 * does not match. mkstemp() would ignore the umask and the folder's default ACL. */
static int create_temporary(struct replacement *replacement, mode_t mode)
{
	char *copy = xstrdup(replacement->path);
	const char *folder = dirname(copy);
	int result = -EEXIST;

	for (int attempt = 0; result == -EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
		char *name =
			xasprintf("%s/.stalltop-%llx", folder, (unsigned long long)clock_now_ns());

		replacement->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		result = status_of(replacement->fd);
		if (result == 0)
			replacement->temporary = name;
		else
			free(name);
	}
	free(copy);
	return result;
}

static int inherit(const struct replacement *replacement, const struct stat *old)
{
	/* The folder's default ACL could grant access that the old file did not. */
	fremovexattr(replacement->fd, ACL_ATTRIBUTE);
	if (lgetxattr(replacement->path, ACL_ATTRIBUTE, NULL, 0) > 0 ||
	    fchown(replacement->fd, old->st_uid, old->st_gid) < 0 ||
	    fchmod(replacement->fd, old->st_mode & ACCESSPERMS) < 0)
		return -EPERM;
	return 0;
}

static int open_old(const struct replacement *replacement)
{
	return open(replacement->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

int replacement_open(struct replacement *replacement, const char *path, mode_t mode)
{
	*replacement = (struct replacement){ .fd = -1, .path = path, .mode = mode };
	if (mode != MODE_INHERITED) {
		const int result = create_temporary(replacement, mode);

		return result < 0 ? result : status_of(fchmod(replacement->fd, mode));
	}

	/* A read-only file or a running program must be refused, though rename() would succeed. */
	const int old_fd = open_old(replacement);
	struct stat old;

	if (old_fd < 0)
		return errno == ENOENT && *path ? create_temporary(replacement, DEFFILEMODE)
						: -errno;

	int result = status_of(fstat(old_fd, &old));

	close(old_fd);
	if (result == 0 && (result = create_temporary(replacement, S_IRUSR | S_IWUSR)) == 0)
		result = inherit(replacement, &old);
	if (result != -EACCES && result != -EPERM && result != -EROFS)
		return result;
	replacement_close(replacement);
	replacement->fd = memfd_create("replacement", MFD_CLOEXEC);
	return status_of(replacement->fd);
}

static int copy_to(int to, off_t offset, int from)
{
	return lseek(to, offset, SEEK_SET) < 0 ? -errno : copy_bytes(to, from, 0, UINT64_MAX);
}

/* The new contents are first appended to the old. That proves that the disk has room, and can be
 * undone if it has not. */
static int overwrite(struct replacement *replacement)
{
	const int fd = open_old(replacement);

	if (fd < 0)
		return -errno;

	const off_t old_bytes = lseek(fd, 0, SEEK_END);
	int result = copy_to(fd, old_bytes, replacement->fd);

	if (result == 0)
		result = status_of(fsync(fd));
	if (result == 0)
		result = copy_to(fd, 0, replacement->fd);
	if (ftruncate(fd, result == 0 ? lseek(fd, 0, SEEK_CUR) : old_bytes) < 0 && result == 0)
		result = -errno;
	replacement_close(replacement);
	replacement->fd = fd;
	return result < 0 ? result : status_of(fsync(fd));
}

/* Ignores failure: the folder may be unreadable, and the kernel writes the name back soon. */
static void sync_folder(const char *path)
{
	char *copy = xstrdup(path);
	const int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(copy);
}

int replacement_commit(struct replacement *replacement, bool durable)
{
	if (!replacement->temporary)
		return overwrite(replacement);
	if (durable && fsync(replacement->fd) < 0)
		return -errno;
	if (rename(replacement->temporary, replacement->path) < 0)
		return errno == EBUSY && replacement->mode == MODE_INHERITED
			       ? overwrite(replacement)
			       : -errno;
	free(replacement->temporary);
	replacement->temporary = NULL;
	if (durable)
		sync_folder(replacement->path);
	return 0;
}

int replacement_close(struct replacement *replacement)
{
	const int result = replacement->fd < 0 ? 0 : status_of(close(replacement->fd));

	if (replacement->temporary)
		unlink(replacement->temporary);
	free(replacement->temporary);
	replacement->temporary = NULL;
	replacement->fd = -1;
	return result;
}
