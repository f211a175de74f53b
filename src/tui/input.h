/* Keys, clicks and wheel movements, decoded from terminal input. */
#ifndef STALLTOP_TUI_INPUT_H
#define STALLTOP_TUI_INPUT_H

#include <curses.h>

#include "stalltop/base/memory.h"

#define KEY_CONTROL(letter) ((letter)&0x1f)
#define KEY_ESCAPE 0x1b

/* These lie above the key codes of curses, including those for a terminal's extra keys. */
enum {
	KEY_IGNORED = 0x4000,
	KEY_CLICK,
	KEY_WHEEL_UP,
	KEY_WHEEL_DOWN,
};

struct input {
	int key;  /* A byte or a KEY_ code. Enter and Backspace have one code each. */
	int x, y; /* Of a click or the wheel. */
};

static inline bool input_is_wheel(const struct input *input)
{
	return input->key == KEY_WHEEL_UP || input->key == KEY_WHEEL_DOWN;
}

static inline bool input_asks_for_help(const struct input *input)
{
	return input->key == KEY_F(1) || input->key == 'h' || input->key == '?';
}

void input_start(void); /* Call it after curses has started. */
void input_report_mouse(bool enabled);

/* Returns false if there is no input. It blocks only for the rest of an escape sequence. */
bool input_read(struct input *input);

/* Returns a name such as "F6", "PgUp" or "q", which may live in `arena`. */
const char *input_key_name(int key, struct arena *arena);

/* Returns the number of lines by which a key or the wheel moves through a list that shows `page`
 * lines, or 0 for any other key. Home and End return more lines than any list has. */
int input_movement(int key, int page);

#endif
