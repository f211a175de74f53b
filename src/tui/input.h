/* Keys and clicks, decoded. */
#ifndef STALLTOP_TUI_INPUT_H
#define STALLTOP_TUI_INPUT_H

#include <curses.h>
#include <stdbool.h>

#define KEY_NAME_SIZE 8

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

/* Returns false if there is no input. It blocks only briefly, for the rest of an escape sequence.
 */
bool input_read(struct input *input);

/* "F6", "PgUp", "q". Returns `buffer` or a constant. */
const char *input_key_name(int key, char buffer[static KEY_NAME_SIZE]);

#endif
