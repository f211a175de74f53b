/* Builds the report of a profile. */
#include "stalltop/report/profile_report.h"

#include <string.h>

#include "stalltop/model/plan.h"

#define BAR_WIDTH 10
#define MAX_SHOWN_LINES 3
#define WAITING_PCT 30

bool profile_report_waits(const struct shares *shares)
{
	return value_or_zero(shares->est_memory_pct) >= WAITING_PCT;
}

static struct report *add_share(struct report *row, struct report *qualities, const char *key,
				const char *title, struct value share, int decimals)
{
	report_quality(qualities, key, share.quality);
	return report_number(row, key, title, share, decimals, "%");
}

static void add_shares(struct report *row, const struct profile_table *table,
		       const struct shares *shares)
{
	struct report *qualities = report_object(row, "quality");
	const bool function = row->style != STYLE_MUTED;

	if (table->bars) {
		struct report *bar =
			report_bar(row, function ? shares->time_pct : value_absent(QUALITY_TOO_FEW),
				   profile_report_waits(shares));

		bar->width = BAR_WIDTH;
		bar->optional = true;
	}
	add_share(row, qualities, "time_pct", "TIME", shares->time_pct, 1);
	add_share(row, qualities, "llc_misses_pct",
		  table->basis == PROFILE_MISSES ? "MISSES" : NULL, shares->llc_misses_pct, 1);

	struct report *memory = add_share(row, qualities, "est_memory_pct",
					  table->basis == PROFILE_ESTIMATE ? "~MEMORY" : NULL,
					  shares->est_memory_pct, 0);

	if (function && profile_report_waits(shares))
		memory->style = STYLE_ALARM;
	report_data(row, "samples", value_measured(shares->samples));
}

static void add_lines(struct report *array, const struct profile_table *table,
		      const struct profile_function *function)
{
	array->style = STYLE_MUTED;
	for (size_t i = 0; i < function->line_count; i++) {
		const struct profile_line *line = &function->lines[i];
		struct report *row = report_row(array, REPORT_ITEM);

		row->hidden = i >= MAX_SHOWN_LINES ||
			      line->shares.time_pct.number < PROFILE_REPORT_MIN_PCT;
		add_shares(row, table, &line->shares);
		report_show(report_text(row, "file", "FUNCTION", line->file), "  %s:%u",
			    basename(line->file), line->number);
		report_data(row, "line", value_measured(line->number));
	}
}

void profile_report_function(const struct profile_table *table,
			     const struct profile_function *function)
{
	struct report *row = report_row(table->table, REPORT_ITEM);

	add_shares(row, table, &function->shares);
	report_text(row, "name", "FUNCTION", function->name)->style = STYLE_STRONG;

	struct report *object = report_text(row, "object", "OBJECT", function->object);

	object->optional = true;
	report_show(object, "%s",
		    strcmp(function->name, function->object) == 0 ? ""
								  : basename(function->object));
	if (table->lines)
		add_lines(report_array(row, "lines"), table, function);
}

void profile_report_notes(struct report *parent, const struct profile *profile)
{
	struct report *section = report_section(parent, NULL, NULL);

	if (profile->function_count > 0)
		report_text(section, NULL, "", profile_legend(profile->basis))->style = STYLE_MUTED;
	report_notes(section, "notes", "", &profile->notes);
}

struct report *profile_report(const struct profile *profile, const char *subject)
{
	struct report *report = report_new();
	struct report *line = report_line(report, NULL, "");
	struct report *section = report_section(report, NULL, NULL);
	const struct profile_table table = { report_table(section, "functions"), profile->basis,
					     .lines = true };

	report_text(line, "subject", "", subject);
	report_text(line, "counters", NULL,
		    counters_name(profile->basis == PROFILE_MISSES ? COUNTERS_HARDWARE
								   : COUNTERS_SOFTWARE));
	report_number(line, "samples", ": ", value_measured(profile->samples), 0, " samples");
	report_number(line, "cpu_seconds", " in ", value_measured(profile->cpu_seconds), 2,
		      " s of CPU time");
	for (size_t i = 0; i < profile->function_count; i++)
		profile_report_function(&table, &profile->functions[i]);
	if (profile->omitted_count > 0)
		report_words(section, "", "... and %zu more (--top)", profile->omitted_count);
	profile_report_notes(report, profile);
	return report;
}
