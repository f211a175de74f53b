/* What panes are built from: menus, prompts and scrolling text. */
#ifndef STALLTOP_TUI_WIDGETS_H
#define STALLTOP_TUI_WIDGETS_H

#include "editor.h"
#include "input.h"
#include "painter.h"
#include "stalltop/report/report.h"
#include "ui.h"

/* A list that is tall enough describes its highlighted entry in the lines under it. */
#define DESCRIPTION_LINES 3
#define DESCRIPTION_FROM_HEIGHT 10

struct menu {
	int count, position;
	int top;	  /* The first visible entry. */
	struct area area; /* As last drawn. */
};

/* Scrolls to the highlighted entry. Call it before drawing. Returns the index past the last visible
 * entry. */
int menu_fit(struct menu *menu, struct area area);

/* Starts an entry's line, and returns a painter for its text. If the list is not focused, the
 * highlighted entry is marked only by its pointer. */
struct painter menu_line(const struct menu *menu, int index, bool focused);

bool menu_move(struct menu *menu, int key); /* Returns whether it handled the key. */

/* Highlights the entry under a click. Returns whether the input was such a click. */
bool menu_click(struct menu *menu, const struct input *input);

struct prompt_spec {
	const char *label;
	const struct action *actions;			  /* One of them closes the pane. */
	void (*changed)(struct ui *ui, const char *text); /* May be NULL. */
};

/* `question` must outlive the pane. */
void prompt_open(struct ui *ui, const struct prompt_spec *question, const char *initial);

/* Returns what has been typed into the open prompt. The text is freed when the prompt closes. */
const char *prompt_text(const struct ui *ui);

/* These two serve other panes that read text. prompt_edit() returns whether it handled the key. */
bool prompt_edit(struct editor *editor, int key);
void prompt_draw(struct ui *ui, struct painter painter, const char *label,
		 const struct editor *editor);

/* A column of text. All of it is drawn each time, and the area clips what has scrolled away. If the
 * area has no height, nothing is drawn and the lines are only counted. */
struct page {
	struct area area;
	int top;  /* The line that is at the top of the area. */
	int line; /* The next to be written, from 0. */
};

struct painter page_next_line(struct page *page);
void page_draw(struct page *page, const struct report *report);

/* Which lines are in sight. Starts zeroed. */
struct scroll {
	int top;
	int height, length; /* As last drawn. */
};

void scroll_fit(struct scroll *scroll, int height, int length); /* Before each drawing. */
bool scroll_move(struct scroll *scroll, int key); /* Returns whether it is a key for that. */

/* Draws a report at the place to which it has been scrolled. Its first `fixed` lines stay in sight.
 */
void scroll_draw(struct scroll *scroll, struct area area, int fixed, const struct report *report);

/* "lines 1-22 of 90", at the painter's right end. */
void scroll_draw_place(const struct scroll *scroll, struct painter *painter, enum role role);

/* The first member of such a pane's own struct. */
struct scrolling_pane {
	struct pane pane;
	struct scroll scroll;
};

/* For its `struct pane_ops`. */
extern const struct action scrolling_pane_actions[];
bool scrolling_pane_input(struct pane *pane, struct ui *ui, const struct input *input);
void scrolling_pane_status(struct pane *pane, struct painter *painter);

#define READER_MAX_WIDTH 110 /* Longer lines are hard to read. */

/* Fills an empty report, before each drawing. */
typedef void reader_builder(struct report *report, const struct ui *ui);

/* Opens a pane with nothing but a title and a report. */
void reader_open(struct ui *ui, const char *title, reader_builder *build);

#endif
