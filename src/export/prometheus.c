/* Writes running totals in version 0.0.4 of Prometheus's text format. It writes no timestamps,
 * because the textfile collector rejects them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/export/output.h"
#include "stalltop/report/script_format.h"

#define SERIES_MAX_AMOUNTS 16

struct series_amounts {
	double numbers[SERIES_MAX_AMOUNTS]; /* 0 where not known. */
	bool known[SERIES_MAX_AMOUNTS];
};

/* What one task adds in one interval. */
struct contribution {
	const char *name; /* NULL if unknown. */
	double cpu_seconds;
	struct series_amounts amounts;
};

struct metric_series {
	char *name;	   /* NULL for the rest. */
	double held_until; /* On the set's clock. Until then it cannot be evicted. */
	struct series_amounts totals;
};

/* Starts zeroed, apart from the limit. */
struct series_set {
	size_t limit;
	double clock_seconds;
	struct metric_series *named; /* Sorted by name. */
	size_t count;
	struct metric_series rest;
};

/* Adds one interval, and uses `list` as scratch space. No total ever falls: the series of a name
 * that is evicted ends, and its past is not moved to the rest. */
static void series_set_add(struct series_set *set, struct contribution *list, size_t count,
			   double interval_seconds);
static void series_set_release(struct series_set *set);

/* The share of one CPU that keeps a name its series. Waking now and then is not enough. */
#define BUSY_SHARE 0.01

/* How long it then keeps it. This exceeds the usual windows of rate(), and limits series churn. */
#define HOLD_SECONDS 600

static void add_amounts(struct series_amounts *sum, const struct series_amounts *more)
{
	for (size_t i = 0; i < SERIES_MAX_AMOUNTS; i++) {
		sum->numbers[i] += more->numbers[i];
		sum->known[i] |= more->known[i];
	}
}

static int compare_names(const void *a, const void *b)
{
	const struct contribution *first = a, *second = b;

	if (!first->name || !second->name)
		return !first->name - !second->name;
	return strcmp(first->name, second->name);
}

static int compare_busiest_first(const void *a, const void *b)
{
	const struct contribution *first = a, *second = b;

	if (first->cpu_seconds != second->cpu_seconds)
		return first->cpu_seconds > second->cpu_seconds ? -1 : 1;
	return compare_names(a, b);
}

/* Leaves one contribution for each name, and returns their number. */
static size_t merge_by_name(struct contribution *list, size_t count)
{
	size_t last = 0;

	qsort(list, count, sizeof(*list), compare_names);
	for (size_t i = 1; i < count; i++) {
		if (compare_names(&list[last], &list[i]) == 0) {
			list[last].cpu_seconds += list[i].cpu_seconds;
			add_amounts(&list[last].amounts, &list[i].amounts);
		} else {
			list[++last] = list[i];
		}
	}
	return last + 1;
}

static int compare_series(const void *a, const void *b)
{
	return strcmp(((const struct metric_series *)a)->name,
		      ((const struct metric_series *)b)->name);
}

static int compare_name_to_series(const void *name, const void *series)
{
	return strcmp(name, ((const struct metric_series *)series)->name);
}

static struct metric_series *find(struct series_set *set, const char *name)
{
	if (!name)
		return &set->rest;
	if (set->count == 0)
		return NULL;
	return bsearch(name, set->named, set->count, sizeof(*set->named), compare_name_to_series);
}

static struct metric_series *longest_idle(const struct series_set *set)
{
	struct metric_series *found = NULL;

	for (size_t i = 0; i < set->count; i++)
		if (set->named[i].held_until < (found ? found->held_until : set->clock_seconds))
			found = &set->named[i];
	return found;
}

/* Returns a new series for the name, or else the rest. Leaves the set unsorted. */
static struct metric_series *add_series(struct series_set *set, const char *name, bool busy)
{
	struct metric_series *place = NULL;

	if (set->count < set->limit)
		place = ARRAY_PUSH(set->named, set->count);
	else if (busy)
		place = longest_idle(set);
	if (!place)
		return &set->rest;
	free(place->name);
	*place = (struct metric_series){ .name = xstrdup(name) };
	return place;
}

static void add_contribution(const struct series_set *set, struct metric_series *series,
			     const struct contribution *contribution, double busy_seconds)
{
	add_amounts(&series->totals, &contribution->amounts);
	if (contribution->cpu_seconds >= busy_seconds)
		series->held_until = set->clock_seconds + HOLD_SECONDS;
}

static void series_set_add(struct series_set *set, struct contribution *list, size_t count,
			   double interval_seconds)
{
	const double busy_seconds = BUSY_SHARE * interval_seconds;
	size_t unplaced = 0;

	set->clock_seconds += interval_seconds;
	if (count == 0)
		return;
	count = merge_by_name(list, count);
	/* Names that have a series go first, so that none is evicted in an interval in which it
	 * ran. */
	for (size_t i = 0; i < count; i++) {
		struct metric_series *series = find(set, list[i].name);

		if (series)
			add_contribution(set, series, &list[i], busy_seconds);
		else
			list[unplaced++] = list[i];
	}
	qsort(list, unplaced, sizeof(*list), compare_busiest_first);
	for (size_t i = 0; i < unplaced; i++)
		add_contribution(set,
				 add_series(set, list[i].name, list[i].cpu_seconds >= busy_seconds),
				 &list[i], busy_seconds);
	if (unplaced > 0 && set->count > 0)
		qsort(set->named, set->count, sizeof(*set->named), compare_series);
}

static void series_set_release(struct series_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->named[i].name);
	free(set->named);
}

#define REST_NAME "other"
#define SECONDS_DECIMALS 6

/* What is read from each task. The first few are columns, and the rest are its figures. */
enum exported_input {
	CYCLES,
	INSTRUCTIONS,
	BACKEND_CYCLES,
	LLC_ACCESSES,
	LLC_MISSES,
	COLUMN_INPUTS,
	CPU = COLUMN_INPUTS + FIGURE_CPU_SECONDS,
	RUNQ = COLUMN_INPUTS + FIGURE_RUNQ_SECONDS,
	FAULTS = COLUMN_INPUTS + FIGURE_FAULTS,
	SWITCHES = COLUMN_INPUTS + FIGURE_SWITCHES,
	EST_LOW = COLUMN_INPUTS + FIGURE_EST_MEMORY_SECONDS,
	EST_HIGH = COLUMN_INPUTS + FIGURE_EST_MEMORY_HIGH_SECONDS,
	INPUT_COUNT = COLUMN_INPUTS + FIGURE_COUNT
};

/* Those after the inputs are there only to have the figures collected. */
static const char *const column_ids[] = {
	[CYCLES] = "cycles",
	[INSTRUCTIONS] = "instructions",
	[BACKEND_CYCLES] = "backend_cycles",
	[LLC_ACCESSES] = "llc_accesses",
	[LLC_MISSES] = "llc_misses",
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
	{ "run_queue_seconds", RUNQ, RUNQ,
	  "Time spent ready to run but waiting for a CPU." },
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
	  "Without a PMU: the low end of an estimate of the CPU time spent waiting for memory." },
	{ "memory_wait_estimated_high_seconds", EST_HIGH, CPU,
	  "Without a PMU: the high end of that estimate." },
	{ "memory_wait_estimated_covered_cpu_seconds", CPU, EST_LOW,
	  "The CPU time for which there is an estimate." },
};
/* clang-format on */

_Static_assert(ARRAY_LENGTH(counters) <= SERIES_MAX_AMOUNTS, "a series holds every counter");

struct exporter {
	struct consumer consumer;
	const struct query *query; /* Only its view, its filter and its interval matter. */
	const struct column *columns[ARRAY_LENGTH(column_ids)];
	struct series_set series;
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

static struct contribution contribution_of(struct exporter *exporter, const struct frame *frame,
					   const struct frame_row *row)
{
	const bool by_cgroup = exporter->query->view == VIEW_CGROUPS;
	struct contribution result = { .name = by_cgroup ? row->task->cgroup : row->name };
	struct value inputs[INPUT_COUNT];

	for (size_t i = 0; i < COLUMN_INPUTS; i++)
		inputs[i] = frame_value(frame, row, exporter->columns[i]);
	memcpy(&inputs[COLUMN_INPUTS], row->counts.figures, FIGURE_COUNT * sizeof(*inputs));
	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++) {
		const struct value amount = inputs[counters[i].amount];

		result.amounts.known[i] =
			value_known(amount) && value_known(inputs[counters[i].partner]);
		if (result.amounts.known[i] && amount.number > 0)
			result.amounts.numbers[i] = amount.number;
	}
	exporter->backend_estimated |= inputs[BACKEND_CYCLES].quality == QUALITY_ESTIMATED;
	result.cpu_seconds = value_known(inputs[CPU]) ? inputs[CPU].number : 0;
	return result;
}

/* From the tasks in either view, since the row of a cgroup includes the cgroups below it. */
static void add_tasks(struct exporter *exporter, const struct frame *frame)
{
	const struct task_filter filter = query_filter(exporter->query, &exporter->query->filter);
	struct contribution *list = NULL;
	size_t count = 0;

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];

		if (row->ran && task_filter_matches(&filter, row->task))
			*ARRAY_PUSH(list, count) = contribution_of(exporter, frame, row);
	}
	series_set_add(&exporter->series, list, count, ns_to_seconds(frame->snapshot->interval_ns));
	free(list);
}

static void add_unattributed(struct exporter *exporter, const struct frame *frame)
{
	const struct value pct = frame->summary.unattributed_cpu_pct;
	struct value *total = &exporter->unattributed_seconds;

	if (value_known(pct))
		*total = value_measured(total->number +
					pct.number / 100 *
						ns_to_seconds(frame->snapshot->interval_ns));
}

static void write_escaped(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("\\\"\n", *text))
			fputc('\\', out);
		fputc(*text == '\n' ? 'n' : *text, out);
	}
}

static void write_heading(FILE *out, const char *metric, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", metric, help, metric, type);
}

/* "other", "other_" and so on each take one more underscore, which keeps all names apart. */
static bool resembles_rest(const char *name)
{
	const size_t length = strlen(REST_NAME);

	return strncmp(name, REST_NAME, length) == 0 &&
	       name[length + strspn(name + length, "_")] == '\0';
}

/* Ends the line. An amount that the decimals would lose keeps its significant digits. */
static void write_amount(FILE *out, double amount, int decimals)
{
	char text[NUMBER_TEXT_SIZE];

	if (amount > 0 && amount < pow(10, -decimals))
		fprintf(out, " %s\n", script_format_number(amount, text));
	else
		fprintf(out, " %.*f\n", decimals, amount);
}

static void write_counter(FILE *out, const struct series_set *set, size_t index, const char *label)
{
	char *metric = xasprintf("stalltop_%s_total", counters[index].name);
	const int decimals = strstr(metric, "_seconds_") ? SECONDS_DECIMALS : 0;
	bool headed = false;

	for (size_t i = 0; i <= set->count; i++) {
		const struct metric_series *series = i < set->count ? &set->named[i] : &set->rest;

		if (!series->totals.known[index])
			continue;
		if (!headed)
			write_heading(out, metric, "counter", counters[index].help);
		headed = true;
		fprintf(out, "%s{%s=\"", metric, label);
		write_escaped(out, series->name ? series->name : REST_NAME);
		fputs(series->name && resembles_rest(series->name) ? "_\"}" : "\"}", out);
		write_amount(out, series->totals.numbers[index], decimals);
	}
	free(metric);
}

static void write_info(FILE *out, const struct exporter *exporter, const struct frame *frame)
{
	const struct plan *plan = frame->snapshot->plan;
	const bool hardware = plan->counters == COUNTERS_HARDWARE;
	const char *const labels[][2] = {
		{ "counters", counters_name(plan->counters) },
		{ "engine", engine_name(frame->snapshot->engine) },
		{ "kernel_mode", plan->kernel_mode ? "true" : "false" },
		{ "backend_basis", hardware ? metrics_backend_basis(frame->metrics) : NULL },
		{ "backend_estimated", exporter->backend_estimated ? "true" : NULL },
		{ "cpu_model", metrics_machine(frame->metrics)->cpu_name },
		{ "version", PACKAGE_VERSION },
	};

	write_heading(out, "stalltop_info", "gauge", "How stalltop counts. Always 1.");
	fprintf(out, "stalltop_info{view=\"%s\"", view_kind_name(exporter->query->view));
	for (size_t i = 0; i < ARRAY_LENGTH(labels); i++) {
		if (!labels[i][1] || !labels[i][1][0])
			continue;
		fprintf(out, ",%s=\"", labels[i][0]);
		write_escaped(out, labels[i][1]);
		fputc('"', out);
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

	(void)err;
	consumer_note_hidden_tasks(consumer, frame);
	add_tasks(exporter, frame);
	add_unattributed(exporter, frame);

	write_info(out, exporter, frame);
	write_overall(out, query, "stalltop_last_refresh_timestamp_seconds",
		      ns_to_seconds(frame->snapshot->wall_time_ns),
		      "When the last interval ended, since the epoch.");
	write_overall(out, query, "stalltop_refresh_interval_seconds",
		      ns_to_seconds(query->collection.interval_ns),
		      "The interval that was asked for.");
	write_overall(out, query, "stalltop_process_list_partial", frame->snapshot->system.partial,
		      "1 if hidepid or a PID namespace hides processes from stalltop, else 0.");
	if (value_known(exporter->unattributed_seconds))
		write_overall(out, query, "stalltop_unattributed_cpu_seconds_total",
			      exporter->unattributed_seconds.number,
			      "The machine's busy time that no task accounts for.");
	for (size_t i = 0; i < ARRAY_LENGTH(counters); i++)
		write_counter(out, &exporter->series, i,
			      query->view == VIEW_CGROUPS ? "cgroup" : "name");
	return 0;
}

static int release_series(struct consumer *consumer, struct error *err)
{
	(void)err;
	series_set_release(&((struct exporter *)consumer)->series);
	return 0;
}

static struct consumer *open_exporter(const struct output_ops *ops,
				      const struct consumer_options *options, struct error *err)
{
	struct exporter *exporter = xcalloc(1, sizeof(*exporter));

	(void)ops;
	if (find_columns(exporter->columns, metrics_catalog(options->metrics), err) < 0) {
		free(exporter);
		return NULL;
	}
	exporter->consumer =
		(struct consumer){ .consume = write_metrics, .finish = release_series };
	exporter->query = options->query;
	exporter->series.limit =
		options->max_series > 0 ? options->max_series : PROMETHEUS_DEFAULT_NAMES;
	exporter->unattributed_seconds = value_absent(QUALITY_PENDING);
	return &exporter->consumer;
}

const struct output_ops prometheus_ops = {
	.name = "prometheus",
	.for_scripts = true,
	.open = open_exporter,
};
