#include "../../../src/metric/names.h"
#include "../unit.h"

TEST(an_insertion_moves_later_names_with_their_elements)
{
	struct arena arena = { 0 };
	struct name_list list = { 0 };
	int *numbers = NULL;

	for (int i = 0; i < 100; i++) {
		const char *name = arena_printf(&arena, "name%d", i);
		const size_t middle = list.count / 2;

		if (i % 2)
			*DEFINE_AT(&arena, list, numbers, name, middle) = i;
		else
			*DEFINE(&arena, list, numbers, name) = i;
	}
	for (int i = 0; i < 100; i++) {
		const size_t index = name_list_index(&list, arena_printf(&arena, "NAME%d", i));

		assert_true(index < list.count);
		assert_int_equal(numbers[index], i);
	}

	/* Of two equal names, the first is found. */
	*DEFINE_AT(&arena, list, numbers, "name98", 0) = -1;
	assert_int_equal(name_list_index(&list, "name98"), 0);
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_insertion_moves_later_names_with_their_elements),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
