/* Writes running totals in version 0.0.4 of Prometheus's text format. It writes no timestamps,
 * because the textfile collector rejects them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/analysis/waste.h"
#include "stalltop/base/clock.h"
#include "stalltop/export/output.h"
#include "stalltop/metric/event_choice.h"
#include "stalltop/report/script_format.h"

/* A name keeps its series for HOLD_SECONDS after it last used BUSY_SHARE of a CPU. That time
 * exceeds the usual windows of rate(), and limits series churn. */
#define BUSY_SHARE 0.01
#define HOLD_SECONDS 600

#define REST_NAME "other"
#define SECONDS_DECIMALS 6

/* Only the first verdicts have series of their own. The built-in ones are among them. */
#define MAX_VERDICTS 32

/* What is read from each task. The first few are columns, and then come its figures. */
enum exported_input {
	CYCLES,
	INSTRUCTIONS,
	BACKEND_CYCLES,
	LLC_ACCESSES,
	LLC_MISSES,
	COLUMN_INPUTS,
	CPU = COLUMN_INPUTS + FIGURE_CPU_SECONDS,
	SYS = COLUMN_INPUTS + FIGURE_SYS_SECONDS,
	RUNQ = COLUMN_INPUTS + FIGURE_RUNQ_SECONDS,
	THROTTLED = COLUMN_INPUTS + FIGURE_THROTTLED_SECONDS,
	FAULTS = COLUMN_INPUTS + FIGURE_FAULTS,
	SWITCHES = COLUMN_INPUTS + FIGURE_SWITCHES,
	EST_LOW = COLUMN_INPUTS + FIGURE_EST_MEMORY_SECONDS,
	EST_HIGH = COLUMN_INPUTS + FIGURE_EST_MEMORY_HIGH_SECONDS,
	JUDGED = COLUMN_INPUTS + FIGURE_COUNT,
	WASTED,
	INPUT_COUNT
};

/* The columns after the inputs are never read. They only make the source collect the figures. */
static const char *const column_ids[] = {
	[CYCLES] = "cycles",
	[INSTRUCTIONS] = "instructions",
	[BACKEND_CYCLES] = "backend_cycles",
	[LLC_ACCESSES] = "llc_accesses",
	[LLC_MISSES] = "llc_misses",
	"sys_pct",
	"runq_pct",
	"faults_per_s",
	"switches_per_s",
	"est_memory_pct",
	"est_memory_high_pct",
};

/* A counter grows only while its partner is known too. The two sides of a ratio name each other, so
 * they cover the same work however often either is missing. */
struct exported_counter {
	const char *name; /* Between "stalltop_" and "_total". */
	enum exported_input amount, partner;
	const char *help;
};

/* clang-format off */
static const struct exported_counter counters[] = {
	{ "cpu_seconds", CPU, CPU,
	  "Time on a CPU, whether working or stalled." },
	{ "system_cpu_seconds", SYS, SYS,
	  "The part of that time that was spent in the kernel." },
	{ "judged_cpu_seconds", JUDGED, JUDGED,
	  "The CPU time that has a verdict." },
	{ "wasted_cpu_seconds", WASTED, WASTED,
	  "The CPU time lost to its verdict. An estimate where the stalls cannot be counted." },
	{ "run_queue_seconds", RUNQ, RUNQ,
	  "Time spent ready to run but waiting for a CPU." },
	{ "throttled_seconds", THROTTLED, THROTTLED,
	  "The part of the run-queue time that was spent stopped by a CPU quota." },
	{ "page_faults", FAULTS, FAULTS,
	  "Page faults, minor and major." },
	{ "context_switches", SWITCHES, SWITCHES,
	  "Context switches, voluntary or not." },
	{ "cycles", CYCLES, INSTRUCTIONS,
	  "CPU cycles." },
	{ "instructions", INSTRUCTIONS, CYCLES,
	  "Instructions retired. Divide by stalltop_cycles_total." },
	{ "cycles_covered_cpu_seconds", CPU, CYCLES,
	  "The CPU time for which cycles are known." },
	{ "backend_stalled_cycles", BACKEND_CYCLES, CYCLES,
	  "Cycles' worth of slots stalled in the back end. Divide by stalltop_backend_covered_cycles_total." },
	{ "backend_covered_cycles", CYCLES, BACKEND_CYCLES,
	  "The cycles for which backend stalls are known." },
	{ "llc_misses", LLC_MISSES, INSTRUCTIONS,
	  "Last-level cache misses. Divide by stalltop_llc_covered_instructions_total." },
	{ "llc_covered_instructions", INSTRUCTIONS, LLC_MISSES,
	  "The instructions for which last-level cache misses are known." },
	{ "llc_accesses", LLC_ACCESSES, LLC_MISSES,
	  "Last-level cache accesses." },
	{ "llc_missed_accesses", LLC_MISSES, LLC_ACCESSES,
	  "The part of stalltop_llc_accesses_total that missed." },
	{ "memory_wait_estimated_seconds", EST_LOW, CPU,
	  "Without a PMU: the low end of an estimate of the CPU time stalled on cache misses." },
	{ "memory_wait_estimated_high_seconds", EST_HIGH, CPU,
	  "Without a PMU: the high end of that estimate." },
	{ "memory_wait_estimated_covered_cpu_seconds", CPU, EST_LOW,
	  "The CPU time for which there is an estimate." },
};
/* clang-format on */

/* What a task or a name adds in one interval, or the running totals of a series. */
struct named_amounts {
	/* A series owns both. The first is NULL if unknown, and is a path in the view of cgroups.
	 */
	const char *name;
	const char *cgroup; /* Only in the view of programs. */
	double cpu_seconds;
	double numbers[ARRAY_LENGTH(counters)]; /* 0 where not known. */
	bool known[ARRAY_LENGTH(counters)];
	double wasted_seconds[MAX_VERDICTS]; /* By the verdict's place in the catalog. */
	double limited_seconds[LIMIT_COUNT];
	double held_until; /* A series cannot be evicted until the exporter's clock is past this. */
};

/* No total ever falls: the series of an evicted name ends, and its past is not moved to the rest.
 */
struct exporter {
	struct consumer consumer;
	const struct query *query; /* Only its view and its interval matter. */
	const struct column *columns[ARRAY_LENGTH(column_ids)];
	struct named_amounts *series; /* Sorted by name. */
	size_t series_count, max_series;
	struct named_amounts rest; /* Of the names that have no series. */
	double clock_seconds;
	struct value unattributed_seconds;
	bool backend_estimated; /* This CPU has only a proxy for the event. */
};

static int find_columns(const struct column **columns, const struct catalog *catalog,
			struct error *err)
{
	for (size_t i = 0; i < ARRAY_LENGTH(column_ids); i++)
		if (!(columns[i] = catalog_find_column(catalog, column_ids[i], err)))
			return err->code;
	return 0;
}

int prometheus_choose_columns(struct query *query, const struct catalog *catalog, struct error *err)
{
	query->column_count = ARRAY_LENGTH(column_ids);
	return find_columns(query->columns, catalog, err);
}

static struct named_amounts labels_of(enum view_kind view, const struct frame_row *program)
{
	const char *cgroup = program->program.cgroup;

	if (view == VIEW_PROGRAMS)
		return (struct named_amounts){ .name = cgroup ? program->name : NULL,
					       .cgroup = cgroup };
	return (struct named_amounts){ .name = view == VIEW_CGROUPS ? cgroup : program->name };
}

/* A task without a verdict adds 0 to the judged time, so that the lack of one shows. */
static void read_waste(const struct frame *frame, const struct frame_row *program,
		       const struct frame_row *row, struct value *inputs,
		       struct named_amounts *amounts)
{
	const struct frame_row *judging = waste_judging_row(program, row);

	inputs[JUDGED] = judging ? inputs[CPU] : value_measured(0);
	inputs[WASTED] = judging ? waste_share(frame, judging) : value_absent(QUALITY_TOO_FEW);
	inputs[WASTED].number *= value_or_zero(inputs[CPU]);
	for (size_t i = 0; judging && i < MAX_VERDICTS; i++)
		if (catalog_verdict(metrics_catalog(frame->metrics), i) ==
		    judging->verdict_result.verdict)
			amounts->wasted_seconds[i] = fmax(value_or_zero(inputs[WASTED]), 0);
}

/* A light worker has the limit of its program. */
static enum limit limit_of(const struct frame_row *program, const struct frame_row *row)
{
	return row->counts.limited_by.limit ? row->counts.limited_by.limit
					    : program->counts.limited_by.limit;
}

/* It reads figures and not columns for the estimate, which a light task has only for sums. */
static struct named_amounts amounts_of(struct exporter *exporter, const struct frame *frame,
				       const struct frame_row *program, const struct frame_row *row)
{
	struct named_amounts result = labels_of(exporter->query->view, program);
	struct value inputs[INPUT_COUNT];

	for (size_t i = 0; i < COLUMN_INPUTS; i++)
		inputs[i] = frame_value(frame, row, exporter->columns[i]);
	memcpy(&inputs[COLUMN_INPUTS], row->counts.figures, FIGURE_COUNT * sizeof(*inputs));
	read_waste(frame, program, row, inputs, &result);
	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++) {
		const struct value amount = inputs[counters[i].amount];

		result.known[i] = value_known(amount) && value_known(inputs[counters[i].partner]);
		if (result.known[i] && amount.number > 0)
			result.numbers[i] = amount.number;
	}
	exporter->backend_estimated |= inputs[BACKEND_CYCLES].quality == QUALITY_ESTIMATED;
	result.cpu_seconds = value_or_zero(inputs[CPU]);
	result.limited_seconds[limit_of(program, row)] = result.cpu_seconds;
	return result;
}

static void add_amounts(struct named_amounts *sum, const struct named_amounts *more)
{
	sum->cpu_seconds += more->cpu_seconds;
	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++) {
		sum->numbers[i] += more->numbers[i];
		sum->known[i] |= more->known[i];
	}
	for (size_t i = 0; i < MAX_VERDICTS; i++)
		sum->wasted_seconds[i] += more->wasted_seconds[i];
	for (size_t i = 0; i < LIMIT_COUNT; i++)
		sum->limited_seconds[i] += more->limited_seconds[i];
}

static int compare_names(const void *a, const void *b)
{
	const struct named_amounts *first = a, *second = b;

	if (!first->name || !second->name)
		return !first->name - !second->name;

	const int order = strcmp(first->name, second->name);

	return order != 0 || !first->cgroup ? order : strcmp(first->cgroup, second->cgroup);
}

static int compare_busiest_first(const void *a, const void *b)
{
	const struct named_amounts *first = a, *second = b;
	const int order = COMPARE(second->cpu_seconds, first->cpu_seconds);

	return order != 0 ? order : compare_names(a, b);
}

/* Returns what each name adds, for the caller to free. It reads the tasks even in the view of
 * cgroups, because the row of a cgroup includes the cgroups below it. */
static struct named_amounts *sum_by_name(struct exporter *exporter, const struct frame *frame,
					 size_t *count)
{
	struct named_amounts *list = NULL;
	size_t task_count = 0;

	for (size_t i = 0; i < frame->programs.count; i++) {
		const struct frame_row *program = &frame->programs.list[i];
		const struct frame_rows members = program->program.members;

		for (size_t j = 0; j < members.count; j++)
			if (members.list[j].ran)
				*ARRAY_PUSH(list, task_count) =
					amounts_of(exporter, frame, program, &members.list[j]);
	}
	ARRAY_SORT(list, task_count, compare_names);
	*count = 0;
	for (size_t i = 0; i < task_count; i++) {
		if (*count > 0 && compare_names(&list[*count - 1], &list[i]) == 0)
			add_amounts(&list[*count - 1], &list[i]);
		else
			list[(*count)++] = list[i];
	}
	return list;
}

static struct named_amounts *find_series(struct exporter *exporter, const struct named_amounts *key)
{
	if (!key->name)
		return &exporter->rest;
	return exporter->series_count == 0 ? NULL
					   : bsearch(key, exporter->series, exporter->series_count,
						     sizeof(*key), compare_names);
}

/* Returns a new series for the name, or else the rest. At the limit, a busy name evicts the series
 * that has been idle longest. Leaves the series unsorted. */
static struct named_amounts *add_series(struct exporter *exporter, const struct named_amounts *key,
					bool busy)
{
	struct named_amounts *place = NULL;

	if (exporter->series_count < exporter->max_series)
		place = ARRAY_PUSH(exporter->series, exporter->series_count);
	else if (busy)
		for (size_t i = 0; i < exporter->series_count; i++)
			if (exporter->series[i].held_until <
			    (place ? place->held_until : exporter->clock_seconds))
				place = &exporter->series[i];
	if (!place)
		return &exporter->rest;
	free((char *)place->name);
	free((char *)place->cgroup);
	*place = (struct named_amounts){ .name = xstrdup(key->name),
					 .cgroup = key->cgroup ? xstrdup(key->cgroup) : NULL };
	return place;
}

static void add_to_series(const struct exporter *exporter, struct named_amounts *series,
			  const struct named_amounts *amounts, double busy_seconds)
{
	add_amounts(series, amounts);
	if (amounts->cpu_seconds >= busy_seconds)
		series->held_until = exporter->clock_seconds + HOLD_SECONDS;
}

static void add_interval(struct exporter *exporter, const struct frame *frame)
{
	const double seconds = ns_to_seconds(frame->snapshot->interval_ns);
	const double busy_seconds = BUSY_SHARE * seconds;
	const struct value gap_pct = frame->summary.unattributed_cpu_pct;
	size_t count, unplaced = 0;
	struct named_amounts *list = sum_by_name(exporter, frame, &count);

	exporter->clock_seconds += seconds;
	if (value_known(gap_pct))
		exporter->unattributed_seconds = value_measured(
			exporter->unattributed_seconds.number + gap_pct.number / 100 * seconds);
	/* Names that have a series go first, so that none is evicted while it is busy. */
	for (size_t i = 0; i < count; i++) {
		struct named_amounts *series = find_series(exporter, &list[i]);

		if (series)
			add_to_series(exporter, series, &list[i], busy_seconds);
		else
			list[unplaced++] = list[i];
	}
	ARRAY_SORT(list, unplaced, compare_busiest_first);
	for (size_t i = 0; i < unplaced; i++) {
		const bool busy = list[i].cpu_seconds >= busy_seconds;

		add_to_series(exporter, add_series(exporter, &list[i], busy), &list[i],
			      busy_seconds);
	}
	if (unplaced > 0)
		ARRAY_SORT(exporter->series, exporter->series_count, compare_names);
	free(list);
}

static void write_label(FILE *out, const char *name, const char *value, const char *suffix)
{
	fprintf(out, "%s=\"", name);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			fputc('\\', out);
		fputc(*value == '\n' ? 'n' : *value, out);
	}
	fprintf(out, "%s\"", suffix);
}

static void write_heading(FILE *out, const char *metric, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", metric, help, metric, type);
}

/* Real names such as "other" and "other_" get one more underscore, to keep them apart from the
 * rest. */
static bool resembles_rest(const char *name)
{
	const size_t length = strlen(REST_NAME);

	return strncmp(name, REST_NAME, length) == 0 &&
	       name[length + strspn(name + length, "_")] == '\0';
}

/* Writes the amount and ends the line. An amount that would round to 0 keeps its significant
 * digits. */
static void write_amount(FILE *out, double amount, int decimals)
{
	char text[NUMBER_TEXT_SIZE];

	if (amount > 0 && amount < pow(10, -decimals))
		fprintf(out, " %s\n", script_format_number(amount, text));
	else
		fprintf(out, " %.*f\n", decimals, amount);
}

/* A counter whose heading is written with its first series. */
struct counter_writer {
	FILE *out;
	enum view_kind view;
	const char *name, *help;
	bool headed;
};

/* `label` is one more besides those of the series, or NULL. */
static void write_series(struct counter_writer *writer, const struct named_amounts *series,
			 const char *label, const char *value, double amount)
{
	FILE *out = writer->out;
	char *metric = xasprintf("stalltop_%s_total", writer->name);

	if (!writer->headed)
		write_heading(out, metric, "counter", writer->help);
	writer->headed = true;
	fprintf(out, "%s{", metric);
	if (label) {
		write_label(out, label, value, "");
		fputc(',', out);
	}
	write_label(out, writer->view == VIEW_CGROUPS ? "cgroup" : "name",
		    series->name ? series->name : REST_NAME,
		    series->name && resembles_rest(series->name) ? "_" : "");
	if (writer->view == VIEW_PROGRAMS) {
		fputc(',', out);
		write_label(out, "cgroup", series->name ? series->cgroup : REST_NAME, "");
	}
	fputc('}', out);
	write_amount(out, amount, strstr(metric, "_seconds_") ? SECONDS_DECIMALS : 0);
	free(metric);
}

/* Returns the rest after the last series, and then NULL. */
static const struct named_amounts *series_at(const struct exporter *exporter, size_t index)
{
	if (index == exporter->series_count)
		return &exporter->rest;
	return index < exporter->series_count ? &exporter->series[index] : NULL;
}

static void write_counter(FILE *out, const struct exporter *exporter, size_t index)
{
	struct counter_writer writer = { out, exporter->query->view, counters[index].name,
					 counters[index].help, false };
	const struct named_amounts *series;

	for (size_t i = 0; (series = series_at(exporter, i)); i++)
		if (series->known[index])
			write_series(&writer, series, NULL, NULL, series->numbers[index]);
}

/* A name has a series only for the verdicts and the limits that it has had. */
static void write_causes(FILE *out, const struct exporter *exporter, const struct catalog *catalog)
{
	struct counter_writer wasted = { out, exporter->query->view, "verdict_wasted_cpu_seconds",
					 "The wasted CPU time, by the verdict that it was lost to.",
					 false };
	struct counter_writer limited = {
		out, exporter->query->view, "limited_cpu_seconds",
		"The CPU time used while a quota or too few CPUs held it back.", false
	};
	const struct named_amounts *series;

	for (size_t i = 0; (series = series_at(exporter, i)); i++)
		for (size_t verdict = 0; verdict < MAX_VERDICTS; verdict++)
			if (series->wasted_seconds[verdict] > 0)
				write_series(&wasted, series, "verdict",
					     catalog_verdict(catalog, verdict)->id,
					     series->wasted_seconds[verdict]);
	for (size_t i = 0; (series = series_at(exporter, i)); i++)
		for (enum limit limit = LIMIT_QUOTA; limit < LIMIT_COUNT; limit++)
			if (series->limited_seconds[limit] > 0)
				write_series(&limited, series, "limited_by", limit_info(limit)->id,
					     series->limited_seconds[limit]);
}

static void write_info(FILE *out, const struct exporter *exporter, const struct frame *frame)
{
	const struct plan *plan = frame->snapshot->plan;
	const char *const labels[][2] = {
		{ "counters", counters_name(plan->counters) },
		{ "engine", engine_name(frame->snapshot->engine) },
		{ "kernel_mode", plan->kernel_mode ? "true" : "false" },
		{ "backend_basis", metrics_backend_basis(frame->metrics, plan) },
		{ "backend_estimated", exporter->backend_estimated ? "true" : NULL },
		{ "cpu_model", metrics_machine(frame->metrics)->cpu_name },
		{ "version", PACKAGE_VERSION },
	};

	write_heading(out, "stalltop_info", "gauge", "How stalltop counts. Always 1.");
	fprintf(out, "stalltop_info{view=\"%s\"", view_kind_name(exporter->query->view));
	for (size_t i = 0; i < ARRAY_LENGTH(labels); i++) {
		if (!labels[i][1] || !labels[i][1][0])
			continue;
		fputc(',', out);
		write_label(out, labels[i][0], labels[i][1], "");
	}
	fputs("} 1\n", out);
}

/* The label lets one stalltop for each view write into the same folder. */
static void write_overall(FILE *out, const struct query *query, const char *metric, double amount,
			  const char *help)
{
	write_heading(out, metric, strstr(metric, "_total") ? "counter" : "gauge", help);
	fprintf(out, "%s{view=\"%s\"}", metric, view_kind_name(query->view));
	write_amount(out, amount, strstr(metric, "_seconds") ? SECONDS_DECIMALS : 0);
}

static int write_metrics(struct consumer *consumer, const struct frame *frame, FILE *out,
			 struct error *err)
{
	struct exporter *exporter = (struct exporter *)consumer;
	const struct query *query = exporter->query;

	if (!exporter->columns[0] &&
	    find_columns(exporter->columns, metrics_catalog(frame->metrics), err) < 0)
		return err->code;
	consumer_note_hidden_tasks(consumer, frame);
	add_interval(exporter, frame);

	write_info(out, exporter, frame);
	write_overall(out, query, "stalltop_last_refresh_timestamp_seconds",
		      ns_to_seconds(frame->snapshot->wall_time_ns),
		      "When the last interval ended, since the epoch.");
	write_overall(out, query, "stalltop_refresh_interval_seconds",
		      ns_to_seconds(query->collection.interval_ns),
		      "The interval that was asked for.");
	write_overall(out, query, "stalltop_process_list_partial", frame->snapshot->system.partial,
		      "1 if hidepid or a PID namespace hides processes from stalltop, else 0.");
	if (value_known(frame->summary.shortage.present))
		write_overall(out, query, "stalltop_short_of_cpus",
			      frame->summary.shortage.present.number,
			      "1 if the machine had too few CPUs in the last interval, else 0.");
	if (value_known(exporter->unattributed_seconds))
		write_overall(out, query, "stalltop_unattributed_cpu_seconds_total",
			      exporter->unattributed_seconds.number,
			      "The machine's busy time that no task accounts for.");
	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++)
		write_counter(out, exporter, i);
	write_causes(out, exporter, metrics_catalog(frame->metrics));
	return 0;
}

static int release_series(struct consumer *consumer, struct error *err)
{
	struct exporter *exporter = (struct exporter *)consumer;

	(void)err;
	for (size_t i = 0; i < exporter->series_count; i++) {
		free((char *)exporter->series[i].name);
		free((char *)exporter->series[i].cgroup);
	}
	free(exporter->series);
	return 0;
}

static struct consumer *open_exporter(const struct query *query, size_t max_series)
{
	struct exporter *exporter = xcalloc(1, sizeof(*exporter));

	exporter->consumer =
		(struct consumer){ .consume = write_metrics, .finish = release_series };
	exporter->query = query;
	exporter->max_series = max_series > 0 ? max_series : PROMETHEUS_DEFAULT_NAMES;
	exporter->unattributed_seconds = value_absent(QUALITY_PENDING);
	return &exporter->consumer;
}

const struct output_ops prometheus_ops = {
	.name = "prometheus",
	.for_scripts = true,
	.open = open_exporter,
};
