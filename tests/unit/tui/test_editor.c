#include "../unit.h"

#include <string.h>

#include "../../../src/tui/editor.h"

static void type(struct editor *editor, const char *text)
{
	while (*text)
		editor_handle_key(editor, (unsigned char)*text++);
}

TEST(text_goes_in_at_the_cursor)
{
	struct editor editor = { 0 };

	type(&editor, "ngnx");
	editor_handle_key(&editor, KEY_LEFT);
	editor_handle_key(&editor, KEY_LEFT);
	type(&editor, "i");
	editor_handle_key(&editor, KEY_HOME);
	type(&editor, "<");
	editor_handle_key(&editor, KEY_END);
	type(&editor, ">");
	assert_string_equal(editor.text, "<nginx>");
}

TEST(erasing_takes_whole_characters)
{
	struct editor editor = { 0 };

	type(&editor, "é日本😀");
	editor_handle_key(&editor, KEY_BACKSPACE);
	editor_handle_key(&editor, KEY_HOME);
	editor_handle_key(&editor, KEY_RIGHT);
	editor_handle_key(&editor, KEY_DC);
	assert_string_equal(editor.text, "é本");
}

TEST(words_and_either_side_of_the_cursor_can_be_erased)
{
	struct editor editor;

	editor_set(&editor, "one two three  ");
	editor_handle_key(&editor, KEY_CONTROL('W'));
	assert_string_equal(editor.text, "one two ");
	editor.cursor = 5;
	editor_handle_key(&editor, KEY_CONTROL('K'));
	assert_string_equal(editor.text, "one t");
	editor_handle_key(&editor, KEY_LEFT);
	editor_handle_key(&editor, KEY_CONTROL('U'));
	assert_string_equal(editor.text, "t");
}

TEST(every_edit_is_harmless_on_an_empty_line)
{
	const int keys[] = { KEY_LEFT,	       KEY_RIGHT,	 KEY_HOME,
			     KEY_END,	       KEY_BACKSPACE,	 KEY_DC,
			     KEY_CONTROL('W'), KEY_CONTROL('U'), KEY_CONTROL('K') };

	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
		struct editor editor = { 0 };

		assert_true(editor_handle_key(&editor, keys[i]));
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
	editor_handle_key(&editor, KEY_HOME);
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
