/* Decompresses text, splits it into lines and parses them, within fixed limits. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd_errors.h>

#include "stalltop/base/json_parse.h"
#include "stalltop/base/textfile.h"
#include "zstd_frame.h"

#define CHUNK_BYTES 65536
#define WINDOW_MAX_LOG 27
#define LINE_MAX_DEPTH 16
/* json-c takes most of a kilobyte for an object, however short its text. */
#define LINE_MAX_CONTAINERS 1000000

struct line_buffers {
	ZSTD_DCtx *context;
	ZSTD_inBuffer in;
	ZSTD_outBuffer out;
	size_t used; /* The bytes of `out` that have gone into lines. */
	bool at_end; /* No text follows that in `out`. */
	char *line;
	size_t length, capacity;
	char input[CHUNK_BYTES], output[CHUNK_BYTES];
};

static ssize_t read_chunk(const struct line_reader *reader, char *bytes, struct error *err)
{
	const size_t size =
		reader->end ? MIN(reader->end - reader->offset, CHUNK_BYTES) : CHUNK_BYTES;
	const ssize_t got =
		TEMP_FAILURE_RETRY(pread(reader->fd, bytes, size, (off_t)reader->offset));

	return got < 0 ? error_set(err, -errno, "%s", strerror(errno)) : got;
}

static int zstd_error(size_t code, struct error *err)
{
	if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation)
		out_of_memory();
	if (ZSTD_getErrorCode(code) == ZSTD_error_frameParameter_windowTooLarge)
		return error_set(err, -E2BIG, "a frame needs a window of more than %zu MiB",
				 ((size_t)1 << WINDOW_MAX_LOG) / MIB);
	return error_set(err, -EBADMSG, "zstd says: %s", ZSTD_getErrorName(code));
}

/* Replaces the text in `out` by the next part of a plain file. */
static int fill_plain(struct line_reader *reader, struct line_buffers *buffers, struct error *err)
{
	const ssize_t got = read_chunk(reader, buffers->output, err);

	if (got < 0)
		return (int)got;
	buffers->out.pos = (size_t)got;
	buffers->at_end = got == 0;
	reader->offset += (size_t)got;
	return 0;
}

/* Replaces the text in `out` by the next part of a frame. */
static int fill_zstd(struct line_reader *reader, struct line_buffers *buffers, struct error *err)
{
	/* If the output buffer was full, zstd may have more to give without new input. */
	if (buffers->in.pos == buffers->in.size && buffers->out.pos < buffers->out.size) {
		const ssize_t got = read_chunk(reader, buffers->input, err);

		if (got <= 0)
			return got < 0 ? (int)got
				       : error_set(err, -ENODATA, "a frame is cut short");
		buffers->in = (ZSTD_inBuffer){ buffers->input, (size_t)got, 0 };
	}
	buffers->out = (ZSTD_outBuffer){ buffers->output, CHUNK_BYTES, 0 };

	const size_t before = buffers->in.pos;
	const size_t wanted = ZSTD_decompressStream(buffers->context, &buffers->out, &buffers->in);

	if (ZSTD_isError(wanted))
		return zstd_error(wanted, err);
	buffers->at_end = wanted == 0;
	reader->offset += buffers->in.pos - before;
	return 0;
}

/* Copies the next line to `line`. Returns 1 if it ends with a newline, and 0 if it is the last. */
static int read_line(struct line_reader *reader, struct line_buffers *buffers, struct error *err)
{
	for (buffers->length = 0;; buffers->used = 0) {
		const char *bytes = buffers->output + buffers->used;
		const char *newline = memchr(bytes, '\n', buffers->out.pos - buffers->used);
		const size_t piece =
			newline ? (size_t)(newline - bytes) : buffers->out.pos - buffers->used;

		if (buffers->length + piece > LINE_MAX_MIB * MIB)
			return error_set(err, -E2BIG, "a line is longer than %d MiB", LINE_MAX_MIB);
		if (buffers->length + piece >= buffers->capacity) {
			buffers->capacity = 2 * (buffers->length + piece) + 1;
			buffers->line = xreallocarray(buffers->line, buffers->capacity, 1);
		}
		memcpy(buffers->line + buffers->length, bytes, piece);
		buffers->length += piece;
		buffers->line[buffers->length] = '\0';
		buffers->used += piece + (newline != NULL);
		if (newline || buffers->at_end)
			return newline != NULL;
		if ((reader->plain ? fill_plain : fill_zstd)(reader, buffers, err) < 0)
			return err->code;
		reader->text_bytes += buffers->out.pos;
		if (reader->text_bytes > FRAME_MAX_MIB * MIB)
			return error_set(err, -E2BIG, "a frame is larger than %d MiB",
					 FRAME_MAX_MIB);
	}
}

static size_t count_containers(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '{' || *text == '[';
	return count;
}

static enum line_kind kind_of(struct json_object *line)
{
	if (json_object_object_get(line, "format"))
		return LINE_HEADER;
	if (json_object_object_get(line, "time_ns"))
		return LINE_SAMPLE;
	return json_object_object_get(line, "plan") ? LINE_PLAN : LINE_UNKNOWN;
}

/* A last line without a newline counts as complete if it parses. */
static int parse_line(struct line_reader *reader, size_t length, bool terminated, struct error *err)
{
	if (length > LINE_MAX_CONTAINERS && count_containers(reader->text) > LINE_MAX_CONTAINERS)
		return error_set(err, -E2BIG, "a line has more than %d objects and arrays",
				 LINE_MAX_CONTAINERS);
	if (*reader->text == '{') {
		const struct json_parsed parsed = json_parse(reader->text, length, LINE_MAX_DEPTH);

		if (parsed.error == json_tokener_error_depth)
			return error_set(err, -E2BIG, "a line is nested more than %d levels deep",
					 LINE_MAX_DEPTH);
		if (!parsed.root && !terminated)
			return error_set(err, -ENODATA, "the last line is cut short");
		reader->json = parsed.root;
	}
	reader->kind = kind_of(reader->json);
	return 1;
}

int line_reader_next(struct line_reader *reader, struct error *err)
{
	struct line_buffers *buffers = reader->buffers;
	int result;

	if (!buffers) {
		buffers = reader->buffers = xcalloc(1, sizeof(*buffers));
		buffers->out.size = CHUNK_BYTES;
		buffers->context = or_abort(ZSTD_createDCtx());
		ZSTD_DCtx_setParameter(buffers->context, ZSTD_d_windowLogMax, WINDOW_MAX_LOG);
	}
	json_object_put(reader->json);
	reader->json = NULL;
	while ((result = read_line(reader, buffers, err)) >= 0) {
		const char *end = buffers->line + buffers->length;

		/* Files that were joined may each have begun with a byte-order mark. */
		reader->text =
			buffers->line + textfile_find_bom(buffers->line, buffers->length).size;
		reader->text += strspn(reader->text, " \t\r");
		if (reader->text < end)
			return parse_line(reader, (size_t)(end - reader->text), result == 1, err);
		if (result == 0)
			break;
	}
	return result;
}

void line_reader_release(struct line_reader *reader)
{
	json_object_put(reader->json);
	ZSTD_freeDCtx(reader->buffers->context);
	free(reader->buffers->line);
	free(reader->buffers);
}
