/* Builds the report of a comparison. */
#include <math.h>
#include <string.h>

#include "comparison.h"

#define NAME_WIDTH 30
#define NOTABLE_PCT 5 /* Where the noise is unknown, a smaller change is not listed. */

static void add_side(struct report *line, const struct saved_report *side)
{
	report_text(line, "file", "", side->name);
	report_text(line, "origin", side->subject ? NULL : ": ", side->origin);
	report_text(line, "subject", ": ", side->subject);
	report_text(line, "verdict", NULL, side->verdict);
	report_text(line, "limited_by", NULL, side->limited_by);
}

static void add_figure(struct report *row, const char *key, const char *title, struct value value)
{
	struct report *cell = report_metric(row, key, title, value, FORMAT_COUNT, "");

	cell->precise = true;
	if (value_known(value) && fabs(value.number) < 1e4)
		report_show(cell, "%.4g", value.number);
}

static void add_change(struct report *row, const struct change *change)
{
	/* The two figures carry the mark of an estimate, so their ratio does not repeat it. */
	const double pct = change->pct.number;

	add_figure(row, "before", "BEFORE", change->before);
	add_figure(row, "after", "AFTER", change->after);

	struct report *cell =
		report_number(row, "change_pct", "CHANGE", report_unmarked(change->pct), 1, "%");

	cell->precise = true;
	if (value_known(change->pct))
		report_show(cell, fabs(pct) < 1e6 ? "%+.1f%%" : "%+.1e%%", pct);
}

static void add_noise(struct report *row, const struct change *change, bool simulated)
{
	const bool beyond = change->beyond_noise;

	report_data(row, "p_value", change->p_value)->precise = true;
	if (value_known(change->p_value))
		report_flag(row, "beyond_noise", NULL, beyond);
	else
		report_data(row, "beyond_noise", change->p_value);
	report_text(row, "quality", NULL, quality_name(change->pct.quality));
	report_text(row, NULL, simulated ? NULL : "NOISE",
		    value_known(change->p_value) ? (beyond ? "beyond" : "within") : "unknown");
}

static bool deserves_a_row(const struct change *change)
{
	static const char *const always[] = { "elapsed_s", "cpu_s", "ipc", "instructions",
					      "est_memory_pct" };

	for (size_t i = 0; i < ARRAY_LENGTH(always); i++)
		if (strcmp(change->id, always[i]) == 0)
			return true;
	if (value_known(change->p_value))
		return change->beyond_noise;
	return !value_known(change->pct) || fabs(change->pct.number) >= NOTABLE_PCT;
}

static void add_metrics(struct report *section, const struct changes *metrics, bool simulated)
{
	struct report *table = report_table(section, NULL);
	size_t steady = 0;

	for (size_t i = 0; i < metrics->count; i++) {
		const struct change *change = &metrics->list[i];
		const bool known = value_known(change->before) || value_known(change->after);
		struct report *row = report_row(table, change->id);

		row->hidden = !known || (!simulated && !deserves_a_row(change));
		steady += known && row->hidden;
		report_text(row, NULL, simulated ? "SIMULATED" : "METRIC", change->id)->width =
			NAME_WIDTH;
		add_change(row, change);
		add_noise(row, change, simulated);
	}
	if (steady > 0)
		report_words(
			section, "",
			"%zu more moved within the noise, or by under %d%% where that is unknown.",
			steady, NOTABLE_PCT);
}

static void add_functions(struct report *table, const struct changes *functions)
{
	for (size_t i = 0; i < functions->count; i++) {
		struct report *row = report_row(table, REPORT_ITEM);

		report_text(row, "name", "CYCLES LOST IN", functions->list[i].id)->width =
			NAME_WIDTH;
		add_change(row, &functions->list[i]);
	}
}

static const char *verdict_in_words(struct arena *arena, const struct saved_report *side)
{
	if (!side->verdict)
		return "none";
	return arena_printf(arena, "%s%s", side->verdict_estimated ? "~" : "", side->verdict);
}

static const char *limit_in_words(const struct saved_report *side)
{
	if (side->limited_by)
		return side->limited_by;
	return side->limit_known ? "none" : "unknown";
}

static void add_result(struct report *section, const struct comparison *comparison)
{
	const struct saved_report *before = comparison->before, *after = comparison->after;

	if (before->verdict || after->verdict)
		report_words(section, "Verdict", "%s before, %s after",
			     verdict_in_words(section->arena, before),
			     verdict_in_words(section->arena, after));
	if (before->limited_by || after->limited_by)
		report_words(section, "Limit", "%s before, %s after", limit_in_words(before),
			     limit_in_words(after));
	report_text(section, "better", NULL, comparison->better);
	report_text(section, "decided_by", NULL, comparison->decided_by);
	report_text(section, "summary", "Result", comparison->summary);
}

struct report *comparison_report(const struct comparison *comparison)
{
	struct report *report = report_new();

	report_text(report, "origin", NULL, "diff");
	add_side(report_line(report, "before", "Before"), comparison->before);
	add_side(report_line(report, "after", "After"), comparison->after);
	report_notes(report, "warnings", "Warning", &comparison->warnings);
	add_metrics(report_section(report, "metrics", NULL), &comparison->metrics,
		    comparison->before->simulated);
	add_functions(report_table(report_section(report, NULL, NULL), "functions"),
		      &comparison->functions);
	add_result(report_section(report, NULL, NULL), comparison);
	return report;
}
