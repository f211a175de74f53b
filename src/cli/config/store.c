#include "store.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../destination.h"
#include "files.h"
#include "stalltop/textfile.h"

#define FOLDER_MODE 0700 /* As the XDG Base Directory Specification asks. */
#define FILE_MODE 0644

static int fail(struct error *err)
{
	return error_set(err, -errno, "%s", strerror(errno));
}

char *store_read(const char *path, struct error *err)
{
	struct textfile file = { .name = "the file" };
	struct stat status;

	if (stat(path, &status) < 0) {
		if (errno == ENOENT)
			return xstrdup("");
		fail(err);
	} else if (!S_ISREG(status.st_mode)) {
		error_set(err, -EINVAL, "it is not a regular file");
	} else if (textfile_read(&file, path, CONFIG_MAX_MIB, err) == 0) {
		if ((off_t)strlen(file.text) == status.st_size)
			return file.text;
		error_set(err, -EILSEQ, "it is not UTF-8 text");
	}
	free(file.text);
	return NULL;
}

static int make_folders(char *path, struct error *err)
{
	int result = 0;

	for (char *slash = path; result == 0 && (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (mkdir(path, FOLDER_MODE) < 0 && errno != EEXIST)
			result = fail(err);
	}
	return result;
}

static int take_after(int fd, const char *path)
{
	struct stat old;

	if (stat(path, &old) < 0) {
		const mode_t mask = umask(0);

		umask(mask);
		return fchmod(fd, FILE_MODE & ~mask);
	}
	/* A rename would get round a file that its owner has made read-only. */
	if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) < 0 ||
	    fchown(fd, old.st_uid, old.st_gid) < 0)
		return -1;
	return fchmod(fd, old.st_mode & ALLPERMS);
}

static int fill(int fd, const char *text)
{
	for (size_t left = strlen(text); left > 0;) {
		const ssize_t written = TEMP_FAILURE_RETRY(write(fd, text, left));

		if (written < 0)
			return -1;
		text += written;
		left -= (size_t)written;
	}
	return fsync(fd);
}

static int replace(const char *path, const char *text, struct error *err)
{
	char *temporary = xasprintf("%s.XXXXXX", path);
	const int fd = mkostemp(temporary, O_CLOEXEC);
	int result = fd < 0 || take_after(fd, path) < 0 || fill(fd, text) < 0 ? fail(err) : 0;

	if (fd >= 0 && close(fd) < 0 && result == 0)
		result = fail(err);
	if (result == 0 && rename(temporary, path) < 0)
		result = fail(err);
	if (result < 0 && fd >= 0)
		unlink(temporary);
	free(temporary);
	return result;
}

int store_write(const char *path, const char *text, struct error *err)
{
	char *target = destination_find(path, err);

	if (!target)
		return err->code;

	/* A limit on the size of files would end the program with the terminal still raw. */
	const sighandler_t before = signal(SIGXFSZ, SIG_IGN);
	const int result = make_folders(target, err) < 0 ? err->code : replace(target, text, err);

	signal(SIGXFSZ, before);
	free(target);
	return result;
}
