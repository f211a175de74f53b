/* Panes of text that scrolls. */
#ifndef STALLTOP_TUI_READER_H
#define STALLTOP_TUI_READER_H

#include "text_pane.h"
#include "ui.h"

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
