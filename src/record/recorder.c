/* Writes a recording. Locks and rotates its files, and copes with truncation and a full disk. */
#include "stalltop/record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lines.h"
#include "stalltop/base/open_file.h"
#include "zstd_frame.h"

#define PRIVATE_MODE (S_IRUSR | S_IWUSR)

struct recorder {
	struct recorder_options options;
	int fd;				 /* The locked file at the path, or -1. */
	bool created;			 /* That file is still empty, and only reserves the name. */
	struct zstd_frame_writer writer; /* Its `fd` is -1 until there is a file to append to. */
	struct json_object *header_line, *plan_line;
	const struct plan *plan; /* Retained. */
	bool failed;
};

struct encoded_sample {
	const char *text;
	uint64_t time_ns;
	struct value stalled_cpus;
};

/* Returns the path of an old file, or for age 0 that of the file being written. */
static const char *path_of(const struct recorder_options *options, unsigned age,
			   struct arena *arena)
{
	return age ? arena_printf(arena, "%s.%u", options->path, age) : options->path;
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
	struct arena arena = { 0 };
	int result = 0;

	for (unsigned age = 0; result == 0 && age <= oldest; age++) {
		const char *path = path_of(options, age, &arena);
		struct stat status;
		const bool exists = lstat(path, &status) == 0;

		if (exists && !S_ISREG(status.st_mode))
			result = error_set(err, -EEXIST, "'%s' exists, and is %s", path,
					   S_ISLNK(status.st_mode) ? "a symbolic link"
								   : "not a regular file");
		else if (exists && !options->force)
			result = error_set(err, -EEXIST, "'%s' exists; --force %s it", path,
					   options->max_bytes ? "continues" : "replaces");
	}
	arena_free(&arena);
	return result;
}

static bool is_at_path(const struct recorder *recorder)
{
	struct stat opened, named;

	return fstat(recorder->fd, &opened) == 0 && lstat(recorder->options.path, &named) == 0 &&
	       file_is_same(&opened, &named);
}

/* Locks the file, and leaves its contents alone. Fails if another recorder has it, or if a name is
 * taken and `force` is not set. */
static int open_locked(struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = &recorder->options;
	const int flags = O_RDWR | O_APPEND | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;

	if (check_names_are_free(options, err) < 0)
		return err->code;
	recorder->fd = open(options->path, flags | O_CREAT | O_EXCL, PRIVATE_MODE);

	const bool created = recorder->fd >= 0;

	if (!created && errno == EEXIST && options->force)
		recorder->fd = open(options->path, flags);
	if (recorder->fd < 0) {
		error_set(err, -errno, "%s", strerror(errno));
	} else if (lock(recorder->fd) == -EAGAIN || !is_at_path(recorder)) {
		/* Another recorder may have rotated the file just after it was opened here. */
		refuse_locked(err);
	} else {
		recorder->created = created;
		return 0;
	}
	return error_prefix(err, "cannot write to '%s'", options->path);
}

/* Creates the next file under a temporary name. */
static int begin_next_file(const struct recorder *recorder, struct replacement *next)
{
	const int result = replacement_open(next, recorder->options.path, PRIVATE_MODE);

	if (result < 0)
		return result;
	/* A file system without locks is no reason not to record. */
	lock(next->fd);
	/* After logrotate's copytruncate, a write at the old offset would leave a hole. */
	return fcntl(next->fd, F_SETFL, O_APPEND) < 0 ? -errno : 0;
}

/* Renames each file to the next age. The oldest is dropped only if all the names are in use. */
static int shift_old_files(const struct recorder_options *options)
{
	struct arena arena = { 0 };
	unsigned age = 0;
	int result = 0;

	while (age < options->old_files && access(path_of(options, age, &arena), F_OK) == 0)
		age++;
	for (; result == 0 && age > 0; age--)
		if (rename(path_of(options, age - 1, &arena), path_of(options, age, &arena)) < 0)
			result = -errno;
	arena_free(&arena);
	return result;
}

/* Moves the next file to the path, and takes over its descriptor. With `keep`, the present file
 * becomes PATH.1. */
static int commit_next_file(struct recorder *recorder, struct replacement *next, bool keep)
{
	struct stat present;

	if (fsync(next->fd) < 0)
		return -errno;

	/* An empty file is not worth keeping. */
	keep = keep && lstat(recorder->options.path, &present) == 0 && present.st_size > 0;

	int result = keep ? shift_old_files(&recorder->options) : 0;

	if (result < 0 || (result = replacement_commit(next, true)) < 0)
		return result;
	close(recorder->fd);
	recorder->fd = next->fd;
	recorder->created = false;
	next->fd = -1;
	return 0;
}

static int close_locked(struct recorder *recorder)
{
	if (recorder->fd < 0)
		return 0;
	if (recorder->created && is_at_path(recorder))
		unlink(recorder->options.path);

	const int result = close(recorder->fd) < 0 ? -errno : 0;

	recorder->fd = -1;
	recorder->created = false;
	return result;
}

static int fail(struct recorder *recorder, int code, struct error *err)
{
	recorder->failed = true;
	return error_set(err, code, "cannot write to '%s': %s", recorder->options.path,
			 strerror(-code));
}

static uint64_t size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* Abandons any frame that is under way. */
static void write_at_end_of(struct recorder *recorder, int fd)
{
	struct zstd_frame_writer *writer = &recorder->writer;

	zstd_frame_writer_release(writer);
	writer->fd = fd;
	writer->file_bytes = writer->frame_offset = size_of(fd);
	writer->segment.starts_run = true;
}

struct recorder *recorder_open(const struct recorder_options *options, struct error *err)
{
	const struct recording_header header = { *metrics_machine(options->metrics),
						 options->scope };
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	struct error ignored;

	*recorder = (struct recorder){ *options, .fd = -1, .writer.fd = -1 };
	recorder->header_line = line_encode_header(&header);
	if (open_locked(recorder, err) == 0)
		return recorder;
	recorder_close(recorder, &ignored);
	return NULL;
}

/* Returns whether another program has changed the file's size, as logrotate's copytruncate does. */
static bool was_changed(const struct recorder *recorder)
{
	return recorder->writer.fd >= 0 &&
	       size_of(recorder->writer.fd) != recorder->writer.file_bytes;
}

static int end_frame(struct recorder *recorder)
{
	if (recorder->writer.text_bytes == 0)
		return 0;

	const int result = zstd_frame_end(&recorder->writer);

	return result == 0 && fdatasync(recorder->writer.fd) < 0 ? -errno : result;
}

static bool has_room(const struct recorder *recorder, const struct encoded_sample *sample)
{
	const uint64_t limit = recorder->options.max_bytes, used = recorder->writer.file_bytes;

	if (recorder->writer.fd < 0)
		return false;
	if (limit == 0 || used == 0)
		return true;
	if (used + SUMMARY_MAX_BYTES >= limit)
		return false;

	char *text = xasprintf("%s%s%s", line_text(recorder->header_line),
			       line_text(recorder->plan_line), sample->text);
	const bool fits = zstd_frame_text_fits(text, limit - used - SUMMARY_MAX_BYTES);

	free(text);
	return fits;
}

static int add_sample(struct recorder *recorder, const struct encoded_sample *sample)
{
	struct zstd_frame_writer *writer = &recorder->writer;

	if (writer->text_bytes == 0) {
		zstd_frame_add_line(writer, line_text(recorder->header_line));
		zstd_frame_add_line(writer, line_text(recorder->plan_line));
	}
	return zstd_frame_add_sample(writer, sample->text, sample->time_ns, sample->stalled_cpus);
}

static int add_to_next_file(struct recorder *recorder, const struct encoded_sample *sample)
{
	struct replacement next = { .fd = -1 };
	int result = end_frame(recorder);

	if (result == 0 && (result = begin_next_file(recorder, &next)) == 0) {
		write_at_end_of(recorder, next.fd);
		result = add_sample(recorder, sample);
	}
	if (result == 0)
		result = commit_next_file(recorder, &next, recorder->options.max_bytes > 0);
	replacement_close(&next);
	return result;
}

static int add_to_this_file(struct recorder *recorder, const struct encoded_sample *sample)
{
	const int fd = recorder->writer.fd;
	const uint64_t before = recorder->writer.file_bytes;
	int result = add_sample(recorder, sample);

	/* If the file was emptied during that write, it starts in the middle of a frame. */
	if (result == 0 && size_of(fd) < before) {
		result = ftruncate(fd, 0) < 0 ? -errno : 0;
		write_at_end_of(recorder, fd);
		return result < 0 ? result : add_sample(recorder, sample);
	}
	/* Remove a partly written sample, or each restart on a full disk would leave one more. */
	if (result < 0 && size_of(fd) > before && ftruncate(fd, (off_t)before) < 0)
		return -errno;
	return result;
}

static bool is_private(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_uid == geteuid() && status.st_nlink == 1 &&
	       !(status.st_mode & (S_IRWXG | S_IRWXO));
}

/* zstd cannot read past an unfinished frame, so the file is replaced by a copy in which that frame
 * is complete. */
static int close_last_frame(struct recorder *recorder, const struct playback *old)
{
	struct replacement next;
	int result = begin_next_file(recorder, &next);

	if (result == 0)
		result = copy_bytes(next.fd, old->fd, 0, old->tail_offset);
	if (result == 0)
		result = copy_bytes(next.fd, old->reframed_fd, old->reframed_tail_offset,
				    UINT64_MAX);
	if (result == 0)
		result = commit_next_file(recorder, &next, false);
	replacement_close(&next);
	return result;
}

/* Appends to the last run's file where possible, because rotating it would drop the oldest file. */
static int continue_file(struct recorder *recorder)
{
	struct error ignored; /* A file that is not a recording is rotated. */
	struct playback *old =
		is_private(recorder->fd) ? playback_open(recorder->options.path, &ignored) : NULL;
	int result = 0;

	if (old &&
	    recording_same_machine(&old->header.machine,
				   metrics_machine(recorder->options.metrics)) &&
	    scope_may_continue(&old->header.scope, &recorder->options.scope)) {
		result = old->is_cut ? close_last_frame(recorder, old) : 0;
		write_at_end_of(recorder, recorder->fd);
	}
	playback_close(old);
	return result;
}

static int write_sample(struct recorder *recorder, const struct plan *plan,
			const struct encoded_sample *sample)
{
	const bool new_plan = plan != recorder->plan;
	int result = 0;

	if (recorder->writer.fd < 0 && recorder->options.max_bytes)
		result = continue_file(recorder);
	if (new_plan) {
		plan_release(recorder->plan);
		json_object_put(recorder->plan_line);
		recorder->plan = plan_retain(plan);
		recorder->plan_line = line_encode_plan(plan, recorder->options.metrics);
	}
	if (result == 0 && (new_plan || zstd_frame_ends_before(&recorder->writer, sample->time_ns)))
		result = end_frame(recorder);
	if (result == 0)
		result = has_room(recorder, sample) ? add_to_this_file(recorder, sample)
						    : add_to_next_file(recorder, sample);
	return result == 0 && zstd_frame_is_full(&recorder->writer) ? end_frame(recorder) : result;
}

/* Samples that are written to a deleted file would be lost. */
static int reopen_if_deleted(struct recorder *recorder, struct error *err)
{
	struct stat status;

	if (fstat(recorder->fd, &status) < 0 || status.st_nlink > 0)
		return 0;
	close_locked(recorder);
	write_at_end_of(recorder, -1);
	/* Old files may exist by now, but a file that another program has put here must stay. */
	recorder->options.force = lstat(recorder->options.path, &status) < 0 || status.st_size == 0;
	return open_locked(recorder, err);
}

/* `echo >FILE` truncates the file and then writes a newline, which would hide every later sample.
 * If a frame was begun between those steps, the newline precedes it or replaces its first byte. */
static bool was_emptied_by_echo(const unsigned char *start, ssize_t count)
{
	return start[0] == '\n' && (count == 1 || zstd_frame_le32(start + 1) == ZSTD_MAGICNUMBER ||
				    zstd_frame_le32(start) >> 8 == ZSTD_MAGICNUMBER >> 8);
}

static int restart_if_changed(struct recorder *recorder, struct error *err)
{
	const int fd = recorder->writer.fd;
	unsigned char start[1 + sizeof(uint32_t)] = { 0 };

	if (fd < 0)
		return 0;

	const ssize_t count = pread(fd, start, sizeof(start), 0);

	if (was_emptied_by_echo(start, count)) {
		if (ftruncate(fd, 0) < 0)
			return fail(recorder, -errno, err);
	} else if (!was_changed(recorder)) {
		return 0;
	} else if (count > 0 && zstd_frame_le32(start) != ZSTD_MAGICNUMBER) {
		return error_set(err, -EEXIST, "another program has overwritten '%s'",
				 recorder->options.path);
	}
	write_at_end_of(recorder, fd);
	return 0;
}

int recorder_write(struct recorder *recorder, const struct snapshot *snapshot,
		   struct value stalled_cpus, struct error *err)
{
	if (reopen_if_deleted(recorder, err) < 0 || restart_if_changed(recorder, err) < 0)
		return err->code;

	struct json_object *line =
		line_encode_sample(snapshot, &recorder->options.scope.filter, stalled_cpus);
	const struct encoded_sample sample = { line_text(line), snapshot->wall_time_ns,
					       stalled_cpus };
	int result;

	if (strlen(sample.text) > LINE_MAX_MIB * MIB)
		result = error_set(err, -E2BIG, "a sample of %zu tasks is larger than %d MiB",
				   snapshot->task_count, LINE_MAX_MIB);
	else if ((result = write_sample(recorder, snapshot->plan, &sample)) < 0)
		fail(recorder, result, err);
	json_object_put(line);
	return result;
}

int recorder_close(struct recorder *recorder, struct error *err)
{
	if (!recorder)
		return 0;

	int result = recorder->failed || was_changed(recorder) ? 0 : end_frame(recorder);
	const int closing = close_locked(recorder);

	if (result < 0 || (result = closing) < 0)
		fail(recorder, result, err);
	zstd_frame_writer_release(&recorder->writer);
	plan_release(recorder->plan);
	json_object_put(recorder->plan_line);
	json_object_put(recorder->header_line);
	free(recorder);
	return result;
}
