#include "column_picker.h"

#include <string.h>
#include <strings.h>

#define ROWS_ASKED 8

/* These are unsupported for a task whose cgroups have no limit, on any machine. */
#define QUOTA_FIGURES (1U << FIGURE_QUOTA_CPUS | 1U << FIGURE_THROTTLED_SHARE)

enum match {
	MATCH_WHOLE,
	MATCH_NAME,
	MATCH_HELP,
	MATCH_NONE
};

void lineup_init(struct lineup *lineup, const struct sheet *sheet)
{
	lineup->count = (int)sheet->column_count;
	for (int i = 0; i < lineup->count; i++)
		lineup->columns[i] = sheet->columns[i];
}

int lineup_find(const struct lineup *lineup, const struct column *column)
{
	int index = lineup->count - 1;

	while (index >= 0 && lineup->columns[index] != column)
		index--;
	return index;
}

bool lineup_insert(struct lineup *lineup, int index, const struct column *column)
{
	if (lineup->count == TABLE_MAX_COLUMNS)
		return false;
	for (int i = lineup->count++; i > index; i--)
		lineup->columns[i] = lineup->columns[i - 1];
	lineup->columns[index] = column;
	return true;
}

bool lineup_remove(struct lineup *lineup, int index)
{
	if (lineup->count == 1)
		return false;
	lineup->count--;
	for (int i = index; i < lineup->count; i++)
		lineup->columns[i] = lineup->columns[i + 1];
	return true;
}

bool lineup_shift(struct lineup *lineup, int index, int step)
{
	const struct column *column = lineup->columns[index];

	if (index + step < 0 || index + step >= lineup->count)
		return false;
	lineup->columns[index] = lineup->columns[index + step];
	lineup->columns[index + step] = column;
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

const struct column *lineup_candidate(const struct catalog *catalog, const char *text, int index)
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

/* A listed row, or if there is none any task of the snapshot. */
static bool find_witness(const struct browser *browser, size_t index, struct row *row)
{
	const struct sheet *sheet = browser->sheet;

	if (index < sheet->row_count) {
		*row = sheet->rows[index];
		return true;
	}
	return sheet->row_count == 0 && index < sheet->snapshot->task_count &&
	       table_find(browser->table, &sheet->snapshot->tasks[index].id, row);
}

bool lineup_is_unsupported(const struct browser *browser, const struct column *column)
{
	struct needs needs = { 0 };
	struct row row;
	size_t asked = 0;

	model_column_needs(browser->model, column, &needs);
	if (needs.figures & QUOTA_FIGURES)
		return false;
	for (size_t i = 0; asked < ROWS_ASKED && find_witness(browser, i, &row); i++) {
		if (table_cell(browser->table, &row, column).value.quality != QUALITY_UNSUPPORTED)
			return false;
		asked += row.kind != ROW_SUM; /* A sum lacks much that a task has. */
	}
	return asked > 0;
}
