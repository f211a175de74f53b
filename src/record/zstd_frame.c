/* Compresses lines into zstd frames, and writes and reads their summaries. */
#include "zstd_frame.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "lines.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/json_parse.h"

/* Small frames keep a seek quick, and limit how many samples damage can destroy. */
#define FRAME_SPAN_NS (120 * NS_PER_S)
#define FRAME_TARGET_BYTES (4 * MIB)

#define COMPRESSION_LEVEL 6
#define WINDOW_LOG 20
#define TABLE_LOG 16
#define CHECKSUM_BYTES 4

#define SUBJECT struct segment
static const struct json_member summary_members[] = {
	MEMBER("frame_bytes", U64, frame_bytes),
	MEMBER("count", UNSIGNED, count),
	MEMBER("from_ns", U64, from_ns),
	MEMBER("to_ns", U64, to_ns),
	MEMBER("worst", UNSIGNED, worst),
	MEMBER("worst_stalled_cpus", VALUE, worst_stalled_cpus),
	MEMBER("starts_run", FLAG, starts_run),
	{ 0 },
};
#undef SUBJECT

const char *line_text(struct json_object *line)
{
	return or_abort(
		(char *)json_object_to_json_string_ext(line, JSON_C_TO_STRING_NOSLASHESCAPE));
}

uint32_t zstd_frame_le32(const unsigned char *bytes)
{
	uint32_t number;

	memcpy(&number, bytes, sizeof(number));
	return le32toh(number);
}

static void write_le32(unsigned char *bytes, uint32_t number)
{
	number = htole32(number);
	memcpy(bytes, &number, sizeof(number));
}

/* A skippable frame has no checksum of its own, so the summary carries an FNV-1a hash. */
static uint32_t checksum_of(const unsigned char *bytes, size_t size)
{
	uint32_t hash = 2166136261U;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * 16777619U;
	return hash;
}

static void emit(struct zstd_frame_writer *writer, const void *bytes, size_t size)
{
	writer->file_bytes += size;
	if (writer->error == 0)
		writer->error = write_fully(writer->fd, bytes, size);
}

static void compress(struct zstd_frame_writer *writer, const char *text,
		     ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { text, strlen(text), 0 };
	unsigned char bytes[16384];
	size_t left;

	if (!writer->context) {
		writer->context = or_abort(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(writer->context, ZSTD_c_checksumFlag, 1);
		/* A sample mostly repeats the one before it, so a larger window gains nothing. */
		ZSTD_CCtx_setParameter(writer->context, ZSTD_c_windowLog, WINDOW_LOG);
		ZSTD_CCtx_setParameter(writer->context, ZSTD_c_hashLog, TABLE_LOG);
		ZSTD_CCtx_setParameter(writer->context, ZSTD_c_chainLog, TABLE_LOG);
	}
	writer->text_bytes += in.size;
	do {
		ZSTD_outBuffer out = { bytes, sizeof(bytes), 0 };

		left = ZSTD_compressStream2(writer->context, &out, &in, directive);
		/* With these parameters, only an allocation can fail. */
		if (ZSTD_isError(left))
			out_of_memory();
		emit(writer, bytes, out.pos);
	} while (in.pos < in.size || (directive != ZSTD_e_continue && left > 0));
}

void zstd_frame_add_line(struct zstd_frame_writer *writer, const char *text)
{
	compress(writer, text, ZSTD_e_continue);
	compress(writer, "\n", ZSTD_e_continue);
}

int zstd_frame_add_sample(struct zstd_frame_writer *writer, const char *text, uint64_t time_ns,
			  struct value stalled_cpus)
{
	struct segment *segment = &writer->segment;
	const struct value worst = segment->worst_stalled_cpus;

	if (segment->count == 0)
		segment->from_ns = time_ns;
	if (segment->count == 0 || (value_known(stalled_cpus) &&
				    (!value_known(worst) || stalled_cpus.number > worst.number))) {
		segment->worst = segment->count;
		segment->worst_stalled_cpus = stalled_cpus;
	}
	segment->to_ns = time_ns;
	segment->count++;
	zstd_frame_add_line(writer, text);
	compress(writer, "", ZSTD_e_flush);
	return writer->error;
}

bool zstd_frame_ends_before(const struct zstd_frame_writer *writer, uint64_t time_ns)
{
	return writer->segment.count > 0 && time_ns < writer->segment.to_ns;
}

bool zstd_frame_is_full(const struct zstd_frame_writer *writer)
{
	return writer->segment.to_ns - writer->segment.from_ns >= FRAME_SPAN_NS ||
	       writer->segment.count >= FRAME_MAX_SAMPLES ||
	       writer->text_bytes >= FRAME_TARGET_BYTES;
}

bool zstd_frame_text_fits(const char *text, uint64_t room)
{
	const size_t length = strlen(text);

	if (ZSTD_compressBound(length) <= room)
		return true;

	/* Compressed alone, the text should take no less than within a frame. The other half of
	 * the room is a margin, because the frame's compressor has smaller tables. */
	const size_t half = room / 2;
	void *trial = xreallocarray(NULL, half + 1, 1);
	const bool fits = !ZSTD_isError(ZSTD_compress(trial, half, text, length, 1));

	free(trial);
	return fits;
}

static void add_summary(struct zstd_frame_writer *writer)
{
	writer->segment.frame_bytes = writer->file_bytes - writer->frame_offset;

	struct json_object *json = members_encode(summary_members, &writer->segment);
	unsigned char bytes[SUMMARY_MAX_BYTES];
	unsigned char *text = bytes + SKIPPABLE_HEAD_BYTES;
	const size_t length = strlen(line_text(json));

	write_le32(bytes, SUMMARY_MAGIC);
	write_le32(bytes + sizeof(uint32_t), (uint32_t)(length + CHECKSUM_BYTES));
	memcpy(text, line_text(json), length);
	write_le32(text + length, checksum_of(text, length));
	json_object_put(json);
	emit(writer, bytes, SKIPPABLE_HEAD_BYTES + length + CHECKSUM_BYTES);
}

int zstd_frame_end(struct zstd_frame_writer *writer)
{
	if (writer->text_bytes == 0)
		return writer->error;
	compress(writer, "", ZSTD_e_end);
	add_summary(writer);
	writer->frame_offset = writer->file_bytes;
	writer->text_bytes = 0;
	writer->segment = (struct segment){ 0 };
	return writer->error;
}

void zstd_frame_writer_release(struct zstd_frame_writer *writer)
{
	ZSTD_freeCCtx(writer->context);
	*writer = (struct zstd_frame_writer){ .fd = writer->fd };
}

size_t zstd_frame_decode_summary(const unsigned char *bytes, size_t size, uint64_t frame_bytes,
				 struct segment *segment)
{
	if (size < SKIPPABLE_HEAD_BYTES || zstd_frame_le32(bytes) != SUMMARY_MAGIC)
		return 0;

	const size_t total =
		SKIPPABLE_HEAD_BYTES + (size_t)zstd_frame_le32(bytes + sizeof(uint32_t));
	const size_t length = total - SKIPPABLE_HEAD_BYTES - CHECKSUM_BYTES;
	const unsigned char *payload = bytes + SKIPPABLE_HEAD_BYTES;
	char text[SUMMARY_MAX_BYTES] = { 0 };

	if (total > size || total > SUMMARY_MAX_BYTES || length >= sizeof(text) ||
	    checksum_of(payload, length) != zstd_frame_le32(payload + length))
		return 0;

	struct json_object *json =
		json_parse(memcpy(text, payload, length), length, JSON_TOKENER_DEFAULT_DEPTH).root;
	const bool valid = members_decode(summary_members, json, segment, NULL) &&
			   segment->frame_bytes == frame_bytes &&
			   segment->count <= FRAME_MAX_SAMPLES && segment->worst < segment->count;

	json_object_put(json);
	return valid ? total : 0;
}
