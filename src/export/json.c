/* One JSON object on one line for each refresh. To json-c, a NULL object is null. */
#include <json.h>
#include <math.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/export/formats.h"

/* Changes only when a key goes or takes another meaning. */
#define SCHEMA 1

struct json_object *output_json_document(void)
{
	struct json_object *document = json_object_new_object();

	json_object_object_add(document, "schema", json_object_new_int(SCHEMA));
	return document;
}

static struct json_object *new_text(const char *text)
{
	return text ? json_object_new_string(text) : NULL;
}

void output_json_write(FILE *out, struct json_object *document)
{
	const int style = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(out, "%s\n", json_object_to_json_string_ext(document, style));
	json_object_put(document);
}

void output_json_add_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, new_text(text));
}

static struct json_object *new_number(struct value value)
{
	char text[NUMBER_TEXT_SIZE];

	if (!value_known(value))
		return NULL;
	return json_object_new_double_s(value.number, format_number(value.number, text));
}

void output_json_add_number(struct json_object *object, const char *key, struct value value)
{
	json_object_object_add(object, key, new_number(value));
}

void output_json_add_precise(struct json_object *object, const char *key, struct value value)
{
	char text[NUMBER_TEXT_SIZE];

	if (!value_known(value) || fabs(value.number) >= 1e5) {
		output_json_add_number(object, key, value);
		return;
	}
	snprintf(text, sizeof(text), "%.6g", value.number);
	json_object_object_add(object, key, json_object_new_double_s(value.number, text));
}

struct json_object *output_json_add_object(struct json_object *parent, const char *key)
{
	struct json_object *object = json_object_new_object();

	if (key)
		json_object_object_add(parent, key, object);
	else
		json_object_array_add(parent, object);
	return object;
}

struct json_object *output_json_add_array(struct json_object *parent, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(parent, key, array);
	return array;
}

void output_json_add_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

void output_json_add_sentences(struct json_object *object, const char *key, const char *const *list,
			       size_t count)
{
	struct json_object *array = output_json_add_array(object, key);

	for (size_t i = 0; i < count; i++)
		json_object_array_add(array, json_object_new_string(list[i]));
}

static struct json_object *new_cell(const struct column *column, const struct cell *cell)
{
	if (!value_known(cell->value))
		return NULL;
	if (column->type == COLUMN_NUMBER)
		return new_number(cell->value);
	if (column->type == COLUMN_FLAG)
		return json_object_new_boolean(cell->value.number != 0);
	return new_text(cell->text);
}

static void add_quality(struct json_object *qualities, const char *key, struct value value)
{
	if (value.quality != QUALITY_MEASURED)
		output_json_add_text(qualities, key, quality_name(value.quality));
}

/* The keys that are not columns. */
static void add_traits(struct json_object *object, const struct table *table, const struct row *row)
{
	if (row->kind == ROW_SUM)
		output_json_add_number(object,
				       table->view == VIEW_THREADS ? "threads" : "processes",
				       value_measured(row->summed));
	if (row->exited || row->kind == ROW_SUM)
		json_object_object_add(object, "exited", json_object_new_boolean(true));
	if (row->watched)
		output_json_add_flag(object, "watched", true);
	if (table->tree)
		output_json_add_number(object, "depth", value_measured(row->branch.depth));
	if (row->context)
		json_object_object_add(object, "context", json_object_new_boolean(true));
}

/* Its other keys are reserved, or are built-in columns with the same meaning. */
static bool adds_key(const struct table *table, const char *key)
{
	return table->tree && strcmp(key, "depth") == 0;
}

static struct json_object *new_rows(const struct table *table)
{
	struct arena arena = { 0 };
	const char *const *keys = output_column_keys(&json_ops, table, &arena);
	struct json_object *rows = json_object_new_array();

	for (const struct row *row = table->rows; row != table->rows + table->row_count; row++) {
		struct json_object *object = json_object_new_object();
		struct json_object *qualities = json_object_new_object();

		for (size_t i = 0; i < table->column_count; i++) {
			json_object_object_add(object, keys[i],
					       new_cell(table->columns[i], &row->cells[i]));
			add_quality(qualities, keys[i], row->cells[i].value);
		}
		add_traits(object, table, row);
		json_object_object_add(object, "quality", qualities);
		json_object_array_add(rows, object);
	}
	arena_free(&arena);
	return rows;
}

struct keyed_value {
	const char *key;
	struct value value;
};

static struct json_object *new_figures(const struct keyed_value *figures, size_t count)
{
	struct json_object *object = json_object_new_object();
	struct json_object *qualities = json_object_new_object();

	for (size_t i = 0; i < count; i++) {
		json_object_object_add(object, figures[i].key, new_number(figures[i].value));
		add_quality(qualities, figures[i].key, figures[i].value);
	}
	json_object_object_add(object, "quality", qualities);
	return object;
}

static struct json_object *new_system(const struct summary *summary)
{
	const struct keyed_value figures[] = {
		{ "cpu_pct", summary->cpu_pct },
		{ "unattributed_cpu_pct", summary->unattributed_cpu_pct },
		{ "ipc", summary->ipc },
		{ "backend_pct", summary->backend_pct },
		{ "ghz", summary->ghz },
	};

	return new_figures(figures, ARRAY_LENGTH(figures));
}

static struct json_object *new_monitor(const struct overhead *monitor)
{
	const struct keyed_value figures[] = {
		{ "cpu_pct", monitor->cpu_pct },
		{ "cpu_ms", monitor->cpu_ms },
		{ "resident_bytes", monitor->resident_bytes },
		{ "taxed_switches_per_s", monitor->instrumented_switches_per_s },
	};

	return new_figures(figures, ARRAY_LENGTH(figures));
}

static struct json_object *new_notes(const struct table *table)
{
	const struct snapshot *snapshot = table->snapshot;
	struct json_object *notes = json_object_new_array();

	if (snapshot->plan->counters != COUNTERS_HARDWARE)
		json_object_array_add(notes, new_text(snapshot->plan->reason));
	for (size_t i = 0; i < snapshot->notes.count; i++)
		json_object_array_add(notes, new_text(snapshot->notes.list[i].text));
	if (table->summary.unheeded)
		json_object_array_add(notes, new_text(table->summary.unheeded));
	if (table->sort_note)
		json_object_array_add(notes, new_text(table->sort_note));
	return notes;
}

static void write_table(FILE *out, const struct table *table, bool first)
{
	const struct snapshot *snapshot = table->snapshot;
	const struct plan *plan = snapshot->plan;
	const struct value interval = value_measured(ns_to_seconds(snapshot->interval_ns));
	struct json_object *document = output_json_document();
	char when[TIME_TEXT_SIZE];

	(void)first;
	output_json_add_text(document, "time", format_time(snapshot->wall_time_ns, when));
	if (table->query->numbered)
		output_json_add_number(document, "refresh", value_measured((double)table->refresh));
	if (table->query->epoch)
		output_json_add_number(document, "epoch",
				       value_measured((double)table_epoch(table)));
	json_object_object_add(document, "interval_s", new_number(interval));
	output_json_add_text(document, "view", view_kind_name(table->view));
	output_json_add_text(document, "counters", counters_name(plan->counters));
	output_json_add_text(document, "backend_basis",
			     plan->counters == COUNTERS_HARDWARE ? model_backend_basis(table->model)
								 : NULL);
	output_json_add_text(document, "engine", engine_name(snapshot->engine));
	json_object_object_add(document, "kernel_mode", json_object_new_boolean(plan->kernel_mode));
	json_object_object_add(document, "notes", new_notes(table));
	json_object_object_add(document, "system", new_system(&table->summary));
	json_object_object_add(document, "monitor", new_monitor(&table->summary.monitor));
	json_object_object_add(document, "rows", new_rows(table));
	output_json_write(out, document);
}

static void write_listing(FILE *out, const struct listing *listing)
{
	struct json_object *document = output_json_document();
	struct json_object *items = json_object_new_array();

	for (size_t i = 0; i < listing->item_count; i++) {
		struct json_object *item = json_object_new_object();

		for (size_t field = 0; field < listing->field_count; field++)
			output_json_add_text(item, listing->keys[field],
					     listing->items[i].fields[field]);
		json_object_array_add(items, item);
	}
	json_object_object_add(document, listing->name, items);
	output_json_write(out, document);
}

const struct output_ops json_ops = {
	.name = "json",
	.for_scripts = true,
	.has_notes = true,
	.adds_key = adds_key,
	.write_table = write_table,
	.write_listing = write_listing,
};
