/* The lines above the table: the machine, how it is measured, and what is being shown. */
#ifndef STALLTOP_TUI_HEADER_H
#define STALLTOP_TUI_HEADER_H

#include "ui.h"

/* Draws at the top of `area`, less of it where the area is low. Returns the lines used. */
int header_draw(struct ui *ui, struct area area);

#endif
