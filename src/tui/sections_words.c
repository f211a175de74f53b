/* The sections of the detail pane that are sentences. */
#include <stdlib.h>

#include "header.h"
#include "sections.h"

#define BULLET_WIDTH 2

static const char *noun_of(const struct inspection *inspection)
{
	if (inspection->kind == ROW_TASK)
		return inspection->id.tid ? "thread" : "process";
	return inspection->kind == ROW_CPU ? "CPU" : "sum";
}

static void write_presence(struct page *page, const struct inspection *inspection)
{
	const char *what = inspection->presence == PRESENCE_EXITED ? "has exited"
								   : "was not in the last refresh";
	char time[CLOCK_TEXT_SIZE];
	char *text = xasprintf("This %s %s. Its figures are from %s.", noun_of(inspection), what,
			       header_time(inspection->snapshot->wall_time_ns, TIME_OF_DAY, time));

	page_paragraph(page, 0, ROLE_WARNING, text);
	free(text);
}

void section_finding(struct page *page, const struct inspection *inspection)
{
	page->line++;
	if (inspection->presence != PRESENCE_LIVE)
		write_presence(page, inspection);
	page_paragraph(page, 0, ROLE_STRONG, inspection->diagnosis.sentence);
}

static void write_list(struct page *page, const char *title, enum role role,
		       const struct sentences *sentences)
{
	if (sentences->count > 0)
		page_heading(page, title);
	for (size_t i = 0; i < sentences->count; i++) {
		struct painter painter = painter_at(page->area, page->line);

		painter_repeat(&painter, ROLE_MUTED, GLYPH_BULLET, 1);
		page_paragraph(page, BULLET_WIDTH, role, sentences->list[i]);
	}
}

void section_advice(struct page *page, const struct inspection *inspection)
{
	write_list(page, "What to try", ROLE_TEXT, &inspection->diagnosis.advice);
}

void section_caveats(struct page *page, const struct inspection *inspection)
{
	write_list(page, "Bear in mind", ROLE_NOTE, &inspection->diagnosis.caveats);
}

static char *describe_coverage(const struct inspection *inspection)
{
	const struct value measured = inspection_cell(inspection, "measured_pct").value;
	const bool scaled = inspection_cell(inspection, "cycles").value.quality == QUALITY_SCALED;

	if (!value_known(measured))
		return xasprintf("Share of its CPU time counted: %s.",
				 quality_label(measured.quality));
	return xasprintf("%s%.0f%% of its CPU time was counted%s.", estimate_mark(measured),
			 measured.number, scaled ? "; counts are scaled to the whole" : "");
}

/* The pane hides the header, so this says what the header would. */
void section_counting(struct page *page, const struct inspection *inspection)
{
	const struct snapshot *snapshot = inspection->snapshot;
	const bool hardware = snapshot->plan->counters == COUNTERS_HARDWARE;
	char counters[PHRASE_SIZE];

	page_heading(page, "How it was counted");
	if (inspection->kind == ROW_SUM)
		page_paragraph(
			page, 0, ROLE_TEXT,
			"It is the sum of the tasks of this name that exited in the interval.");
	else if (inspection->kind == ROW_CPU)
		page_paragraph(page, 0, ROLE_TEXT,
			       "It is the sum of all that ran on this CPU, interrupts included.");
	header_counters(counters, inspection->snapshot, PHRASE_SIZE);
	page_paragraph(page, 0, hardware ? ROLE_GOOD : ROLE_NOTE, counters);
	if (hardware) {
		char *coverage = describe_coverage(inspection);

		page_paragraph(page, 0, ROLE_TEXT, coverage);
		free(coverage);
	}
	for (size_t i = 0; i < snapshot->notes.count; i++)
		page_paragraph(page, 0, ROLE_NOTE, snapshot->notes.list[i].text);
}
