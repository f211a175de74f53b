/* Decodes records by walking their fields in the order of linux/perf_event.h. */
#include "stalltop/sampling/records.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

/* The fields that end a side-band record. Each takes one word. */
#define SAMPLE_ID_FIELDS                                                               \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define BRANCH_HW_INDEX (1U << 17) /* Headers before Linux 5.7 lack it. */
#define BRANCH_WORDS 3

/* Two 32-bit fields that share a word. */
union word_halves {
	uint64_t word;
	uint32_t half[2];
};

/* The words that are still to be read. A read past them yields zero and sets `overrun`. */
struct record_cursor {
	const uint64_t *at, *end;
	uint64_t sample_type;
	bool overrun;
};

static const uint64_t *take_array(struct record_cursor *cursor, uint64_t count, size_t words_each)
{
	const uint64_t *array = cursor->at;

	cursor->overrun |= count > (size_t)(cursor->end - array) / words_each;
	if (cursor->overrun)
		return NULL;
	cursor->at += count * words_each;
	return array;
}

static uint64_t take_word(struct record_cursor *cursor)
{
	const uint64_t *word = take_array(cursor, 1, 1);

	return word ? *word : 0;
}

/* Returns 0 if the event does not record the field. */
static uint64_t take_field(struct record_cursor *cursor, uint64_t field)
{
	return cursor->sample_type & field ? take_word(cursor) : 0;
}

static size_t count_bits(uint64_t mask)
{
	return (size_t)__builtin_popcountll(mask);
}

/* These fields stand in the same order in both kinds of record, but only a sample has ADDR. */
static void take_sample_id(struct record_cursor *cursor, struct sample *sample)
{
	const union word_halves ids = { take_field(cursor, PERF_SAMPLE_TID) };

	sample->pid = (pid_t)ids.half[0];
	sample->tid = (pid_t)ids.half[1];
	sample->time_ns = take_field(cursor, PERF_SAMPLE_TIME);
	sample->data_address = take_field(cursor, PERF_SAMPLE_ADDR);
	sample->event_id = take_field(cursor, PERF_SAMPLE_ID);
	take_field(cursor, PERF_SAMPLE_STREAM_ID);
	sample->cpu = (union word_halves){ take_field(cursor, PERF_SAMPLE_CPU) }.half[0];
}

static void skip_counts(struct record_cursor *cursor, uint64_t read_format)
{
	const uint64_t events = read_format & PERF_FORMAT_GROUP ? take_word(cursor) : 1;

	take_array(cursor, count_bits(read_format & READ_TIMES), 1);
	take_array(cursor, events, 1 + count_bits(read_format & ~(READ_TIMES | PERF_FORMAT_GROUP)));
}

/* The size has 32 bits, and the kernel pads the data so that the two end on a word. */
static void skip_raw_data(struct record_cursor *cursor)
{
	const uint64_t bytes = (union word_halves){ take_word(cursor) }.half[0];

	take_array(cursor, (bytes + sizeof(uint32_t) - 1) / sizeof(uint64_t), 1);
}

static void skip_branches(struct record_cursor *cursor, uint64_t branch_sample_type)
{
	const uint64_t branches = take_word(cursor);

	take_array(cursor, count_bits(branch_sample_type & BRANCH_HW_INDEX), 1);
	take_array(cursor, branches, BRANCH_WORDS);
}

/* A kernel thread has neither user registers nor a user stack, and its fields end early. */
static void take_user_state(struct record_cursor *cursor, uint64_t mask, struct sample *sample)
{
	const uint64_t abi = take_field(cursor, PERF_SAMPLE_REGS_USER);
	const uint64_t *registers =
		take_array(cursor, abi == PERF_SAMPLE_REGS_ABI_NONE ? 0 : count_bits(mask), 1);
	const uint64_t reserved_bytes = take_field(cursor, PERF_SAMPLE_STACK_USER);

	if (abi == PERF_SAMPLE_REGS_ABI_64)
		sample->registers = registers;
	if (reserved_bytes == 0)
		return;
	sample->stack = take_array(cursor, reserved_bytes / sizeof(uint64_t), 1);
	sample->stack_bytes = take_word(cursor);
	cursor->overrun |= sample->stack_bytes > reserved_bytes;
}

static void decode_sample(struct record_cursor *cursor, const struct record_layout *layout,
			  struct sample *sample)
{
	const uint64_t fields = layout->sample_type;

	take_field(cursor, PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_field(cursor, PERF_SAMPLE_IP);
	take_sample_id(cursor, sample);
	take_field(cursor, PERF_SAMPLE_PERIOD);
	if (fields & PERF_SAMPLE_READ)
		skip_counts(cursor, layout->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain_length = take_word(cursor);
		sample->callchain = take_array(cursor, sample->callchain_length, 1);
	}
	if (fields & PERF_SAMPLE_RAW)
		skip_raw_data(cursor);
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(cursor, layout->branch_sample_type);
	take_user_state(cursor, layout->register_mask, sample);
}

/* Returns the text that ends the record, or NULL if it has no terminator. */
static const char *take_text(const struct record_cursor *cursor)
{
	const size_t bytes = (size_t)(cursor->end - cursor->at) * sizeof(uint64_t);

	return memchr(cursor->at, '\0', bytes) ? (const char *)cursor->at : NULL;
}

static bool decode_mmap(struct record_cursor *cursor, struct mapping *mapping)
{
	take_word(cursor); /* The IDs, which the end of the record repeats. */
	mapping->start = take_word(cursor);
	mapping->end = mapping->start + take_word(cursor);
	mapping->offset = take_word(cursor);

	const union word_halves device = { take_word(cursor) };

	mapping->device = makedev(device.half[0], device.half[1]);
	mapping->inode = take_word(cursor);
	take_word(cursor); /* The inode's generation. */
	mapping->executable = (union word_halves){ take_word(cursor) }.half[0] & PROT_EXEC;
	mapping->path = (char *)take_text(cursor);
	return mapping->start < mapping->end && mapping->path;
}

/* The trailer of a FORK record names the parent, which was running. The child's IDs replace
 * those. */
static void decode_task(struct record_cursor *cursor, struct decoded_record *decoded)
{
	const union word_halves pids = { take_word(cursor) };
	const union word_halves tids = { take_word(cursor) };

	decoded->sample.pid = (pid_t)pids.half[0];
	decoded->parent = (pid_t)pids.half[1];
	decoded->sample.tid = (pid_t)tids.half[0];
}

static bool decode_sideband(struct record_cursor *cursor, const struct perf_event_header *header,
			    struct decoded_record *decoded)
{
	const uint64_t id_fields = cursor->sample_type & SAMPLE_ID_FIELDS;

	if (count_bits(id_fields) > (size_t)(cursor->end - cursor->at))
		return false;

	struct record_cursor id = { cursor->end - count_bits(id_fields), cursor->end,
				    .sample_type = id_fields };

	cursor->end = id.at;
	take_sample_id(&id, &decoded->sample);
	switch (header->type) {
	case PERF_RECORD_MMAP2:
		decoded->kind = DECODED_MMAP;
		return decode_mmap(cursor, &decoded->mapping);
	case PERF_RECORD_COMM:
		decoded->kind =
			header->misc & PERF_RECORD_MISC_COMM_EXEC ? DECODED_EXEC : DECODED_RENAME;
		take_word(cursor); /* The IDs, which the end of the record repeats. */
		decoded->name = take_text(cursor);
		return decoded->name != NULL;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decoded->kind = header->type == PERF_RECORD_FORK ? DECODED_FORK : DECODED_EXIT;
		decode_task(cursor, decoded);
		return true;
	case PERF_RECORD_LOST:
		decoded->kind = DECODED_LOST;
		take_word(cursor); /* The event's ID. */
		decoded->lost = take_word(cursor);
		return true;
	default:
		return false;
	}
}

bool records_decode(const struct raw_record *raw, struct decoded_record *decoded)
{
	struct perf_event_header header;

	memcpy(&header, raw->words, sizeof(header));

	struct record_cursor cursor = { raw->words, raw->words + header.size / sizeof(uint64_t),
					.sample_type = raw->layout.sample_type };

	*decoded = (struct decoded_record){ .kind = DECODED_SAMPLE };
	take_word(&cursor);
	if (header.type != PERF_RECORD_SAMPLE)
		return decode_sideband(&cursor, &header, decoded) && !cursor.overrun;
	decoded->sample.kernel =
		(header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER;
	decoded->sample.weight = raw->weight;
	decoded->sample.kernel_path = raw->kernel_path;
	decode_sample(&cursor, &raw->layout, &decoded->sample);
	return !cursor.overrun;
}

void records_free(struct records *records)
{
	for (size_t i = 0; i < records->count; i++)
		free(records->list[i]);
	free(records->list);
	*records = (struct records){ 0 };
}
