/* The sections of the detail pane. A new one is a function here, and a line in detail.c. */
#ifndef STALLTOP_TUI_SECTIONS_H
#define STALLTOP_TUI_SECTIONS_H

#include "inspection.h"
#include "text_pane.h"

/* Adds a section to the report, with its heading. An empty section is not drawn. */
typedef void section_builder(struct report *report, const struct inspection *inspection);

section_builder section_finding, section_advice, section_tree, section_misses;
section_builder section_scheduling, section_threads, section_counting;
section_builder section_functions; /* In functions.c. */

/* A report has no element for a sparkline, so this section draws itself. */
void section_trend(struct page *page, const struct inspection *inspection);

#endif
