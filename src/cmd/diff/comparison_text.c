/* A comparison for people, in 80 columns. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comparison.h"
#include "stalltop/base/text.h"
#include "stalltop/export/output.h"

#define LABEL_WIDTH 9
#define NAME_WIDTH 26
#define FIGURE_WIDTH 13

/* Where the noise is unknown, a smaller change is not listed. */
#define NOTABLE_PCT 5

static void write_side(FILE *out, const char *label, const struct saved_report *report)
{
	char *text = xasprintf("%s: %s", report->name,
			       report->subject ? report->subject : report->origin);

	output_labelled(out, label, text, LABEL_WIDTH);
	free(text);
}

static const char *format_figure(struct value value, char buffer[static CELL_TEXT_SIZE])
{
	if (!value_known(value) || fabs(value.number) >= 1e4)
		return value_format(FORMAT_COUNT, value, buffer);
	snprintf(buffer, CELL_TEXT_SIZE, "%s%.4g", value.quality == QUALITY_ESTIMATED ? "~" : "",
		 value.number);
	return buffer;
}

static const char *format_change(struct value pct, char buffer[static CELL_TEXT_SIZE])
{
	if (!value_known(pct))
		return "-";
	snprintf(buffer, CELL_TEXT_SIZE, fabs(pct.number) < 1e6 ? "%+.1f%%" : "%+.1e%%",
		 pct.number);
	return buffer;
}

static void write_row(FILE *out, const char *name, const char *before, const char *after,
		      const char *change, const char *noise)
{
	char shown[4 * NAME_WIDTH + 1];
	const int used = text_fit(shown, sizeof(shown), name, NAME_WIDTH);

	fprintf(out, "%s%*s%*s%*s%*s%s%s\n", shown, NAME_WIDTH - used, "", FIGURE_WIDTH, before,
		FIGURE_WIDTH, after, FIGURE_WIDTH, change, noise[0] ? "  " : "", noise);
}

static void write_change(FILE *out, const struct change *change, bool simulated)
{
	char before[CELL_TEXT_SIZE], after[CELL_TEXT_SIZE], pct[CELL_TEXT_SIZE];
	const char *noise = change_is_beyond_noise(change) ? "beyond" : "within";

	if (!value_known(change->p_value))
		noise = simulated ? "" : "unknown";
	write_row(out, change->id, format_figure(change->before, before),
		  format_figure(change->after, after), format_change(change->pct, pct), noise);
}

static bool deserves_a_row(const struct change *change)
{
	static const char *const always[] = { "elapsed_s", "cpu_s", "ipc", "instructions",
					      "est_memory_pct" };

	for (size_t i = 0; i < ARRAY_LENGTH(always); i++)
		if (strcmp(change->id, always[i]) == 0)
			return true;
	if (value_known(change->p_value))
		return change_is_beyond_noise(change);
	return !value_known(change->pct) || fabs(change->pct.number) >= NOTABLE_PCT;
}

static void write_metrics(FILE *out, const struct comparison *comparison)
{
	const bool simulated = comparison->before->simulated;
	size_t steady = 0;

	fputc('\n', out);
	write_row(out, simulated ? "SIMULATED" : "METRIC", "BEFORE", "AFTER", "CHANGE",
		  simulated ? "" : "NOISE");
	for (size_t i = 0; i < comparison->metrics.count; i++) {
		const struct change *change = &comparison->metrics.list[i];

		if (!value_known(change->before) && !value_known(change->after))
			continue;
		if (simulated || deserves_a_row(change))
			write_change(out, change, simulated);
		else
			steady++;
	}
	if (steady > 0)
		fprintf(out,
			"%zu more moved within the noise, or by under %d%% where that is unknown.\n",
			steady, NOTABLE_PCT);
}

static void write_functions(FILE *out, const struct changes *functions)
{
	if (functions->count == 0)
		return;
	fputc('\n', out);
	write_row(out, "CYCLES LOST IN", "BEFORE", "AFTER", "CHANGE", "");
	for (size_t i = 0; i < functions->count; i++)
		write_change(out, &functions->list[i], true);
}

static void write_verdicts(FILE *out, const char *before, const char *after)
{
	if (!before && !after)
		return;

	char *text =
		xasprintf("%s before, %s after", before ? before : "none", after ? after : "none");

	output_labelled(out, "Verdict", text, LABEL_WIDTH);
	free(text);
}

void comparison_write_text(FILE *out, const struct comparison *comparison)
{
	write_side(out, "Before", comparison->before);
	write_side(out, "After", comparison->after);
	for (size_t i = 0; i < comparison->warning_count; i++)
		output_labelled(out, "Warning", comparison->warnings[i], LABEL_WIDTH);
	write_metrics(out, comparison);
	write_functions(out, &comparison->functions);
	fputc('\n', out);
	write_verdicts(out, comparison->before->verdict, comparison->after->verdict);
	output_labelled(out, "Result", comparison->summary, LABEL_WIDTH);
}
