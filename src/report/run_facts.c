#include "run_facts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The first metrics: elapsed time, and then these. */
static const struct amount {
	const char *id;
	enum figure figure;
} amounts[] = {
	{ "cpu_s", FIGURE_CPU_SECONDS },     { "sys_s", FIGURE_SYS_SECONDS },
	{ "faults", FIGURE_FAULTS },	     { "switches", FIGURE_SWITCHES },
	{ "migrations", FIGURE_MIGRATIONS },
};

static void list_metrics(struct page_facts *facts, const struct model *model)
{
	const struct column *column;

	ARRAY_PUSH(facts->metrics, facts->metric_count)->id = "elapsed_s";
	for (size_t i = 0; i < ARRAY_LENGTH(amounts); i++)
		ARRAY_PUSH(facts->metrics, facts->metric_count)->id = amounts[i].id;
	for (size_t i = 0; (column = catalog_column(model_catalog(model), i)); i++) {
		struct needs needs = { 0 };

		if (column->field != FIELD_NONE)
			continue;
		model_column_needs(model, column, &needs);
		if (!(needs.figures & ~figures_with(OF_RUN)))
			*ARRAY_PUSH(facts->metrics, facts->metric_count) =
				(struct page_metric){ .id = column->id, .column = column };
	}
}

static void evaluate(struct page_facts *facts, const struct frame *frame,
		     const struct frame_row *row, enum quality elapsed)
{
	struct page_metric *metric = facts->metrics;

	metric++->value = (struct value){ row->counts.seconds, elapsed };
	for (size_t i = 0; i < ARRAY_LENGTH(amounts); i++)
		metric++->value = row->counts.figures[amounts[i].figure];
	for (; metric != facts->metrics + facts->metric_count; metric++)
		metric->value = frame_value(frame, row, metric->column);
}

void page_facts_make(struct page_facts *facts, const struct run_input *input)
{
	struct frame *frame =
		frame_of_runs(input->model, input->plan, input->runs, input->run_count);
	const struct frame_row *average = frame->groups.list;
	enum quality elapsed = QUALITY_MEASURED;

	*facts = (struct page_facts){ 0 };
	list_metrics(facts, input->model);
	for (size_t run = 0; run < input->run_count; run++) {
		elapsed = quality_worst(elapsed, input->runs[run].seconds.quality);
		evaluate(facts, frame, &frame->tasks.list[run], input->runs[run].seconds.quality);
		for (size_t i = 0; i < facts->metric_count; i++)
			if (value_known(facts->metrics[i].value))
				stats_add(&facts->metrics[i].stats, facts->metrics[i].value.number);
	}
	evaluate(facts, frame, average, elapsed);
	frame_diagnose(frame, average, &facts->diagnosis);
	frame_free(frame);
}

void page_facts_release(struct page_facts *facts)
{
	diagnosis_release(&facts->diagnosis);
	free(facts->metrics);
}

const struct page_metric *page_metric(const struct page_facts *facts, const char *id)
{
	static const struct page_metric absent = { .value.quality = QUALITY_UNSUPPORTED };

	for (size_t i = 0; i < facts->metric_count; i++)
		if (strcmp(facts->metrics[i].id, id) == 0)
			return &facts->metrics[i];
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

			/* A group that takes turns is not even enabled between them. */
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
