/* One line of text being typed. It does not use curses. */
#ifndef STALLTOP_TUI_EDITOR_H
#define STALLTOP_TUI_EDITOR_H

#include <stddef.h>

#define EDITOR_SIZE 128

/* A zeroed editor is empty. */
struct editor {
	char text[EDITOR_SIZE];
	size_t cursor; /* In bytes. */
};

enum edit {
	EDIT_LEFT,
	EDIT_RIGHT,
	EDIT_HOME,
	EDIT_END,
	EDIT_ERASE_BEFORE,
	EDIT_ERASE_UNDER,
	EDIT_ERASE_WORD,
	EDIT_ERASE_TO_START,
	EDIT_ERASE_TO_END,
};

void editor_set(struct editor *editor, const char *text);

/* UTF-8 arrives a byte at a time. Control bytes and characters that do not fit are ignored. */
void editor_insert(struct editor *editor, unsigned char byte);

/* Moves over and erases whole characters. */
void editor_apply(struct editor *editor, enum edit edit);

/* Returns the part of the text to show so that the cursor is within `columns` cells, and sets
 * `cursor_column` to its place there. */
const char *editor_visible(const struct editor *editor, int columns, int *cursor_column);

#endif
