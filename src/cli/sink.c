#include "sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "complain.h"
#include "destination.h"
#include "stalltop/memory.h"

#define REPLACED_MODE 0644

static int fail(const struct sink *sink, struct error *err)
{
	const int cause = errno;

	if (sink->path)
		return destination_fail(sink->path, err);
	return error_set(err, -cause, "cannot write the output: %s", strerror(cause));
}

static bool is_standard_output(const char *path)
{
	return !path || strcmp(path, "-") == 0;
}

static void open_stream(struct sink *sink)
{
	/* These would end the program before it had cleaned up or named the cause. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sink->stream = xopen_memstream(&sink->pending, &sink->pending_bytes);
}

int sink_open(struct sink *sink, const char *path, struct error *err)
{
	*sink = (struct sink){ .fd = STDOUT_FILENO };
	if (!is_standard_output(path)) {
		sink->path = path;
		sink->fd = destination_open(path, err);
		if (sink->fd < 0)
			return err->code;
	}
	open_stream(sink);
	return 0;
}

/* Beside the file, as rename() stays within a file system, and named so that no *.prom matches. */
static int open_temporary(struct sink *sink, char **name, struct error *err)
{
	const char *slash = strrchr(sink->replaced, '/');
	const int folder_length = slash ? (int)(slash + 1 - sink->replaced) : 0;

	*name = xasprintf("%.*s.stalltop-XXXXXX", folder_length, sink->replaced);
	sink->fd = mkostemp(*name, O_CLOEXEC);
	return sink->fd < 0 ? fail(sink, err) : 0;
}

static int close_temporary(struct sink *sink)
{
	const int fd = sink->fd;

	sink->fd = -1;
	return close(fd);
}

static int check_folder(struct sink *sink, struct error *err)
{
	char *temporary;
	const int result = open_temporary(sink, &temporary, err);

	if (result == 0) {
		close_temporary(sink);
		unlink(temporary);
	}
	free(temporary);
	return result;
}

static int find_replaced(struct sink *sink, struct error *err)
{
	char *found = destination_find(sink->path, err);
	struct stat status;

	if (!found)
		return destination_blame(sink->path, err);
	/* /dev/stdout leads to a link in /proc, and on to a file that is already open. */
	sink->replaced = lstat(found, &status) == 0 && S_ISLNK(status.st_mode) &&
					 strncmp(found, "/proc/", strlen("/proc/")) == 0
				 ? realpath(found, NULL)
				 : xstrdup(found);

	const int result = sink->replaced ? 0 : fail(sink, err);

	free(found);
	return result;
}

int sink_open_replacing(struct sink *sink, const char *path, struct error *err)
{
	struct stat status;

	if (is_standard_output(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
		return sink_open(sink, path, err);
	*sink = (struct sink){ .fd = -1, .path = path };
	open_stream(sink);
	return find_replaced(sink, err) < 0 ? err->code : check_folder(sink, err);
}

int sink_truncate(const struct sink *sink, struct error *err)
{
	struct stat status;

	if (!sink->path || fstat(sink->fd, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	return ftruncate(sink->fd, 0) < 0 ? fail(sink, err) : 0;
}

/* A file is always ready, so no signal leaves half a line in one. */
static bool wait_for_room(const struct sink *sink, int interrupt_fd)
{
	struct pollfd fds[] = { { .fd = sink->fd, .events = POLLOUT },
				{ .fd = interrupt_fd, .events = POLLIN } };

	return TEMP_FAILURE_RETRY(poll(fds, ARRAY_LENGTH(fds), -1)) < 0 || fds[0].revents;
}

static int write_pending(struct sink *sink, int interrupt_fd, struct error *err)
{
	size_t done = 0;

	if (fflush(sink->stream) != 0)
		return fail(sink, err);
	while (done < sink->pending_bytes && wait_for_room(sink, interrupt_fd)) {
		/* A pipe that has room takes this much without blocking. */
		const size_t left = sink->pending_bytes - done;
		const ssize_t written =
			write(sink->fd, sink->pending + done, left < PIPE_BUF ? left : PIPE_BUF);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR && errno != EAGAIN)
			return fail(sink, err);
	}
	return fseek(sink->stream, 0, SEEK_SET) < 0 ? fail(sink, err) : 0;
}

/* There is no fsync(): what a crash loses was stale by the next boot anyway. */
static int replace(struct sink *sink, struct error *err)
{
	char *temporary;
	int result = open_temporary(sink, &temporary, err);

	if (result == 0) {
		result = fchmod(sink->fd, REPLACED_MODE) < 0 ? fail(sink, err)
							     : write_pending(sink, -1, err);
		if (close_temporary(sink) < 0 && result == 0)
			result = fail(sink, err);
		if (result == 0 && rename(temporary, sink->replaced) < 0)
			result = fail(sink, err);
		if (result < 0)
			unlink(temporary);
	}
	free(temporary);
	return result;
}

int sink_flush(struct sink *sink, int interrupt_fd, struct error *err)
{
	return sink->replaced ? replace(sink, err) : write_pending(sink, interrupt_fd, err);
}

void sink_close(struct sink *sink)
{
	if (!sink->stream)
		return;
	fclose(sink->stream);
	free(sink->pending);
	free(sink->replaced);
	if (sink->path && sink->fd >= 0)
		close(sink->fd);
	sink->stream = NULL;
}

int sink_deliver(const char *path, void (*write_all)(FILE *out, const void *subject),
		 const void *subject)
{
	struct sink sink;
	struct error err;
	int result = sink_open(&sink, path, &err);

	if (result == 0)
		result = sink_truncate(&sink, &err);
	if (result == 0) {
		write_all(sink.stream, subject);
		result = sink_flush(&sink, -1, &err);
	}
	sink_close(&sink);
	return result == 0 || result == -EPIPE ? EXIT_SUCCESS : complain(EXIT_FAILURE, &err);
}
