/* Made-up records, laid out as linux/perf_event.h says, and real ones from this kernel. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "../../../src/sampling/ring.h"
#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/perf/pmu.h"

#define BASIC (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define SKIPPED 0xbad
#define WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ })

static struct raw_record *raw;
static struct decoded_record record;

static uint64_t halves(uint32_t first, uint32_t second)
{
	uint64_t word;

	memcpy(&word, (const uint32_t[]){ first, second }, sizeof(word));
	return word;
}

/* The copy is no longer than the record, so a sanitizer sees any read past its end. */
static bool decode(struct record_layout layout, uint32_t type, const uint64_t *body, size_t bytes)
{
	const struct perf_event_header header = { type, PERF_RECORD_MISC_USER,
						  (uint16_t)(sizeof(header) + bytes) };

	free(raw);
	raw = xcalloc(1, sizeof(*raw) + header.size);
	raw->layout = layout;
	memcpy(raw->words, &header, sizeof(header));
	memcpy(raw->words + 1, body, bytes);
	return records_decode(raw, &record);
}

TEST(every_field_is_found_past_those_that_are_skipped_and_a_cut_record_is_refused)
{
	const struct record_layout layout = {
		.sample_type = BASIC | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
			       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
			       PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED,
		.register_mask = 0x5,
	};
	/* clang-format off */
	const uint64_t body[] = {
		SKIPPED, 0x1000, halves(10, 11), 99, 0x2000, SKIPPED, SKIPPED, halves(3, 0), 5000,
		2, SKIPPED, SKIPPED, SKIPPED, SKIPPED, SKIPPED,	/* Two counts with IDs. */
		2, 0x1000, 0x1100,				/* The call chain. */
		halves(12, SKIPPED), SKIPPED,			/* Twelve raw bytes. */
		1, SKIPPED, SKIPPED, SKIPPED,			/* One branch. */
		PERF_SAMPLE_REGS_ABI_64, 21, 22,
		16, 31, 32, 8,					/* The stack, half used. */
	};
	/* clang-format on */
	const struct sample *sample = &record.sample;

	assert_true(decode(layout, PERF_RECORD_SAMPLE, body, sizeof(body)));
	assert_true(record.kind == DECODED_SAMPLE && !sample->kernel);
	assert_true(sample->ip == 0x1000 && sample->data_address == 0x2000);
	assert_true(sample->pid == 10 && sample->tid == 11 && sample->cpu == 3);
	assert_true(sample->time_ns == 99);
	assert_true(sample->callchain_length == 2 && sample->callchain[1] == 0x1100);
	assert_true(sample->registers[0] == 21 && sample->registers[1] == 22);
	assert_true(sample->stack_bytes == 8 && *(const uint64_t *)sample->stack == 31);
	for (size_t bytes = 0; bytes < sizeof(body); bytes++)
		assert_false(decode(layout, PERF_RECORD_SAMPLE, body, bytes));
}

TEST(only_64_bit_code_has_registers)
{
	const struct record_layout layout = { PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
					      .register_mask = 0x3 };

	assert_true(decode(layout, PERF_RECORD_SAMPLE, WORDS(PERF_SAMPLE_REGS_ABI_NONE, 0)));
	assert_true(!record.sample.registers && !record.sample.stack);
	assert_true(
		decode(layout, PERF_RECORD_SAMPLE, WORDS(PERF_SAMPLE_REGS_ABI_32, 1, 2, 8, 3, 8)));
	assert_true(!record.sample.registers && record.sample.stack_bytes == 8);
}

TEST(a_length_that_the_record_cannot_hold_is_refused)
{
	const struct record_layout chain = { .sample_type = PERF_SAMPLE_CALLCHAIN };
	const struct record_layout stack = { .sample_type = PERF_SAMPLE_STACK_USER };

	assert_false(decode(chain, PERF_RECORD_SAMPLE, WORDS((UINT64_C(1) << 61) + 1, 0)));
	assert_false(decode(stack, PERF_RECORD_SAMPLE, WORDS(8, 0, 16)));
}

TEST(a_mapping_has_its_file_and_needs_a_path_that_ends)
{
	const struct record_layout layout = { .sample_type = BASIC | PERF_SAMPLE_CPU };
	uint64_t body[] = { halves(7, 8),	  0x4000, 0x1000,	0x200, halves(8, 1), 42, 0,
			    halves(PROT_EXEC, 0), 0,	  halves(7, 8), 99,    halves(2, 0) };

	memcpy(&body[8], "/bin/sh", 8);
	assert_true(decode(layout, PERF_RECORD_MMAP2, body, sizeof(body)));
	assert_true(record.kind == DECODED_MMAP && record.mapping.executable);
	assert_true(record.sample.tid == 8 && record.sample.time_ns == 99);
	assert_true(record.mapping.end == 0x5000 && record.mapping.offset == 0x200);
	assert_true(record.mapping.device == makedev(8, 1) && record.mapping.inode == 42);
	assert_string_equal(record.mapping.path, "/bin/sh");
	memcpy(&body[8], "/bin/ksh", 8);
	assert_false(decode(layout, PERF_RECORD_MMAP2, body, sizeof(body)));
}

TEST(a_fork_names_the_child_and_a_new_name_is_no_exec)
{
	const struct record_layout layout = { .sample_type = BASIC };

	assert_true(decode(layout, PERF_RECORD_FORK,
			   WORDS(halves(20, 10), halves(20, 11), 5, halves(10, 11), 6)));
	assert_true(record.kind == DECODED_FORK && record.parent == 10);
	assert_true(record.sample.pid == 20 && record.sample.tid == 20);
	assert_true(decode(layout, PERF_RECORD_COMM, WORDS(0, 0, halves(10, 11), 6)));
	assert_true(record.kind == DECODED_RENAME && record.sample.tid == 11);
	assert_false(decode(layout, PERF_RECORD_COMM, WORDS(0, UINT64_MAX, halves(10, 11), 6)));
}

TEST(a_record_that_wraps_is_whole_and_a_false_size_empties_the_ring)
{
	const struct perf_event_header header = { PERF_RECORD_SAMPLE, 0, 4 * sizeof(uint64_t) };
	uint64_t data[8] = { halves(1, 2), 3, [7] = 0x1000 };
	struct perf_event_mmap_page page = { .data_tail = 112, .data_head = 160 };
	struct ring ring = { .layout.sample_type = BASIC,
			     .header = &page,
			     .data = (const char *)data,
			     .data_bytes = sizeof(data) };

	memcpy(&data[6], &header, sizeof(header));
	free(raw);
	raw = ring_read(&ring);
	assert_true(records_decode(raw, &record));
	assert_true(record.sample.ip == 0x1000 && record.sample.time_ns == 3);
	assert_int_equal(page.data_tail, 144);
	assert_null(ring_read(&ring));
	assert_int_equal(page.data_tail, 160);
}

/* The records are a quarter of the ring long and no fraction of it, so some of them wrap. */
TEST(the_kernel_gives_long_samples_with_call_chains_and_stacks)
{
	const struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = NS_PER_MS,
		.sample_type = BASIC | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
			       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID,
		.sample_regs_user = 0x3,
		.sample_stack_user = 16 * KIB,
		.exclude_kernel = 1,
		.sample_id_all = 1,
	};
	const uint64_t deadline_ns = clock_now_ns() + 30 * NS_PER_S;
	const struct sample *sample = &record.sample;
	const int fd = perf_open(&attr, 0, -1, -1);
	unsigned samples = 0;
	struct ring ring;

	if (fd < 0)
		skip(); /* Sampling is denied here. */
	assert_int_equal(ring_map(&ring, fd, &attr, 64 * KIB), 0);
	while (samples < 20) {
		assert_true(clock_now_ns() < deadline_ns);
		free(raw);
		if (!(raw = ring_read(&ring)) || !records_decode(raw, &record) ||
		    record.kind != DECODED_SAMPLE)
			continue;
		samples++;
		assert_true(sample->pid == getpid());
		assert_true(sample->callchain_length >= 2 && sample->registers);
		assert_int_equal(sample->callchain[0], PERF_CONTEXT_USER);
		assert_int_equal(sample->callchain[1], sample->ip);
		assert_in_range(sample->stack_bytes, 8, 16 * KIB);
	}
	ring_unmap(&ring);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			every_field_is_found_past_those_that_are_skipped_and_a_cut_record_is_refused),
		cmocka_unit_test(only_64_bit_code_has_registers),
		cmocka_unit_test(a_length_that_the_record_cannot_hold_is_refused),
		cmocka_unit_test(a_mapping_has_its_file_and_needs_a_path_that_ends),
		cmocka_unit_test(a_fork_names_the_child_and_a_new_name_is_no_exec),
		cmocka_unit_test(a_record_that_wraps_is_whole_and_a_false_size_empties_the_ring),
		cmocka_unit_test(the_kernel_gives_long_samples_with_call_chains_and_stacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
