/* Builds the sections of the detail pane. Those of the diagnosis are shared with stat. */
#include "sections.h"

#include "header.h"
#include "stalltop/report/diagnosis_report.h"

#define THREAD_LABEL_WIDTH 24 /* The TID and the name. */

static const char *noun_of(const struct inspection *inspection)
{
	if (inspection->kind == ROW_TASK)
		return inspection->id.tid ? "thread" : "process";
	return inspection->kind == ROW_CPU ? "CPU" : "sum";
}

void section_finding(struct report *report, const struct inspection *inspection)
{
	const bool exited = inspection->presence == PRESENCE_EXITED;
	char time[CLOCK_TEXT_SIZE];

	report->style = STYLE_WARNING;
	if (inspection->presence != PRESENCE_LIVE)
		report_words(report, "", "This %s %s. Its figures are from %s.",
			     noun_of(inspection),
			     exited ? "has exited" : "was not in the last refresh",
			     header_time(inspection->snapshot->wall_time_ns, TIME_OF_DAY, time));
	report_text(report, NULL, "", inspection->diagnosis.sentence)->style = STYLE_STRONG;
}

void section_advice(struct report *report, const struct inspection *inspection)
{
	diagnosis_report_advice(report, &inspection->diagnosis);
}

void section_tree(struct report *report, const struct inspection *inspection)
{
	diagnosis_report_tree(report, &inspection->diagnosis, glyph_text(GLYPH_POINTER));
}

void section_misses(struct report *report, const struct inspection *inspection)
{
	diagnosis_report_misses(report, &inspection->diagnosis);
}

void section_scheduling(struct report *report, const struct inspection *inspection)
{
	const struct key_columns *key = catalog_key_columns(inspection->catalog);
	const struct {
		const struct column *column;
		const char *label;
	} figures[] = {
		{ key->sys_pct, "In the kernel, %CPU" },
		{ key->runq_pct, "Waiting for a CPU, %" },
		{ key->switches_per_s, "Context switches/s" },
		{ key->migrations_per_s, "Migrations/s" },
		{ key->faults_per_s, "Page faults/s" },
		{ key->resident_bytes, "Resident memory" },
	};
	struct report *table =
		report_table(report_section(report, NULL, "What the kernel sees"), NULL);

	for (size_t i = 0; i < ARRAY_LENGTH(figures); i++) {
		const struct cell *cell = inspection_cell(inspection, figures[i].column);
		struct report *row = report_row(table, NULL);

		row->value = cell->value;
		row->style = cell->warn ? STYLE_WARNING : STYLE_PLAIN;
		report_words(row, "", "%c %s", cell->warn ? '!' : ' ', figures[i].label);
		report_metric(row, NULL, "", cell->value, figures[i].column->format, "");
	}
}

void section_threads(struct report *report, const struct inspection *inspection)
{
	const struct snapshot *snapshot = inspection->snapshot;
	const struct key_columns *key = catalog_key_columns(inspection->catalog);
	const double threads = value_or_zero(inspection_cell(inspection, key->threads)->value);

	/* Until the next refresh, the snapshot has the threads of the row inspected before. */
	if (snapshot->inspected_thread_count == 0 || threads < 2 ||
	    snapshot->inspected_threads[0].id.pid != inspection->id.pid)
		return;

	const char *heading = arena_printf(report->arena, "Busiest of %.0f threads", threads);
	struct report *table = report_table(report_section(report, NULL, heading), NULL);

	for (size_t i = 0; i < snapshot->inspected_thread_count; i++) {
		const struct task_sample *thread = &snapshot->inspected_threads[i];
		struct value cpu_pct = thread->figures[FIGURE_CPU_SECONDS];
		struct report *row = report_row(table, NULL);

		cpu_pct.number *= 100 / task_sample_seconds(thread, snapshot);
		row->value = cpu_pct;
		report_words(row, "", "%7d %s", thread->id.tid, thread->name)->width =
			THREAD_LABEL_WIDTH;
		report_bar(row, cpu_pct, false);
		report_number(row, NULL, "", cpu_pct, 0, "%");
	}
}

static void add_coverage(struct report *section, const struct inspection *inspection)
{
	const struct key_columns *key = catalog_key_columns(inspection->catalog);
	const struct value measured = inspection_cell(inspection, key->measured_pct)->value;
	const bool scaled =
		inspection_cell(inspection, key->cycles)->value.quality == QUALITY_SCALED;

	if (value_known(measured))
		report_number(
			section, NULL, "", measured, 0,
			scaled ? "% of its CPU time was counted; counts are scaled to the whole."
			       : "% of its CPU time was counted.");
	else
		report_words(section, "", "Share of its CPU time counted: %s.",
			     quality_label(measured.quality));
}

/* The pane hides the header, so this says what the header would. */
void section_counting(struct report *report, const struct inspection *inspection)
{
	const struct snapshot *snapshot = inspection->snapshot;
	const bool hardware = snapshot->plan->counters == COUNTERS_HARDWARE;
	struct report *section = report_section(report, NULL, "How it was counted");
	char counters[PHRASE_SIZE];

	if (inspection->kind == ROW_SUM)
		report_words(
			section, "",
			"It is the sum of the tasks of this name that exited in the interval.");
	else if (inspection->kind == ROW_CPU)
		report_words(section, "",
			     "It is the sum of all that ran on this CPU, interrupts included.");
	header_counters(counters, snapshot, PHRASE_SIZE);
	report_text(section, NULL, "", counters)->style = hardware ? STYLE_GOOD : STYLE_NOTE;
	if (hardware)
		add_coverage(section, inspection);
	report_notes(section, NULL, "", &snapshot->notes);
}
