/* Writes each refresh as one JSON object on one line. */
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/export/output.h"
#include "stalltop/metric/event_choice.h"
#include "stalltop/report/report.h"

struct keyed_table {
	const struct table *table;
	const char *const *keys; /* One for each column. */
};

struct keyed_value {
	const char *key;
	struct value value;
};

static void add_cell(struct report *object, const char *key, const struct column *column,
		     const struct cell *cell)
{
	if (!value_known(cell->value) || column->type == COLUMN_NUMBER)
		report_data(object, key, cell->value);
	else if (column->type == COLUMN_FLAG)
		report_flag(object, key, NULL, cell->value.number != 0);
	else
		report_text(object, key, NULL, cell->text);
}

/* The other keys of a row are reserved, or are built-in columns with the same meaning. */
static bool adds_key(const struct table *table, const char *key)
{
	return table->tree && strcmp(key, "depth") == 0;
}

static void add_row(struct report *array, const void *subject, size_t index)
{
	const struct keyed_table *keyed = subject;
	const struct table *table = keyed->table;
	const struct row *row = &table->rows[index];
	struct report *object = report_object(array, REPORT_ITEM);

	for (size_t i = 0; i < table->column_count; i++)
		add_cell(object, keyed->keys[i], table->columns[i], &row->cells[i]);
	if (row->source->id.kind == ROW_SUM)
		report_data(object, table->view == VIEW_THREADS ? "threads" : "processes",
			    task_sample_count(row->source->task));
	if (row->source->exited || row->source->id.kind == ROW_SUM)
		report_flag(object, "exited", NULL, true);
	if (row->watched)
		report_flag(object, "watched", NULL, true);
	if (table->tree)
		report_data(object, "depth", value_measured(row->branch.depth));
	if (row->context)
		report_flag(object, "context", NULL, true);

	struct report *qualities = report_object(object, "quality");

	for (size_t i = 0; i < table->column_count; i++)
		report_quality(qualities, keyed->keys[i], row->cells[i].value.quality);
	if (row->source->id.kind == ROW_SUM)
		report_quality(qualities, table->view == VIEW_THREADS ? "threads" : "processes",
			       task_sample_count(row->source->task).quality);
}

static void add_figures(struct report *object, const struct keyed_value *figures, size_t count)
{
	for (size_t i = 0; i < count; i++)
		report_data(object, figures[i].key, figures[i].value);

	struct report *qualities = report_object(object, "quality");

	for (size_t i = 0; i < count; i++)
		report_quality(qualities, figures[i].key, figures[i].value.quality);
}

static void add_summary(struct report *report, const struct summary *summary)
{
	const struct overhead *overhead = &summary->monitor;
	const struct keyed_value system[] = {
		{ "cpu_pct", summary->cpu_pct },
		{ "unattributed_cpu_pct", summary->unattributed_cpu_pct },
		{ "ipc", summary->ipc },
		{ "backend_pct", summary->backend_pct },
		{ "ghz", summary->ghz },
	};
	const struct keyed_value monitor[] = {
		{ "cpu_pct", overhead->cpu_pct },
		{ "cpu_ms", overhead->cpu_ms },
		{ "resident_bytes", overhead->resident_bytes },
		{ "taxed_switches_per_s", overhead->instrumented_switches_per_s },
		{ "switch_cost_us", overhead->switch_cost_us },
		{ "switch_tax_cpu_pct", overhead->switch_tax_cpu_pct },
	};

	add_figures(report_object(report, "system"), system, ARRAY_LENGTH(system));
	add_figures(report_object(report, "monitor"), monitor, ARRAY_LENGTH(monitor));
}

static void add_storm(struct report *report, const struct table *table)
{
	const struct storm *storm = &table->summary.storm;
	const struct keyed_value figures[] = {
		{ "cpu_pct", storm->cpu_pct },
		{ table->snapshot->threads ? "threads" : "processes", storm->tasks },
	};

	if (storm->parent == 0) {
		report_text(report, "short_lived", NULL, NULL);
		return;
	}

	struct report *object = report_object(report, "short_lived");

	report_data(object, "parent_pid", value_measured(storm->parent));
	report_text(object, "parent_name", NULL, storm->name);
	add_figures(object, figures, ARRAY_LENGTH(figures));
}

static void add_limits(struct report *object, const struct summary *summary)
{
	const struct value shortage = summary->shortage.present;
	const struct frame_row *row = summary->throttled;

	if (value_known(shortage))
		report_flag(object, "short_of_cpus", NULL, shortage.number != 0);
	else
		report_data(object, "short_of_cpus", shortage);
	if (!row) {
		report_text(object, "throttled", NULL, NULL);
		return;
	}

	struct report *throttled = report_object(object, "throttled");

	report_text(throttled, "name", NULL, row->name);
	report_text(throttled, "quota_cgroup", NULL,
		    counts_attribute(&row->counts, ATTRIBUTE_QUOTA_CGROUP));
}

static void add_headline(struct report *object, const struct summary *summary)
{
	const struct accusation *accused = &summary->accused;
	const struct keyed_value totals[] = {
		{ "judged_pct", summary->judged_pct },
		{ "wasted_cpu_pct", summary->wasted_cpu_pct },
	};
	const struct keyed_value figures[] = {
		{ "processes", accused->processes },
		{ "wasted_cpu_pct", accused->wasted_cpu_pct },
	};

	report_text(object, "text", NULL, summary->sentence);
	add_figures(object, totals, ARRAY_LENGTH(totals));
	add_limits(object, summary);
	if (!summary->has_culprit) {
		report_text(object, "culprit", NULL, NULL);
		return;
	}

	struct report *culprit = report_object(object, "culprit");

	report_text(culprit, "name", NULL, accused->name);
	report_text(culprit, "cgroup", NULL, accused->cgroup);
	report_text(culprit, "verdict", NULL, accused->verdict_result.verdict->id);
	add_figures(culprit, figures, ARRAY_LENGTH(figures));
}

static void add_notes(struct report *array, const struct table *table)
{
	const struct snapshot *snapshot = table->snapshot;

	if (snapshot->plan->counters != COUNTERS_HARDWARE)
		report_text(array, REPORT_ITEM, NULL, snapshot->plan->reason);
	for (size_t i = 0; i < snapshot->notes.count; i++)
		report_text(array, REPORT_ITEM, NULL, snapshot->notes.list[i].text);
	if (table->summary.ignored_filter)
		report_text(array, REPORT_ITEM, NULL, table->summary.ignored_filter);
	if (table->sort_note)
		report_text(array, REPORT_ITEM, NULL, table->sort_note);
}

static void write_table(FILE *out, const struct table *table, bool first)
{
	const struct snapshot *snapshot = table->snapshot;
	const struct plan *plan = snapshot->plan;
	struct report *report = report_new();
	const struct keyed_table keyed = { table,
					   output_column_keys(&json_ops, table, report->arena) };
	char when[TIME_TEXT_SIZE];

	(void)first;
	report_text(report, "time", NULL, output_format_time(snapshot->wall_time_ns, when));
	if (table->query->stamps.numbered)
		report_data(report, "refresh", value_measured((double)table->refresh));
	if (table->query->stamps.epoch)
		report_data(report, "epoch", value_measured((double)output_epoch(table)));
	report_data(report, "interval_s", value_measured(ns_to_seconds(snapshot->interval_ns)));
	report_text(report, "view", NULL, view_kind_name(table->view));
	report_text(report, "counters", NULL, counters_name(plan->counters));
	report_text(report, "backend_basis", NULL, metrics_backend_basis(table->metrics, plan));
	report_text(report, "engine", NULL, engine_name(snapshot->engine));
	report_flag(report, "kernel_mode", NULL, plan->kernel_mode);
	add_notes(report_array(report, "notes"), table);
	add_summary(report, &table->summary);
	add_headline(report_object(report, "summary"), &table->summary);
	add_storm(report, table);
	report_generate(report_array(report, "rows"),
			(struct generated_members){ add_row, &keyed, table->row_count, 0 });
	report_write(out, report, REPORT_JSON);
	report_free(report);
}

static void write_listing(FILE *out, const struct listing *listing)
{
	struct report *report = report_new();
	struct report *items = report_array(report, listing->name);

	for (size_t i = 0; i < listing->item_count; i++) {
		struct report *item = report_object(items, REPORT_ITEM);

		for (size_t field = 0; field < listing->field_count; field++)
			report_text(item, listing->keys[field], NULL,
				    listing->items[i].fields[field]);
	}
	report_write(out, report, REPORT_JSON);
	report_free(report);
}

const struct output_ops json_ops = {
	.name = "json",
	.for_scripts = true,
	.has_notes = true,
	.adds_key = adds_key,
	.write_table = write_table,
	.write_listing = write_listing,
};
