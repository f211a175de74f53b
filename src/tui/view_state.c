/* Keeps the table, the selection and the inspected row in step with the query and the snapshots. */
#include "view_state.h"

#include <string.h>

#include "layout.h"
#include "stalltop/base/text.h"

static void copy_cells(struct inspection *inspection, const struct frame *frame,
		       const struct frame_row *row)
{
	size_t count = 0;

	while (catalog_column(inspection->catalog, count))
		count++;
	inspection->cells = arena_alloc(&inspection->arena, count * sizeof(struct cell));
	for (size_t i = 0; i < count; i++) {
		struct cell *cell = &inspection->cells[i];

		*cell = frame_cell(frame, row, catalog_column(inspection->catalog, i));
		cell->text = arena_strdup(&inspection->arena, cell->text);
	}
}

void inspection_take(struct inspection *inspection, const struct frame *frame,
		     const struct frame_row *row)
{
	inspection_release(inspection);
	inspection->kind = row->id.kind;
	inspection->row = row->id;
	inspection->id = row->id.task;
	inspection->summed = row->task ? row->task->summed : 0;
	inspection->presence = row->exited ? PRESENCE_EXITED : PRESENCE_LIVE;
	inspection->low_ipc = row->low_ipc;
	inspection->catalog = metrics_catalog(frame->metrics);
	inspection->snapshot = snapshot_retain(frame->snapshot);
	copy_cells(inspection, frame, row);
	frame_diagnose(frame, row, &inspection->diagnosis);
	frame_trend(frame, row, &inspection->trend);
}

void inspection_update(struct inspection *inspection, const struct frame *frame)
{
	const struct frame_row *row = frame_find(frame, &inspection->row);

	if (!inspection->snapshot || inspection->presence == PRESENCE_EXITED)
		return;
	/* The interval in which a task exits says less than the last whole one. */
	if (!row)
		inspection->presence = PRESENCE_MISSING;
	else if (row->exited)
		inspection->presence = PRESENCE_EXITED;
	else
		inspection_take(inspection, frame, row);
}

void inspection_release(struct inspection *inspection)
{
	if (!inspection->snapshot)
		return;
	snapshot_release(inspection->snapshot);
	diagnosis_release(&inspection->diagnosis);
	arena_free(&inspection->arena);
	*inspection = (struct inspection){ 0 };
}

bool inspection_has_pending(const struct inspection *inspection)
{
	const struct diagnosis *diagnosis = &inspection->diagnosis;
	const struct column *verdict = catalog_key_columns(inspection->catalog)->verdict;
	bool pending = inspection_cell(inspection, verdict)->value.quality == QUALITY_PENDING;

	for (size_t i = 0; i < diagnosis->node_count; i++)
		pending |= diagnosis->nodes[i].share.quality == QUALITY_PENDING;
	for (size_t i = 0; i < diagnosis->cache_level_count; i++)
		pending |= diagnosis->levels[i].mpki.quality == QUALITY_PENDING;
	return pending;
}

size_t view_state_end_of_figures(const struct table *table)
{
	size_t place = table->column_count;

	while (place > 0 && (table->columns[place - 1]->stretches ||
			     table->columns[place - 1]->type == COLUMN_VERDICT))
		place--;
	return place;
}

/* The column's index in the table, or else the number of columns. */
static size_t index_in_table(const struct table *table, const struct column *column)
{
	size_t index = 0;

	while (index < table->column_count && table->columns[index] != column)
		index++;
	return index;
}

static const struct column *original_of(const struct column *column)
{
	return column->original ? column->original : column;
}

/* A name and a command line take each other's place, under one title. NULL if it is not shown. */
static const struct column *shown_for(const struct table *table, const struct column *wanted)
{
	if (index_in_table(table, wanted) < table->column_count)
		return wanted;
	/* A screen may have its own copy of a column such as %CPU. */
	for (size_t i = 0; i < table->column_count; i++)
		if (original_of(table->columns[i]) == original_of(wanted))
			return table->columns[i];
	for (size_t i = 0; wanted->stretches && i < table->column_count; i++)
		if (strcmp(table->columns[i]->title, wanted->title) == 0)
			return table->columns[i];
	return NULL;
}

static void list_columns(struct view_state *state)
{
	const struct table *table = state->table;
	const struct column *sort = table->sort;
	const struct column *shown = shown_for(table, sort);
	const size_t place = view_state_end_of_figures(table); /* If the screen lacks it. */

	state->sorted = shown ? shown : sort;
	state->column_count = 0;
	for (size_t i = 0; i <= table->column_count; i++) {
		if (!shown && i == place)
			state->columns[state->column_count++] = sort;
		if (i < table->column_count)
			state->columns[state->column_count++] = table->columns[i];
	}
}

static void follow_task(struct view_state *state)
{
	const struct table *table = state->table;
	const int count = view_state_row_count(state);
	const struct row_id *wanted = NULL;

	if (state->pinned)
		wanted = &state->query.cursor.selected;
	else if (table && table->summary.alarming)
		wanted = &table->summary.culprit;
	for (int i = 0; wanted && i < count; i++) {
		if (row_id_compare(&table->rows[i].source->id, wanted) == 0) {
			state->position = i;
			return;
		}
	}
	state->position = state->pinned ? clamp_int(state->position, 0, count - 1) : 0;
}

static void fetch_table(struct view_state *state)
{
	const struct frame *frame = analysis_frame(state->analysis);

	table_free(state->table);
	state->table = frame ? table_new(frame, &state->query) : NULL;
	if (state->table)
		list_columns(state);
	follow_task(state);
	query_demand(&state->query, state->analysis, &state->demand);
	if (state->source)
		state->source->set_demand(state->source, &state->demand);
}

void view_state_init(struct view_state *state, const struct tui_options *options)
{
	*state = (struct view_state){
		.metrics = options->metrics,
		.catalog = metrics_catalog(options->metrics),
		.source = options->playback ? NULL : options->source,
		.analysis = options->analysis,
		.query = *options->query,
		.custom = { options->query->column_count, options->query->view },
	};
	analysis_keep_trends(state->analysis);
	fetch_table(state);
}

void view_state_finish(struct view_state *state)
{
	inspection_release(&state->inspection);
	table_free(state->table);
}

void view_state_apply(struct view_state *state)
{
	const struct demand before = state->demand;

	state->query.adapts_columns = state->query.view != state->custom.view;
	query_apply(&state->query, state->analysis);
	fetch_table(state);
	if (!view_state_selected(state))
		view_state_unpin(state);
	if (!state->source || !demand_compare(&before, &state->demand).lacks_data)
		return;
	state->lacks_data = true;
	state->source->hurry(state->source);
}

void view_state_set_columns(struct view_state *state, const struct column *const *columns,
			    size_t count)
{
	struct query *query = &state->query;

	for (size_t i = 0; i < count; i++)
		query->columns[i] = columns[i];
	query->column_count = count;
	query->user_column = USER_COLUMN_AS_LISTED;
	state->custom = (struct custom_columns){ count, query->view };
	view_state_apply(state);
}

void view_state_set_frozen(struct view_state *state, bool frozen)
{
	state->frozen = frozen;
	state->lacks_data = false;
	/* The snapshot that has waited is as old as the freeze. */
	if (!frozen && view_state_refresh(state))
		state->source->hurry(state->source);
}

bool view_state_follow(struct view_state *state)
{
	const struct row *row = view_state_selected(state);

	if (!row)
		return false;
	if (row->source->id.kind == ROW_TASK)
		snprintf(state->followed, sizeof(state->followed), "%s (%d)", row->source->name,
			 (int)row_id_number(&row->source->id));
	else
		text_copy(state->followed, sizeof(state->followed), row->source->name);
	view_state_select(state, state->position);
	state->query.cursor.follow = true;
	view_state_apply(state);
	return true;
}

/* The rows of one view are not those of another. */
static void unpin_if_view_changes(struct view_state *state)
{
	if (state->table && state->table->view != state->query.view)
		view_state_unpin(state);
}

void view_state_show(struct view_state *state, const struct snapshot *snapshot)
{
	unpin_if_view_changes(state);
	state->kernel_mode_seen |= snapshot->plan->kernel_mode;
	/* The analysis learns of the selection only here, so that a cursor key stays cheap. */
	query_apply(&state->query, state->analysis);
	analysis_advance(state->analysis, snapshot);
	fetch_table(state);
	inspection_update(&state->inspection, state->table->frame);
}

bool view_state_refresh(struct view_state *state)
{
	const struct snapshot *snapshot = state->source->take(state->source);

	if (!snapshot)
		return false;
	view_state_show(state, snapshot);
	snapshot_release(snapshot);
	return true;
}

void view_state_forget(struct view_state *state)
{
	unpin_if_view_changes(state);
	table_free(state->table);
	analysis_reset(state->analysis);
	query_apply(&state->query, state->analysis);
	state->table = NULL;
	/* Earlier on, a task that has exited is alive again. */
	state->inspection.presence = PRESENCE_MISSING;
}

static void apply_order(struct view_state *state)
{
	if (!state->query.cursor.follow)
		view_state_unpin(state);
	view_state_apply(state);
}

void view_state_sort_by(struct view_state *state, const struct column *column)
{
	state->query.sort = column;
	state->query.reverse = false;
	apply_order(state);
}

void view_state_reverse(struct view_state *state)
{
	state->query.reverse = !state->query.reverse;
	apply_order(state);
}

int view_state_row_count(const struct view_state *state)
{
	return state->table ? (int)state->table->row_count : 0;
}

struct cell view_state_cell(const struct view_state *state, const struct row *row,
			    const struct column *column)
{
	const size_t index = index_in_table(state->table, column);

	if (index < state->table->column_count)
		return row->cells[index];
	return frame_cell(state->table->frame, row->source, column);
}

const struct row *view_state_selected(const struct view_state *state)
{
	if (state->position >= view_state_row_count(state))
		return NULL;

	const struct row *row = &state->table->rows[state->position];

	return !state->pinned ||
			       row_id_compare(&row->source->id, &state->query.cursor.selected) == 0
		       ? row
		       : NULL;
}

void view_state_select(struct view_state *state, int position)
{
	const int count = view_state_row_count(state);

	if (count == 0)
		return;
	state->position = clamp_int(position, 0, count - 1);

	const struct row_id *id = &state->table->rows[state->position].source->id;

	state->query.cursor.follow &= row_id_compare(id, &state->query.cursor.selected) == 0;
	state->query.cursor.selected = *id;
	state->pinned = true;
}

void view_state_unpin(struct view_state *state)
{
	state->query.cursor.selected = (struct row_id){ 0 };
	state->query.cursor.follow = false;
	state->pinned = false;
	follow_task(state);
}

bool view_state_inspect(struct view_state *state)
{
	/* Rows of a view that is on its way out will be in no further snapshot. */
	if (!view_state_selected(state) || state->table->view != state->query.view)
		return false;
	view_state_select(state, state->position);
	inspection_take(&state->inspection, state->table->frame,
			view_state_selected(state)->source);
	state->query.cursor.inspected = state->query.cursor.selected;
	view_state_apply(state);
	return true;
}

void view_state_end_inspection(struct view_state *state)
{
	inspection_release(&state->inspection);
	state->query.cursor.inspected = (struct row_id){ 0 };
	view_state_apply(state);
}

bool view_state_enter_cgroup(struct view_state *state)
{
	const struct row *row = view_state_selected(state);
	struct task_filter *filter = &state->query.filter;

	if (!row || row->source->id.kind != ROW_CGROUP)
		return false;

	const struct cell path =
		view_state_cell(state, row, catalog_key_columns(state->catalog)->cgroup);

	state->in_cgroup = true;
	state->entered = row->source->id;
	text_fit(state->entered_name, sizeof(state->entered_name), row->source->name,
		 NAME_MAX_BYTES);
	text_copy(state->outer_cgroup, sizeof(state->outer_cgroup), filter->cgroup);
	text_copy(filter->cgroup, sizeof(filter->cgroup), path.text);
	/* The text that found the cgroup would hide its members. */
	state->query.text[0] = '\0';
	state->query.view = VIEW_PROCESSES;
	view_state_unpin(state);
	view_state_apply(state);
	return true;
}

void view_state_leave_cgroup(struct view_state *state)
{
	struct task_filter *filter = &state->query.filter;

	text_copy(filter->cgroup, sizeof(filter->cgroup), state->outer_cgroup);
	state->in_cgroup = false;
	state->query.view = VIEW_CGROUPS;
	state->query.cursor.selected = state->entered;
	state->query.cursor.follow = false;
	state->pinned = true;
	view_state_apply(state);
}

bool view_state_on_culprit(const struct view_state *state)
{
	const struct row *row = view_state_selected(state);

	return row && state->table->summary.alarming &&
	       row_id_compare(&row->source->id, &state->table->summary.culprit) == 0;
}

bool view_state_find(struct view_state *state, int start, int step)
{
	const int count = view_state_row_count(state);

	for (int i = 0; i < count; i++) {
		const int position = (start + i * step + count) % count;

		if (row_contains(state->table->rows[position].source, state->search)) {
			view_state_select(state, position);
			return true;
		}
	}
	return false;
}
