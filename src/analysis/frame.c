/* Creates frames, from a snapshot or from whole runs, and evaluates their rows and cells. */
#include <stdlib.h>

#include "builder.h"
#include "stalltop/metric/formula.h"

const char *view_kind_name(enum view_kind view)
{
	static const char *const names[VIEW_COUNT] = {
		[VIEW_PROCESSES] = "processes", [VIEW_THREADS] = "threads",
		[VIEW_CGROUPS] = "cgroups",	[VIEW_CPUS] = "cpus",
		[VIEW_PROGRAMS] = "programs",
	};

	return names[view];
}

bool view_has_tasks(enum view_kind view)
{
	return view == VIEW_PROCESSES || view == VIEW_THREADS;
}

bool view_has_users(enum view_kind view)
{
	return view_has_tasks(view) || view == VIEW_PROGRAMS;
}

int row_id_compare(const struct row_id *a, const struct row_id *b)
{
	const int order = task_id_compare(&a->task, &b->task);

	if (order != 0)
		return order;
	return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->key, b->key);
}

pid_t row_id_number(const struct row_id *id)
{
	return id->task.tid ? id->task.tid : id->task.pid;
}

struct frame *frame_new(const struct metrics *metrics, const struct plan *plan,
			struct frame *previous)
{
	struct frame *frame = xcalloc(1, sizeof(*frame));

	frame->metrics = metrics;
	frame->keys = catalog_key_columns(metrics_catalog(metrics));
	frame->plan = plan;
	frame->evaluator = evaluator_new(metrics);
	frame->sum = aggregate_new(metrics);
	if (previous && previous->plan == plan) {
		frame->normalizer = previous->normalizer;
		previous->normalizer = NULL;
	} else {
		frame->normalizer = normalizer_new(metrics, plan);
	}
	return frame;
}

void frame_free(struct frame *frame)
{
	if (!frame)
		return;
	free(frame->tasks.list);
	free(frame->groups.list);
	free(frame->programs.list);
	free(frame->branches.list);
	free(frame->exited.list);
	arena_free(&frame->arena);
	arena_free(&frame->group_arena);
	aggregate_free(frame->sum);
	evaluator_free(frame->evaluator);
	normalizer_free(frame->normalizer);
	snapshot_release(frame->snapshot);
	free(frame);
}

/* A row starts with its ID, so this compares rows too. */
static int compare_ids(const void *a, const void *b)
{
	return row_id_compare(a, b);
}

void frame_rows_sort(struct frame_rows *rows)
{
	ARRAY_SORT(rows->list, rows->count, compare_ids);
}

const struct frame_row *frame_find(const struct frame *frame, const struct row_id *id)
{
	const struct frame_rows lists[] = { frame->exited, frame->tasks, frame->groups,
					    frame->programs, frame->branches };
	const struct frame_row *row = NULL;

	for (size_t i = 0; !row && i < ARRAY_LENGTH(lists); i++)
		if (lists[i].count > 0)
			row = bsearch(id, lists[i].list, lists[i].count, sizeof(*row), compare_ids);
	return row;
}

const struct frame_row *frame_program_of(const struct frame *frame, const struct task_sample *task)
{
	return frame_find(frame, &(struct row_id){ ROW_PROGRAM, .key = task_sample_program(task) });
}

const struct frame_row *frame_find_process(const struct frame *frame, pid_t pid)
{
	const struct frame_row *rows = frame->tasks.list, *found = NULL;
	size_t low = 0, high = frame->tasks.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (rows[middle].id.task.pid < pid)
			low = middle + 1;
		else
			high = middle;
	}
	/* If the PID has been reused, the one that has not exited is meant. */
	for (; pid > 0 && low < frame->tasks.count && rows[low].id.task.pid == pid &&
	       (!found || found->exited);
	     low++)
		found = &rows[low];
	return found;
}

struct frame_rows frame_row_members(const struct frame_row *row)
{
	if (row->id.kind == ROW_PROGRAM)
		return row->program.members;
	return row->id.kind == ROW_BRANCH ? row->branch.members : (struct frame_rows){ 0 };
}

const char *frame_row_label(const struct frame_row *row)
{
	return row->id.kind == ROW_PROGRAM ? row->program.label : row->name;
}

double frame_row_cpus(const struct frame_row *row)
{
	return value_or_zero(row->counts.figures[FIGURE_CPU_SECONDS]) / row->counts.seconds;
}

struct value frame_value(const struct frame *frame, const struct frame_row *row,
			 const struct column *column)
{
	evaluator_select_judged(frame->evaluator, &row->counts, &row->verdict_result);
	return evaluator_column(frame->evaluator, column);
}

void frame_judge(const struct frame *frame, struct frame_row *row)
{
	row->counts.limited_by = (struct limit_result){ 0 };
	row->low_ipc = formula_holds(frame_value(frame, row, frame->keys->low_ipc));
	row->verdict_result = evaluator_judge(frame->evaluator);
	if (row->id.kind == ROW_CPU)
		row->counts.limited_by.quality = QUALITY_UNSUPPORTED;
	else
		row->counts.limited_by = evaluator_find_limit(frame->evaluator);
}

void frame_diagnose(const struct frame *frame, const struct frame_row *row,
		    struct diagnosis *diagnosis)
{
	struct counts counts = row->counts;
	const char *attributes[ATTRIBUTE_COUNT];
	struct arena arena = { 0 };

	/* Competitors are named only now, so that a recording names no task that it leaves out. */
	for (enum attribute i = 0; i < ATTRIBUTE_COUNT; i++)
		attributes[i] = counts_attribute(&row->counts, i);
	if (frame->snapshot && counts.limited_by.limit == LIMIT_CPUS)
		attributes[ATTRIBUTE_COMPETING_PROGRAMS] =
			frame_name_competitors(frame, row, &arena);
	counts.attributes = attributes;
	evaluator_select_judged(frame->evaluator, &counts, &row->verdict_result);
	diagnosis_make(diagnosis, frame->evaluator, row->verdict_result);
	arena_free(&arena);
}

struct counts frame_sum(struct frame *frame, struct frame_rows rows, bool all_processes)
{
	const double seconds = frame->asleep.counts.seconds;

	aggregate_clear(frame->sum);
	/* This makes an empty sum 0 where the plan can count, and absent where it cannot. */
	aggregate_add(frame->sum, &frame->asleep.counts);
	for (size_t i = 0; i < rows.count; i++) {
		if (rows.list[i].ran)
			aggregate_add_rates(frame->sum, &rows.list[i].counts, seconds);
		if (all_processes)
			aggregate_add_process(frame->sum, rows.list[i].task);
	}

	struct counts sum = aggregate_result(frame->sum, seconds);

	sum.figures =
		arena_copy(&frame->group_arena, sum.figures, FIGURE_COUNT * sizeof(struct value));
	sum.attributes =
		arena_copy(&frame->group_arena, sum.attributes, ATTRIBUTE_COUNT * sizeof(char *));
	sum.quantities = arena_copy(&frame->group_arena, sum.quantities,
				    metrics_quantity_count(frame->metrics) * sizeof(struct value));
	return sum;
}

static struct value *divide_values(struct arena *arena, const struct value *values, size_t count,
				   size_t divisor)
{
	struct value *results = arena_copy(arena, values, count * sizeof(*results));

	for (size_t i = 0; i < count; i++)
		results[i].number /= (double)divisor;
	return results;
}

/* Amounts are for one run, so that reports of different numbers of runs can be compared. */
static struct counts average_run(struct frame *frame, struct counts sum)
{
	const struct frame_rows *runs = &frame->tasks;
	struct value *figures =
		divide_values(&frame->arena, sum.figures, FIGURE_COUNT, runs->count);

	/* A gauge is not averaged. It comes from the last of the runs that have its best quality.
	 */
	for (enum figure i = 0; i < FIGURE_COUNT; i++)
		for (size_t run = 0; run < runs->count; run++)
			if (figure_info(i)->over_time == OVER_TIME_LAST &&
			    runs->list[run].counts.figures[i].quality <= figures[i].quality)
				figures[i] = runs->list[run].counts.figures[i];
	sum.figures = figures;
	sum.attributes =
		arena_copy(&frame->arena, sum.attributes, ATTRIBUTE_COUNT * sizeof(char *));
	sum.quantities = divide_values(&frame->arena, sum.quantities,
				       metrics_quantity_count(frame->metrics), runs->count);
	sum.measured_seconds.number /= (double)runs->count;
	sum.seconds /= (double)runs->count;
	sum.whole_run = true;
	return sum;
}

struct frame *frame_of_runs(const struct metrics *metrics, const struct plan *plan,
			    const struct counted_run *runs, size_t count)
{
	struct frame *frame = frame_new(metrics, plan, NULL);
	double seconds = 0;

	for (size_t i = 0; i < count; i++) {
		struct frame_row *row = ARRAY_PUSH(frame->tasks.list, frame->tasks.count);

		row->task = &runs[i].task;
		row->counts = normalizer_read(frame->normalizer, row->task,
					      value_or_zero(runs[i].seconds), &frame->arena);
		row->counts.whole_run = true;
		frame_judge(frame, row);
		aggregate_add(frame->sum, &row->counts);
		seconds += row->counts.seconds;
	}

	struct frame_row *average = ARRAY_PUSH(frame->groups.list, frame->groups.count);

	average->counts = average_run(frame, aggregate_result(frame->sum, seconds));
	frame_judge(frame, average);
	return frame;
}

static struct cell number_cell(double number)
{
	return (struct cell){ .value = value_measured(number) };
}

static struct cell absent_cell(enum quality reason)
{
	return (struct cell){ .value = value_absent(reason) };
}

static struct cell text_cell(const char *text)
{
	return text ? (struct cell){ .text = text } : absent_cell(QUALITY_PENDING);
}

/* Returns a constant string, because a cell does not own its text. */
static const char *state_text(char state)
{
	static const char *const states[] = { "R", "S", "D", "T", "t", "X", "Z", "P", "I" };

	for (size_t i = 0; i < ARRAY_LENGTH(states); i++)
		if (*states[i] == state)
			return states[i];
	return "?";
}

static struct cell formula_cell(const struct frame *frame, const struct column *column)
{
	struct cell cell = { .value = evaluator_column(frame->evaluator, column) };
	const struct value high = column->high_end
					  ? evaluator_column(frame->evaluator, column->high_end)
					  : cell.value;

	if (value_known(cell.value) && value_known(high))
		cell.spread = high.number - cell.value.number;
	return cell;
}

/* Where its figure is known, there is nothing to name. */
static struct cell attribute_cell(const struct frame_row *row, enum attribute attribute)
{
	const char *text = counts_attribute(&row->counts, attribute);
	const struct value figure = row->counts.figures[attribute_info(attribute)->figure];

	return text ? text_cell(text) : absent_cell(quality_worst(figure.quality, QUALITY_TOO_FEW));
}

static bool is_too_light(const struct frame *frame, const struct frame_row *row)
{
	return row->verdict_result.quality == QUALITY_TOO_FEW && !row->verdict_result.undecided &&
	       100 * frame_row_cpus(row) <
		       metrics_constant(frame->metrics, TERM_BUSY_CPU_PCT).number;
}

static struct cell verdict_cell(const struct frame *frame, const struct frame_row *row)
{
	const struct verdict_result *verdict_result = &row->verdict_result;

	if (!verdict_result->verdict)
		return (struct cell){ .value = value_absent(verdict_result->quality),
				      .undecided = verdict_result->undecided,
				      .light = is_too_light(frame, row) };
	return (struct cell){
		.value = { verdict_result->verdict->strength, verdict_result->quality },
		.text = verdict_result->verdict->id,
		.verdict = verdict_result->verdict,
		.warn = verdict_result->verdict->flagged,
	};
}

static struct cell limit_cell(struct limit_result result)
{
	return (struct cell){ .value = { result.limit ? LIMIT_COUNT - result.limit : 0,
					 result.quality },
			      .text = limit_info(result.limit)->id,
			      .limit = result.limit,
			      .warn = result.limit != LIMIT_NONE };
}

/* Handles a task, a branch, or a sum of exited tasks, which lacks the fields that its members do
 * not share. */
static struct cell task_cell(const struct frame *frame, const struct frame_row *row,
			     enum field field)
{
	const struct task_sample *task = row->task;
	const bool single = row->id.kind != ROW_SUM, branch = row->id.kind == ROW_BRANCH;

	if (single && field == FIELD_PID)
		return number_cell(task->id.pid);
	if (single && field == FIELD_TID)
		return number_cell(row_id_number(&row->id));
	if (field == FIELD_PPID && (single || task->parent > 0))
		return number_cell(task->parent);
	if (single && field == FIELD_STATE)
		return text_cell(state_text(task->state));
	if (single && field == FIELD_NICE)
		return number_cell(task->nice);
	if (single && !branch && field == FIELD_THREADS)
		return number_cell(task->threads);
	if (field == FIELD_USER)
		return text_cell(task->user);
	if (field == FIELD_CGROUP)
		return text_cell(task->cgroup);
	/* Kernel threads and zombies have no command line. */
	if (field == FIELD_COMMAND)
		return text_cell(task->command && !*task->command ? task->name : task->command);
	if (field == (frame->snapshot->threads ? FIELD_THREADS : FIELD_PROCESSES))
		return (struct cell){ .value = branch ? row->branch.tasks
						      : task_sample_count(task) };
	return absent_cell(QUALITY_UNSUPPORTED);
}

static struct cell make_cell(const struct frame *frame, const struct frame_row *row,
			     const struct column *column)
{
	const enum field field = column->field;
	const enum row_kind kind = row->id.kind;

	if (field == FIELD_NONE)
		return formula_cell(frame, column);
	if (field == FIELD_NAME)
		return text_cell(row->name);
	if (field == FIELD_VERDICT)
		return verdict_cell(frame, row);
	if (field == FIELD_LIMIT)
		return limit_cell(row->counts.limited_by);
	if (field == FIELD_ATTRIBUTE)
		return attribute_cell(row, column->attribute);
	if (row->task)
		return task_cell(frame, row, field);
	if (kind == ROW_CGROUP && field == FIELD_CGROUP)
		return text_cell(row->cgroup.path);
	if (kind == ROW_CGROUP && field == FIELD_PROCESSES)
		return number_cell(row->cgroup.processes);
	if (kind == ROW_PROGRAM && field == FIELD_CGROUP)
		return text_cell(row->program.cgroup);
	if (kind == ROW_PROGRAM && field == FIELD_PROCESSES)
		return (struct cell){ .value = row->program.processes };
	if (kind == ROW_PROGRAM && field == FIELD_USER && row->program.user)
		return text_cell(row->program.user);
	if (kind == ROW_CPU && field == FIELD_CPU)
		return number_cell((double)row->id.key);
	if (kind == ROW_CPU && field == FIELD_NODE)
		return number_cell(row->cpu.node);
	if (kind == ROW_CPU && field == FIELD_CORE_TYPE && row->cpu.core_type)
		return text_cell(row->cpu.core_type);
	return absent_cell(QUALITY_UNSUPPORTED);
}

void frame_cells(const struct frame *frame, const struct frame_row *row,
		 const struct column *const *columns, size_t count, struct cell *cells)
{
	evaluator_select_judged(frame->evaluator, &row->counts, &row->verdict_result);
	for (size_t i = 0; i < count; i++) {
		cells[i] = make_cell(frame, row, columns[i]);
		cells[i].warn = cells[i].warn || evaluator_warns(frame->evaluator, columns[i]);
	}
}

struct cell frame_cell(const struct frame *frame, const struct frame_row *row,
		       const struct column *column)
{
	struct cell cell;

	frame_cells(frame, row, &column, 1, &cell);
	return cell;
}
