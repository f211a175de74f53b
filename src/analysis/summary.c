#include "stalltop/analysis/summary.h"

#include <math.h>
#include <stdlib.h>

/* Less is lost in the coarseness of the kernel's total, which goes by ticks of 10 ms. */
#define UNATTRIBUTED_MIN_PCT 2
#define UNATTRIBUTED_MIN_SHARE 0.02
#define UNATTRIBUTED_MIN_SECONDS 0.03

/* What the sentence is made from: the CPUs in their view, and otherwise the tasks. Tasks outside
 * the filter have no counters, and those that have exited are no longer worth naming, unless they
 * are the command that was to be watched. */
struct survey {
	struct row_store *store;
	const struct row_source *sources;
	size_t count;
	const struct task_filter *filter;
	const struct key_columns *keys;
	double busy_pct; /* The least CPU that a task is blamed for. */
	const struct row_source *busiest;
	double busiest_pct;
	const struct row_source *culprit;
	const struct row_source *unjudged; /* The busiest without a verdict, if it is busy. */
};

static struct value column_of(const struct survey *survey, const struct row_source *source,
			      const struct column *column)
{
	evaluator_select(survey->store->evaluator, &source->counts);
	return evaluator_column(survey->store->evaluator, column);
}

static double cpu_pct_of(const struct survey *survey, const struct row_source *source)
{
	const struct task_sample *task = source->task;

	if (!task->ran || (task->exited && !task->launched) ||
	    (source->kind != ROW_CPU && !task_filter_matches(survey->filter, task)))
		return 0;

	return value_or_zero(column_of(survey, source, survey->keys->cpu_pct));
}

static bool is_estimated(const struct survey *survey)
{
	return survey->store->current.snapshot->plan->counters != COUNTERS_HARDWARE;
}

static struct value stalled_pct_of(const struct survey *survey, const struct row_source *source)
{
	return column_of(survey, source,
			 is_estimated(survey) ? survey->keys->est_stalled_cpu_pct
					      : survey->keys->stalled_cpu_pct);
}

static double waste_of(const struct survey *survey, const struct row_source *source)
{
	const struct value stalled = stalled_pct_of(survey, source);

	return value_known(stalled) ? stalled.number : cpu_pct_of(survey, source);
}

static void survey_task(struct survey *survey, const struct row_source *source)
{
	const struct verdict *verdict = source->verdicts.shown.verdict;
	const double cpu_pct = cpu_pct_of(survey, source);

	if (cpu_pct > survey->busiest_pct) {
		survey->busiest = source;
		survey->busiest_pct = cpu_pct;
	}
	if (cpu_pct < survey->busy_pct)
		return;
	if (!verdict && (!survey->unjudged || cpu_pct > cpu_pct_of(survey, survey->unjudged)))
		survey->unjudged = source;
	if (verdict && verdict->flagged &&
	    (!survey->culprit || waste_of(survey, source) > waste_of(survey, survey->culprit)))
		survey->culprit = source;
}

static void write_task(FILE *out, const struct row_source *source)
{
	fputs(source->task->name, out);
	if (source->kind == ROW_TASK)
		fprintf(out, " (%d)", (int)task_number(&source->task->id));
	else if (source->kind == ROW_SUM)
		fprintf(out, " (%u exited)", source->task->summed);
}

static void write_cpus(FILE *out, struct value pct)
{
	const char *mark = pct.quality == QUALITY_ESTIMATED ? "about " : "";

	if (pct.number < 99.5)
		fprintf(out, "%s%.0f%% of a CPU", mark, pct.number);
	else
		fprintf(out, "%s%.1f CPUs", mark, pct.number / 100);
}

static void write_culprits(FILE *out, const struct survey *survey)
{
	const struct verdict *verdict = survey->culprit->verdicts.shown.verdict;
	struct value stalled = value_measured(0), used = value_measured(0);
	size_t count = 0;

	for (size_t i = 0; i < survey->count; i++) {
		const struct row_source *source = &survey->sources[i];

		if (source->verdicts.shown.verdict != verdict ||
		    cpu_pct_of(survey, source) < survey->busy_pct)
			continue;

		const struct value own = stalled_pct_of(survey, source);

		stalled.number += own.number;
		stalled.quality = quality_worst(stalled.quality, own.quality);
		used.number += cpu_pct_of(survey, source);
		count++;
	}
	write_task(out, survey->culprit);
	if (count > 1)
		fprintf(out, " and %zu more", count - 1);
	if (is_estimated(survey))
		fprintf(out, " probably wait%s for memory: ", count > 1 ? "" : "s");
	else
		fprintf(out, " %s: ", count > 1 ? verdict->plural : verdict->singular);
	write_cpus(out, value_known(stalled) ? stalled : used);
	if (is_estimated(survey))
		fputs(", by estimate.", out);
	else
		fputs(value_known(stalled) ? " spent waiting." : " in use.", out);
}

static void write_busiest(FILE *out, const struct survey *survey)
{
	write_task(out, survey->busiest);
	fprintf(out, " is busiest, at %.1f%%.", survey->busiest_pct);
}

/* Under a filter the sentence says nothing of the other tasks, which may be busy or stalled. */
static const char *scope_of(const struct survey *survey)
{
	return survey->store->view != VIEW_CPUS && task_filter_is_set(survey->filter)
		       ? " that is watched"
		       : "";
}

static void write_without_pmu(FILE *out, const struct survey *survey)
{
	const enum quality estimate =
		survey->busiest ? stalled_pct_of(survey, survey->busiest).quality : QUALITY_TOO_FEW;

	if (survey->busiest)
		write_busiest(out, survey);
	else
		fprintf(out, "Nothing%s is running.", scope_of(survey));
	if (estimate >= QUALITY_DENIED)
		fputs(" Stalls cannot be seen in this mode.", out);
	else if (estimate == QUALITY_ESTIMATED && !survey->unjudged)
		fputs(" Nothing seems to wait for memory.", out);
}

static void write_sentence(FILE *out, const struct survey *survey)
{
	if (survey->culprit) {
		write_culprits(out, survey);
	} else if (is_estimated(survey)) {
		write_without_pmu(out, survey);
	} else if (survey->unjudged) {
		write_task(out, survey->unjudged);
		fprintf(out, " is busy, but whether it stalls is unknown: %s.",
			quality_label(survey->unjudged->verdicts.shown.quality));
	} else if (survey->busiest && survey->busiest_pct >= survey->busy_pct) {
		fputs("Nothing busy is stalled. ", out);
		write_busiest(out, survey);
	} else {
		fprintf(out, "No %s%s is busy enough for its stalls to matter.",
			survey->store->view == VIEW_CPUS ? "CPU" : "task", scope_of(survey));
	}
}

static void describe(struct row_store *store, const struct task_filter *filter,
		     struct summary *summary)
{
	const bool cpus = store->view == VIEW_CPUS;
	struct survey survey = {
		.store = store,
		.sources = cpus ? store->groups.sources : store->current.sources,
		.count = cpus ? store->groups.count : store->current.count,
		.filter = filter,
		.keys = catalog_key_columns(model_catalog(store->model)),
		.busy_pct = fmax(model_constant(store->model, "busy_cpu_pct").number, 0.01),
	};
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	for (size_t i = 0; i < survey.count; i++)
		survey_task(&survey, &survey.sources[i]);
	write_sentence(out, &survey);
	fclose(out);
	summary->sentence = arena_strdup(&store->current.arena, text);
	summary->alarming = survey.culprit != NULL;
	if (survey.culprit)
		summary->culprit = survey.culprit->task->id;
	free(text);
}

static const char *likely_gap(const struct snapshot *snapshot)
{
	if (snapshot->engine == ENGINE_BPF)
		return ", such as interrupts and tasks that are out of sight.";
	return snapshot->system.partial ? ", such as tasks that are out of sight or short-lived."
					: ". --engine bpf sees short-lived processes.";
}

/* Under a filter the rows are not meant to add up to the machine, and CPUs always do. */
static void describe_gaps(struct row_store *store, const struct task_filter *filter,
			  struct summary *summary)
{
	const struct value missing = summary->unattributed_cpu_pct;
	char *text;
	size_t length;

	if (store->view == VIEW_CPUS && task_filter_is_set(filter))
		summary->unheeded = "CPUs are counted whole, whatever the filter on tasks.";
	if (store->view == VIEW_CPUS || task_filter_is_set(filter) || !value_known(missing) ||
	    missing.number < UNATTRIBUTED_MIN_PCT ||
	    missing.number < UNATTRIBUTED_MIN_SHARE * summary->cpu_pct.number ||
	    missing.number / 100 * store->current.asleep.seconds < UNATTRIBUTED_MIN_SECONDS)
		return;

	FILE *out = xopen_memstream(&text, &length);

	fputs("In no row: ", out);
	write_cpus(out, missing);
	fputs(likely_gap(store->current.snapshot), out);
	fclose(out);
	summary->unattributed = arena_strdup(&store->current.arena, text);
	free(text);
}

static struct counts sum_of(struct aggregate *totals, const struct counts *asleep,
			    const struct row_source *sources, size_t count)
{
	aggregate_clear(totals);
	/* With it, a sum of no tasks is zero where the plan can count, and absent where not. */
	aggregate_add(totals, asleep);
	for (size_t i = 0; i < count; i++)
		if (sources[i].task->ran)
			aggregate_add_rates(totals, &sources[i].counts, asleep->seconds);
	return aggregate_result(totals, asleep->seconds);
}

static struct value times(struct value value, double factor)
{
	return (struct value){ value.number * factor, value.quality };
}

static struct overhead overhead_of(const struct cost *cost, double seconds)
{
	return (struct overhead){
		.cpu_pct = times(cost->cpu_seconds, 100 / seconds),
		.cpu_ms = times(cost->cpu_seconds, 1000),
		.resident_bytes = cost->resident_bytes,
		.instrumented_switches_per_s = times(cost->instrumented_switches, 1 / seconds),
	};
}

static struct value stalled_cpus_of(struct row_store *store, const struct key_columns *keys)
{
	const struct survey survey = { .store = store, .keys = keys };
	struct value sum = value_absent(QUALITY_TOO_FEW);

	for (size_t i = 0; i < store->current.count; i++) {
		const struct row_source *source = &store->current.sources[i];
		const struct value own = source->task->ran ? stalled_pct_of(&survey, source)
							   : value_absent(QUALITY_TOO_FEW);

		if (!value_known(own))
			continue;
		sum.number += own.number / 100;
		sum.quality =
			value_known(sum) ? quality_worst(sum.quality, own.quality) : own.quality;
	}
	return sum;
}

struct summary summary_compute(struct row_store *store, const struct task_filter *filter)
{
	const struct key_columns *keys = catalog_key_columns(model_catalog(store->model));
	const struct snapshot *snapshot = store->current.snapshot;
	const double seconds = (double)snapshot->interval_ns / 1e9;
	const struct value busy = snapshot->system.busy_seconds;
	struct aggregate *totals = aggregate_new(store->model);
	struct summary summary = {
		.cpu_pct = times(busy, 100 / seconds),
		.stalled_cpus = stalled_cpus_of(store, keys),
		.monitor = overhead_of(&snapshot->cost, seconds),
	};
	const struct counts *asleep = &store->current.asleep;
	struct counts counts = sum_of(totals, asleep, store->current.sources, store->current.count);

	evaluator_select(store->evaluator, &counts);

	const struct value attributed = evaluator_column(store->evaluator, keys->cpu_pct);

	/* The kernel samples the machine's total by ticks, and misses some. The tasks' time is
	 * exact. */
	if (value_known(attributed))
		summary.cpu_pct.number = fmax(summary.cpu_pct.number, attributed.number);
	/* Nor are they all read at one instant, so a full machine can seem more than full. */
	if (snapshot->system.cpu_count > 0)
		summary.cpu_pct.number =
			fmin(summary.cpu_pct.number, 100.0 * snapshot->system.cpu_count);
	summary.unattributed_cpu_pct = (struct value){
		fmax(summary.cpu_pct.number - attributed.number, 0),
		quality_worst(busy.quality, attributed.quality),
	};
	/* The CPUs' counters may have taken the place of the tasks'. */
	if (store->view == VIEW_CPUS) {
		counts = sum_of(totals, asleep, store->groups.sources, store->groups.count);
		evaluator_select(store->evaluator, &counts);
	}
	summary.ipc = evaluator_column(store->evaluator, keys->ipc);
	summary.backend_pct = evaluator_column(store->evaluator, keys->backend_pct);
	summary.ghz = evaluator_column(store->evaluator, keys->ghz);
	aggregate_free(totals);
	describe(store, filter, &summary);
	describe_gaps(store, filter, &summary);
	return summary;
}
