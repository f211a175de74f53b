/* The screen as a stack of panes between a header and a key bar. The table is at the bottom of the
 * stack, and the top pane gets the input. A new pane is one file with a `struct pane_ops`, a
 * function in panes.h that opens it, and a line in table_actions.c. */
#ifndef STALLTOP_TUI_UI_H
#define STALLTOP_TUI_UI_H

#include "input.h"
#include "message_log.h"
#include "painter.h"
#include "player.h"
#include "view_state.h"

#define ACTION_MAX_KEYS 4
#define UI_MAX_TARGETS 32

struct ui;

/* A table of these drives key dispatch, the key bar and the help. It ends with a NULL `run`. */
struct action {
	int keys[ACTION_MAX_KEYS];
	const char *label; /* If set, the key bar shows it with the first key. */
	const char *help;  /* NULL leaves it out of the help. */
	void (*run)(struct ui *ui, int key);
};

struct pane;

struct pane_ops {
	const struct action *actions;
	bool opaque; /* Whether it hides the panes under it. */
	bool hides_header;
	bool replays; /* Whether a replay adds its timeline and keys to this pane. */

	/* Either may be NULL. The footer shares the last line with the key bar. */
	void (*draw)(struct pane *pane, struct ui *ui, struct area body);
	void (*draw_footer)(struct pane *pane, struct ui *ui, struct painter painter);

	/* Draws to the right of the key bar. May be NULL. */
	void (*draw_status)(struct pane *pane, struct painter *painter);

	/* Gets the input that matched none of the actions. Returns whether it handled it. */
	bool (*input)(struct pane *pane, struct ui *ui, const struct input *input);

	void (*release)(struct pane *pane, struct ui *ui); /* Called on closing. May be NULL. */
};

/* Each pane's struct starts with this one, and is released with free(). */
struct pane {
	const struct pane_ops *ops;
	struct pane *below;
};

/* An area in which a click has the effect of a key. */
struct target {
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
	bool quit;
	char message[512];

	/* ui_draw() sets these, so that clicks refer to what is on the screen. */
	struct target targets[UI_MAX_TARGETS];
	size_t target_count;
	struct area track; /* Of the timeline. */
	bool cursor_shown;
	int cursor_x, cursor_y;
};

void ui_init(struct ui *ui, const struct tui_options *options);
void ui_finish(struct ui *ui);

void ui_draw(struct ui *ui);
void ui_input(struct ui *ui, struct input input);

void ui_push(struct ui *ui, struct pane *pane); /* Takes ownership. */
void ui_pop(struct ui *ui);

/* Shows a line above the key bar until the next key. */
void ui_say(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);

/* Like ui_say(), and also adds the line to the message log. */
void ui_report(struct ui *ui, const char *format, ...) PRINTF_LIKE(2, 3);

void ui_set_theme(struct ui *ui, const struct theme *theme);

/* In a replay, tells the user that `what` needs a live machine, and returns true. */
bool ui_refuse_in_replay(struct ui *ui, const char *what);

/* Makes the text between `start_x` and the painter's position clickable, until the next drawing. */
void ui_add_target(struct ui *ui, int start_x, const struct painter *painter, int key);

/* Actions for any pane's table. */
void ui_quit(struct ui *ui, int key);
void ui_close_pane(struct ui *ui, int key);

/* Returns the number of lines by which a key or the wheel moves through a list that shows `page`
 * lines, or 0 for any other key. Home and End return more lines than any list has. */
int ui_movement(int key, int page);

#endif
