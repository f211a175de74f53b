#include "column_picker.h"

#include <string.h>
#include <strings.h>

#define ROWS_ASKED 8

enum match {
	MATCH_WHOLE,
	MATCH_NAME,
	MATCH_HELP,
	MATCH_NONE
};

void column_picker_init(struct column_picker *picker, const struct table *table)
{
	picker->count = (int)table->column_count;
	for (int i = 0; i < picker->count; i++)
		picker->columns[i] = table->columns[i];
}

int column_picker_find(const struct column_picker *picker, const struct column *column)
{
	int index = picker->count - 1;

	while (index >= 0 && picker->columns[index] != column)
		index--;
	return index;
}

bool column_picker_insert(struct column_picker *picker, int index, const struct column *column)
{
	if (picker->count == TABLE_MAX_COLUMNS)
		return false;
	for (int i = picker->count++; i > index; i--)
		picker->columns[i] = picker->columns[i - 1];
	picker->columns[index] = column;
	return true;
}

bool column_picker_remove(struct column_picker *picker, int index)
{
	if (picker->count == 1)
		return false;
	picker->count--;
	for (int i = index; i < picker->count; i++)
		picker->columns[i] = picker->columns[i + 1];
	return true;
}

bool column_picker_shift(struct column_picker *picker, int index, int step)
{
	const struct column *column = picker->columns[index];

	if (index + step < 0 || index + step >= picker->count)
		return false;
	picker->columns[index] = picker->columns[index + step];
	picker->columns[index + step] = column;
	return true;
}

static enum match match_of(const struct column *column, const char *text)
{
	if (strcasecmp(column->id, text) == 0 || strcasecmp(column->title, text) == 0)
		return MATCH_WHOLE;
	if (strcasestr(column->id, text) || strcasestr(column->title, text))
		return MATCH_NAME;
	return column->help && strcasestr(column->help, text) ? MATCH_HELP : MATCH_NONE;
}

const struct column *column_picker_candidate(const struct catalog *catalog, const char *text,
					     int index)
{
	const struct column *column;

	if (!text[0])
		return catalog_column(catalog, index);
	for (enum match match = 0; match < MATCH_NONE; match++)
		for (size_t i = 0; (column = catalog_column(catalog, i)); i++)
			if (match_of(column, text) == match && index-- == 0)
				return column;
	return NULL;
}

/* A listed row, or if there is none any task of the frame. NULL past the end. */
static const struct frame_row *find_example(const struct table *table, size_t index)
{
	if (table->row_count > 0)
		return index < table->row_count ? table->rows[index].source : NULL;
	return index < table->frame->tasks.count ? &table->frame->tasks.list[index] : NULL;
}

bool column_picker_is_unsupported(const struct view_state *state, const struct column *column)
{
	struct needs needs = { 0 };
	const struct frame_row *row;
	size_t asked = 0;

	metrics_column_needs(state->metrics, column, &needs);
	if (needs.figures & figures_with(ONLY_IF_LIMITED))
		return false;
	for (size_t i = 0; asked < ROWS_ASKED && (row = find_example(state->table, i)); i++) {
		if (frame_cell(state->table->frame, row, column).value.quality !=
		    QUALITY_UNSUPPORTED)
			return false;
		asked += row->id.kind != ROW_SUM; /* A sum lacks much that a task has. */
	}
	return asked > 0;
}
