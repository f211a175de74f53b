/* The pane renderer of reports, and the scrolling of those that are longer than their window. */
#ifndef STALLTOP_TUI_TEXT_PANE_H
#define STALLTOP_TUI_TEXT_PANE_H

#include "painter.h"
#include "stalltop/report/report.h"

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

#endif
