/* Text that is longer than its window. All of it is written each time, and the area clips what has
 * scrolled away. */
#ifndef STALLTOP_TUI_TEXT_PANE_H
#define STALLTOP_TUI_TEXT_PANE_H

#include "painter.h"

/* One whose area has no height draws nothing, and so measures. */
struct page {
	struct area area;
	int line; /* The next to be written. Negative above the area. */
};

struct painter page_next_line(struct page *page);
void page_heading(struct page *page, const char *title); /* After a blank line. */
void page_paragraph(struct page *page, int indent, enum role role, const char *text);

/* Which lines are in sight. Starts zeroed. */
struct scroll {
	int top;
	int height, length; /* As last drawn. */
};

void scroll_fit(struct scroll *scroll, int height, int length); /* Before each drawing. */
bool scroll_move(struct scroll *scroll, int key); /* Returns whether it is a key for that. */

/* "lines 1-22 of 90", at the painter's right end. */
void scroll_draw_place(const struct scroll *scroll, struct painter *painter, enum role role);

#endif
