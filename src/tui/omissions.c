#include "omissions.h"

#include <stdlib.h>

#include "column_picker.h"

const char *omitted_view(const struct browser *browser)
{
	static const char *const sentences[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "Threads were recorded in place of processes: press 2.",
		[VIEW_THREADS] = "Threads were not recorded: that takes stalltop record -H.",
		[VIEW_CGROUPS] = "Cgroups were not recorded.",
		[VIEW_CPUS] = "CPUs were not recorded one by one.",
	};

	return browser->sheet->view == browser->query.view ? NULL : sentences[browser->query.view];
}

static bool lacks_idle_tasks(const struct browser *browser)
{
	const struct snapshot *snapshot = browser->sheet->snapshot;

	for (size_t i = 0; i < snapshot->task_count; i++)
		if (!snapshot->tasks[i].ran && !snapshot->tasks[i].exited)
			return false;
	return browser->query.idle && view_has_tasks(browser->query.view);
}

/* What would be pending in a live run will never come. */
static bool lacks_column(const struct browser *browser, const struct column *column)
{
	bool pending = false;

	for (size_t i = 0; i < browser->sheet->row_count; i++) {
		const struct value value =
			browser_cell(browser, &browser->sheet->rows[i], column).value;

		if (value_known(value))
			return false;
		pending |= value.quality == QUALITY_PENDING;
	}
	return pending;
}

static void add_part(char **sentence, const char *lead, const char *part)
{
	char *before = *sentence;

	*sentence = before ? xasprintf("%s, %s", before, part) : xasprintf("%s: %s", lead, part);
	free(before);
}

char *omitted_parts(const struct browser *browser)
{
	static const char lead[] = "Not recorded in this sample";
	char *sentence = NULL;

	if (lacks_idle_tasks(browser))
		add_part(&sentence, lead, "idle tasks");
	for (size_t i = 0; i < browser->column_count; i++) {
		const struct column *column = browser->columns[i];

		if (lacks_column(browser, column))
			add_part(&sentence, lead,
				 column->field == FIELD_COMMAND ? "command lines" : column->title);
	}
	return sentence;
}

static const char *why_unavailable(const struct browser *browser, const struct column *column)
{
	struct needs needs = { 0 };

	model_column_needs(browser->model, column, &needs);
	return needs.sets && browser->sheet->snapshot->plan->counters != COUNTERS_HARDWARE
		       ? "Not available without hardware counters"
		       : "Not available here";
}

char *omitted_columns(const struct browser *browser)
{
	char *sentence = NULL;

	for (size_t i = 0; i < browser->column_count; i++) {
		const struct column *column = browser->columns[i];

		if (column->type == COLUMN_NUMBER && lineup_is_unsupported(browser, column))
			add_part(&sentence, why_unavailable(browser, column), column->title);
	}
	return sentence;
}
