/* Edits one line of UTF-8 text. */
#include "editor.h"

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

static size_t bytes_announced(unsigned char lead)
{
	return 1U + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
}

static bool awaits_continuation(const struct editor *editor)
{
	const size_t start = character_before(editor->text, editor->cursor);

	return editor->cursor > 0 && editor->cursor - start < bytes_announced(editor->text[start]);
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

void editor_insert(struct editor *editor, unsigned char byte)
{
	char *at = editor->text + editor->cursor;

	if (byte < ' ' || byte == 0x7f || (is_continuation(byte) && !awaits_continuation(editor)))
		return;
	if (strlen(editor->text) + bytes_announced(byte) >= sizeof(editor->text))
		return;
	memmove(at + 1, at, strlen(at) + 1);
	*at = (char)byte;
	editor->cursor++;
}

void editor_apply(struct editor *editor, enum edit edit)
{
	const char *text = editor->text;
	const size_t cursor = editor->cursor;

	switch (edit) {
	case EDIT_LEFT:
		editor->cursor = character_before(text, cursor);
		break;
	case EDIT_RIGHT:
		editor->cursor = character_after(text, cursor);
		break;
	case EDIT_HOME:
		editor->cursor = 0;
		break;
	case EDIT_END:
		editor->cursor = strlen(text);
		break;
	case EDIT_ERASE_BEFORE:
		erase_between(editor, character_before(text, cursor), cursor);
		break;
	case EDIT_ERASE_UNDER:
		erase_between(editor, cursor, character_after(text, cursor));
		break;
	case EDIT_ERASE_WORD:
		erase_between(editor, word_before(text, cursor), cursor);
		break;
	case EDIT_ERASE_TO_START:
		erase_between(editor, 0, cursor);
		break;
	case EDIT_ERASE_TO_END:
		erase_between(editor, cursor, strlen(text));
		break;
	}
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
