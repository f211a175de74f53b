/* Lists of notes. */
#include "../unit.h"
#include "stalltop/base/notes.h"

TEST(a_note_is_dropped_only_if_both_its_id_and_its_text_are_there)
{
	struct arena arena = { 0 };
	struct notes notes = { 0 };

	notes_add(&notes, &arena, "a", "%d", 1);
	notes_add(&notes, &arena, "a", "%d", 2);
	notes_add(&notes, &arena, "b", "%d", 1);
	notes_add(&notes, &arena, "a", "%d", 1);
	assert_int_equal(notes.count, 3);
	assert_string_equal(notes.list[1].text, "2");
	arena_free(&arena);
}

/* A .tiptoprc can give a warning for each of thousands of elements. */
TEST(thousands_of_notes_keep_their_order_and_rarely_move)
{
	struct arena arena = { 0 };
	struct notes notes = { 0 };
	int moves = 0;

	for (int i = 0; i < 2000; i++) {
		const struct note *before = notes.list;

		notes_add(&notes, &arena, "n", "%d", i);
		moves += notes.list != before;
	}
	assert_string_equal(notes.list[1234].text, "1234");
	assert_in_range(moves, 1, 20);
	arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_note_is_dropped_only_if_both_its_id_and_its_text_are_there),
		cmocka_unit_test(thousands_of_notes_keep_their_order_and_rarely_move),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
