/* Made-up samples of machine code that is never run, in this process's own memory. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../unit.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/estimate/estimator.h"

#define LARGE (64 * MIB)
#define SMALL (16 * KIB)
#define PAGE 4096
#define SAMPLES 600

enum {
	RAX,
	RBX,
	RCX,
	RDX,
	RDI = 5,
	REGISTERS = 16
};

/* The instructions, and which byte of them the samples land on. */
#define CODE(before, after) load_code(before after, sizeof(before after) - 1, sizeof(before) - 1)

#define LOAD_RAX_FROM_RBX "\x48\x8b\x03"
#define LOAD_RAX_FROM_RAX "\x48\x8b\x00"
#define LOAD_RAX_FROM_RBX_RAX "\x48\x8b\x04\xc3" /* mov rax, [rbx + rax * 8] */
#define ADD_FROM_RBX "\xf2\x0f\x58\x03"		 /* addsd xmm0, [rbx] */

static struct machine machine;
static struct observer *observer;
static struct observations seen; /* Since the last batch. */
static char *code;
static uint64_t large, small; /* Mappings of these sizes. */
static uint64_t start;	      /* Of the code under test. */
static struct maps maps;
static struct sample sample;
static uint64_t registers[REGISTERS];
static uint64_t seed;
static uint64_t lowest_blamed, highest_blamed;
static struct estimate waits; /* In samples. */

static uint64_t below(uint64_t limit)
{
	seed = seed * 6364136223846793005 + 1442695040888963407;
	return (seed >> 24) % limit;
}

/* Between pages that cannot be read, so that it joins no neighbour. */
static char *map(size_t bytes)
{
	char *area = mmap(NULL, bytes + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_int_equal(mprotect(area + PAGE, bytes, PROT_READ | PROT_WRITE), 0);
	return memset(area + PAGE, 1, bytes);
}

static int map_all(void **state __attribute__((unused)))
{
	code = map(PAGE);
	large = (uintptr_t)map(LARGE);
	small = (uintptr_t)map(SMALL);
	return 0;
}

static int begin(void **state __attribute__((unused)))
{
	maps = (struct maps){ .pid = getpid() };
	machine = (struct machine){ .l2_bytes = 512 * KIB, .llc_bytes = 32 * MIB };
	observer = observer_new(&maps);
	lowest_blamed = UINT64_MAX;
	highest_blamed = 0;
	memset(registers, 0, sizeof(registers));
	/* The time goes on, so that the cached code of the last test is read again. */
	sample = (struct sample){ getpid(), .time_ns = sample.time_ns + NS_PER_S,
				  .weight.cpu_ns = NS_PER_MS, .registers = registers };
	seed = 1;
	return 0;
}

static int end(void **state __attribute__((unused)))
{
	observer_free(observer);
	maps_free(&maps);
	return 0;
}

/* With traps on either side, as between functions. */
static void load_code(const char *bytes, size_t length, size_t sampled_offset)
{
	memset(code, 0xcc, PAGE);
	start = (uintptr_t)memcpy(code + PAGE / 2, bytes, length);
	sample.ip = start + sampled_offset;
}

static void take(void)
{
	sample.time_ns += NS_PER_MS;

	const uint64_t ip = observer_add(observer, &sample, &seen)->ip;

	lowest_blamed = ip < lowest_blamed ? ip : lowest_blamed;
	highest_blamed = ip > highest_blamed ? ip : highest_blamed;
}

/* With one register at `base` plus a random number of `unit`s. */
static void scatter(unsigned count, unsigned number, uint64_t base, uint64_t units, uint64_t unit)
{
	while (count--) {
		registers[number] = base + below(units) * unit;
		take();
	}
}

static struct estimate conclude(void)
{
	struct estimator estimator = { 0 };
	struct judged_samples judged = { 0 };

	estimator_add(&estimator, &seen);
	estimator_judge(&estimator, &machine, &judged);
	waits = (struct estimate){ 0 };
	for (size_t i = 0; i < judged.count; i++) {
		judged.list[i].cpu_ns = 1;
		estimate_add(&waits, &judged.list[i]);
	}
	estimator_release(&estimator);
	free(judged.list);
	free(seen.list);
	seen = (struct observations){ 0 };
	return waits;
}

static struct estimate expect(double low, double high)
{
	assert_true(conclude().total >= SAMPLES && waits.unknown == 0);
	assert_float_equal(waits.low / waits.total, low, 0.15);
	assert_float_equal(waits.high / waits.total, high, 0.15);
	return waits;
}

static void expect_waiting_at(uint64_t ip)
{
	expect(1, 1);
	assert_true(lowest_blamed == ip && highest_blamed == ip);
}

TEST(scattered_loads_from_large_data_wait_and_are_blamed)
{
	CODE(LOAD_RAX_FROM_RBX, "");
	scatter(SAMPLES, RBX, large, LARGE, 1);
	assert_in_range(expect(1, 1).data_bytes, LARGE * 0.7, LARGE);
	assert_true(waits.scattered > 0.9 * waits.low);
	assert_true(lowest_blamed == start && highest_blamed == start);
}

TEST(a_hot_corner_of_a_large_heap_does_not_wait)
{
	CODE(LOAD_RAX_FROM_RBX, "");
	scatter(SAMPLES, RBX, large, 256 * KIB, 1);
	assert_true(expect(0, 0).low < 20);
}

TEST(data_between_the_caches_is_undecided)
{
	CODE(LOAD_RAX_FROM_RBX, "");
	scatter(SAMPLES, RBX, large, 4 * MIB, 1);
	expect(0, 1);
}

TEST(without_cache_sizes_only_very_large_data_waits)
{
	machine = (struct machine){ 0 };
	CODE(LOAD_RAX_FROM_RBX, "");
	scatter(SAMPLES, RBX, large, 16 * MIB, 1);
	expect(0, 1);
	scatter(SAMPLES, RBX, large, LARGE, 1);
	assert_true(conclude().low > 0.5 * SAMPLES);
}

TEST(a_slow_prefetch_is_undecided)
{
	CODE("\x0f\x18\x0b", ""); /* prefetcht0 [rbx] */
	scatter(SAMPLES, RBX, large, LARGE, 1);
	expect(0, 1);
}

TEST(a_division_after_a_load_takes_the_blame)
{
	CODE(LOAD_RAX_FROM_RBX "\x48\xf7\xf1", "");
	scatter(SAMPLES, RBX, large, LARGE, 1);
	expect(0, 0);
}

TEST(a_sample_that_lands_late_still_finds_the_load)
{
	CODE(LOAD_RAX_FROM_RBX "\x48\x85\xc0\x74\x10", ""); /* test rax, rax; jz */
	scatter(SAMPLES, RBX, large, LARGE, 1);
	expect_waiting_at(start);
}

TEST(a_compare_is_found_from_where_its_branch_went)
{
	CODE("\x48\x39\x03\x75\x01\xc3", "\x90"); /* cmp [rbx], rax; jne 1f; ret; 1: */
	scatter(SAMPLES, RBX, large, LARGE, 1);
	expect_waiting_at(start);
}

TEST(a_string_instruction_takes_its_own_samples)
{
	CODE("\x90", "\xf3\xaa"); /* rep stosb */
	scatter(SAMPLES, RDI, large, LARGE, 1);
	expect_waiting_at(sample.ip);
	scatter(SAMPLES, RDI, large, LARGE, 1);
	assert_true(expect(1, 1).scattered < 0.08 * SAMPLES);
}

TEST(a_chase_is_measured_by_where_it_goes_next)
{
	CODE(LOAD_RAX_FROM_RAX, "");
	scatter(SAMPLES, RAX, large, LARGE, 1);
	expect(1, 1);
}

TEST(a_chase_by_tagged_index_is_followed_round_its_loop)
{
	CODE(LOAD_RAX_FROM_RBX_RAX, "\x48\xc1\xe8\x20\x75\xf6"); /* shr rax, 32; jnz back */
	registers[RBX] = large;
	scatter(SAMPLES, RAX, 0, LARGE / 8, UINT64_C(1) << 32);
	expect(1, 1);
}

TEST(an_overwritten_index_is_computed_again_from_its_source)
{
	CODE("\x48\x89\xc8\x48\x21\xd0" LOAD_RAX_FROM_RBX_RAX, ""); /* rax = rcx & rdx */
	registers[RAX] = UINT64_MAX / 3;
	registers[RBX] = large;
	registers[RDX] = LARGE / 8 - 1;
	scatter(SAMPLES, RCX, 0, UINT32_MAX, 1);
	expect(1, 1);
	registers[RDX] = 255;
	scatter(SAMPLES, RCX, 0, UINT32_MAX, 1);
	expect(0, 0);
}

TEST(an_overwritten_index_is_taken_from_a_copy)
{
	CODE("\x48\x89\xc1" LOAD_RAX_FROM_RBX_RAX, ""); /* mov rcx, rax */
	registers[RAX] = UINT64_MAX / 3;
	registers[RBX] = large;
	scatter(SAMPLES, RCX, 0, LARGE / 8, 1);
	expect(1, 1);
}

TEST(a_few_samples_before_a_load_speak_for_those_after_it)
{
	CODE(LOAD_RAX_FROM_RBX_RAX, "");
	registers[RBX] = large;
	scatter(SAMPLES, RAX, UINT32_MAX, UINT32_MAX, 1);
	expect(0, 1);

	scatter(SAMPLES, RAX, UINT32_MAX, UINT32_MAX, 1);
	sample.ip = start;
	scatter(8, RAX, 0, LARGE / 8, 1);
	expect(1, 1);
}

TEST(a_lost_index_into_a_small_mapping_does_not_wait)
{
	CODE(LOAD_RAX_FROM_RBX_RAX, "");
	registers[RBX] = small;
	scatter(SAMPLES, RAX, UINT32_MAX, UINT32_MAX, 1);
	expect(0, 0);
}

TEST(values_from_a_small_table_are_not_taken_for_indices)
{
	CODE("\x0f\xb6\x01" LOAD_RAX_FROM_RBX_RAX, ""); /* movzx eax, byte [rcx] */
	registers[RBX] = large;
	scatter(SAMPLES, RAX, 0, LARGE / 8, 1);
	expect(0, 1);
}

TEST(a_slow_sweep_does_not_wait)
{
	CODE(LOAD_RAX_FROM_RBX, "");
	for (uint64_t i = 0; i < SAMPLES; i++) {
		registers[RBX] = large + i * 100 * KIB;
		take();
	}
	expect(0, 0);
}

/* At about 8 bytes a nanosecond, going round and round. */
static void sweep_on(uint64_t offset_in_line)
{
	const uint64_t line = sample.time_ns / 8 + below(100000);

	registers[RBX] = large + line * 64 % LARGE + offset_in_line;
	take();
}

TEST(a_fast_sweep_waits_only_if_it_stops_at_each_new_line)
{
	CODE(ADD_FROM_RBX, "\x48\x83\xc3\x08\x75\xf6"); /* add rbx, 8; jnz back */
	for (unsigned i = 0; i < SAMPLES; i++)
		sweep_on(8 * below(8));
	expect(0, 0);
	for (unsigned i = 0; i < SAMPLES; i++)
		sweep_on(0);
	assert_true(expect(1, 1).scattered < 0.08 * SAMPLES);
}

TEST(a_sweep_that_stops_at_some_lines_is_undecided)
{
	CODE(ADD_FROM_RBX, "\x48\x83\xc3\x08\x75\xf6");
	for (unsigned i = 0; i < SAMPLES; i++)
		sweep_on(i % 4 ? 8 * below(8) : 0);
	expect(0.25, 1);
}

TEST(an_unrolled_sweep_that_computes_does_not_wait)
{
	/* From [rbx] and [rbx + 32]; add rbx, 64; jnz back */
	CODE(ADD_FROM_RBX, "\xf2\x0f\x58\x43\x20\x48\x83\xc3\x40\x75\xf1");
	for (unsigned i = 0; i < SAMPLES; i++) {
		sample.ip = start + (i % 2 ? 4 : 9);
		sweep_on(0);
	}
	expect(0, 0);
}

TEST(a_fast_sweep_is_not_taken_for_slow_because_its_thread_sleeps)
{
	CODE(LOAD_RAX_FROM_RBX, "");
	for (uint64_t i = 0; i < SAMPLES; i++) {
		registers[RBX] = large + (i * 3 * MIB + below(MIB)) % LARGE;
		sample.time_ns += 200 * NS_PER_MS;
		take();
	}
	expect(1, 1);
}

/* Maps the file's code, with `table` in the page after it. */
static char *map_code(int fd, size_t table_bytes)
{
	char *area = map(PAGE + table_bytes);

	return mmap(area, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0);
}

TEST(code_that_is_cached_serves_another_address_of_its_file)
{
	/* lea rbx, [rip + 0x1000]; mov rbx, [rbx + rax * 8] */
	static const char bytes[] = "\x48\x8d\x1d\x00\x10\x00\x00\x48\x8b\x1c\xc3";
	const int fd = memfd_create("code", 0);

	load_code(bytes, sizeof(bytes) - 1, 0);
	assert_int_equal(write(fd, code, PAGE), PAGE);

	const char *with_small = map_code(fd, SMALL), *with_large = map_code(fd, LARGE);

	sample.ip = (uintptr_t)with_small + PAGE / 2 + sizeof(bytes) - 1;
	scatter(SAMPLES, RAX, 0, SMALL / 16, 1);
	expect(0, 0);
	/* Only the cache has the code now. */
	assert_int_equal(ftruncate(fd, 0), 0);
	sample.ip = (uintptr_t)with_large + PAGE / 2 + sizeof(bytes) - 1;
	scatter(SAMPLES, RAX, 0, (LARGE - PAGE) / 8, 1);
	expect(1, 1);
	close(fd);
}

TEST(code_that_a_jit_replaces_is_decoded_again)
{
	CODE(LOAD_RAX_FROM_RBX, "");
	scatter(SAMPLES, RBX, large, LARGE, 1);
	expect(1, 1);
	CODE("\x48\xf7\xf1", "");
	sample.time_ns += NS_PER_S;
	scatter(SAMPLES, RBX, large, LARGE, 1);
	expect(0, 0);
}

TEST(there_is_a_reason_instead_of_an_estimate_without_evidence)
{
	CODE(LOAD_RAX_FROM_RBX, "");
	sample.ip = PAGE;
	scatter(SAMPLES, RBX, large, LARGE, 1);
	assert_int_equal(conclude().obstacle, QUALITY_DENIED);

	sample.registers = NULL;
	scatter(SAMPLES, RBX, large, LARGE, 1);
	assert_int_equal(conclude().obstacle, QUALITY_UNSUPPORTED);
}

TEST(any_bytes_give_a_sound_range)
{
	for (size_t i = 0; i < PAGE; i++)
		code[i] = (char)below(256);
	for (size_t i = 0; i < PAGE; i++) {
		sample.ip = (uintptr_t)code + i;
		scatter(1, below(REGISTERS), below(2) * large, LARGE, 1);
	}
	conclude();
	assert_true(lowest_blamed >= (uintptr_t)code - PAGE &&
		    highest_blamed <= (uintptr_t)code + 2 * PAGE);
	assert_true(waits.low >= 0 && waits.low <= waits.high && waits.high <= PAGE);
}

/* Returns the observation of one sample of the code, with the registers as they are. */
static struct observation observe_once(void)
{
	sample.time_ns += 2 * NS_PER_S;
	take();

	const struct observation last = seen.list[seen.count - 1];

	conclude();
	return last;
}

#define PAUSE "\xf3\x90"
#define LOAD_EAX_FROM_RBX "\x8b\x03"
#define TEST_EAX "\x85\xc0"

TEST(an_atomic_on_a_global_has_its_exact_bytes_and_never_waits_for_large_data)
{
	CODE("\xf0\x48\x83\x05\x00\x01\x00\x00\x01", ""); /* lock add qword [rip + 0x100], 1 */

	const struct observation global = observe_once();

	assert_true(global.atomic && global.writes && global.evidence == EVIDENCE_NONE);
	assert_int_equal(global.access_bytes, 8);
	assert_int_equal(global.address % PAGE, (start + 9 + 0x100) % PAGE);
}

TEST(a_fence_is_charged_to_the_store_that_it_waits_for)
{
	registers[RBX] = small;
	CODE("\x89\x03\xf0\x83\x44\x24\xc0\x00", ""); /* mov [rbx], eax; lock add [rsp - 64], 0 */

	const struct observation store = observe_once();

	assert_true(store.ip == start && store.writes && store.access_bytes == 4);
}

TEST(a_sample_at_pause_spins_and_one_at_the_load_of_its_loop_may)
{
	registers[RBX] = small;
	CODE(PAUSE, LOAD_EAX_FROM_RBX TEST_EAX "\x75\xf8");
	assert_int_equal(observe_once().sample.cause, CAUSE_SPIN);
	CODE(PAUSE LOAD_EAX_FROM_RBX, TEST_EAX "\x75\xf8");

	const struct observation load = observe_once();

	assert_true(load.sample.cause == CAUSE_NONE && load.in_spin_loop);
}

TEST(a_loop_that_only_polls_spins_and_the_walk_of_a_list_does_not)
{
	registers[RAX] = registers[RBX] = small;
	CODE(LOAD_EAX_FROM_RBX, TEST_EAX "\x75\xfa");
	assert_int_equal(observe_once().sample.cause, CAUSE_SPIN);
	CODE(LOAD_RAX_FROM_RAX, TEST_EAX "\x75\xf9");
	assert_int_equal(observe_once().sample.cause, CAUSE_NONE);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(scattered_loads_from_large_data_wait_and_are_blamed),
		CASE(a_hot_corner_of_a_large_heap_does_not_wait),
		CASE(data_between_the_caches_is_undecided),
		CASE(without_cache_sizes_only_very_large_data_waits),
		CASE(a_slow_prefetch_is_undecided),
		CASE(a_division_after_a_load_takes_the_blame),
		CASE(a_sample_that_lands_late_still_finds_the_load),
		CASE(a_compare_is_found_from_where_its_branch_went),
		CASE(a_string_instruction_takes_its_own_samples),
		CASE(a_chase_is_measured_by_where_it_goes_next),
		CASE(a_chase_by_tagged_index_is_followed_round_its_loop),
		CASE(an_overwritten_index_is_computed_again_from_its_source),
		CASE(an_overwritten_index_is_taken_from_a_copy),
		CASE(a_few_samples_before_a_load_speak_for_those_after_it),
		CASE(a_lost_index_into_a_small_mapping_does_not_wait),
		CASE(values_from_a_small_table_are_not_taken_for_indices),
		CASE(a_slow_sweep_does_not_wait),
		CASE(a_fast_sweep_waits_only_if_it_stops_at_each_new_line),
		CASE(a_sweep_that_stops_at_some_lines_is_undecided),
		CASE(an_unrolled_sweep_that_computes_does_not_wait),
		CASE(a_fast_sweep_is_not_taken_for_slow_because_its_thread_sleeps),
		CASE(code_that_is_cached_serves_another_address_of_its_file),
		CASE(code_that_a_jit_replaces_is_decoded_again),
		CASE(there_is_a_reason_instead_of_an_estimate_without_evidence),
		CASE(any_bytes_give_a_sound_range),
		CASE(an_atomic_on_a_global_has_its_exact_bytes_and_never_waits_for_large_data),
		CASE(a_fence_is_charged_to_the_store_that_it_waits_for),
		CASE(a_sample_at_pause_spins_and_one_at_the_load_of_its_loop_may),
		CASE(a_loop_that_only_polls_spins_and_the_walk_of_a_list_does_not),
	};

	return cmocka_run_group_tests(tests, map_all, NULL);
}
