#include "omissions.h"

#include <stdlib.h>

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

static void add_part(char **sentence, const char *part)
{
	char *before = *sentence;

	*sentence = before ? xasprintf("%s, %s", before, part)
			   : xasprintf("Not recorded in this sample: %s", part);
	free(before);
}

char *omitted_parts(const struct browser *browser)
{
	char *sentence = NULL;

	if (lacks_idle_tasks(browser))
		add_part(&sentence, "idle tasks");
	for (size_t i = 0; i < browser->column_count; i++) {
		const struct column *column = browser->columns[i];

		if (lacks_column(browser, column))
			add_part(&sentence,
				 column->field == FIELD_COMMAND ? "command lines" : column->title);
	}
	return sentence;
}
