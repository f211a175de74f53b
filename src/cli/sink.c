/* Writes a command's output to a stream, or replaces a file with it atomically. */
#include "stalltop/cli/sink.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stalltop/cli/command.h"
#include "stalltop/cli/destination.h"
#include "stalltop/cli/message.h"
#include "stalltop/report/report.h"

#define METRICS_MODE 0644

static int check(const struct sink *sink, int result, struct error *err)
{
	if (result == 0)
		return 0;
	error_set(err, result, "%s", strerror(-result));
	return sink->path ? destination_blame(sink->path, err)
			  : error_prefix(err, "cannot write the output");
}

static int begin_file(struct sink *sink)
{
	return replacement_open(&sink->file, sink->target,
				sink->mode == SINK_METRICS ? METRICS_MODE : MODE_INHERITED);
}

FILE *sink_begin(struct sink *sink)
{
	*sink = (struct sink){ .mode = SINK_REPORT, .fd = STDOUT_FILENO, .file.fd = -1 };
	/* These signals would end the program before it could clean up and report the cause. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sink->stream = xopen_memstream(&sink->pending, &sink->pending_bytes);
	return sink->stream;
}

static int set_path(struct sink *sink, const char *path, struct error *err)
{
	if (!path || strcmp(path, "-") == 0)
		return 0;
	sink->path = path;
	if (destination_open(path, &sink->fd, &sink->target, err) < 0)
		return err->code;
	if (!sink->target)
		return 0;

	/* Only a trial: a bad path then fails before the run, and a killed run leaves no file. */
	const int result = begin_file(sink);

	replacement_close(&sink->file);
	return check(sink, result, err);
}

int sink_open(struct sink *sink, const char *path, enum sink_mode mode, struct error *err)
{
	sink_begin(sink);
	sink->mode = mode;
	return set_path(sink, path, err);
}

int sink_open_report(struct sink *sink, const struct invocation *call, struct error *err)
{
	const int result = sink_open(sink, call->output_path, SINK_REPORT, err);

	sink->measured = call->input_count == 0;
	if (call->program && !call->output_path)
		sink->fd = STDERR_FILENO;
	return result < 0 ? invocation_blame_file(call, "output", err) : 0;
}

void sink_spare_old_report(struct sink *sink)
{
	struct stat old;

	if (!sink->target || stat(sink->target, &old) < 0 || old.st_size == 0)
		return;
	message_warn("the run failed, so '%s' is left as it was", excerpt(sink->path).text);
	free(sink->target);
	sink->path = sink->target = NULL;
	sink->fd = STDERR_FILENO;
}

static int write_to_reader(const struct sink *sink, int interrupt_fd)
{
	struct pollfd fds[] = { { .fd = sink->fd, .events = POLLOUT },
				{ .fd = interrupt_fd, .events = POLLIN } };

	for (size_t done = 0; done < sink->pending_bytes;) {
		if (TEMP_FAILURE_RETRY(poll(fds, ARRAY_LENGTH(fds), -1)) >= 0 && !fds[0].revents)
			break;

		/* A pipe that has room takes PIPE_BUF bytes without blocking. */
		const size_t size = MIN(sink->pending_bytes - done, PIPE_BUF);
		const ssize_t written = write(sink->fd, sink->pending + done, size);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR && errno != EAGAIN)
			return -errno;
	}
	return 0;
}

static int write_to_file(struct sink *sink, bool commit)
{
	int result = sink->file.fd < 0 ? begin_file(sink) : 0;

	if (result == 0)
		result = write_fully(sink->file.fd, sink->pending, sink->pending_bytes);
	/* Metrics are not synced: what a crash loses was stale by the next boot anyway. */
	if (result == 0 && commit && !sink->committed)
		result = replacement_commit(&sink->file, sink->mode != SINK_METRICS);
	sink->committed = result == 0 && commit && sink->mode != SINK_METRICS;
	if (result < 0 || sink->mode == SINK_METRICS)
		replacement_close(&sink->file);
	return result;
}

static int flush(struct sink *sink, bool commit, int interrupt_fd)
{
	sigset_t all, before;
	int result;

	if (fflush(sink->stream) != 0 || ferror(sink->stream))
		out_of_memory();
	if (sink->target) {
		/* Dying halfway would leave the temporary file behind. */
		sigfillset(&all);
		pthread_sigmask(SIG_BLOCK, &all, &before);
		result = write_to_file(sink, commit);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		if (result < 0 && sink->measured)
			write_fully(STDERR_FILENO, sink->pending, sink->pending_bytes);
	} else {
		result = write_to_reader(sink, interrupt_fd);
	}
	rewind(sink->stream);
	return result;
}

int sink_flush(struct sink *sink, int interrupt_fd, struct error *err)
{
	return check(sink, flush(sink, sink->mode != SINK_REPORT, interrupt_fd), err);
}

int sink_finish(struct sink *sink, int interrupt_fd, struct error *err)
{
	const int result = flush(sink, true, interrupt_fd);

	return check(sink, result == -EPIPE ? 0 : result, err);
}

void sink_close(struct sink *sink)
{
	if (!sink->stream)
		return;
	fclose(sink->stream);
	free(sink->pending);
	replacement_close(&sink->file);
	free(sink->target);
	if (sink->path && sink->fd >= 0)
		close(sink->fd);
	sink->stream = NULL;
}

int sink_save(struct sink *sink, const char *path, struct error *err)
{
	const int result = set_path(sink, path, err) < 0 ? err->code : sink_finish(sink, -1, err);

	sink_close(sink);
	return result;
}

int sink_deliver(struct sink *sink, const char *path)
{
	struct error err;

	return sink_save(sink, path, &err) < 0 ? message_error(EXIT_FAILURE, &err) : EXIT_SUCCESS;
}

void sink_write_report(struct sink *sink, const struct invocation *call, struct report *report)
{
	report_write(sink->stream, report, call->format == OUTPUT_JSON ? REPORT_JSON : REPORT_TEXT);
	report_free(report);
}

int sink_deliver_report(const struct invocation *call, struct report *report)
{
	struct sink sink;

	sink_begin(&sink);
	sink_write_report(&sink, call, report);
	return sink_deliver(&sink, call->output_path);
}
