/* The steps from one snapshot to its frame, and the choice of rows to drill into. */
#include <stdlib.h>

#include "builder.h"
#include "stalltop/base/clock.h"

/* The number of busiest programs, and of busiest tasks, that get a drill-down, whatever their IPC.
 */
#define DRILLDOWN_REQUEST_BUSIEST 16

struct analysis {
	const struct metrics *metrics;
	struct analysis_scope scope;
	bool keeps_trends;
	struct history history;
	struct frame *frame;
};

/* The rows to drill into, most important first. */
struct drilldown_request_list {
	const struct frame_row *rows[2 * DRILLDOWN_REQUEST_BUSIEST + 2];
	size_t count;
};

struct analysis *analysis_new(const struct metrics *metrics)
{
	struct analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->metrics = metrics;
	return analysis;
}

void analysis_keep_trends(struct analysis *analysis)
{
	analysis->keeps_trends = true;
}

void analysis_reset(struct analysis *analysis)
{
	frame_free(analysis->frame);
	analysis->frame = NULL;
	history_clear(&analysis->history);
}

void analysis_free(struct analysis *analysis)
{
	if (analysis)
		analysis_reset(analysis);
	free(analysis);
}

const struct metrics *analysis_metrics(const struct analysis *analysis)
{
	return analysis->metrics;
}

const struct frame *analysis_frame(const struct analysis *analysis)
{
	return analysis->frame;
}

static double cpu_seconds_of(const struct frame_row *row)
{
	return value_or_zero(row->counts.figures[FIGURE_CPU_SECONDS]);
}

/* Keeps the rows from `first` on in order, and drops the least busy one if they do not fit. */
static void insert_by_cpu(struct drilldown_request_list *list, size_t first,
			  const struct frame_row *row)
{
	const size_t end = first + DRILLDOWN_REQUEST_BUSIEST;
	size_t at = list->count;

	list->count += list->count < end;
	for (; at > first && cpu_seconds_of(list->rows[at - 1]) < cpu_seconds_of(row); at--)
		if (at < end)
			list->rows[at] = list->rows[at - 1];
	if (at < end)
		list->rows[at] = row;
}

/* Appends the busiest of `rows` that can be counted and are not listed yet. */
static void add_busiest(struct drilldown_request_list *list, const struct frame_rows *rows,
			const struct analysis_scope *scope)
{
	const size_t first = list->count;

	for (size_t i = 0; i < rows->count; i++) {
		const struct frame_row *row = &rows->list[i];
		bool eligible = !row->task || (row->ran && !row->exited &&
					       task_filter_matches(&scope->filter, row->task));

		for (size_t listed = 0; listed < first; listed++)
			eligible &= list->rows[listed] != row;
		if (eligible)
			insert_by_cpu(list, first, row);
	}
}

/* A cgroup has no counters of its own, so its view drills into the busiest tasks. Without
 * `with_programs`, the list has the busiest rows of the view, which are those that get trends. */
static struct drilldown_request_list choose_drilldown_request(const struct frame *frame,
							      const struct analysis_scope *scope,
							      bool with_programs)
{
	const struct frame_row *inspected = frame_find(frame, &scope->inspected);
	const struct frame_row *selected = frame_find(frame, &scope->selected);
	struct drilldown_request_list list = { 0 };

	if (inspected && inspected->id.kind != ROW_CGROUP)
		list.rows[list.count++] = inspected;
	if (selected && selected != inspected && selected->id.kind != ROW_CGROUP)
		list.rows[list.count++] = selected;
	if (with_programs || frame->view == VIEW_PROGRAMS)
		add_busiest(&list, &frame->programs, scope);
	if (with_programs || frame->view != VIEW_PROGRAMS)
		add_busiest(&list, frame->view == VIEW_CPUS ? &frame->groups : &frame->tasks,
			    scope);
	return list;
}

static void add_tasks(struct frame *frame)
{
	const struct snapshot *snapshot = frame->snapshot;
	struct task_sample *sleeper = arena_alloc(&frame->arena, sizeof(*sleeper));

	*sleeper = task_sample_blank(QUALITY_TOO_FEW);
	task_sample_zero_amounts(sleeper);
	frame->asleep.counts = normalizer_read(frame->normalizer, sleeper,
					       ns_to_seconds(snapshot->interval_ns), &frame->arena);
	frame->tasks.list = xcalloc(snapshot->task_count, sizeof(*frame->tasks.list));
	for (size_t i = 0; i < snapshot->task_count; i++) {
		const struct task_sample *task = &snapshot->tasks[i];

		frame->tasks.list[frame->tasks.count++] = (struct frame_row){
			.id = { .kind = task->summed ? ROW_SUM : ROW_TASK, .task = task->id },
			.name = task->name,
			.task = task,
			.counts =
				normalizer_read(frame->normalizer, task,
						task_sample_seconds(task, snapshot), &frame->arena),
			.ran = task->ran,
			.exited = task->exited,
		};
	}
	frame_rows_sort(&frame->tasks);
}

/* Returns the wanted view if the snapshot has the data for it, or else the snapshot's own. */
static enum view_kind available_view(const struct snapshot *snapshot, enum view_kind wanted)
{
	if (snapshot->cpu_count > 0)
		return VIEW_CPUS;
	if (wanted == VIEW_PROGRAMS)
		return VIEW_PROGRAMS;
	if (snapshot->threads)
		return VIEW_THREADS;
	return wanted == VIEW_CGROUPS && snapshot->cgroups ? VIEW_CGROUPS : VIEW_PROCESSES;
}

static void add_groups(struct analysis *analysis)
{
	struct frame *frame = analysis->frame;

	frame->view = available_view(frame->snapshot, analysis->scope.view);
	frame_add_groups(frame, &analysis->scope);
	for (size_t i = 0; i < frame->groups.count; i++)
		history_assess(&analysis->history, frame, &frame->groups.list[i]);
}

static void add_programs(struct analysis *analysis)
{
	struct frame *frame = analysis->frame;

	frame->programs.count = 0;
	frame_add_programs(frame, &analysis->scope);
	for (size_t i = 0; i < frame->programs.count; i++)
		history_assess(&analysis->history, frame, &frame->programs.list[i]);
}

static void add_branches(struct analysis *analysis)
{
	struct frame *frame = analysis->frame;

	frame->branches.count = 0;
	frame_add_branches(frame, &analysis->scope);
	for (size_t i = 0; i < frame->branches.count; i++)
		history_assess(&analysis->history, frame, &frame->branches.list[i]);
}

const struct frame *analysis_advance(struct analysis *analysis, const struct snapshot *snapshot)
{
	const struct analysis_scope *scope = &analysis->scope;
	struct history *history = &analysis->history;
	struct frame *previous = analysis->frame;

	/* Analysing a snapshot again would add its interval to the history twice. */
	if (previous && previous->snapshot == snapshot)
		return previous;
	if (previous && previous->snapshot->threads != snapshot->threads)
		history_clear(history);
	else if (previous && previous->view != available_view(snapshot, scope->view))
		history_forget_groups(history);
	history_start_refresh(history);

	struct frame *frame = analysis->frame =
		frame_new(analysis->metrics, snapshot->plan, previous);

	frame->snapshot = snapshot_retain(snapshot);
	frame->number = previous ? previous->number + 1 : 0;
	frame->history = history;
	add_tasks(frame);
	frame_pool_light_tasks(frame, &scope->filter);
	for (size_t i = 0; i < frame->tasks.count; i++) {
		struct frame_row *row = &frame->tasks.list[i];

		history_assess(history, frame, row);
		if (scope->keeps_exited && row->exited &&
		    task_filter_matches(&scope->filter, row->task)) {
			history_keep_exited(history, frame, row, previous);
			row->kept_as_sticky = true;
		}
	}
	history_list_exited(history, &frame->exited);
	add_groups(analysis);
	add_programs(analysis);
	frame_assess_machine(frame, &history->machine);
	add_branches(analysis);
	frame_summarize(frame, &scope->filter);
	if (analysis->keeps_trends) {
		const struct drilldown_request_list drilldown_requests =
			choose_drilldown_request(frame, scope, false);

		history_add_points(history, frame, drilldown_requests.rows,
				   drilldown_requests.count);
	}
	frame_free(previous);
	return frame;
}

void analysis_set_scope(struct analysis *analysis, const struct analysis_scope *scope)
{
	const bool regroup = scope->view != analysis->scope.view ||
			     scope->hides_idle != analysis->scope.hides_idle ||
			     !task_filter_equal(&scope->filter, &analysis->scope.filter);
	const bool rebranch =
		regroup || !collapsed_rows_equal(&scope->collapsed, &analysis->scope.collapsed);
	struct frame *frame = analysis->frame;

	analysis->scope = *scope;
	if (!frame)
		return;
	if (!scope->keeps_exited) {
		history_forget_exited(&analysis->history);
		frame->exited.count = 0;
	}
	if (regroup && frame->view != VIEW_CPUS) {
		/* The new cgroups sum other tasks, so the old ones' history does not apply. */
		history_forget_groups(&analysis->history);
		frame->groups.count = 0;
		arena_free(&frame->group_arena);
		add_groups(analysis);
	}
	if (regroup) {
		history_forget_programs(&analysis->history);
		add_programs(analysis);
		frame_summarize(frame, &scope->filter);
	}
	if (rebranch) {
		history_forget_branches(&analysis->history);
		add_branches(analysis);
	}
}

static void demand_needs(struct demand *demand, const struct needs *needs)
{
	demand->figures |= needs->figures;
	demand->events |= needs->events;
	demand->sets |= needs->sets & ~(1U << SET_MAIN);
}

void analysis_demand_column(const struct analysis *analysis, const struct column *column,
			    struct demand *demand)
{
	struct needs needs = { 0 };

	metrics_column_needs(analysis->metrics, column, &needs);
	demand_needs(demand, &needs);
	demand->commands |= column->field == FIELD_COMMAND;
	demand->cgroups |= column->field == FIELD_CGROUP;
}

static set_mask sets_called_for(const struct frame *frame, const struct frame_row *row)
{
	evaluator_select(frame->evaluator, &row->counts);
	return evaluator_drilldown_rules(frame->evaluator);
}

/* A cgroup has a drill-down figure only if most of its programs count the set. */
static set_mask sets_of_cgroups_around(const struct frame *frame, const struct frame_row *program)
{
	set_mask sets = 0;

	for (size_t i = 0; frame->view == VIEW_CGROUPS && i < frame->groups.count; i++) {
		const struct frame_row *cgroup = &frame->groups.list[i];

		if (program->program.cgroup &&
		    cgroup_is_within(program->program.cgroup, cgroup->cgroup.path))
			sets |= sets_called_for(frame, cgroup);
	}
	return sets;
}

static void demand_drilldown(const struct frame *frame, const struct analysis_scope *scope,
			     struct demand *demand)
{
	const struct drilldown_request_list list =
		choose_drilldown_request(frame, scope, frame->view != VIEW_CPUS);

	for (size_t i = 0; i < list.count; i++) {
		const struct frame_row *row = list.rows[i];
		const bool inspected = row_id_compare(&row->id, &scope->inspected) == 0;
		struct drilldown_request *request =
			&demand->drilldown_requests[demand->drilldown_request_count++];

		*request = (struct drilldown_request){
			.task = row->id.task,
			.sets = inspected ? ~(set_mask)0 : sets_called_for(frame, row),
			.pinned = inspected || row_id_compare(&row->id, &scope->selected) == 0,
		};
		if (row->id.kind == ROW_PROGRAM) {
			request->program = row->id.key;
			request->sets |= sets_of_cgroups_around(frame, row);
		}
	}
}

void analysis_demand(const struct analysis *analysis, struct demand *demand)
{
	const struct analysis_scope *scope = &analysis->scope;
	const struct key_columns *keys = catalog_key_columns(metrics_catalog(analysis->metrics));
	const struct column *const summary[] = { keys->cpu_pct, keys->ipc, keys->stalled_cpu_pct,
						 keys->ghz };
	struct needs verdicts = { 0 };

	*demand = (struct demand){
		.filter = scope->filter,
		.threads = scope->view == VIEW_THREADS,
		.cgroups = true, /* They tell programs apart. */
		.cpus = scope->view == VIEW_CPUS,
		.inspected = scope->inspected.kind == ROW_BRANCH ? (struct task_id){ 0 }
								 : scope->inspected.task,
		.inspected_program =
			scope->inspected.kind == ROW_PROGRAM ? scope->inspected.key : 0,
	};
	for (size_t i = 0; i < ARRAY_LENGTH(summary); i++)
		analysis_demand_column(analysis, summary[i], demand);
	metrics_verdict_needs(analysis->metrics, &verdicts);
	verdicts.figures &= ~figures_with(IF_IN_KERNEL);
	demand_needs(demand, &verdicts);
	if (analysis->frame)
		demand_drilldown(analysis->frame, scope, demand);
}
