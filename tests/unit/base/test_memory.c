#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "stalltop/base/memory.h"

TEST(a_growing_array_keeps_its_elements_and_zeroes_new_ones)
{
	size_t *numbers = NULL, count = 0;

	for (size_t i = 0; i < 1000; i++) {
		size_t *added = ARRAY_PUSH(numbers, count);

		assert_int_equal(*added, 0);
		*added = i;
	}
	for (size_t i = 0; i < count; i++)
		assert_int_equal(numbers[i], i);
	free(numbers);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(sorting_takes_an_empty_array_and_numbers_far_apart)
{
	uint64_t numbers[] = { UINT64_MAX, 0, UINT64_C(1) << 32 }, *none = NULL;

	ARRAY_SORT(none, 0, compare_numbers);
	ARRAY_SORT(numbers, ARRAY_LENGTH(numbers), compare_numbers);
	assert_true(numbers[0] == 0 && numbers[2] == UINT64_MAX);
}

TEST(an_arena_gives_aligned_zeroed_memory_of_any_size)
{
	struct arena arena = { 0 };
	const char *kept = arena_strdup(&arena, "first");

	for (size_t size = 1; size < 100000; size = size * 3 + 1) {
		char *bytes = arena_alloc(&arena, size);

		assert_int_equal((uintptr_t)bytes % alignof(max_align_t), 0);
		assert_int_equal(bytes[0] | bytes[size - 1], 0);
		memset(bytes, 0xff, size);
	}
	assert_string_equal(kept, "first");
	assert_null(arena_strdup(&arena, NULL));
	arena_free(&arena);
}

TEST(an_error_keeps_its_code_and_cause_under_a_prefix)
{
	struct error err;

	error_set(&err, -ENOENT, "no %s", "file");
	assert_int_equal(error_prefix(&err, "line %d", 3), -ENOENT);
	assert_string_equal(err.message, "line 3: no file");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_growing_array_keeps_its_elements_and_zeroes_new_ones),
		cmocka_unit_test(sorting_takes_an_empty_array_and_numbers_far_apart),
		cmocka_unit_test(an_arena_gives_aligned_zeroed_memory_of_any_size),
		cmocka_unit_test(an_error_keeps_its_code_and_cause_under_a_prefix),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
