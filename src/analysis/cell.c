/* The cells of a row: the value of a formula, or a field that the row's kind has. */
#include <string.h>

#include "stalltop/analysis/frame.h"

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

/* A cell's text has to outlast the call. */
static const char *state_text(char state)
{
	static const char *const states[] = { "R", "S", "D", "T", "t", "X", "Z", "P", "I" };

	for (size_t i = 0; i < ARRAY_LENGTH(states); i++)
		if (*states[i] == state)
			return states[i];
	return "?";
}

static struct cell verdict_cell(const struct judgement *judgement)
{
	if (!judgement->verdict)
		return (struct cell){ .value = value_absent(judgement->quality),
				      .undecided = judgement->undecided };
	return (struct cell){
		.value = { judgement->verdict->strength, judgement->quality },
		.text = judgement->verdict->id,
		.verdict = judgement->verdict,
		.warn = judgement->verdict->flagged,
	};
}

/* The fields that a sum of tasks has. A single task is a sum of one. */
static struct cell sum_cell(const struct frame *frame, const struct task_sample *task,
			    enum field field)
{
	if (field == FIELD_USER)
		return text_cell(task->user);
	if (field == FIELD_CGROUP)
		return text_cell(task->cgroup);
	/* Kernel threads and zombies have no command line. */
	if (field == FIELD_COMMAND)
		return text_cell(task->command && !*task->command ? task->name : task->command);
	if (field == (frame->snapshot->threads ? FIELD_THREADS : FIELD_PROCESSES))
		return number_cell(task->summed ? task->summed : 1);
	return absent_cell(QUALITY_UNSUPPORTED);
}

static struct cell task_cell(const struct frame *frame, const struct frame_row *row,
			     enum field field)
{
	const struct task_sample *task = row->task;

	switch (field) {
	case FIELD_PID:
		return number_cell(task->id.pid);
	case FIELD_TID:
		return number_cell(row_id_number(&row->id));
	case FIELD_PPID:
		return number_cell(task->parent);
	case FIELD_STATE:
		return text_cell(state_text(task->state));
	case FIELD_NICE:
		return number_cell(task->nice);
	case FIELD_THREADS:
		return number_cell(task->threads);
	default:
		return sum_cell(frame, task, field);
	}
}

static struct cell field_cell(const struct frame *frame, const struct frame_row *row,
			      enum field field)
{
	const enum row_kind kind = row->id.kind;

	if (field == FIELD_NAME)
		return text_cell(row->name);
	if (field == FIELD_VERDICT)
		return verdict_cell(&row->judgement);
	if (kind == ROW_TASK)
		return task_cell(frame, row, field);
	if (kind == ROW_SUM)
		return sum_cell(frame, row->task, field);
	if (kind == ROW_CGROUP && field == FIELD_CGROUP)
		return text_cell(row->cgroup.path);
	if (kind == ROW_CGROUP && field == FIELD_PROCESSES)
		return number_cell(row->cgroup.processes);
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
	evaluator_select(frame->evaluator, &row->counts);
	for (size_t i = 0; i < count; i++) {
		if (columns[i]->field == FIELD_NONE)
			cells[i] = (struct cell){ .value = evaluator_column(frame->evaluator,
									    columns[i]) };
		else
			cells[i] = field_cell(frame, row, columns[i]->field);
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
