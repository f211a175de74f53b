#include "../unit.h"

#include <string.h>

#include "../../../src/tui/editor.h"

static void type(struct editor *editor, const char *text)
{
	while (*text)
		editor_insert(editor, (unsigned char)*text++);
}

TEST(text_goes_in_at_the_cursor)
{
	struct editor editor = { 0 };

	type(&editor, "ngnx");
	editor_apply(&editor, EDIT_LEFT);
	editor_apply(&editor, EDIT_LEFT);
	type(&editor, "i");
	editor_apply(&editor, EDIT_HOME);
	type(&editor, "<");
	editor_apply(&editor, EDIT_END);
	type(&editor, ">");
	assert_string_equal(editor.text, "<nginx>");
}

TEST(erasing_takes_whole_characters)
{
	struct editor editor = { 0 };

	type(&editor, "é日本😀");
	editor_apply(&editor, EDIT_ERASE_BEFORE);
	editor_apply(&editor, EDIT_HOME);
	editor_apply(&editor, EDIT_RIGHT);
	editor_apply(&editor, EDIT_ERASE_UNDER);
	assert_string_equal(editor.text, "é本");
}

TEST(words_and_either_side_of_the_cursor_can_be_erased)
{
	struct editor editor;

	editor_set(&editor, "one two three  ");
	editor_apply(&editor, EDIT_ERASE_WORD);
	assert_string_equal(editor.text, "one two ");
	editor.cursor = 5;
	editor_apply(&editor, EDIT_ERASE_TO_END);
	assert_string_equal(editor.text, "one t");
	editor_apply(&editor, EDIT_LEFT);
	editor_apply(&editor, EDIT_ERASE_TO_START);
	assert_string_equal(editor.text, "t");
}

TEST(every_edit_is_harmless_on_an_empty_line)
{
	for (enum edit edit = EDIT_LEFT; edit <= EDIT_ERASE_TO_END; edit++) {
		struct editor editor = { 0 };

		editor_apply(&editor, edit);
		assert_int_equal(editor.cursor, 0);
		assert_string_equal(editor.text, "");
	}
}

TEST(controls_and_stray_bytes_are_not_taken)
{
	struct editor editor = { 0 };

	type(&editor, "\x80x\033\x7f\x9by");
	assert_string_equal(editor.text, "xy");
}

TEST(a_full_line_never_ends_in_half_a_character)
{
	struct editor editor = { 0 };

	for (int i = 0; i < EDITOR_SIZE; i++)
		type(&editor, "日");
	assert_int_equal(strlen(editor.text), (EDITOR_SIZE - 1) / 3 * 3);
}

TEST(a_long_line_scrolls_to_keep_the_cursor_in_sight)
{
	struct editor editor;
	int column;

	editor_set(&editor, "0123456789");
	assert_string_equal(editor_visible(&editor, 4, &column), "789");
	assert_int_equal(column, 3);
	assert_string_equal(editor_visible(&editor, 0, &column), "");
	editor_apply(&editor, EDIT_HOME);
	assert_string_equal(editor_visible(&editor, 4, &column), "0123456789");
	assert_int_equal(column, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_goes_in_at_the_cursor),
		cmocka_unit_test(erasing_takes_whole_characters),
		cmocka_unit_test(words_and_either_side_of_the_cursor_can_be_erased),
		cmocka_unit_test(every_edit_is_harmless_on_an_empty_line),
		cmocka_unit_test(controls_and_stray_bytes_are_not_taken),
		cmocka_unit_test(a_full_line_never_ends_in_half_a_character),
		cmocka_unit_test(a_long_line_scrolls_to_keep_the_cursor_in_sight),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
