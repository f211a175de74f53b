/* Reads a saved JSON report of stat, explain or simulate. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comparison.h"
#include "stalltop/base/json_parse.h"
#include "stalltop/base/text.h"
#include "stalltop/base/textfile.h"

#define NEWEST_SCHEMA 1
#define MAX_FILE_MIB 32
#define MAX_METRICS 512
#define MAX_DEPTH 32
#define BLANKS " \t\r\n"
#define ID_MAX_BYTES 64
#define TEXT_MAX_BYTES 4096
#define FILE_NAME_MAX_BYTES 200

/* Far past any count, and small enough for the statistics to stay finite. */
#define LARGEST_NUMBER 1e100
#define MAX_RUNS 1e9

/* What must be the same in two reports for a fair comparison. */
static const struct {
	const char *label, *pointer;
} conditions[SAVED_CONDITIONS] = {
	{ "command", "/subject" },
	{ "source of the counts", "/origin" },
	{ "host", "/machine/hostname" },
	{ "CPU", "/machine/cpu" },
	{ "number of CPUs", "/machine/cpus" },
	{ "kernel", "/machine/kernel" },
	{ "kind of counters", "/counters" },
	{ "counting of kernel mode", "/kernel_mode" },
	{ "simulated I1 cache", "/caches/I1" },
	{ "simulated D1 cache", "/caches/D1" },
	{ "simulated LL cache", "/caches/LL" },
	{ "cost of an L1 miss", "/costs/l1_miss" },
	{ "cost of a last-level miss", "/costs/ll_miss" },
	{ "cost of a mispredict", "/costs/mispredict" },
};

struct saved_reader {
	struct saved_report *report;
	struct textfile file;
	struct json_object *root;
	struct error *err;
};

/* Returns NULL if `object` is not an object, or if the member is missing or null. */
static struct json_object *member(const struct json_object *object, const char *key)
{
	struct json_object *found = NULL;

	json_object_object_get_ex(object, key, &found);
	return found;
}

static const char *text_at(const struct saved_reader *reader, const char *pointer)
{
	struct json_object *found = NULL;
	struct arena *arena = &reader->report->arena;

	if (json_pointer_get(reader->root, pointer, &found) < 0)
		return NULL;
	/* A tool that rewrites the file may turn 2 into 2.0. */
	if (json_object_is_type(found, json_type_double))
		return arena_printf(arena, "%.15g", json_object_get_double(found));
	return text_clean_in(arena, json_object_get_string(found), TEXT_MAX_BYTES);
}

/* json-c keeps no line numbers, so this blames the first line that has the key, or else line 1. */
static int blame_key(const struct saved_reader *reader, const char *key)
{
	const char *text = reader->file.text;
	const char *found = strstr(text, arena_printf(&reader->report->arena, "\"%s\"", key));

	return textfile_blame(&reader->file, found ? (size_t)(found - text) : 0, reader->err);
}

static int refuse(const struct saved_reader *reader, const char *key, const char *problem)
{
	error_set(reader->err, -EINVAL, "\"%s\" %s",
		  text_clean_in(&reader->report->arena, key, ID_MAX_BYTES), problem);
	return blame_key(reader, key);
}

static bool get_number(const struct json_object *json, double *number)
{
	*number = json_object_get_double(json);
	return (json_object_is_type(json, json_type_double) ||
		json_object_is_type(json, json_type_int)) &&
	       fabs(*number) <= LARGEST_NUMBER;
}

static bool get_stats(const struct json_object *json, struct stats *stats)
{
	double count;

	if (!get_number(member(json, "n"), &count) || count < 1 || count > MAX_RUNS)
		return false;
	stats->count = (size_t)count;
	return get_number(member(json, "mean"), &stats->mean) &&
	       get_number(member(json, "stddev"), &stats->deviation) && stats->deviation >= 0;
}

static enum quality quality_of(const struct saved_reader *reader, const char *id, bool present)
{
	const char *name = json_object_get_string(member(member(reader->root, "quality"), id));

	for (enum quality quality = 0; name && quality <= QUALITY_UNSUPPORTED; quality++)
		if (strcmp(name, quality_name(quality)) == 0 &&
		    present == (quality <= QUALITY_ESTIMATED))
			return quality;
	return present ? QUALITY_MEASURED : QUALITY_UNSUPPORTED;
}

static int read_metric(const struct saved_reader *reader, const char *id,
		       const struct json_object *json)
{
	struct saved_metrics *metrics = &reader->report->metrics;
	const struct json_object *stats = member(member(reader->root, "spread"), id);
	struct saved_metric metric = {
		.id = text_clean_in(&reader->report->arena, id, ID_MAX_BYTES),
		.value.quality = quality_of(reader, id, json != NULL),
	};

	if (metrics->count == MAX_METRICS) {
		error_set(reader->err, -E2BIG, "more than %d metrics", MAX_METRICS);
		return blame_key(reader, id);
	}
	if (json_object_is_type(json, json_type_boolean))
		metric.value.number = json_object_get_boolean(json);
	else if (json && !get_number(json, &metric.value.number))
		return refuse(reader, id, "is not a number, or is out of range");
	if (json && stats && !get_stats(stats, &metric.stats))
		return refuse(reader, id, "has a spread without a valid n, mean and stddev");
	*ARRAY_PUSH(metrics->list, metrics->count) = metric;
	return 0;
}

static int read_metrics(const struct saved_reader *reader, const char *key)
{
	struct json_object *object = member(reader->root, key);

	if (!json_object_is_type(object, json_type_object))
		return refuse(reader, key, "is missing, or is not an object");

	const struct json_object_iterator end = json_object_iter_end(object);

	for (struct json_object_iterator at = json_object_iter_begin(object);
	     !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
		if (read_metric(reader, json_object_iter_peek_name(&at),
				json_object_iter_peek_value(&at)) < 0)
			return reader->err->code;
	return 0;
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp(((const struct saved_metric *)a)->id, ((const struct saved_metric *)b)->id);
}

/* A function is listed once for each file that it has code from. */
static void merge_by_name(struct saved_metrics *functions)
{
	size_t last = 0;

	ARRAY_SORT(functions->list, functions->count, compare_ids);
	for (size_t i = 1; i < functions->count; i++) {
		if (compare_ids(&functions->list[last], &functions->list[i]) == 0)
			functions->list[last].value.number += functions->list[i].value.number;
		else
			functions->list[++last] = functions->list[i];
	}
	functions->count = functions->count > 0 ? last + 1 : 0;
}

static int read_functions(const struct saved_reader *reader)
{
	struct saved_metrics *functions = &reader->report->functions;
	const struct json_object *array = member(reader->root, "functions");

	if (!json_object_is_type(array, json_type_array))
		return refuse(reader, "functions", "is missing, or is not a list");
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		const struct json_object *function = json_object_array_get_idx(array, i);
		const char *name = json_object_get_string(member(function, "name"));
		double lost;

		if (name && get_number(member(function, "estimated_cycles_lost"), &lost))
			*ARRAY_PUSH(functions->list, functions->count) = (struct saved_metric){
				.id = text_clean_in(&reader->report->arena, name, TEXT_MAX_BYTES),
				.value = value_measured(lost),
			};
	}
	merge_by_name(functions);
	return 0;
}

/* A report from before limits were told has no key for them, which is not the same as null. */
static void read_verdict(const struct saved_reader *reader)
{
	struct saved_report *report = reader->report;
	const char *quality = text_at(reader, "/quality/verdict");

	report->verdict = text_at(reader, "/verdict");
	report->verdict_estimated =
		quality && strcmp(quality, quality_name(QUALITY_ESTIMATED)) == 0;
	report->limited_by = text_at(reader, "/limited_by");
	report->limit_known = json_object_object_get_ex(reader->root, "limited_by", NULL) &&
			      !text_at(reader, "/quality/limited_by");
}

static int read_report(const struct saved_reader *reader)
{
	struct saved_report *report = reader->report;
	const struct json_object *root = reader->root;
	double schema;

	if (!get_number(member(root, "schema"), &schema) || schema < 1)
		return refuse(reader, "schema", "is missing, so this is not a report of stalltop");
	if (schema > NEWEST_SCHEMA)
		return refuse(reader, "schema", "is newer than this stalltop can read");
	report->origin = text_at(reader, "/origin");
	report->simulated = report->origin && strcmp(report->origin, "simulate") == 0;
	if (!report->origin || (!report->simulated && strcmp(report->origin, "stat") != 0 &&
				strcmp(report->origin, "explain") != 0))
		return refuse(
			reader, "origin",
			"does not say stat, explain or simulate, whose reports alone can be compared");
	report->subject = text_at(reader, "/subject");
	read_verdict(reader);
	report->attached = json_object_get_boolean(member(root, "attached"));
	report->failed = json_object_get_boolean(member(root, "failed"));
	for (size_t i = 0; i < SAVED_CONDITIONS; i++)
		report->conditions[i] = text_at(reader, conditions[i].pointer);
	if (report->simulated && (read_metrics(reader, "totals") < 0 || read_functions(reader) < 0))
		return reader->err->code;
	return read_metrics(reader, "metrics");
}

static int parse_json(struct saved_reader *reader)
{
	const struct textfile *file = &reader->file;
	struct error *err = reader->err;
	size_t at = strspn(file->text, BLANKS);

	if (file->text[at] != '{') {
		error_set(err, -EINVAL, "%s",
			  file->text[at] ? "not a JSON report: save one with --format json -o FILE"
					 : "the file is empty");
		return textfile_blame(file, at, err);
	}

	const struct json_parsed parsed = json_parse(file->text + at, file->length - at, MAX_DEPTH);

	reader->root = parsed.root;
	at += parsed.end;
	at += parsed.root ? strspn(file->text + at, BLANKS) : 0;
	if (parsed.root && at == file->length)
		return 0;
	if (parsed.root)
		error_set(err, -EINVAL,
			  "more follows the first JSON object, so this is not one report");
	else if (parsed.error == json_tokener_continue)
		error_set(err, -EINVAL, "the file is truncated: it ends inside the JSON");
	else if (parsed.error == json_tokener_error_depth)
		error_set(err, -E2BIG, "the JSON is nested more than %d levels deep", MAX_DEPTH);
	else
		error_set(err, -EINVAL, "bad JSON: %s", json_tokener_error_desc(parsed.error));
	return textfile_blame(file, at, err);
}

int saved_read(struct saved_report *report, const char *path, struct error *err)
{
	struct saved_reader reader = { .report = report, .err = err };

	*report = (struct saved_report){ 0 };
	report->name = strcmp(path, "-") == 0
			       ? "standard input"
			       : text_clean_in(&report->arena, path, FILE_NAME_MAX_BYTES);
	reader.file.name = report->name;

	int result = textfile_read(&reader.file, path, MAX_FILE_MIB, err);

	if (result == 0)
		result = parse_json(&reader);
	if (result == 0)
		result = read_report(&reader);
	json_object_put(reader.root);
	free(reader.file.text);
	return result;
}

void saved_compare_conditions(struct comparison *comparison)
{
	for (size_t i = 0; i < SAVED_CONDITIONS; i++) {
		const char *before = comparison->before->conditions[i];
		const char *after = comparison->after->conditions[i];

		if (before && after && strcmp(before, after) != 0)
			notes_add(&comparison->warnings, &comparison->arena, "condition_differs",
				  "The %s differs: '%s' before, '%s' after.", conditions[i].label,
				  before, after);
	}
}

void saved_release(struct saved_report *report)
{
	free(report->metrics.list);
	free(report->functions.list);
	arena_free(&report->arena);
}
