/* Finds a recording's segments without decoding them, and skips damaged parts. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lines.h"
#include "stalltop/base/textfile.h"
#include "zstd_frame.h"

#define HELD_MAX_MIB 1024
#define MAGIC_BYTES 4
#define PEEK_BYTES ((size_t)256 * 1024)
#define DETECT_BYTES 64
#define MAX_WARNINGS 100

#define CUT_WARNING \
	"The recording is cut short, or still being written: its last sample may be missing."

struct index_scan {
	struct playback *playback;
	struct zstd_frame_writer reframed;
	uint64_t offset, size;
	unsigned char *bytes; /* A window on the file, which starts at `bytes_offset`. */
	uint64_t bytes_offset;
	size_t byte_count;
	unsigned damaged;
	char *header, *plan; /* The latest such lines, with which each new frame starts. */
	size_t bad_lines;
};

void index_warn(struct playback *playback, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (playback->warning_count < MAX_WARNINGS - 1)
		*ARRAY_PUSH(playback->warnings, playback->warning_count) =
			arena_vprintf(&playback->arena, format, arguments);
	else if (playback->warning_count < MAX_WARNINGS)
		*ARRAY_PUSH(playback->warnings, playback->warning_count) =
			"Further damage is not listed.";
	va_end(arguments);
}

static void add_segment(struct playback *playback, struct segment segment, int fd, uint64_t offset)
{
	segment.first = playback->count;
	segment.worst += segment.first;
	playback->count += segment.count;
	segment.fd = fd;
	segment.offset = offset;
	*ARRAY_PUSH(playback->segments, playback->segment_count) = segment;
}

/* Checks the result of a write to a file in memory, which by then holds `bytes`. */
static int check_held(int result, uint64_t bytes, struct error *err)
{
	if (result < 0)
		return error_set(err, result, "cannot hold it in memory: %s", strerror(-result));
	if (bytes > HELD_MAX_MIB * MIB)
		return error_set(err, -EFBIG, "more than %d MiB would have to be held in memory",
				 HELD_MAX_MIB);
	return 0;
}

static int end_reframed(struct index_scan *scan, struct error *err)
{
	struct zstd_frame_writer *writer = &scan->reframed;

	/* Its header may differ from that of the segment before it. */
	writer->segment.starts_run = writer->segment.count > 0;
	if (writer->segment.count > 0)
		add_segment(scan->playback, writer->segment, writer->fd, writer->frame_offset);
	return check_held(zstd_frame_end(writer), writer->file_bytes, err);
}

static int reframe_sample(struct index_scan *scan, struct line_reader *reader, struct error *err)
{
	struct zstd_frame_writer *writer = &scan->reframed;
	struct value stalled_cpus;
	uint64_t time_ns;

	if (!scan->header || !scan->plan ||
	    !line_peek_sample(reader->json, &time_ns, &stalled_cpus)) {
		scan->bad_lines++;
		return 0;
	}
	reader->text_bytes = 0;
	if (zstd_frame_ends_before(writer, time_ns) && end_reframed(scan, err) < 0)
		return err->code;
	if (writer->text_bytes == 0) {
		zstd_frame_add_line(writer, scan->header);
		zstd_frame_add_line(writer, scan->plan);
	}
	zstd_frame_add_sample(writer, reader->text, time_ns, stalled_cpus);
	return writer->error || zstd_frame_is_full(writer) ? end_reframed(scan, err) : 0;
}

static int reframe_line(struct index_scan *scan, struct line_reader *reader, struct error *err)
{
	char **kept = reader->kind == LINE_PLAN ? &scan->plan : &scan->header;
	struct recording_header header;

	if (!scan->header && scan->playback->segment_count == 0 && scan->damaged == 0 &&
	    line_decode_header(reader->json, &header, err) < 0)
		return err->code;
	if (reader->kind == LINE_SAMPLE)
		return reframe_sample(scan, reader, err);
	scan->bad_lines += !reader->json;
	if (reader->kind == LINE_UNKNOWN || (*kept && strcmp(*kept, reader->text) == 0))
		return 0;
	/* A new header or plan starts a new segment. */
	free(*kept);
	*kept = xstrdup(reader->text);
	return end_reframed(scan, err);
}

/* Indexes lines that have no summary, by compressing them again. Without an `end`, the scan moves
 * past them. Fails like line_reader_next(), and keeps nothing from a damaged frame. */
static int reframe(struct index_scan *scan, uint64_t start, uint64_t end, bool plain,
		   struct error *err)
{
	struct playback *playback = scan->playback;
	struct line_reader reader = { playback->fd, start, end, .plain = plain };
	const size_t samples_before = playback->count, segments_before = playback->segment_count;
	int result;

	while ((result = line_reader_next(&reader, err)) > 0)
		if ((result = reframe_line(scan, &reader, err)) < 0)
			break;
	line_reader_release(&reader);
	if (end_reframed(scan, err) < 0)
		return err->code;
	if (result == -EBADMSG) {
		playback->count = samples_before;
		playback->segment_count = segments_before;
	}
	if (result == 0 && end == 0)
		scan->offset = reader.offset;
	return result;
}

/* Returns up to `wanted` bytes at the scan's offset, and sets `got` to their number. */
static const unsigned char *peek_bytes(struct index_scan *scan, size_t wanted, size_t *got)
{
	wanted = MIN(wanted, scan->size - scan->offset);
	if (!scan->bytes || scan->offset + wanted > scan->bytes_offset + scan->byte_count) {
		const size_t size = wanted + 4 * PEEK_BYTES;

		scan->bytes = xreallocarray(scan->bytes, size, 1);

		const ssize_t count = TEMP_FAILURE_RETRY(
			pread(scan->playback->fd, scan->bytes, size, (off_t)scan->offset));

		scan->bytes_offset = scan->offset;
		scan->byte_count = count < 0 ? 0 : (size_t)count;
	}

	const size_t skipped = scan->offset - scan->bytes_offset;

	*got = MIN(scan->byte_count - skipped, wanted);
	return scan->bytes + skipped;
}

/* Indexes a frame without decoding it. Returns false unless it has a valid summary. */
static bool skip_summarized_frame(struct index_scan *scan)
{
	for (size_t wanted = PEEK_BYTES; wanted <= FRAME_MAX_MIB * MIB; wanted *= 4) {
		size_t got;
		const unsigned char *bytes = peek_bytes(scan, wanted, &got);
		const size_t size = ZSTD_findFrameCompressedSize(bytes, got);
		struct segment segment = { 0 };

		if (got == wanted && (ZSTD_isError(size) || got - size < SUMMARY_MAX_BYTES))
			continue;
		if (ZSTD_isError(size))
			break;

		const size_t summary_size =
			zstd_frame_decode_summary(bytes + size, got - size, size, &segment);

		if (summary_size == 0)
			break;
		add_segment(scan->playback, segment, scan->playback->fd, scan->offset);
		scan->offset += size + summary_size;
		scan->playback->tail_offset = scan->offset;
		scan->playback->reframed_tail_offset = scan->reframed.file_bytes;
		return true;
	}
	return false;
}

/* Advances to the next occurrence of zstd's magic number, or to the end of the file. */
static void resynchronise(struct index_scan *scan)
{
	static const unsigned char magic[MAGIC_BYTES] = { 0x28, 0xb5, 0x2f, 0xfd };

	for (scan->offset++; scan->offset < scan->size;) {
		size_t got;
		const unsigned char *bytes = peek_bytes(scan, PEEK_BYTES, &got);
		const unsigned char *found = memmem(bytes, got, magic, sizeof(magic));

		if (found) {
			scan->offset += (size_t)(found - bytes);
			return;
		}
		scan->offset = got < PEEK_BYTES ? scan->size : scan->offset + got - MAGIC_BYTES;
	}
}

static bool is_skippable(uint32_t magic)
{
	return (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static int scan_next(struct index_scan *scan, struct error *err)
{
	const uint64_t start = scan->offset;
	size_t got;
	const unsigned char *bytes = peek_bytes(scan, SKIPPABLE_HEAD_BYTES, &got);
	const uint32_t magic = got == SKIPPABLE_HEAD_BYTES ? zstd_frame_le32(bytes) : 0;
	/* A remainder that is this short and is not a frame can only be a truncated summary. */
	int result = scan->size - start < SUMMARY_MAX_BYTES ? -ENODATA : -EBADMSG;

	if (is_skippable(magic) && magic != SUMMARY_MAGIC &&
	    zstd_frame_le32(bytes + MAGIC_BYTES) <= scan->size - start - got) {
		scan->offset += got + zstd_frame_le32(bytes + MAGIC_BYTES);
		return 0;
	}
	if (magic == ZSTD_MAGICNUMBER)
		result = skip_summarized_frame(scan) ? 0 : reframe(scan, start, 0, false, err);
	if (result != -ENODATA && result != -EBADMSG)
		return result;
	resynchronise(scan);
	if (result == -ENODATA && scan->offset >= scan->size) {
		index_warn(scan->playback, CUT_WARNING);
		return 0;
	}
	/* A recorder that was killed leaves its frame open, and cat may put others after it. */
	if (magic == ZSTD_MAGICNUMBER && result == -EBADMSG && scan->offset < scan->size)
		result = reframe(scan, start, scan->offset, false, err);
	if (magic == ZSTD_MAGICNUMBER && result == -ENODATA) {
		index_warn(scan->playback,
			   "The recording is cut short at byte %" PRIu64
			   ", and then goes on: a sample may be missing there.",
			   scan->offset);
		return 0;
	}
	index_warn(scan->playback,
		   "Skipped a damaged part, between bytes %" PRIu64 " and %" PRIu64 ".", start,
		   scan->offset);
	if (++scan->damaged > MAX_WARNINGS && scan->playback->segment_count == 0)
		return error_set(err, -EBADMSG, "its first %d frames are all damaged",
				 MAX_WARNINGS);
	return 0;
}

/* Returns 1 for plain text and 0 for zstd. Fails for anything else. */
static int detect_format(const unsigned char *bytes, size_t size, struct error *err)
{
	const uint32_t magic = size >= MAGIC_BYTES ? zstd_frame_le32(bytes) : 0;
	const struct bom bom = textfile_find_bom(bytes, size);
	size_t at = bom.size;

	if (size == 0)
		return error_set(err, -ENODATA, "it is empty");
	if (magic == ZSTD_MAGICNUMBER || is_skippable(magic))
		return 0;
	if ((magic & 0xffff) == 0x8b1f)
		return error_set(err, -ENOTSUP, "it is compressed with gzip, not zstd");
	if (bom.utf16)
		return error_set(err, -ENOTSUP, "it is UTF-16 text, not UTF-8");
	while (at < size && bytes[at] && strchr(" \t\r\n", bytes[at]))
		at++;
	if (at < size && bytes[at] == '{')
		return 1;
	return error_set(err, -ENOTSUP, "not a stalltop recording: neither zstd nor JSON Lines");
}

/* Copies a pipe into memory, since it cannot seek. The format is checked first, because a stream of
 * something else may never end. */
static int spool(struct playback *playback, struct error *err)
{
	FILE *in = fdopen(playback->fd, "r");
	unsigned char bytes[BUFSIZ];
	uint64_t total = 0;
	int result = 0;

	if (!in)
		return error_set(err, -errno, "%s", strerror(errno));
	playback->fd = memfd_create("recording", MFD_CLOEXEC);
	while (result >= 0 && !feof(in)) {
		const size_t got = fread(bytes, 1, total ? sizeof(bytes) : DETECT_BYTES, in);

		if (ferror(in))
			result = error_set(err, -errno, "%s", strerror(errno));
		else if (total > 0 || (result = detect_format(bytes, got, err)) >= 0)
			result = check_held(write_fully(playback->fd, bytes, got), total, err);
		total += got;
	}
	fclose(in);
	return result;
}

static int scan_file(struct index_scan *scan, struct error *err)
{
	size_t got;
	const unsigned char *bytes = peek_bytes(scan, DETECT_BYTES, &got);
	int result = detect_format(bytes, got, err);

	if (result == 1) {
		result = reframe(scan, 0, 0, true, err);
		if (result == -ENODATA)
			index_warn(scan->playback, CUT_WARNING);
		return result == -ENODATA ? 0 : result;
	}
	while (result == 0 && scan->offset < scan->size)
		result = scan_next(scan, err);
	return result;
}

int index_build(struct playback *playback, const char *path, struct error *err)
{
	struct index_scan scan = { .playback = playback };
	struct stat status;

	playback->reframed_fd = scan.reframed.fd = memfd_create("reframed", MFD_CLOEXEC);
	playback->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					      : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (playback->fd < 0 || playback->reframed_fd < 0 || fstat(playback->fd, &status) < 0)
		return error_set(err, -errno, "%s", strerror(errno));
	if (!S_ISREG(status.st_mode) && spool(playback, err) < 0)
		return err->code;
	if (fstat(playback->fd, &status) < 0)
		return error_set(err, -errno, "%s", strerror(errno));
	scan.size = (uint64_t)status.st_size;

	const int result = scan_file(&scan, err);

	playback->is_cut = playback->tail_offset < scan.size;
	if (scan.bad_lines > 0)
		index_warn(playback, "Skipped %zu damaged line%s.", scan.bad_lines,
			   scan.bad_lines == 1 ? "" : "s");
	zstd_frame_writer_release(&scan.reframed);
	free(scan.bytes);
	free(scan.header);
	free(scan.plan);
	return result;
}
