/* Edits one line of UTF-8 text. */
#include "editor.h"

#include <limits.h>
#include <string.h>

#include "stalltop/base/text.h"

static bool is_continuation(unsigned char byte)
{
	return (byte & 0xc0) == 0x80;
}

static size_t character_before(const char *text, size_t at)
{
	while (at > 0 && is_continuation(text[--at]))
		continue;
	return at;
}

static size_t character_after(const char *text, size_t at)
{
	while (text[at] && is_continuation(text[++at]))
		continue;
	return at;
}

static size_t word_before(const char *text, size_t at)
{
	while (at > 0 && text[at - 1] == ' ')
		at--;
	while (at > 0 && text[at - 1] != ' ')
		at--;
	return at;
}

static size_t sequence_length(unsigned char lead)
{
	return 1U + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
}

static bool awaits_continuation(const struct editor *editor)
{
	const size_t start = character_before(editor->text, editor->cursor);

	return editor->cursor > 0 && editor->cursor - start < sequence_length(editor->text[start]);
}

static void erase_between(struct editor *editor, size_t from, size_t to)
{
	memmove(editor->text + from, editor->text + to, strlen(editor->text + to) + 1);
	editor->cursor = from;
}

void editor_set(struct editor *editor, const char *text)
{
	text_copy(editor->text, sizeof(editor->text), text);
	editor->cursor = strlen(editor->text);
}

static void insert(struct editor *editor, unsigned char byte)
{
	char *at = editor->text + editor->cursor;

	if (byte == 0x7f || (is_continuation(byte) && !awaits_continuation(editor)))
		return;
	if (strlen(editor->text) + sequence_length(byte) >= sizeof(editor->text))
		return;
	memmove(at + 1, at, strlen(at) + 1);
	*at = (char)byte;
	editor->cursor++;
}

bool editor_handle_key(struct editor *editor, int key)
{
	const char *text = editor->text;
	const size_t cursor = editor->cursor;

	if (key >= ' ' && key <= UCHAR_MAX)
		insert(editor, (unsigned char)key);
	else if (key == KEY_LEFT)
		editor->cursor = character_before(text, cursor);
	else if (key == KEY_RIGHT)
		editor->cursor = character_after(text, cursor);
	else if (key == KEY_HOME || key == KEY_CONTROL('A'))
		editor->cursor = 0;
	else if (key == KEY_END || key == KEY_CONTROL('E'))
		editor->cursor = strlen(text);
	else if (key == KEY_BACKSPACE)
		erase_between(editor, character_before(text, cursor), cursor);
	else if (key == KEY_DC)
		erase_between(editor, cursor, character_after(text, cursor));
	else if (key == KEY_CONTROL('W'))
		erase_between(editor, word_before(text, cursor), cursor);
	else if (key == KEY_CONTROL('U'))
		erase_between(editor, 0, cursor);
	else if (key == KEY_CONTROL('K'))
		erase_between(editor, cursor, strlen(text));
	else
		return false;
	return true;
}

const char *editor_visible(const struct editor *editor, int columns, int *cursor_column)
{
	char before[EDITOR_SIZE];
	size_t start = 0;

	text_copy(before, editor->cursor + 1, editor->text);
	while (before[start] && text_width(before + start) >= columns)
		start = character_after(before, start);
	*cursor_column = text_width(before + start);
	return editor->text + start;
}
