/* The lines above everything else in a replay: which sample this is, and where it lies. */
#ifndef STALLTOP_TUI_TIMELINE_H
#define STALLTOP_TUI_TIMELINE_H

#include "ui.h"

#define MARK_PEAK "!"

/* Draws at the top of `area`, with fewer lines if it is short. Returns the lines used. */
int timeline_draw(struct ui *ui, struct area area);

/* Goes to the sample under a click. Returns false if the click was outside the timeline. */
bool timeline_click(struct ui *ui, int x, int y);

#endif
