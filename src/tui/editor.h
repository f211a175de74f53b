/* One line of text being typed. It needs no terminal. */
#ifndef STALLTOP_TUI_EDITOR_H
#define STALLTOP_TUI_EDITOR_H

#include "input.h"

#define EDITOR_SIZE 128

/* A zeroed editor is empty. */
struct editor {
	char text[EDITOR_SIZE];
	size_t cursor; /* In bytes. */
};

void editor_set(struct editor *editor, const char *text);

/* Inserts a byte of UTF-8, or applies a key that moves or erases. Stray bytes and characters that
 * do not fit are dropped. Returns false if the key is neither text nor an editing key. */
bool editor_handle_key(struct editor *editor, int key);

/* Returns the part of the text to show so that the cursor is within `columns` cells, and sets
 * `cursor_column` to its place there. */
const char *editor_visible(const struct editor *editor, int columns, int *cursor_column);

#endif
