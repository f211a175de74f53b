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
#include "stalltop/memory.h"

static int fail(const struct sink *sink, struct error *err)
{
	const int cause = errno;

	if (!sink->path)
		return error_set(err, -cause, "cannot write the output: %s", strerror(cause));
	return error_set(err, -cause, "cannot write to '%s': %s", excerpt(sink->path).text,
			 strerror(cause));
}

int sink_open(struct sink *sink, const char *path, struct error *err)
{
	*sink = (struct sink){ .fd = STDOUT_FILENO };
	if (path && strcmp(path, "-") != 0) {
		sink->path = path;
		sink->fd = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
		if (sink->fd < 0)
			return fail(sink, err);
	}
	/* These would end the program before it had cleaned up or named the cause. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sink->stream = xopen_memstream(&sink->pending, &sink->pending_bytes);
	return 0;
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

int sink_flush(struct sink *sink, int interrupt_fd, struct error *err)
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

void sink_close(struct sink *sink)
{
	if (!sink->stream)
		return;
	fclose(sink->stream);
	free(sink->pending);
	if (sink->path)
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
