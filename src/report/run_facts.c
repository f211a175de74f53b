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

static void evaluate(struct page_facts *facts, struct evaluator *evaluator,
		     const struct counts *counts, enum quality elapsed)
{
	struct page_metric *metric = facts->metrics;

	evaluator_select(evaluator, counts);
	metric++->value = (struct value){ counts->seconds, elapsed };
	for (size_t i = 0; i < ARRAY_LENGTH(amounts); i++)
		metric++->value = counts->figures[amounts[i].figure];
	for (; metric != facts->metrics + facts->metric_count; metric++)
		metric->value = evaluator_column(evaluator, metric->column);
}

static struct value *divided(struct arena *arena, const struct value *values, size_t count,
			     size_t divisor)
{
	struct value *results = arena_alloc(arena, count * sizeof(*results));

	for (size_t i = 0; i < count; i++)
		results[i] =
			(struct value){ values[i].number / (double)divisor, values[i].quality };
	return results;
}

/* Amounts are for one run, so that reports of different numbers of runs can be compared. */
static struct counts average_run(const struct run_input *input, struct counts sum,
				 struct arena *arena)
{
	const size_t runs = input->run_count;
	struct value *figures = divided(arena, sum.figures, FIGURE_COUNT, runs);

	/* A gauge is that of the last run in which it is best known. */
	for (enum figure i = 0; i < FIGURE_COUNT; i++)
		for (size_t run = 0; run < runs; run++)
			if (figure_info(i)->over_time == OVER_TIME_LAST &&
			    input->runs[run].task.figures[i].quality <= figures[i].quality)
				figures[i] = input->runs[run].task.figures[i];
	sum.figures = figures;
	sum.quantities = divided(arena, sum.quantities, model_quantity_count(input->model), runs);
	sum.measured_seconds.number /= (double)runs;
	sum.seconds /= (double)runs;
	return sum;
}

void page_facts_make(struct page_facts *facts, const struct run_input *input)
{
	struct normalizer *normalizer = normalizer_new(input->model, input->plan);
	struct evaluator *evaluator = evaluator_new(input->model);
	struct aggregate *totals = aggregate_new(input->model);
	struct arena arena = { 0 };
	struct value elapsed = value_measured(0);

	*facts = (struct page_facts){ 0 };
	list_metrics(facts, input->model);
	for (const struct counted_run *run = input->runs; run != input->runs + input->run_count;
	     run++) {
		const double seconds = value_known(run->seconds) ? run->seconds.number : 0;
		const struct counts counts =
			normalizer_read(normalizer, &run->task, seconds, &arena);

		aggregate_add(totals, &counts);
		elapsed.number += seconds;
		elapsed.quality = quality_worst(elapsed.quality, run->seconds.quality);
		evaluate(facts, evaluator, &counts, run->seconds.quality);
		for (size_t i = 0; i < facts->metric_count; i++)
			if (value_known(facts->metrics[i].value))
				stats_add(&facts->metrics[i].stats, facts->metrics[i].value.number);
	}

	const struct counts average =
		average_run(input, aggregate_result(totals, elapsed.number), &arena);

	evaluate(facts, evaluator, &average, elapsed.quality);
	diagnosis_make(&facts->diagnosis, evaluator, evaluator_judge(evaluator));
	arena_free(&arena);
	aggregate_free(totals);
	evaluator_free(evaluator);
	normalizer_free(normalizer);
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
