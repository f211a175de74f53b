/* The file layer of a recording. A segment is one zstd frame of lines, followed by a summary in a
 * skippable frame. A writer makes segments, an index finds them, and a reader parses their lines.
 */
#ifndef STALLTOP_RECORD_ZSTD_FRAME_H
#define STALLTOP_RECORD_ZSTD_FRAME_H

#include <json.h>
#include <zstd.h>

#include "stalltop/base/replacement.h"
#include "stalltop/record/playback.h"

#define LINE_MAX_MIB 32
#define FRAME_MAX_MIB 64
#define FRAME_MAX_SAMPLES 600

#define SUMMARY_MAGIC (ZSTD_MAGIC_SKIPPABLE_START + 7)
#define SKIPPABLE_HEAD_BYTES 8
#define SUMMARY_MAX_BYTES 512

/* Starts zeroed, apart from `fd`. */
struct zstd_frame_writer {
	int fd;
	int error; /* The first failure, as -errno. Nothing is written after it. */
	ZSTD_CCtx *context;
	uint64_t file_bytes;
	uint64_t frame_offset;
	size_t text_bytes;	/* In this frame. */
	struct segment segment; /* The summary so far. Its `first` is 0. */
};

void zstd_frame_add_line(struct zstd_frame_writer *writer, const char *text);

/* Both flush to the file, and return the writer's `error`. If no frame has begun, zstd_frame_end()
 * writes nothing. */
int zstd_frame_add_sample(struct zstd_frame_writer *writer, const char *text, uint64_t time_ns,
			  struct value stalled_cpus);
int zstd_frame_end(struct zstd_frame_writer *writer);

bool zstd_frame_is_full(const struct zstd_frame_writer *writer);

/* Returns whether adding the text to any frame will take at most `room` bytes. */
bool zstd_frame_text_fits(const char *text, uint64_t room);

/* Returns true if the clock was set back. The frame must then end, so that the times of all its
 * samples lie between those in its summary. */
bool zstd_frame_ends_before(const struct zstd_frame_writer *writer, uint64_t time_ns);

void zstd_frame_writer_release(struct zstd_frame_writer *writer); /* Leaves `fd` open. */

/* Fills the zeroed `segment` from the summary at `bytes`, and returns the summary's length. Returns
 * 0 if it is damaged, or if it belongs to a frame whose size is not `frame_bytes`. */
size_t zstd_frame_decode_summary(const unsigned char *bytes, size_t size, uint64_t frame_bytes,
				 struct segment *segment);

const char *line_text(struct json_object *line); /* Lasts as long as `line`. */
uint32_t zstd_frame_le32(const unsigned char *bytes);

enum line_kind {
	LINE_UNKNOWN,
	LINE_HEADER,
	LINE_PLAN,
	LINE_SAMPLE
};

/* Reads the lines of one zstd frame, or of a plain file. Start it with the first four members. */
struct line_reader {
	int fd;
	uint64_t offset; /* Where to start, and afterwards how far it has read. */
	uint64_t end;	 /* If not 0, a frame is read as if the file ended here. */
	bool plain;
	size_t text_bytes; /* Counts towards FRAME_MAX_MIB. The caller may reset it. */
	/* The current line. */
	const char *text;
	struct json_object *json; /* NULL if the line is not a JSON object. */
	enum line_kind kind;
	struct line_buffers *buffers;
};

/* Returns 1 for a line, and 0 at a proper end. Fails with -ENODATA if the file ends first, -E2BIG
 * past a limit, and -EBADMSG for damage, which may also have affected the earlier lines. */
int line_reader_next(struct line_reader *reader, struct error *err);
void line_reader_release(struct line_reader *reader); /* After at least one call of the above. */

/* Opens the playback's files and finds its segments. Close the playback even after a failure. */
int index_build(struct playback *playback, const char *path, struct error *err);
void index_warn(struct playback *playback, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
