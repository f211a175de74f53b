/* What panes are built from: menus, prompts and scrolling text. */
#ifndef STALLTOP_TUI_WIDGETS_H
#define STALLTOP_TUI_WIDGETS_H

#include "editor.h"
#include "stalltop/report/report.h"
#include "ui.h"

/* A menu that is tall enough describes its highlighted entry in the lines under it. */
#define DESCRIPTION_LINES 3
#define DESCRIPTION_FROM_HEIGHT 10

/* A list that scrolls, with one entry highlighted. */
struct menu {
	int count, position;
	int top;	  /* The first visible entry. */
	struct area area; /* As last drawn. */
};

/* Scrolls to the highlighted entry, before drawing. Returns the end of the visible entries. */
int menu_fit(struct menu *menu, struct area area);

/* Starts an entry's line, and returns a painter for its text. If the list is not focused, the
 * highlighted entry is marked only by its pointer. */
struct painter menu_line(const struct menu *menu, int index, bool focused);

/* Both move the highlight, and return whether they handled the input. */
bool menu_move(struct menu *menu, int key);
bool menu_click(struct menu *menu, const struct input *input);

/* Asks for a line of text in place of the key bar. Esc cancels. Enter, whose button says `verb`,
 * passes the text to `accept`. If that fails, its error is shown and the prompt stays open. */
void prompt_ask(struct ui *ui, const char *label, const char *verb,
		int (*accept)(struct ui *ui, const char *text, struct error *err));

/* Opens a prompt that calls `changed` after each edit. One of `actions` must close it. */
void prompt_open(struct ui *ui, const char *label, const char *initial,
		 const struct action *actions, void (*changed)(struct ui *ui, const char *text));

/* Draws a label and the text being edited, and places the cursor. */
void prompt_draw(struct ui *ui, struct painter painter, const char *label,
		 const struct editor *editor);

/* A column of text that is written from top to bottom. The area clips the lines that have scrolled
 * away. If the area has no height, the lines are only counted. */
struct text_flow {
	struct area area;
	int top;  /* The line that is at the top of the area. */
	int line; /* The next line to be written, from 0. */
};

struct painter text_flow_next_line(struct text_flow *flow);
void text_flow_draw(struct text_flow *flow, const struct report *report);

/* For the `struct pane_ops` of a pane of scrolling text. */
extern const struct action text_pane_actions[];
bool text_pane_input(struct pane *pane, struct ui *ui);

/* Records that `height` of `length` lines are visible, and limits the scroll position to match. */
void text_pane_fit(struct pane *pane, int height, int length);

/* Draws a report at the pane's scroll position. Its first `fixed` lines do not scroll. */
void text_pane_draw(struct pane *pane, struct area area, int fixed, const struct report *report);

/* Returns the visible range, such as "lines 1-22 of 90 ", for the top pane. */
const char *text_pane_position(struct ui *ui);

#endif
