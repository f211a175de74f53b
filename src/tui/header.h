/* The lines above the table: the machine, how it is measured, and what is being shown. */
#ifndef STALLTOP_TUI_HEADER_H
#define STALLTOP_TUI_HEADER_H

#include "ui.h"

#define HOST_MAX_WIDTH 20

#define PHRASE_SIZE 320
#define CLOCK_TEXT_SIZE 40

/* Draws at the top of `area`, less of it where the area is low. Returns the lines used. */
int header_draw(struct ui *ui, struct area area);

/* The line that says that the figures are frozen, above any pane. Returns the lines used. */
int header_draw_frozen(const struct ui *ui, struct area area);

/* Which counters are in use and why, in the longest way that fits in `room` columns. */
void header_counters(char phrase[static PHRASE_SIZE], const struct snapshot *snapshot, int room);

enum time_form {
	TIME_OF_DAY,
	TIME_OF_YEAR,
	TIME_IN_FULL
};

/* In local time. Returns `buffer`. */
const char *header_time(uint64_t wall_time_ns, enum time_form form,
			char buffer[static CLOCK_TEXT_SIZE]);

#endif
