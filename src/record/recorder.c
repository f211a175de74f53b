#include "stalltop/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frame.h"
#include "lines.h"

struct recorder {
	struct recorder_options options;
	struct frame_writer writer;
	struct json_object *header;
	const struct plan *plan; /* Retained, with its line. */
	struct json_object *plan_line;
	bool failed;
};

/* Age 0 is the file being written. The caller frees it. */
static char *path_of(const struct recorder *recorder, unsigned age)
{
	const char *path = recorder->options.path;

	return age ? xasprintf("%s.%u", path, age) : xstrdup(path);
}

static int fail(struct recorder *recorder, int code, struct error *err)
{
	recorder->failed = true;
	return error_set(err, code, "cannot write to '%s': %s", recorder->options.path,
			 strerror(-code));
}

static int check_names_are_free(const struct recorder *recorder, struct error *err)
{
	const struct recorder_options *options = &recorder->options;
	const unsigned oldest = options->max_bytes ? options->old_files : 0;
	int result = 0;

	for (unsigned age = 0; result == 0 && age <= oldest; age++) {
		char *path = path_of(recorder, age);
		struct stat status;
		const bool exists = lstat(path, &status) == 0;

		if (exists && !S_ISREG(status.st_mode))
			result = error_set(err, -EEXIST, "'%s' exists, and is %s", path,
					   S_ISLNK(status.st_mode) ? "a symbolic link"
								   : "not a regular file");
		else if (exists && !options->force)
			result = error_set(err, -EEXIST, "'%s' exists; --force %s it", path,
					   options->max_bytes ? "rotates" : "replaces");
		free(path);
	}
	return result;
}

/* Frees the name. The file is never truncated, since its mode and its links would stay. */
static int retire_file(const struct recorder *recorder)
{
	const struct recorder_options *options = &recorder->options;
	int result = 0;

	if (access(options->path, F_OK) < 0)
		return 0;
	if (!options->max_bytes || !options->old_files)
		return unlink(options->path) < 0 ? -errno : 0;
	for (unsigned age = options->old_files; result == 0 && age > 0; age--) {
		char *from = path_of(recorder, age - 1), *to = path_of(recorder, age);

		if (rename(from, to) < 0 && errno != ENOENT)
			result = -errno;
		free(from);
		free(to);
	}
	return result;
}

static int begin_file(struct recorder *recorder, bool retire)
{
	const int result = retire ? retire_file(recorder) : 0;

	if (result < 0)
		return result;
	recorder->writer.fd = open(recorder->options.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   S_IRUSR | S_IWUSR);
	return recorder->writer.fd < 0 ? -errno : 0;
}

static int end_file(struct recorder *recorder)
{
	int result = recorder->failed ? 0 : frame_end(&recorder->writer);

	if (recorder->writer.fd >= 0 && close(recorder->writer.fd) < 0 && result == 0)
		result = -errno;
	recorder->writer.fd = -1;
	frame_writer_release(&recorder->writer);
	return result;
}

struct recorder *recorder_open(const struct recorder_options *options, struct error *err)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));
	const struct header header = { *model_machine(options->model), options->scope };

	recorder->options = *options;

	int result = check_names_are_free(recorder, err);

	if (result == 0 && (result = begin_file(recorder, options->force)) < 0)
		fail(recorder, result, err);
	if (result < 0) {
		free(recorder);
		return NULL;
	}
	recorder->header = header_encode(&header);
	return recorder;
}

static int adopt_plan(struct recorder *recorder, const struct plan *plan)
{
	if (plan == recorder->plan)
		return 0;
	plan_release(recorder->plan);
	json_object_put(recorder->plan_line);
	recorder->plan = plan_retain(plan);
	recorder->plan_line = plan_encode(plan, recorder->options.model);
	return frame_end(&recorder->writer);
}

/* Rotates while the sample is still sure to fit, however badly it compresses. */
static int make_room(struct recorder *recorder, size_t sample_bytes)
{
	const uint64_t limit = recorder->options.max_bytes, used = recorder->writer.file_bytes;

	if (limit == 0 || used == 0)
		return 0;

	const size_t text_bytes = strlen(line_text(recorder->header)) +
				  strlen(line_text(recorder->plan_line)) + sample_bytes;

	if (used + ZSTD_compressBound(text_bytes) + SUMMARY_MAX_BYTES <= limit)
		return 0;

	const int result = end_file(recorder);

	return result < 0 ? result : begin_file(recorder, true);
}

static int write_sample(struct recorder *recorder, const struct snapshot *snapshot,
			const char *text, struct value stalled_cpus)
{
	struct frame_writer *writer = &recorder->writer;
	int result = adopt_plan(recorder, snapshot->plan);

	if (result == 0 && frame_ends_before(writer, snapshot->wall_time_ns))
		result = frame_end(writer);
	if (result == 0)
		result = make_room(recorder, strlen(text));
	if (result == 0 && writer->text_bytes == 0) {
		result = frame_add_line(writer, line_text(recorder->header));
		if (result == 0)
			result = frame_add_line(writer, line_text(recorder->plan_line));
	}
	if (result == 0)
		result = frame_add_sample(writer, text, snapshot->wall_time_ns, stalled_cpus);
	return result == 0 && frame_is_full(writer) ? frame_end(writer) : result;
}

int recorder_write(struct recorder *recorder, const struct snapshot *snapshot,
		   struct value stalled_cpus, struct error *err)
{
	struct json_object *line = sample_encode(snapshot, stalled_cpus);
	const char *text = line_text(line);
	int result;

	if (strlen(text) > LINE_MAX_MIB * MIB)
		result = error_set(err, -E2BIG, "a sample of %zu tasks is larger than %d MiB",
				   snapshot->task_count, LINE_MAX_MIB);
	else if ((result = write_sample(recorder, snapshot, text, stalled_cpus)) < 0)
		fail(recorder, result, err);
	json_object_put(line);
	return result;
}

int recorder_close(struct recorder *recorder, struct error *err)
{
	if (!recorder)
		return 0;

	const int result = end_file(recorder);

	if (result < 0)
		fail(recorder, result, err);
	plan_release(recorder->plan);
	json_object_put(recorder->plan_line);
	json_object_put(recorder->header);
	free(recorder);
	return result;
}
