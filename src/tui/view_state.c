#include "view_state.h"

#include <string.h>

#include "layout.h"
#include "stalltop/base/text.h"

size_t browser_end_of_figures(const struct sheet *sheet)
{
	size_t place = sheet->column_count;

	while (place > 0 && (sheet->columns[place - 1]->stretches ||
			     sheet->columns[place - 1]->type == COLUMN_VERDICT))
		place--;
	return place;
}

/* The column's index in the sheet, or else the number of columns. */
static size_t index_in_sheet(const struct sheet *sheet, const struct column *column)
{
	size_t index = 0;

	while (index < sheet->column_count && sheet->columns[index] != column)
		index++;
	return index;
}

static const struct column *original_of(const struct column *column)
{
	return column->original ? column->original : column;
}

/* A name and a command line take each other's place, under one title. NULL if it is not shown. */
static const struct column *shown_for(const struct sheet *sheet, const struct column *wanted)
{
	if (index_in_sheet(sheet, wanted) < sheet->column_count)
		return wanted;
	/* Nearly every screen of a .tiptoprc has its own copy of %CPU. */
	for (size_t i = 0; i < sheet->column_count; i++)
		if (original_of(sheet->columns[i]) == original_of(wanted))
			return sheet->columns[i];
	for (size_t i = 0; wanted->stretches && i < sheet->column_count; i++)
		if (strcmp(sheet->columns[i]->title, wanted->title) == 0)
			return sheet->columns[i];
	return NULL;
}

static void list_columns(struct browser *browser)
{
	const struct sheet *sheet = browser->sheet;
	const struct column *sort = sheet->sort;
	const struct column *shown = shown_for(sheet, sort);
	const size_t place = browser_end_of_figures(sheet); /* If the screen lacks it. */

	browser->sorted = shown ? shown : sort;
	browser->column_count = 0;
	for (size_t i = 0; i <= sheet->column_count; i++) {
		if (!shown && i == place)
			browser->columns[browser->column_count++] = sort;
		if (i < sheet->column_count)
			browser->columns[browser->column_count++] = sheet->columns[i];
	}
}

static void follow_task(struct browser *browser)
{
	const struct sheet *sheet = browser->sheet;
	const int count = browser_row_count(browser);
	const struct task_id *wanted = NULL;

	if (browser->pinned)
		wanted = &browser->query.selected;
	else if (sheet && sheet->summary.alarming)
		wanted = &sheet->summary.culprit;
	for (int i = 0; wanted && i < count; i++) {
		if (task_id_compare(&sheet->rows[i].id, wanted) == 0) {
			browser->position = i;
			return;
		}
	}
	browser->position = browser->pinned ? clamp_int(browser->position, 0, count - 1) : 0;
}

static void fetch_sheet(struct browser *browser)
{
	browser->sheet = table_sheet(browser->table);
	if (browser->sheet)
		list_columns(browser);
	follow_task(browser);
	table_demand(browser->table, &browser->demand);
	if (browser->source)
		browser->source->set_demand(browser->source, &browser->demand);
}

void browser_init(struct browser *browser, const struct tui_options *options)
{
	*browser = (struct browser){
		.model = options->model,
		.catalog = model_catalog(options->model),
		.source = options->playback ? NULL : options->source,
		.table = options->table,
		.query = *options->query,
		.custom = { options->query->column_count, options->query->view },
	};
	fetch_sheet(browser);
}

void browser_finish(struct browser *browser)
{
	inspection_release(&browser->inspection);
}

static bool needs_new_data(const struct demand *before, const struct demand *after)
{
	return after->threads != before->threads || (after->idle && !before->idle) ||
	       (after->commands && !before->commands) || (after->cgroups && !before->cgroups) ||
	       (after->ancestors && !before->ancestors) || after->cpus != before->cpus ||
	       after->filter.pid_count != before->filter.pid_count ||
	       memcmp(after->filter.pids, before->filter.pids, sizeof(after->filter.pids)) != 0 ||
	       after->kernel_mode != before->kernel_mode ||
	       after->interval_ns < before->interval_ns;
}

void browser_apply(struct browser *browser)
{
	const struct demand before = browser->demand;

	browser->query.adapts_columns = browser->query.view != browser->custom.view;
	table_set_query(browser->table, &browser->query);
	fetch_sheet(browser);
	if (!browser_selected(browser))
		browser_unpin(browser);
	if (!browser->source || !needs_new_data(&before, &browser->demand))
		return;
	browser->lacks_data = true;
	browser->source->hurry(browser->source);
}

void browser_set_columns(struct browser *browser, const struct column *const *columns, size_t count)
{
	struct query *query = &browser->query;

	for (size_t i = 0; i < count; i++)
		query->columns[i] = columns[i];
	query->column_count = count;
	query->user_column = USER_COLUMN_AS_LISTED;
	browser->custom = (struct custom_columns){ count, query->view };
	browser_apply(browser);
}

void browser_set_frozen(struct browser *browser, bool frozen)
{
	browser->frozen = frozen;
	browser->lacks_data = false;
	/* The snapshot that has waited is as old as the freeze. */
	if (!frozen && browser_refresh(browser))
		browser->source->hurry(browser->source);
}

bool browser_follow(struct browser *browser)
{
	const struct row *row = browser_selected(browser);

	if (!row)
		return false;
	if (row->kind == ROW_TASK)
		snprintf(browser->followed, sizeof(browser->followed), "%s (%d)", row->name,
			 row->id.tid ? row->id.tid : row->id.pid);
	else
		text_copy(browser->followed, sizeof(browser->followed), row->name);
	browser_select(browser, browser->position);
	browser->query.follow = true;
	browser_apply(browser);
	return true;
}

/* The rows of one view are not those of another. */
static void unpin_if_view_changes(struct browser *browser)
{
	if (browser->sheet && browser->sheet->view != browser->query.view)
		browser_unpin(browser);
}

void browser_show(struct browser *browser, const struct snapshot *snapshot)
{
	unpin_if_view_changes(browser);
	browser->kernel_mode_seen |= snapshot->plan->kernel_mode;
	/* The table hears of the selection only now, so that a cursor key costs no more than a
	 * drawing. */
	if (browser->sheet &&
	    task_id_compare(&browser->sheet->query->selected, &browser->query.selected) != 0)
		table_set_query(browser->table, &browser->query);
	table_set_snapshot(browser->table, snapshot);
	fetch_sheet(browser);
	inspection_update(&browser->inspection, browser->table);
}

bool browser_refresh(struct browser *browser)
{
	const struct snapshot *snapshot = browser->source->take(browser->source);

	if (!snapshot)
		return false;
	browser_show(browser, snapshot);
	snapshot_release(snapshot);
	return true;
}

void browser_forget(struct browser *browser)
{
	unpin_if_view_changes(browser);
	table_forget(browser->table);
	table_set_query(browser->table, &browser->query);
	browser->sheet = NULL;
	/* Earlier on, a task that has exited is alive again. */
	browser->inspection.presence = PRESENCE_MISSING;
}

static void apply_order(struct browser *browser)
{
	if (!browser->query.follow)
		browser_unpin(browser);
	browser_apply(browser);
}

void browser_sort_by(struct browser *browser, const struct column *column)
{
	browser->query.sort = column;
	browser->query.reverse = false;
	apply_order(browser);
}

void browser_reverse(struct browser *browser)
{
	browser->query.reverse = !browser->query.reverse;
	apply_order(browser);
}

int browser_row_count(const struct browser *browser)
{
	return browser->sheet ? (int)browser->sheet->row_count : 0;
}

struct cell browser_cell(const struct browser *browser, const struct row *row,
			 const struct column *column)
{
	const size_t index = index_in_sheet(browser->sheet, column);

	if (index < browser->sheet->column_count)
		return row->cells[index];
	return table_cell(browser->table, row, column);
}

const struct row *browser_selected(const struct browser *browser)
{
	if (browser->position >= browser_row_count(browser))
		return NULL;

	const struct row *row = &browser->sheet->rows[browser->position];

	return !browser->pinned || task_id_compare(&row->id, &browser->query.selected) == 0 ? row
											    : NULL;
}

void browser_select(struct browser *browser, int position)
{
	const int count = browser_row_count(browser);

	if (count == 0)
		return;
	browser->position = clamp_int(position, 0, count - 1);

	const struct task_id *id = &browser->sheet->rows[browser->position].id;

	browser->query.follow &= task_id_compare(id, &browser->query.selected) == 0;
	browser->query.selected = *id;
	browser->pinned = true;
}

void browser_unpin(struct browser *browser)
{
	browser->query.selected = (struct task_id){ 0 };
	browser->query.follow = false;
	browser->pinned = false;
	follow_task(browser);
}

bool browser_inspect(struct browser *browser)
{
	/* Rows of a view that is on its way out will be in no further snapshot. */
	if (!browser_selected(browser) || browser->sheet->view != browser->query.view)
		return false;
	browser_select(browser, browser->position);
	inspection_take(&browser->inspection, browser->table, browser_selected(browser));
	browser->query.inspected = browser->query.selected;
	browser_apply(browser);
	return true;
}

void browser_end_inspection(struct browser *browser)
{
	inspection_release(&browser->inspection);
	browser->query.inspected = (struct task_id){ 0 };
	browser_apply(browser);
}

bool browser_enter_cgroup(struct browser *browser)
{
	const struct row *row = browser_selected(browser);
	struct task_filter *filter = &browser->query.filter;

	if (!row || row->kind != ROW_CGROUP)
		return false;

	const struct cell path =
		browser_cell(browser, row, catalog_key_columns(browser->catalog)->cgroup);

	browser->in_cgroup = true;
	browser->entered = row->id;
	text_fit(browser->entered_name, sizeof(browser->entered_name), row->name, NAME_MAX_BYTES);
	text_copy(browser->outer_cgroup, sizeof(browser->outer_cgroup), filter->cgroup);
	text_copy(filter->cgroup, sizeof(filter->cgroup), path.text);
	/* The text that found the cgroup would hide its members. */
	browser->query.text[0] = '\0';
	browser->query.view = VIEW_PROCESSES;
	browser_unpin(browser);
	browser_apply(browser);
	return true;
}

void browser_leave_cgroup(struct browser *browser)
{
	struct task_filter *filter = &browser->query.filter;

	text_copy(filter->cgroup, sizeof(filter->cgroup), browser->outer_cgroup);
	browser->in_cgroup = false;
	browser->query.view = VIEW_CGROUPS;
	browser->query.selected = browser->entered;
	browser->query.follow = false;
	browser->pinned = true;
	browser_apply(browser);
}

bool browser_on_culprit(const struct browser *browser)
{
	const struct row *row = browser_selected(browser);

	return row && browser->sheet->summary.alarming &&
	       task_id_compare(&row->id, &browser->sheet->summary.culprit) == 0;
}

bool browser_find(struct browser *browser, int start, int step)
{
	const int count = browser_row_count(browser);

	for (int i = 0; i < count; i++) {
		const int position = (start + i * step + count) % count;

		if (row_contains(&browser->sheet->rows[position], browser->search)) {
			browser_select(browser, position);
			return true;
		}
	}
	return false;
}
