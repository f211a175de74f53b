/* The file layer of a recording. A segment is one zstd frame of lines, followed by a summary in a
 * skippable frame. This header has the writer of segments, the reader of their lines, and the index
 * that finds them. */
#ifndef STALLTOP_RECORD_ZSTD_FRAME_H
#define STALLTOP_RECORD_ZSTD_FRAME_H

#include <json.h>
#include <zstd.h>

#include "stalltop/base/memory.h"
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
	ZSTD_CCtx *context;
	uint64_t file_bytes;
	uint64_t frame_offset;
	size_t text_bytes;	/* In this frame. */
	struct segment segment; /* The summary so far. Its `first` is 0. */
};

/* These return 0 or -errno. A sample is in the file when zstd_frame_add_sample() returns. */
int zstd_frame_add_line(struct zstd_frame_writer *writer, const char *text);
int zstd_frame_add_sample(struct zstd_frame_writer *writer, const char *text, uint64_t time_ns,
			  struct value stalled_cpus);
int zstd_frame_end(struct zstd_frame_writer *writer); /* Does nothing if no frame has begun. */

bool zstd_frame_is_full(const struct zstd_frame_writer *writer);

/* Whether adding the text to any frame will take at most `room` bytes. */
bool zstd_frame_text_fits(const char *text, uint64_t room);

/* Whether the clock was set back. That ends a segment, so that its summary spans all its times. */
bool zstd_frame_ends_before(const struct zstd_frame_writer *writer, uint64_t time_ns);

void zstd_frame_writer_release(struct zstd_frame_writer *writer); /* Leaves `fd` open. */

/* Returns the length of the summary at `bytes`. Returns 0 if it is damaged, or if it belongs to a
 * frame whose size is not `frame_bytes`. */
size_t zstd_frame_decode_summary(const unsigned char *bytes, size_t size, uint64_t frame_bytes,
				 struct segment *segment);

const char *line_text(struct json_object *line); /* Lasts as long as `line`. */
uint32_t zstd_frame_le32(const unsigned char *bytes);

struct line_reader {
	int fd;
	uint64_t offset; /* Where to start, and afterwards how far it got. */
	uint64_t end;	 /* If not 0, a frame is read as if the file ended here. */
	bool plain;
	/* `line` is NULL if it is not a JSON object. Anything but 0 stops the reading, and is
	 * returned. */
	int (*take)(void *context, struct json_object *line, const char *text, struct error *err);
	void *context;
	size_t text_bytes; /* Counts towards FRAME_MAX_MIB. `take` may set it back. */
};

/* Returns 0 at a proper end. Fails with -ENODATA if the file ends first, -EBADMSG for damage, which
 * may have reached lines that were taken, and -E2BIG past a limit. */
int line_reader_run(struct line_reader *reader, struct error *err);

/* Reads `size` bytes, or up to the end of the file. Returns how many, or -errno. */
ssize_t reader_pread(int fd, void *bytes, size_t size, uint64_t offset, struct error *err);

#define INDEX_MAX_WARNINGS 100

struct zstd_frame_place {
	int fd;
	uint64_t offset;
};

/* Starts zeroed. Release it even after a failure. */
struct recording_index {
	int fd;
	/* Lines that have no summary are compressed again in memory, so that every segment is a
	 * small frame that can be decoded alone. */
	struct zstd_frame_writer reframed;
	struct segment *segments;
	struct zstd_frame_place *places; /* One for each segment. */
	size_t count, place_count;
	/* The tail is what follows the last summary. It starts here in the file, and in `reframed`.
	 */
	uint64_t tail_offset, reframed_tail_offset;
	bool is_cut; /* There is a tail. */
	char *warnings[INDEX_MAX_WARNINGS];
	size_t warning_count;
};

int index_build(struct recording_index *index, const char *path, struct error *err);
void index_release(struct recording_index *index);

size_t index_sample_count(const struct recording_index *index);
void index_warn(struct recording_index *index, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
