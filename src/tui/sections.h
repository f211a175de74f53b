/* The parts of the detail pane. A new one is a function here, and a line in detail.c. Each writes
 * its own heading, and nothing at all if it has nothing to say. */
#ifndef STALLTOP_TUI_SECTIONS_H
#define STALLTOP_TUI_SECTIONS_H

#include "inspection.h"
#include "text_pane.h"

typedef void section_writer(struct page *page, const struct inspection *inspection);

/* sections_words.c */
section_writer section_finding;
section_writer section_advice;
section_writer section_caveats;
section_writer section_counting;

/* sections_figures.c */
section_writer section_tree;
section_writer section_hierarchy;
section_writer section_trend;
section_writer section_scheduling;
section_writer section_threads;

/* functions.c */
section_writer section_functions;

#endif
