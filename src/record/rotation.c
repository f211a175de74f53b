/* Opens, locks and rotates the files of a recording. */
#include "rotation.h"
#include "stalltop/base/open_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

/* Age 0 is the file being written. The caller frees it. */
static char *path_of(const struct recorder_options *options, unsigned age)
{
	return age ? xasprintf("%s.%u", options->path, age) : xstrdup(options->path);
}

/* Unlike flock(), this does not conflict with a script that locks the file with flock(1). */
static int lock(int fd)
{
	return fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK }) < 0 ? -errno : 0;
}

static int refuse_locked(struct error *err)
{
	return error_set(err, -EBUSY, "another program, such as stalltop record, is writing it");
}

int recorder_check_unlocked(const char *path, struct error *err)
{
	const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct flock held = { .l_type = F_RDLCK };

	if (fd < 0)
		return 0;

	const bool locked = fcntl(fd, F_OFD_GETLK, &held) == 0 && held.l_type != F_UNLCK;

	close(fd);
	return locked ? refuse_locked(err) : 0;
}

static int check_names_are_free(const struct recorder_options *options, struct error *err)
{
	const unsigned oldest = options->max_bytes ? options->old_files : 0;
	int result = 0;

	for (unsigned age = 0; result == 0 && age <= oldest; age++) {
		char *path = path_of(options, age);
		struct stat status;
		const bool exists = lstat(path, &status) == 0;

		if (exists && !S_ISREG(status.st_mode))
			result = error_set(err, -EEXIST, "'%s' exists, and is %s", path,
					   S_ISLNK(status.st_mode) ? "a symbolic link"
								   : "not a regular file");
		else if (exists && !options->force)
			result = error_set(err, -EEXIST, "'%s' exists; --force %s it", path,
					   options->max_bytes ? "continues" : "replaces");
		free(path);
	}
	return result;
}

static bool has_the_name(const struct rotation *rotation)
{
	struct stat opened, named;

	return fstat(rotation->fd, &opened) == 0 && lstat(rotation->options->path, &named) == 0 &&
	       file_is_same(&opened, &named);
}

int rotation_open(struct rotation *rotation, const struct recorder_options *options,
		  struct error *err)
{
	const int flags = O_RDWR | O_APPEND | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;

	*rotation = (struct rotation){ .options = options, .fd = -1 };
	if (check_names_are_free(options, err) < 0)
		return err->code;
	rotation->fd = open(options->path, flags | O_CREAT | O_EXCL, PRIVATE_MODE);

	const bool created = rotation->fd >= 0;

	if (!created && errno == EEXIST && options->force)
		rotation->fd = open(options->path, flags);
	if (rotation->fd < 0) {
		error_set(err, -errno, "%s", strerror(errno));
	} else if (lock(rotation->fd) == -EAGAIN || !has_the_name(rotation)) {
		/* Another recorder may have rotated the file just after it was opened here. */
		refuse_locked(err);
	} else {
		rotation->created = created;
		return 0;
	}
	return error_prefix(err, "cannot write to '%s'", options->path);
}

int rotation_begin(const struct rotation *rotation, struct replacement *next)
{
	const int result = replacement_open(next, rotation->options->path, PRIVATE_MODE);

	if (result < 0)
		return result;
	/* A file system without locks is no reason not to record. */
	lock(next->fd);
	/* After logrotate's copytruncate, a write at the old offset would leave a hole. */
	return fcntl(next->fd, F_SETFL, O_APPEND) < 0 ? -errno : 0;
}

static bool exists_at(const struct recorder_options *options, unsigned age)
{
	char *path = path_of(options, age);
	const bool exists = access(path, F_OK) == 0;

	free(path);
	return exists;
}

/* The oldest file is dropped only if all the names are in use. */
static int shift_old_files(const struct recorder_options *options)
{
	unsigned age = 0;
	int result = 0;

	while (age < options->old_files && exists_at(options, age))
		age++;
	for (; result == 0 && age > 0; age--) {
		char *from = path_of(options, age - 1), *to = path_of(options, age);

		result = rename(from, to) < 0 ? -errno : 0;
		free(from);
		free(to);
	}
	return result;
}

int rotation_commit(struct rotation *rotation, struct replacement *next, bool keep)
{
	struct stat present;

	if (fsync(next->fd) < 0)
		return -errno;

	/* An empty file is not worth keeping. */
	keep = keep && lstat(rotation->options->path, &present) == 0 && present.st_size > 0;

	int result = keep ? shift_old_files(rotation->options) : 0;

	if (result < 0 || (result = replacement_commit(next, true)) < 0)
		return result;
	close(rotation->fd);
	*rotation = (struct rotation){ .options = rotation->options, .fd = next->fd };
	next->fd = -1;
	return 0;
}

int rotation_close(struct rotation *rotation)
{
	if (rotation->fd < 0)
		return 0;
	if (rotation->created && has_the_name(rotation))
		unlink(rotation->options->path);

	const int result = close(rotation->fd) < 0 ? -errno : 0;

	rotation->fd = -1;
	return result;
}
