/* The lines above the table: the machine, how it is measured, and what is being shown. */
#ifndef STALLTOP_TUI_HEADER_H
#define STALLTOP_TUI_HEADER_H

#include "ui.h"

#define PHRASE_SIZE 320
#define CLOCK_TEXT_SIZE 16

/* Draws at the top of `area`, less of it where the area is low. Returns the lines used. */
int header_draw(struct ui *ui, struct area area);

/* Which counters are in use and why, in the longest way that fits in `room` columns. */
void header_counters(char phrase[static PHRASE_SIZE], const struct plan *plan, int room);

/* The snapshot's time of day. Returns `buffer`. */
const char *header_clock(const struct snapshot *snapshot, char buffer[static CLOCK_TEXT_SIZE]);

#endif
