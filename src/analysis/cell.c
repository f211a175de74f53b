#include "stalltop/analysis/cell.h"

#include <string.h>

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

/* Kernel threads and zombies have no command line. */
static const char *command_text(const struct task_sample *task)
{
	return task->command && !*task->command ? task->name : task->command;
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

#define BIT(field) (1U << (field))
#define FIELDS_OF_ALL (BIT(FIELD_NAME) | BIT(FIELD_VERDICT))
#define FIELDS_OF_CPUS (BIT(FIELD_CPU) | BIT(FIELD_CORE_TYPE) | BIT(FIELD_NODE))

static bool has_field(const struct row_source *source, enum field field)
{
	static const unsigned fields[] = {
		[ROW_TASK] = ~FIELDS_OF_CPUS,
		[ROW_SUM] = FIELDS_OF_ALL | BIT(FIELD_USER) | BIT(FIELD_COMMAND) |
			    BIT(FIELD_CGROUP) | BIT(FIELD_PROCESSES),
		[ROW_CGROUP] = FIELDS_OF_ALL | BIT(FIELD_CGROUP) | BIT(FIELD_PROCESSES),
		[ROW_CPU] = FIELDS_OF_ALL | FIELDS_OF_CPUS,
	};

	return fields[source->kind] & BIT(field);
}

static struct cell processes_cell(const struct row_source *source)
{
	if (source->kind == ROW_CGROUP)
		return number_cell(source->processes);
	if (source->of_threads)
		return absent_cell(QUALITY_UNSUPPORTED);
	return number_cell(source->kind == ROW_SUM ? source->task->summed : 1);
}

static struct cell field_cell(const struct row_source *source, enum field field)
{
	const struct task_sample *task = source->task;

	if (field == FIELD_THREADS && source->kind == ROW_SUM && source->of_threads)
		return number_cell(task->summed);
	switch (has_field(source, field) ? field : FIELD_NONE) {
	case FIELD_PID:
		return number_cell(task->id.pid);
	case FIELD_TID:
		return number_cell(task_number(&task->id));
	case FIELD_PPID:
		return number_cell(task->parent);
	case FIELD_USER:
		return text_cell(task->user);
	case FIELD_NAME:
		return text_cell(task->name);
	case FIELD_COMMAND:
		return text_cell(command_text(task));
	case FIELD_STATE:
		return text_cell(state_text(task->state));
	case FIELD_NICE:
		return number_cell(task->nice);
	case FIELD_THREADS:
		return number_cell(task->threads);
	case FIELD_CGROUP:
		return text_cell(task->cgroup);
	case FIELD_PROCESSES:
		return processes_cell(source);
	case FIELD_CPU:
		return number_cell(source->cpu->number);
	case FIELD_CORE_TYPE:
		return source->core_type ? text_cell(source->core_type)
					 : absent_cell(QUALITY_UNSUPPORTED);
	case FIELD_NODE:
		return number_cell(source->cpu->node);
	case FIELD_VERDICT:
		return verdict_cell(&source->verdicts.shown);
	case FIELD_NONE:
	case FIELD_COUNT:
		break;
	}
	return absent_cell(QUALITY_UNSUPPORTED);
}

struct cell cell_compute(struct evaluator *evaluator, const struct row_source *source,
			 const struct column *column)
{
	struct cell cell = column->field == FIELD_NONE
				   ? (struct cell){ .value = evaluator_column(evaluator, column) }
				   : field_cell(source, column->field);

	cell.warn = cell.warn || evaluator_warns(evaluator, column);
	return cell;
}

int cell_compare(const struct cell *a, const struct cell *b)
{
	if (a->value.number != b->value.number)
		return a->value.number < b->value.number ? -1 : 1;
	return a->text && b->text ? strcasecmp(a->text, b->text) : 0;
}
