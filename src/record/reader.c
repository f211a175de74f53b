/* Decompresses text, splits it into lines and parses them, within fixed limits. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd_errors.h>

#include "stalltop/base/json_parse.h"
#include "stalltop/base/text.h"
#include "stalltop/base/textfile.h"
#include "zstd_frame.h"

#define CHUNK_BYTES 65536
#define WINDOW_MAX_LOG 27
#define LINE_MAX_DEPTH 16
/* json-c takes most of a kilobyte for an object, however short its text. */
#define LINE_MAX_CONTAINERS 1000000

struct line_splitter {
	struct line_reader *reader;
	char *line;
	size_t length, capacity;
	char input[CHUNK_BYTES], output[CHUNK_BYTES];
};

ssize_t reader_pread(int fd, void *bytes, size_t size, uint64_t offset, struct error *err)
{
	const ssize_t got = TEMP_FAILURE_RETRY(pread(fd, bytes, size, (off_t)offset));

	return got < 0 ? error_set(err, -errno, "%s", strerror(errno)) : got;
}

static size_t count_containers(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '{' || *text == '[';
	return count;
}

/* A last line that has no newline is whole if it parses. */
static int finish_line(struct line_splitter *splitter, bool terminated, struct error *err)
{
	const char *text = splitter->line, *end = text + splitter->length;
	struct json_object *line = NULL;

	if (splitter->length == 0)
		return 0;
	splitter->length = 0;
	/* Files that were joined may each have begun with a byte-order mark. */
	text += textfile_find_bom(text, (size_t)(end - text)).size;
	text += strspn(text, " \t\r");
	if (text == end)
		return 0;
	if (end - text > LINE_MAX_CONTAINERS && count_containers(text) > LINE_MAX_CONTAINERS)
		return error_set(err, -E2BIG, "a line has more than %d objects and arrays",
				 LINE_MAX_CONTAINERS);
	if (*text == '{') {
		const struct json_parsed parsed =
			json_parse(text, (size_t)(end - text), LINE_MAX_DEPTH);

		if (parsed.error == json_tokener_error_depth)
			return error_set(err, -E2BIG, "a line is nested more than %d levels deep",
					 LINE_MAX_DEPTH);
		line = parsed.root;
	}
	if (!line && !terminated && *text == '{')
		return error_set(err, -ENODATA, "the last line is cut short");

	const int result = splitter->reader->take(splitter->reader->context, line, text, err);

	json_object_put(line);
	return result;
}

static int split(struct line_splitter *splitter, const char *bytes, size_t size, struct error *err)
{
	int result = 0;

	splitter->reader->text_bytes += size;
	if (splitter->reader->text_bytes > FRAME_MAX_MIB * MIB)
		return error_set(err, -E2BIG, "a frame is larger than %d MiB", FRAME_MAX_MIB);
	for (const char *end = bytes + size; result == 0 && bytes < end;) {
		const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
		const size_t piece = (size_t)((newline ? newline : end) - bytes);

		if (splitter->length + piece > LINE_MAX_MIB * MIB)
			return error_set(err, -E2BIG, "a line is longer than %d MiB", LINE_MAX_MIB);
		if (splitter->length + piece >= splitter->capacity) {
			splitter->capacity = 2 * (splitter->length + piece) + 1;
			splitter->line = xreallocarray(splitter->line, splitter->capacity, 1);
		}
		memcpy(splitter->line + splitter->length, bytes, piece);
		splitter->length += piece;
		splitter->line[splitter->length] = '\0';
		if (newline)
			result = finish_line(splitter, true, err);
		bytes = newline ? newline + 1 : end;
	}
	return result;
}

static int read_plain(struct line_splitter *splitter, struct error *err)
{
	struct line_reader *reader = splitter->reader;
	int result = 0;

	while (result == 0) {
		const ssize_t got =
			reader_pread(reader->fd, splitter->input, CHUNK_BYTES, reader->offset, err);

		if (got <= 0)
			return got < 0 ? (int)got : finish_line(splitter, false, err);
		reader->offset += (size_t)got;
		result = split(splitter, splitter->input, (size_t)got, err);
	}
	return result;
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

static int read_frame(struct line_splitter *splitter, ZSTD_DCtx *context, struct error *err)
{
	struct line_reader *reader = splitter->reader;
	ZSTD_inBuffer in = { splitter->input, 0, 0 };
	ZSTD_outBuffer out = { splitter->output, CHUNK_BYTES, 0 };

	ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, WINDOW_MAX_LOG);
	for (size_t wanted = 1; wanted > 0;) {
		/* A full output buffer may have left more behind. */
		if (in.pos == in.size && out.pos < out.size) {
			const size_t size = reader->end
						    ? MIN(reader->end - reader->offset, CHUNK_BYTES)
						    : CHUNK_BYTES;
			const ssize_t got = reader_pread(reader->fd, splitter->input, size,
							 reader->offset, err);

			if (got <= 0)
				return got < 0 ? (int)got
					       : error_set(err, -ENODATA, "a frame is cut short");
			in = (ZSTD_inBuffer){ splitter->input, (size_t)got, 0 };
		}

		const size_t before = in.pos;

		out.pos = 0;
		wanted = ZSTD_decompressStream(context, &out, &in);
		if (ZSTD_isError(wanted))
			return zstd_error(wanted, err);
		reader->offset += in.pos - before;

		const int result = split(splitter, splitter->output, out.pos, err);

		if (result != 0)
			return result;
	}
	return finish_line(splitter, false, err);
}

int line_reader_run(struct line_reader *reader, struct error *err)
{
	struct line_splitter *splitter = xcalloc(1, sizeof(*splitter));
	ZSTD_DCtx *context = or_abort(ZSTD_createDCtx());
	int result;

	splitter->reader = reader;
	result = reader->plain ? read_plain(splitter, err) : read_frame(splitter, context, err);
	ZSTD_freeDCtx(context);
	free(splitter->line);
	free(splitter);
	return result;
}
