/* Keeps the table, the selection and the inspected row in step with the query and the snapshots. */
#include "view_state.h"

#include <string.h>

#include "layout.h"
#include "stalltop/base/text.h"

#define ROWS_CHECKED 8 /* This many unsupported cells make a column unsupported. */

static void release_inspection(struct inspection *inspection)
{
	if (!inspection->snapshot)
		return;
	snapshot_release(inspection->snapshot);
	diagnosis_release(&inspection->diagnosis);
	arena_free(&inspection->arena);
	*inspection = (struct inspection){ 0 };
}

static void inspect_row(struct view_state *state, const struct frame_row *row)
{
	struct inspection *inspection = &state->inspection;
	const struct frame *frame = state->table->frame;
	const struct frame_rows members = frame_row_members(row);
	const struct frame_row *program = row->task ? frame_program_of(frame, row->task) : NULL;
	size_t count = 0;

	release_inspection(inspection);
	inspection->row = row->id;
	inspection->label = arena_strdup(&inspection->arena, frame_row_label(row));
	inspection->storm = frame_describe_storm(frame, row, &inspection->arena);
	for (size_t i = 0; i < members.count && i < INSPECTION_MAX_MEMBERS; i++)
		inspection->members[inspection->member_count++] = members.list[i].task;
	if (program && !row->verdict_result.verdict)
		inspection->program_verdict = program->verdict_result.verdict;
	inspection->presence = row->exited ? PRESENCE_EXITED : PRESENCE_LIVE;
	inspection->low_ipc = row->low_ipc;
	inspection->snapshot = snapshot_retain(frame->snapshot);
	frame_diagnose(frame, row, &inspection->diagnosis);
	frame_trend(frame, row, &inspection->trend);

	while (catalog_column(state->catalog, count))
		count++;
	inspection->cells = arena_alloc(&inspection->arena, count * sizeof(struct cell));
	for (size_t i = 0; i < count; i++) {
		struct cell *cell = &inspection->cells[i];

		*cell = frame_cell(frame, row, catalog_column(state->catalog, i));
		cell->text = arena_strdup(&inspection->arena, cell->text);
	}
}

/* A task that has exited keeps its last whole interval, which says more than a partial one. */
static void update_inspection(struct view_state *state)
{
	struct inspection *inspection = &state->inspection;
	const struct frame_row *row = frame_find(state->table->frame, &inspection->row);

	if (!inspection->snapshot || inspection->presence == PRESENCE_EXITED)
		return;
	if (!row)
		inspection->presence = PRESENCE_MISSING;
	else if (row->exited)
		inspection->presence = PRESENCE_EXITED;
	else
		inspect_row(state, row);
}

size_t view_state_end_of_figures(const struct table *table)
{
	size_t place = table->column_count;

	while (place > 0 && (table->columns[place - 1]->stretches ||
			     table->columns[place - 1]->type == COLUMN_VERDICT ||
			     table->columns[place - 1]->type == COLUMN_LIMIT))
		place--;
	return place;
}

/* Returns the column's index in the table, or the number of columns if it is not there. */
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

/* Returns the table's column that stands for `wanted`, or NULL. */
static const struct column *shown_for(const struct table *table, const struct column *wanted)
{
	if (index_in_table(table, wanted) < table->column_count)
		return wanted;
	/* A screen may have its own copy of a column such as %CPU. */
	for (size_t i = 0; i < table->column_count; i++)
		if (original_of(table->columns[i]) == original_of(wanted))
			return table->columns[i];
	/* The name and the command line replace each other, under one title. */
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
	const size_t place =
		view_state_end_of_figures(table); /* For a sort column that it lacks. */

	state->sorted = shown ? shown : sort;
	state->column_count = 0;
	for (size_t i = 0; i <= table->column_count; i++) {
		if (!shown && i == place)
			state->columns[state->column_count++] = sort;
		if (i < table->column_count)
			state->columns[state->column_count++] = table->columns[i];
	}
}

static void find_selection(struct view_state *state)
{
	const struct table *table = state->table;
	const int count = view_state_row_count(state);
	const struct row_id *wanted = NULL;

	if (state->pinned)
		wanted = &state->query.cursor.selected;
	else if (table && table->summary.has_culprit)
		wanted = &table->summary.culprit;
	for (int i = 0; wanted && i < count; i++) {
		if (row_id_compare(&table->rows[i].source->id, wanted) == 0) {
			state->position = i;
			return;
		}
	}
	state->position = state->pinned ? clamp_int(state->position, 0, count - 1) : 0;
}

static bool has_selection(const struct view_state *state)
{
	return state->position < view_state_row_count(state) &&
	       (!state->pinned || row_id_compare(&state->table->rows[state->position].source->id,
						 &state->query.cursor.selected) == 0);
}

static void fetch_table(struct view_state *state)
{
	const struct frame *frame = analysis_frame(state->analysis);

	table_free(state->table);
	state->table = frame ? table_new(frame, &state->query) : NULL;
	if (state->table)
		list_columns(state);
	find_selection(state);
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
	release_inspection(&state->inspection);
	table_free(state->table);
}

void view_state_apply(struct view_state *state)
{
	const struct demand before = state->demand;

	state->query.adapts_columns = state->query.view != state->custom.view;
	query_apply(&state->query, state->analysis);
	fetch_table(state);
	if (!has_selection(state))
		view_state_unpin(state);
	if (!state->source || !demand_compare(&before, &state->demand).lacks_data)
		return;
	state->lacks_data = true;
	state->source->hurry(state->source);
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
	update_inspection(state);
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
	/* A task that has exited may be alive in an earlier sample. */
	state->inspection.presence = PRESENCE_MISSING;
}

void view_state_sort_by(struct view_state *state, const struct column *column, bool reverse)
{
	state->query.sort = column;
	state->query.reverse = reverse;
	if (!state->query.cursor.follow)
		view_state_unpin(state);
	view_state_apply(state);
}

bool view_state_shows(const struct view_state *state, const struct column *column)
{
	for (size_t i = 0; i < state->column_count; i++)
		if (state->columns[i] == column)
			return true;
	return false;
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

bool view_state_is_unsupported(const struct view_state *state, const struct column *column)
{
	const struct table *table = state->table;
	/* If no row is listed, any tasks of the frame serve as examples. */
	const size_t count = table->row_count > 0 ? table->row_count : table->frame->tasks.count;
	struct needs needs = { 0 };
	size_t checked = 0;

	metrics_column_needs(state->metrics, column, &needs);
	if (needs.figures & figures_with(ONLY_IF_LIMITED))
		return false;
	for (size_t i = 0; i < count && checked < ROWS_CHECKED; i++) {
		const struct frame_row *row =
			table->row_count > 0 ? table->rows[i].source : &table->frame->tasks.list[i];

		if (frame_cell(table->frame, row, column).value.quality != QUALITY_UNSUPPORTED)
			return false;
		checked += row->id.kind != ROW_SUM; /* A sum lacks many figures that a task has. */
	}
	return checked > 0;
}

const struct row *view_state_selected(const struct view_state *state)
{
	return has_selection(state) ? &state->table->rows[state->position] : NULL;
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
	find_selection(state);
}

bool view_state_inspect(struct view_state *state)
{
	/* Just after a change of view, the old rows will be in no further snapshot. */
	if (!has_selection(state) || state->table->view != state->query.view)
		return false;
	view_state_select(state, state->position);
	inspect_row(state, view_state_selected(state)->source);
	state->query.cursor.inspected = state->query.cursor.selected;
	view_state_apply(state);
	return true;
}

void view_state_end_inspection(struct view_state *state)
{
	release_inspection(&state->inspection);
	state->query.cursor.inspected = (struct row_id){ 0 };
	view_state_apply(state);
}

bool view_state_enter_members(struct view_state *state)
{
	const struct row *selected = view_state_selected(state);
	const struct frame_row *row = selected ? selected->source : NULL;
	struct task_filter *filter = &state->query.filter;

	if (!row || (row->id.kind != ROW_CGROUP && row->id.kind != ROW_PROGRAM))
		return false;
	state->in_members = true;
	state->entered = row->id;
	text_fit(state->entered_name, sizeof(state->entered_name), frame_row_label(row),
		 NAME_MAX_BYTES);
	text_copy(state->outer_cgroup, sizeof(state->outer_cgroup), filter->cgroup);
	if (row->id.kind == ROW_CGROUP)
		text_copy(filter->cgroup, sizeof(filter->cgroup), row->cgroup.path);
	else
		state->query.program = row->id.key;
	/* The text that found the row could hide its members. */
	state->query.text[0] = '\0';
	/* A recording of threads has no processes. */
	state->query.view =
		!state->source && state->table->snapshot->threads ? VIEW_THREADS : VIEW_PROCESSES;
	view_state_unpin(state);
	view_state_apply(state);
	return true;
}

void view_state_leave_members(struct view_state *state)
{
	struct task_filter *filter = &state->query.filter;

	text_copy(filter->cgroup, sizeof(filter->cgroup), state->outer_cgroup);
	state->query.program = 0;
	state->in_members = false;
	state->query.view = state->entered.kind == ROW_CGROUP ? VIEW_CGROUPS : VIEW_PROGRAMS;
	state->query.cursor.selected = state->entered;
	state->query.cursor.follow = false;
	state->pinned = true;
	view_state_apply(state);
}

bool view_state_toggle_branch(struct view_state *state)
{
	const struct row *row = view_state_selected(state);
	const bool has_children = row && state->position + 1 < view_state_row_count(state) &&
				  row[1].branch.depth > row->branch.depth;

	if (!row || !(row->collapsed || has_children) || row->source->exited)
		return false;

	struct row_id id = row->source->id;

	if (id.kind == ROW_BRANCH)
		id.kind = ROW_TASK;
	collapsed_rows_toggle(&state->query.collapsed, &id);
	if (id.kind == ROW_TASK && !row->collapsed)
		id.kind = ROW_BRANCH;
	state->query.cursor.selected = id;
	state->pinned = true;
	view_state_apply(state);
	return true;
}
