#include "omissions.h"

#include <stdlib.h>

#include "column_picker.h"

const char *omitted_view(const struct view_state *state)
{
	static const char *const sentences[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "Threads were recorded in place of processes: press 2.",
		[VIEW_THREADS] = "Threads were not recorded: that takes stalltop record -H.",
		[VIEW_CGROUPS] = "Cgroups were not recorded.",
		[VIEW_CPUS] = "CPUs were not recorded one by one.",
	};

	return state->table->view == state->query.view ? NULL : sentences[state->query.view];
}

static bool lacks_idle_tasks(const struct view_state *state)
{
	const struct snapshot *snapshot = state->table->snapshot;

	for (size_t i = 0; i < snapshot->task_count; i++)
		if (!snapshot->tasks[i].ran && !snapshot->tasks[i].exited)
			return false;
	return state->query.idle && view_has_tasks(state->query.view);
}

/* What would be pending in a live run will never come. */
static bool lacks_column(const struct view_state *state, const struct column *column)
{
	bool pending = false;

	for (size_t i = 0; i < state->table->row_count; i++) {
		const struct value value =
			view_state_cell(state, &state->table->rows[i], column).value;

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

char *omitted_parts(const struct view_state *state)
{
	static const char lead[] = "Not recorded in this sample";
	char *sentence = NULL;

	if (lacks_idle_tasks(state))
		add_part(&sentence, lead, "idle tasks");
	for (size_t i = 0; i < state->column_count; i++) {
		const struct column *column = state->columns[i];

		if (lacks_column(state, column))
			add_part(&sentence, lead,
				 column->field == FIELD_COMMAND ? "command lines" : column->title);
	}
	return sentence;
}

static const char *why_unavailable(const struct view_state *state, const struct column *column)
{
	struct needs needs = { 0 };

	metrics_column_needs(state->metrics, column, &needs);
	return needs.sets && state->table->snapshot->plan->counters != COUNTERS_HARDWARE
		       ? "Not available without hardware counters"
		       : "Not available here";
}

char *omitted_columns(const struct view_state *state)
{
	char *sentence = NULL;

	for (size_t i = 0; i < state->column_count; i++) {
		const struct column *column = state->columns[i];

		if (column->type == COLUMN_NUMBER && column_picker_is_unsupported(state, column))
			add_part(&sentence, why_unavailable(state, column), column->title);
	}
	return sentence;
}
