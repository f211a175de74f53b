/* The screen as a stack of panes between a header and a key bar. The table is at the bottom of the
 * stack, and the top pane gets the input. A new pane is one file with a `struct pane_ops`, a
 * function in panes.h that opens it, and a line in table_actions.c. */
#ifndef STALLTOP_TUI_UI_H
#define STALLTOP_TUI_UI_H

#include "input.h"
#include "message_log.h"
#include "painter.h"
#include "player.h"
#include "stalltop/base/text.h"

#define ACTION_MAX_KEYS 5
#define UI_MAX_BUTTONS 32

struct ui;
struct pane;

/* A table of these drives key dispatch, the key bar and the help. It ends with a NULL `run`. */
struct action {
	int keys[ACTION_MAX_KEYS];
	const char *label; /* If set, the key bar shows it with the first key. */
	const char *help;  /* NULL leaves it out of the help. */
	void (*run)(struct ui *ui);
};

struct pane_ops {
	const struct action *actions;
	bool hides_header;
	bool shows_position; /* The key bar says which lines are visible. */
	bool replays;	     /* A replay adds its timeline and keys to this pane. */

	/* If this is NULL, the pane below stays visible. */
	void (*draw)(struct pane *pane, struct ui *ui, struct area body);

	/* Draws to the left of the key bar. May be NULL. */
	void (*draw_footer)(struct ui *ui, struct painter painter);

	/* Gets the input that matched none of the actions. Returns whether it handled it. */
	bool (*input)(struct pane *pane, struct ui *ui);

	void (*release)(struct ui *ui); /* Called just before the pane closes. May be NULL. */
};

/* The first member of each pane's own struct. */
struct pane {
	const struct pane_ops *ops;
	struct pane *below;

	/* For panes of scrolling text, in lines. The sizes are those of the last drawing. */
	struct {
		int top, height, length;
	} scroll;
};

/* An area in which a click has the effect of a key. */
struct button {
	struct area area;
	int key;
};

struct ui {
	const struct tui_options *options;
	const struct theme *theme;
	struct message_log message_log;
	struct view_state state;
	struct player player;
	struct pane *top;
	struct input input; /* The key or click that is being handled. */
	bool quit;
	char message[512];

	/* Each ui_draw() resets these, so that clicks refer to what is on the screen. */
	struct arena scratch;
	struct button buttons[UI_MAX_BUTTONS];
	size_t button_count;
	struct area timeline;
	bool cursor_shown;
	int cursor_x, cursor_y;
};

void ui_init(struct ui *ui, const struct tui_options *options);
void ui_finish(struct ui *ui);
void ui_draw(struct ui *ui);
void ui_handle_input(struct ui *ui);
void ui_set_theme(struct ui *ui, const struct theme *theme);

/* Puts a zeroed pane of `size` bytes on top of the stack, and returns it. Closing frees it. */
void *ui_open_pane(struct ui *ui, const struct pane_ops *ops, size_t size);
void ui_close_pane(struct ui *ui);
void ui_quit(struct ui *ui);

/* Shows a line above the key bar until the next key. ui_report() also logs it. */
void ui_say(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);
void ui_report(struct ui *ui, const char *text);

/* Returns formatted text that lasts until the next ui_draw(). */
const char *ui_format(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);

enum time_form {
	TIME_OF_DAY,
	TIME_OF_YEAR,
	TIME_IN_FULL
};

/* Returns a local time as text that lasts until the next ui_draw(). */
const char *ui_format_time(struct ui *ui, uint64_t wall_time_ns, enum time_form form);

/* In a replay, tells the user that `what` needs a live machine, and returns true. */
bool ui_refuse_in_replay(struct ui *ui, const char *what);

/* Makes the text between `start_x` and the painter's position clickable, until the next drawing. */
void ui_add_button(struct ui *ui, int start_x, const struct painter *painter, int key);

#endif
