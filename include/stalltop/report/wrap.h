/* The word wrapper, for reports, help texts and the screen. */
#ifndef STALLTOP_REPORT_WRAP_H
#define STALLTOP_REPORT_WRAP_H

#include <stdio.h>

#define WRAP_COLUMNS 80 /* The width of text that is not drawn in a pane. */

/* Returns `text` as the terminal can show it, with a newline between lines of at most `columns`.
 * Words are one blank apart, and only one that fits no line is broken. The caller frees it. */
char *wrap_text(const char *text, int columns);

/* Writes a paragraph, and ends its last line. The first line has already reached column `indent`,
 * and the others are indented to it. */
void wrap_write(FILE *out, const char *text, int indent);

#endif
