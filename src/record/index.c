/* Finds a recording's segments without decoding them, and skips damaged parts. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lines.h"
#include "stalltop/base/textfile.h"
#include "zstd_frame.h"

#define HELD_MAX_MIB 1024
#define MAGIC_BYTES 4
#define PEEK_BYTES ((size_t)256 * 1024)
#define DETECT_BYTES 64

struct index_scan {
	struct recording_index *index;
	uint64_t offset, size;
	unsigned char *bytes; /* Of the file, from `bytes_offset` on. */
	uint64_t bytes_offset;
	size_t byte_count;
	unsigned damaged;
	/* For reframing. */
	struct line_reader reader;
	char *header, *plan;
	size_t bad_lines;
};

void index_warn(struct recording_index *index, const char *format, ...)
{
	va_list arguments;
	char text[640];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (index->warning_count < INDEX_MAX_WARNINGS - 1)
		index->warnings[index->warning_count++] = xstrdup(text);
	else if (index->warning_count < INDEX_MAX_WARNINGS)
		index->warnings[index->warning_count++] = xstrdup("Further damage is not listed.");
}

size_t index_sample_count(const struct recording_index *index)
{
	const struct segment *last = index->count ? &index->segments[index->count - 1] : NULL;

	return last ? last->first + last->count : 0;
}

static void add_segment(struct recording_index *index, struct segment segment,
			struct zstd_frame_place place)
{
	segment.first = index_sample_count(index);
	segment.worst += segment.first;
	*ARRAY_PUSH(index->segments, index->count) = segment;
	*ARRAY_PUSH(index->places, index->place_count) = place;
}

static int check_held(int result, uint64_t bytes, struct error *err)
{
	if (result < 0)
		return error_set(err, result, "cannot hold it in memory: %s", strerror(-result));
	if (bytes > HELD_MAX_MIB * MIB)
		return error_set(err, -EFBIG, "more than %d MiB would have to be held in memory",
				 HELD_MAX_MIB);
	return 0;
}

static int end_reframed(struct recording_index *index, struct error *err)
{
	struct zstd_frame_writer *writer = &index->reframed;

	/* Its header may differ from that of the segment before it. */
	writer->segment.starts_run = writer->segment.count > 0;
	if (writer->segment.count > 0)
		add_segment(index, writer->segment,
			    (struct zstd_frame_place){ writer->fd, writer->frame_offset });
	return check_held(zstd_frame_end(writer), writer->file_bytes, err);
}

static int reframe_sample(struct index_scan *scan, struct json_object *line, const char *text,
			  struct error *err)
{
	struct zstd_frame_writer *writer = &scan->index->reframed;
	struct value stalled_cpus;
	uint64_t time_ns;
	int result = 0;

	if (!scan->header || !scan->plan || !line_peek_sample(line, &time_ns, &stalled_cpus)) {
		scan->bad_lines++;
		return 0;
	}
	scan->reader.text_bytes = 0;
	if (zstd_frame_ends_before(writer, time_ns) && end_reframed(scan->index, err) < 0)
		return err->code;
	if (writer->text_bytes == 0 && (result = zstd_frame_add_line(writer, scan->header)) == 0)
		result = zstd_frame_add_line(writer, scan->plan);
	if (result == 0)
		result = zstd_frame_add_sample(writer, text, time_ns, stalled_cpus);
	if (result == 0 && zstd_frame_is_full(writer))
		return end_reframed(scan->index, err);
	return check_held(result, 0, err);
}

static int replace_line(struct index_scan *scan, char **kept, const char *text, struct error *err)
{
	if (*kept && strcmp(*kept, text) == 0)
		return 0;
	free(*kept);
	*kept = xstrdup(text);
	return end_reframed(scan->index, err);
}

static int reframe_line(void *context, struct json_object *line, const char *text,
			struct error *err)
{
	struct index_scan *scan = context;
	const enum line_kind kind = line_kind(line);
	struct recording_header header;

	if (!scan->header && scan->index->count == 0 && scan->damaged == 0 &&
	    line_decode_header(line, &header, err) < 0)
		return err->code;
	if (kind == LINE_SAMPLE)
		return reframe_sample(scan, line, text, err);
	if (kind != LINE_UNKNOWN)
		return replace_line(scan, kind == LINE_PLAN ? &scan->plan : &scan->header, text,
				    err);
	scan->bad_lines += !line;
	return 0;
}

/* Returns what line_reader_run() does. Nothing is kept from a damaged frame. */
static int reframe(struct index_scan *scan, uint64_t start, uint64_t end, bool plain,
		   struct error *err)
{
	struct recording_index *index = scan->index;
	const size_t before = index->count;

	scan->reader = (struct line_reader){ index->fd, start, end, plain, reframe_line, scan, 0 };

	const int result = line_reader_run(&scan->reader, err);

	if (end_reframed(index, err) < 0)
		return err->code;
	if (result == -EBADMSG)
		index->count = index->place_count = before;
	return result;
}

/* Points at `wanted` bytes from the offset on, or as many as there are. */
static const unsigned char *peek_bytes(struct index_scan *scan, size_t wanted, size_t *got)
{
	const uint64_t held_end = scan->bytes_offset + scan->byte_count;
	struct error ignored;

	if (wanted > scan->size - scan->offset)
		wanted = scan->size - scan->offset;
	if (!scan->bytes || scan->offset + wanted > held_end) {
		const size_t size = wanted + 4 * PEEK_BYTES;

		scan->bytes = xreallocarray(scan->bytes, size, 1);

		const ssize_t count =
			reader_pread(scan->index->fd, scan->bytes, size, scan->offset, &ignored);

		scan->bytes_offset = scan->offset;
		scan->byte_count = count < 0 ? 0 : (size_t)count;
	}

	const size_t skipped = scan->offset - scan->bytes_offset;

	*got = scan->byte_count - skipped < wanted ? scan->byte_count - skipped : wanted;
	return scan->bytes + skipped;
}

/* Indexes a frame without decoding it. Returns false unless it has a valid summary. */
static bool skip_summarized_frame(struct index_scan *scan)
{
	for (size_t wanted = PEEK_BYTES; wanted <= FRAME_MAX_MIB * MIB; wanted *= 4) {
		size_t got;
		const unsigned char *bytes = peek_bytes(scan, wanted, &got);
		const size_t size = ZSTD_findFrameCompressedSize(bytes, got);
		struct segment segment;

		if (got == wanted && (ZSTD_isError(size) || got - size < SUMMARY_MAX_BYTES))
			continue;

		const size_t summary_size =
			ZSTD_isError(size) ? 0
					   : zstd_frame_decode_summary(bytes + size, got - size,
								       size, &segment);

		if (summary_size == 0)
			break;
		add_segment(scan->index, segment,
			    (struct zstd_frame_place){ scan->index->fd, scan->offset });
		scan->offset += size + summary_size;
		scan->index->tail_offset = scan->offset;
		scan->index->reframed_tail_offset = scan->index->reframed.file_bytes;
		return true;
	}
	return false;
}

/* Goes on to the next thing that looks like a frame, or to the end. */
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

static void warn_of_cut(struct recording_index *index)
{
	index_warn(index, "The recording is cut short, or still being written: its last sample may "
			  "be missing.");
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
	/* A rest that is this short and is not a frame can only be a summary that was cut. */
	int result = scan->size - start < SUMMARY_MAX_BYTES ? -ENODATA : -EBADMSG;

	if (is_skippable(magic) && magic != SUMMARY_MAGIC &&
	    zstd_frame_le32(bytes + MAGIC_BYTES) <= scan->size - start - got) {
		scan->offset += got + zstd_frame_le32(bytes + MAGIC_BYTES);
		return 0;
	}
	if (magic == ZSTD_MAGICNUMBER && skip_summarized_frame(scan))
		return 0;
	if (magic == ZSTD_MAGICNUMBER && (result = reframe(scan, start, 0, false, err)) == 0) {
		scan->offset = scan->reader.offset;
		return 0;
	}
	if (result != -ENODATA && result != -EBADMSG)
		return result;
	resynchronise(scan);
	if (result == -ENODATA && scan->offset >= scan->size) {
		warn_of_cut(scan->index);
		return 0;
	}
	/* A recorder that was killed leaves its frame open, and cat may put others after it. */
	if (magic == ZSTD_MAGICNUMBER && result == -EBADMSG && scan->offset < scan->size)
		result = reframe(scan, start, scan->offset, false, err);
	if (magic == ZSTD_MAGICNUMBER && result == -ENODATA) {
		index_warn(scan->index,
			   "The recording is cut short at byte %" PRIu64
			   ", and then goes on: a sample may be missing there.",
			   scan->offset);
		return 0;
	}
	index_warn(scan->index,
		   "Skipped a damaged part, between bytes %" PRIu64 " and %" PRIu64 ".", start,
		   scan->offset);
	if (++scan->damaged > INDEX_MAX_WARNINGS && scan->index->count == 0)
		return error_set(err, -EBADMSG, "its first %d frames are all damaged",
				 INDEX_MAX_WARNINGS);
	return 0;
}

/* Returns 1 for text, and 0 for zstd. */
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

/* A pipe cannot seek, so it is copied. Its start is checked first: it may never end. */
static int spool(struct recording_index *index, struct error *err)
{
	FILE *in = fdopen(index->fd, "r");
	unsigned char bytes[BUFSIZ];
	uint64_t total = 0;
	int result = 0;

	if (!in)
		return error_set(err, -errno, "%s", strerror(errno));
	index->fd = memfd_create("recording", MFD_CLOEXEC);
	while (result >= 0 && !feof(in)) {
		const size_t got = fread(bytes, 1, total ? sizeof(bytes) : DETECT_BYTES, in);

		if (ferror(in))
			result = error_set(err, -errno, "%s", strerror(errno));
		else if (total > 0 || (result = detect_format(bytes, got, err)) >= 0)
			result = check_held(write_fully(index->fd, bytes, got), total, err);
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
			warn_of_cut(scan->index);
		return result == -ENODATA ? 0 : result;
	}
	while (result == 0 && scan->offset < scan->size)
		result = scan_next(scan, err);
	return result;
}

int index_build(struct recording_index *index, const char *path, struct error *err)
{
	struct index_scan scan = { .index = index };
	struct stat status;

	index->reframed.fd = memfd_create("reframed", MFD_CLOEXEC);
	index->fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					   : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (index->fd < 0 || index->reframed.fd < 0 || fstat(index->fd, &status) < 0)
		return error_set(err, -errno, "%s", strerror(errno));
	if (!S_ISREG(status.st_mode) && spool(index, err) < 0)
		return err->code;
	if (fstat(index->fd, &status) < 0)
		return error_set(err, -errno, "%s", strerror(errno));
	scan.size = (uint64_t)status.st_size;

	const int result = scan_file(&scan, err);

	index->is_cut = index->tail_offset < scan.size;
	if (scan.bad_lines > 0)
		index_warn(index, "Skipped %zu damaged line%s.", scan.bad_lines,
			   scan.bad_lines == 1 ? "" : "s");
	zstd_frame_writer_release(&index->reframed);
	free(scan.bytes);
	free(scan.header);
	free(scan.plan);
	return result;
}

void index_release(struct recording_index *index)
{
	if (index->fd >= 0)
		close(index->fd);
	if (index->reframed.fd >= 0)
		close(index->reframed.fd);
	for (size_t i = 0; i < index->warning_count; i++)
		free(index->warnings[i]);
	free(index->segments);
	free(index->places);
}
