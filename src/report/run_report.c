/* Builds the report of stat and explain, from the metrics of each run and of the average run.
 * diff reads its JSON back, so no key may be removed or change its meaning. */
#include "stalltop/report/run_report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/metric/event_choice.h"
#include "stalltop/metric/stats.h"
#include "stalltop/report/diagnosis_report.h"
#include "stalltop/report/imported_report.h"
#include "stalltop/report/script_format.h"
#include "stalltop/view/view.h"

#define COMMA ", "

/* The first metrics are plain amounts, which no column describes. */
enum run_amount {
	RUN_ELAPSED,
	RUN_CPU,
	RUN_SYS,
	RUN_FAULTS,
	RUN_SWITCHES,
	RUN_MIGRATIONS,
	RUN_AMOUNT_COUNT
};

struct run_metric {
	const char *key;	     /* In JSON. */
	const struct column *column; /* NULL for a plain amount. */
	struct value value;	     /* Of the average run. */
	struct stats stats;	     /* Over the runs that have a value. */
};

struct run_facts {
	struct run_metric *listed;
	size_t listed_count;
	struct diagnosis diagnosis;
	const char *quota_cgroup, *competing_programs, *top_syscall,
		*fault_kind; /* Any may be NULL. */
	const struct key_columns *key;
};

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

static void list_metrics(struct run_facts *facts, const struct metrics *metrics,
			 struct arena *arena)
{
	const struct column *column;

	for (size_t i = 0; i < RUN_AMOUNT_COUNT; i++)
		ARRAY_PUSH(facts->listed, facts->listed_count)->key = amounts[i].key;
	for (size_t i = 0; (column = catalog_column(metrics_catalog(metrics), i)); i++) {
		struct run_metric metric = { .key = column->id, .column = column };
		struct needs needs = { 0 };

		if (column->field != FIELD_NONE)
			continue;
		metrics_column_needs(metrics, column, &needs);
		if (needs.figures & ~figures_with(OF_RUN))
			continue;
		/* If a user's column has the name of a plain amount, the amount keeps the key. */
		for (size_t amount = 0; amount < RUN_AMOUNT_COUNT; amount++)
			if (strcmp(amounts[amount].key, column->id) == 0)
				metric.key = script_format_spare_key(metrics, column, arena);
		*ARRAY_PUSH(facts->listed, facts->listed_count) = metric;
	}
}

static void evaluate(struct run_facts *facts, const struct frame *frame,
		     const struct frame_row *row, enum quality elapsed)
{
	struct run_metric *listed = facts->listed;

	listed[RUN_ELAPSED].value = (struct value){ row->counts.seconds, elapsed };
	for (size_t i = RUN_ELAPSED + 1; i < facts->listed_count; i++)
		listed[i].value = i < RUN_AMOUNT_COUNT ? row->counts.figures[amounts[i].figure]
						       : frame_value(frame, row, listed[i].column);
}

static void evaluate_runs(struct run_facts *facts, const struct run_input *input)
{
	struct frame *frame =
		frame_of_runs(input->metrics, input->plan, input->runs, input->run_count);
	const struct frame_row *average = frame->groups.list;
	enum quality elapsed = QUALITY_MEASURED;

	for (size_t run = 0; run < input->run_count; run++) {
		elapsed = quality_worst(elapsed, input->runs[run].seconds.quality);
		evaluate(facts, frame, &frame->tasks.list[run], input->runs[run].seconds.quality);
		for (size_t i = 0; i < facts->listed_count; i++)
			if (value_known(facts->listed[i].value))
				stats_add(&facts->listed[i].stats, facts->listed[i].value.number);
	}
	evaluate(facts, frame, average, elapsed);
	frame_diagnose(frame, average, &facts->diagnosis);
	facts->top_syscall = counts_attribute(&average->counts, ATTRIBUTE_TOP_SYSCALL);
	facts->fault_kind = counts_attribute(&average->counts, ATTRIBUTE_FAULT_KIND);
	facts->quota_cgroup = counts_attribute(&average->counts, ATTRIBUTE_QUOTA_CGROUP);
	if (facts->diagnosis.limited_by.limit == LIMIT_CPUS)
		facts->competing_programs =
			counts_attribute(&average->counts, ATTRIBUTE_COMPETING_PROGRAMS);
	frame_free(frame);
}

/* The value is absent if the column needs a figure that only the live table has. */
static const struct run_metric *metric_of(const struct run_facts *facts,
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

static void add_setting(struct report *report, const struct run_input *input)
{
	const struct machine *machine = metrics_machine(input->metrics);
	const struct plan *plan = input->plan;
	const bool hardware = plan->counters == COUNTERS_HARDWARE;

	report_text(report, "origin", NULL, input->origin);
	report_text(report, "subject", "Subject", input->subject);
	report_data(report, "runs", value_measured((double)input->run_count));
	report_flag(report, "attached", NULL, input->attached);
	report_flag(report, "failed", NULL, input->failed);

	struct report *line = report_line(report, "machine", "Machine");

	report_text(line, "hostname", COMMA, report_nonempty(machine->hostname));
	report_text(line, "cpu", COMMA, report_nonempty(machine->cpu_name));
	report_text(line, "core", COMMA, metrics_core_name(input->metrics, 0));
	report_integer(line, "cpus", NULL, machine->cpu_count, machine->cpu_count > 0);
	report_text(line, "kernel", NULL, report_nonempty(machine->kernel));

	line = report_line(report, NULL, "Counters");
	report_text(line, "counters", "", counters_name(plan->counters));
	report_show(report_flag(line, "kernel_mode", COMMA, plan->kernel_mode), "%s",
		    plan->kernel_mode ? "user+kernel" : "user mode only");
	report_text(line, NULL, ": ", hardware ? NULL : report_nonempty(plan->reason));
	report_text(line, "backend_basis", NULL, metrics_backend_basis(input->metrics, plan));
}

static void add_stats(struct report *object, const struct stats *stats)
{
	report_data(object, "mean", value_measured(stats->mean))->precise = true;
	report_data(object, "stddev", value_measured(stats->deviation))->precise = true;
	report_data(object, "min", value_measured(stats->min))->precise = true;
	report_data(object, "max", value_measured(stats->max))->precise = true;
	report_data(object, "n", value_measured((double)stats->count));
}

/* Scripts get every metric. People get the few that the lines below pick out. */
static void add_all_metrics(struct report *report, const struct run_facts *facts)
{
	struct report *metrics = report_object(report, "metrics");
	struct report *qualities = report_object(report, "quality");
	struct report *spreads = report_object(report, "spread");

	for (size_t i = 0; i < facts->listed_count; i++) {
		const struct run_metric *metric = &facts->listed[i];
		const bool known = value_known(metric->value);
		const bool flag = metric->column && metric->column->type == COLUMN_FLAG;
		const char *key = metric->key;

		if (flag && known)
			report_flag(metrics, key, NULL, metric->value.number != 0);
		else
			report_data(metrics, key, metric->value)->precise = true;
		report_quality(qualities, key, metric->value.quality);
		if (known && !flag && metric->stats.count > 1)
			add_stats(report_object(spreads, key), &metric->stats);
	}
	report_quality(qualities, "verdict", facts->diagnosis.verdict_result.quality);
	report_quality(qualities, "limited_by", facts->diagnosis.limited_by.quality);
}

static struct report *add_metric(struct report *line, const struct run_metric *metric,
				 const char *unit)
{
	return report_metric(line, NULL, COMMA, metric->value,
			     metric->column ? metric->column->format : FORMAT_COUNT, unit);
}

static void add_count(struct report *line, const struct run_metric *metric, const char *singular,
		      const char *plural)
{
	/* A mean of runs below 0.95 is printed with a decimal. */
	add_metric(line, metric,
		   metric->value.number >= 0.95 && metric->value.number < 1.5 ? singular : plural);
}

static void add_deviation(struct report *line, const struct stats *stats)
{
	if (stats->count > 1 && stats->mean > 0)
		report_words(line, " ", "%s%.1f%%", text_locale_is_utf8() ? "±" : "+-",
			     100 * stats->deviation / stats->mean);
}

static struct report *add_seconds_line(struct report *report, const char *label,
				       const struct run_metric *metric)
{
	struct report *line = report_line(report, NULL, label);
	const struct value seconds = report_unmarked(metric->value);

	if (value_known(seconds)) {
		report_number(line, NULL, "", seconds, seconds.number < 0.1 ? 4 : 3, " s");
		add_deviation(line, &metric->stats);
	} else {
		report_words(line, "", "unknown");
	}
	return line;
}

static void add_times(struct report *report, const struct run_facts *facts)
{
	const struct run_metric *elapsed = &facts->listed[RUN_ELAPSED];
	struct report *line = add_seconds_line(report, "Elapsed", elapsed);

	if (elapsed->stats.count > 1)
		report_words(line, COMMA, "the mean of %zu runs from %.3f to %.3f s",
			     elapsed->stats.count, elapsed->stats.min, elapsed->stats.max);

	line = add_seconds_line(report, "CPU", &facts->listed[RUN_CPU]);
	add_metric(line, metric_of(facts, facts->key->cpu_pct), "% of a CPU");
	report_number(line, NULL, COMMA, report_unmarked(facts->listed[RUN_SYS].value), 3,
		      " s in the kernel");

	line = report_line(report, NULL, "Events");
	add_count(line, &facts->listed[RUN_FAULTS], " page fault", " page faults");
	add_count(line, &facts->listed[RUN_SWITCHES], " context switch", " context switches");
	add_count(line, &facts->listed[RUN_MIGRATIONS], " migration", " migrations");

	/* The waits of many threads add up to far more than 100%, which reads better as a time. */
	struct value waited = metric_of(facts, facts->key->runq_pct)->value;

	waited.number *= elapsed->value.number / 100;
	report_number(line, NULL, COMMA, waited, 3, " s waiting for a CPU");
}

static void add_ipc(struct report *report, const struct run_facts *facts,
		    const struct metrics *metrics, bool imported)
{
	const struct run_metric *ipc = metric_of(facts, facts->key->ipc);
	const bool low = value_or_zero(metric_of(facts, facts->key->low_ipc)->value) != 0;
	struct report *line = report_line(report, NULL, "IPC");
	const struct value threshold = metrics_constant(metrics, TERM_IPC_THRESHOLD);
	struct run_metric printed = *ipc;

	/* A low IPC must not be rounded up to the threshold. */
	if (low && value_known(threshold))
		printed.value.number = fmin(ipc->value.number, fmax(threshold.number - 0.01, 0));

	struct report *number = add_metric(line, &printed, low ? " (low)" : "");

	if (value_known(ipc->value))
		add_deviation(line, &ipc->stats);
	else if (imported && ipc->value.quality == QUALITY_UNSUPPORTED)
		report_show(number, "unknown");
	else
		report_show(number, "unknown (%s)", quality_label(ipc->value.quality));
	add_metric(line, metric_of(facts, facts->key->instructions), " instructions");
	add_metric(line, metric_of(facts, facts->key->cycles), " cycles");
	add_metric(line, metric_of(facts, facts->key->ghz), " GHz");
}

static void add_estimate(struct report *report, const struct run_facts *facts)
{
	const struct value low = metric_of(facts, facts->key->est_memory_pct)->value;
	const struct value high = metric_of(facts, facts->key->est_memory_high_pct)->value;
	const struct run_metric *data = metric_of(facts, facts->key->est_data_bytes);
	const bool counted = value_known(metric_of(facts, facts->key->backend_pct)->value) &&
			     value_known(metric_of(facts, facts->key->llc_mpki)->value);

	if (!value_known(low) || !value_known(high) || counted)
		return;

	struct report *line = report_line(report, NULL, "Estimate");

	report_number(line, NULL, "", low, 0, "%");
	if (round(high.number) > round(low.number))
		report_number(line, NULL, " to ", high, 0, "%");
	report_words(line, " ", "of CPU time stalled on cache misses");
	/* A smaller size says nothing, and would be printed without a unit. */
	if (value_or_zero(data->value) >= KIB)
		add_metric(line, data, " of data");
}

static void add_next_step(struct report *section, const struct next_step *step)
{
	struct report *object = report_object(section, "next_step");

	report_text(object, "text", "Next", step->text);
	report_text(object, "command", REPORT_CONTINUED, step->command)->verbatim = true;
}

static void add_verdict(struct report *section, const struct diagnosis *diagnosis,
			const struct import_gaps *gaps)
{
	const struct verdict_result *verdict_result = &diagnosis->verdict_result;
	const struct cell cell = { .value.quality = verdict_result->quality,
				   .verdict = verdict_result->verdict,
				   .undecided = verdict_result->undecided };
	char buffer[CELL_TEXT_SIZE];
	const char *label = cell_format(&(struct column){ .type = COLUMN_VERDICT }, &cell, buffer);

	report_show(
		report_text(section, "verdict", "Verdict", cell.verdict ? cell.verdict->id : NULL),
		"%s", cell.verdict || cell.undecided ? label : "none");
	report_text(section, "diagnosis", REPORT_CONTINUED,
		    cell.verdict || !gaps ? diagnosis->sentence : gaps->why_no_verdict);
	if (gaps)
		add_next_step(section, &gaps->next_step);
}

static void add_limit(struct report *section, const struct run_facts *facts)
{
	const enum limit limit = facts->diagnosis.limited_by.limit;
	struct report *id = report_text(section, "limited_by", "Limit", limit_info(limit)->id);

	section->hidden = limit == LIMIT_NONE;
	if (limit != LIMIT_NONE)
		report_show(id, "%s",
			    limit_info(limit)->label + strspn(limit_info(limit)->label, " "));
	report_text(section, "limit_diagnosis", REPORT_CONTINUED, facts->diagnosis.limit_sentences);
	report_text(section, "quota_cgroup", NULL, facts->quota_cgroup);
	report_text(section, "competing_programs", NULL, facts->competing_programs);
}

static void add_group(struct report *object, const struct run_input *input, size_t index,
		      const char *separator)
{
	const struct group_plan *group = &input->plan->groups[index];
	const struct value share = run_counted_pct(input, index);

	object->hidden = !value_known(share);
	report_text(object, "set", separator, metrics_set_name(input->metrics, group->set));
	report_text(object, "core", NULL, metrics_core_name(input->metrics, group->core_type));
	report_flag(object, "always_on", NULL, group->always_on);

	struct report *events = report_array(object, "events");
	struct report *counted =
		report_number(object, "counted_pct", " ", share, share.number < 1, "%");

	for (size_t slot = 0; slot < group->count; slot++)
		report_text(events, REPORT_ITEM, NULL, group->events[slot].name);
	if (share.number == 0)
		report_show(counted, "never");
}

/* Whether an earlier group from `first` on has the same set and share, and so the same words. */
static bool repeats_a_group(const struct run_input *input, size_t first, size_t index)
{
	const struct group_plan *groups = input->plan->groups;
	const double share = round(run_counted_pct(input, index).number);

	for (size_t i = first; i < index; i++) {
		const struct value earlier = run_counted_pct(input, i);

		if (groups[i].set == groups[index].set && value_known(earlier) &&
		    round(earlier.number) == share)
			return true;
	}
	return false;
}

/* Adds a line for the groups from `first` on that have its core type. Returns the next group. */
static size_t add_counted_line(struct report *array, const struct run_input *input, size_t first)
{
	const struct plan *plan = input->plan;
	const unsigned core_type = plan->groups[first].core_type;
	const struct machine *machine = metrics_machine(input->metrics);
	const char *core = metrics_core_name(input->metrics, core_type);
	struct report *line = report_line(report_section(array, NULL, NULL), NULL, "Counted");
	size_t next = first;

	if (!core)
		core = report_nonempty(machine->core_types[core_type].pmu);
	if (core && machine->core_type_count > 1)
		report_words(line, "", "%s:", core);
	line->hidden = true;
	for (; next < plan->group_count && plan->groups[next].core_type == core_type; next++) {
		struct report *object = report_object(line, REPORT_ITEM);

		add_group(object, input, next, line->hidden ? " " : COMMA);
		object->hidden |= repeats_a_group(input, first, next);
		line->hidden &= object->hidden;
	}
	report_words(line, " ", "(each group's share of the run)");
	return next;
}

/* `gaps` is NULL for stalltop's own counts. */
static struct report *build(const struct run_input *input, const struct import_gaps *gaps)
{
	struct run_facts facts = { .key = catalog_key_columns(metrics_catalog(input->metrics)) };
	struct report *report = report_new();

	list_metrics(&facts, input->metrics, report->arena);
	evaluate_runs(&facts, input);
	add_setting(report, input);
	add_all_metrics(report, &facts);
	add_times(report, &facts);
	if (input->plan->counters == COUNTERS_HARDWARE)
		add_ipc(report, &facts, input->metrics, gaps != NULL);
	add_estimate(report, &facts);
	add_verdict(report_section(report, NULL, NULL), &facts.diagnosis, gaps);
	report_text(report, "top_syscall", NULL, facts.top_syscall);
	report_text(report, "fault_kind", NULL, facts.fault_kind);
	add_limit(report_section(report, NULL, NULL), &facts);
	diagnosis_report_time(report, &facts.diagnosis, ">");
	diagnosis_report_misses(report, &facts.diagnosis);
	diagnosis_report_advice(report, &facts.diagnosis);

	const bool throttled = facts.diagnosis.limited_by.limit == LIMIT_QUOTA;

	diagnosis_release(&facts.diagnosis);
	free(facts.listed);

	struct report *groups = report_array(report, "groups");

	groups->hidden = gaps != NULL;
	for (size_t i = 0; i < input->plan->group_count;)
		i = add_counted_line(groups, input, i);
	report_notes_hiding(report_section(report, NULL, "Notes"), "notes", REPORT_BULLET,
			    &input->notes, throttled ? note_is_on_quota : NULL);
	return report;
}

struct report *run_report(const struct run_input *input)
{
	return build(input, NULL);
}

struct report *imported_report(const struct run_input *input, const struct import_gaps *gaps)
{
	return build(input, gaps);
}
