/* Evaluates every metric for each run, and for the average run. */
#include "run_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/report/script_format.h"

static const struct {
	const char *key;
	enum figure figure;
} amounts[RUN_AMOUNT_COUNT] = {
	[RUN_ELAPSED] = { "elapsed_s", FIGURE_COUNT }, /* It is not a figure. */
	[RUN_CPU] = { "cpu_s", FIGURE_CPU_SECONDS },
	[RUN_SYS] = { "sys_s", FIGURE_SYS_SECONDS },
	[RUN_FAULTS] = { "faults", FIGURE_FAULTS },
	[RUN_SWITCHES] = { "switches", FIGURE_SWITCHES },
	[RUN_MIGRATIONS] = { "migrations", FIGURE_MIGRATIONS },
};

/* A user's column may have the name of a plain amount, which keeps the key. */
static const char *key_of(const struct metrics *metrics, const struct column *column,
			  struct arena *arena)
{
	for (size_t i = 0; i < RUN_AMOUNT_COUNT; i++)
		if (strcmp(amounts[i].key, column->id) == 0)
			return script_format_spare_key(metrics, column, arena);
	return column->id;
}

static void list_metrics(struct run_facts *facts, const struct metrics *metrics)
{
	const struct column *column;

	for (size_t i = 0; i < RUN_AMOUNT_COUNT; i++)
		ARRAY_PUSH(facts->listed, facts->listed_count)->key = amounts[i].key;
	for (size_t i = 0; (column = catalog_column(metrics_catalog(metrics), i)); i++) {
		struct needs needs = { 0 };

		if (column->field != FIELD_NONE)
			continue;
		metrics_column_needs(metrics, column, &needs);
		if (!(needs.figures & ~figures_with(OF_RUN)))
			*ARRAY_PUSH(facts->listed, facts->listed_count) =
				(struct run_metric){ .key = key_of(metrics, column, &facts->arena),
						     .column = column };
	}
}

static void evaluate(struct run_facts *facts, const struct frame *frame,
		     const struct frame_row *row, enum quality elapsed)
{
	struct run_metric *metric = facts->listed;

	metric++->value = (struct value){ row->counts.seconds, elapsed };
	for (size_t i = RUN_ELAPSED + 1; i < RUN_AMOUNT_COUNT; i++)
		metric++->value = row->counts.figures[amounts[i].figure];
	for (; metric != facts->listed + facts->listed_count; metric++)
		metric->value = frame_value(frame, row, metric->column);
}

void run_facts_make(struct run_facts *facts, const struct run_input *input)
{
	struct frame *frame =
		frame_of_runs(input->metrics, input->plan, input->runs, input->run_count);
	const struct frame_row *average = frame->groups.list;
	enum quality elapsed = QUALITY_MEASURED;

	*facts = (struct run_facts){ 0 };
	list_metrics(facts, input->metrics);
	for (size_t run = 0; run < input->run_count; run++) {
		elapsed = quality_worst(elapsed, input->runs[run].seconds.quality);
		evaluate(facts, frame, &frame->tasks.list[run], input->runs[run].seconds.quality);
		for (size_t i = 0; i < facts->listed_count; i++)
			if (value_known(facts->listed[i].value))
				stats_add(&facts->listed[i].stats, facts->listed[i].value.number);
	}
	evaluate(facts, frame, average, elapsed);
	frame_diagnose(frame, average, &facts->diagnosis);
	frame_free(frame);
}

void run_facts_release(struct run_facts *facts)
{
	diagnosis_release(&facts->diagnosis);
	free(facts->listed);
	arena_free(&facts->arena);
}

const struct run_metric *run_facts_column(const struct run_facts *facts,
					  const struct column *column)
{
	static const struct run_metric absent = { .value.quality = QUALITY_UNSUPPORTED };

	for (size_t i = 0; i < facts->listed_count; i++)
		if (facts->listed[i].column == column)
			return &facts->listed[i];
	return &absent;
}

struct value run_counted_pct(const struct run_input *input, size_t group)
{
	const struct group_plan *groups = input->plan->groups;
	double running_ns = 0, enabled_ns = 0, whole_ns = 0;

	for (size_t run = 0; run < input->run_count; run++) {
		const struct task_sample *task = &input->runs[run].task;

		for (size_t i = 0; i < task->reading_count; i++) {
			const struct reading *reading = &task->readings[i];
			const struct group_plan *own = &groups[reading->group];

			/* A multiplexed group is disabled while others count, so the whole time is
			 * that of the always-on group. */
			if (own->always_on && own->core_type == groups[group].core_type)
				whole_ns += (double)reading->enabled_ns;
			if (reading->group != group)
				continue;
			running_ns += (double)reading->running_ns;
			enabled_ns += (double)reading->enabled_ns;
		}
	}
	if (whole_ns == 0)
		whole_ns = enabled_ns;
	if (whole_ns == 0)
		return value_absent(QUALITY_TOO_FEW);
	return value_measured(fmin(100, 100 * running_ns / whole_ns));
}
