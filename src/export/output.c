/* The list of formats, what their writers share, and the consumers that pass frames to a table
 * writer or a recorder. */
#include "stalltop/export/output.h"

#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/report/script_format.h"

static const struct output_ops *formats[OUTPUT_FORMAT_COUNT] = {
	[OUTPUT_TEXT] = &text_ops,
	[OUTPUT_CSV] = &csv_ops,
	[OUTPUT_JSON] = &json_ops,
	[OUTPUT_PROMETHEUS] = &prometheus_ops,
};

void output_register_compat(const struct output_ops *ops)
{
	formats[OUTPUT_COMPAT] = ops;
}

const struct output_ops *output_ops(enum output_format format)
{
	return formats[format];
}

const char *const *output_column_keys(const struct output_ops *ops, const struct table *table,
				      struct arena *arena)
{
	const char **keys = arena_alloc(arena, table->column_count * sizeof(*keys));

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = table->columns[i];

		keys[i] = ops->adds_key && ops->adds_key(table, column->id)
				  ? script_format_spare_key(table->metrics, column, arena)
				  : column->id;
	}
	return keys;
}

const char *output_format_time(uint64_t wall_time_ns, char buffer[static TIME_TEXT_SIZE])
{
	const time_t seconds = (time_t)(wall_time_ns / NS_PER_S);
	struct tm utc;
	const size_t length =
		strftime(buffer, TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));

	snprintf(buffer + length, TIME_TEXT_SIZE - length, ".%03uZ",
		 (unsigned)(wall_time_ns % NS_PER_S / NS_PER_MS));
	return buffer;
}

long long output_epoch(const struct table *table)
{
	return (long long)(table->snapshot->wall_time_ns / NS_PER_S);
}

void output_write_stamp_titles(FILE *out, const struct table *table)
{
	fprintf(out, "%s%s", table->query->stamps.numbered ? "timest " : "",
		table->query->stamps.epoch ? "     epoch " : "");
}

void output_write_stamps(FILE *out, const struct table *table)
{
	if (table->query->stamps.numbered)
		fprintf(out, "%6lu ", table->refresh);
	if (table->query->stamps.epoch)
		fprintf(out, "%10lld ", output_epoch(table));
}

struct table_consumer {
	struct consumer consumer;
	const struct output_ops *ops;
	const struct query *query;
	bool started;
};

struct recording_consumer {
	struct consumer consumer;
	struct recorder *recorder;
};

int consumer_close(struct consumer *consumer, struct error *err)
{
	if (!consumer)
		return 0;

	const int result = consumer->finish ? consumer->finish(consumer, err) : 0;

	arena_free(&consumer->arena);
	free(consumer);
	return result;
}

static void add_note_once(struct consumer *consumer, const char *id, const char *text)
{
	for (size_t i = 0; i < consumer->notes.count; i++)
		if (strcmp(consumer->notes.list[i].id, id) == 0)
			return;
	notes_add(&consumer->notes, &consumer->arena, id, "%s", text);
}

void consumer_note_hidden_tasks(struct consumer *consumer, const struct frame *frame)
{
	if (frame->snapshot->system.partial && frame->view != VIEW_CPUS)
		add_note_once(
			consumer, "partial_list",
			"The list is partial: hidepid or a PID namespace hides some processes.");
}

static void add_first_notes(struct table_consumer *self, const struct table *table)
{
	struct consumer *consumer = &self->consumer;
	const char *const *keys = output_column_keys(self->ops, table, &consumer->arena);

	if (self->ops->add_notes)
		self->ops->add_notes(consumer, table);
	for (size_t i = 0; i < table->column_count; i++)
		if (strcmp(keys[i], table->columns[i]->id) != 0)
			notes_add(
				&consumer->notes, &consumer->arena, "renamed_key",
				"The column %s is given as %s, since this output has a key of that name.",
				table->columns[i]->id, keys[i]);
}

static int write_table(struct consumer *consumer, const struct frame *frame, FILE *out,
		       struct error *err)
{
	struct table_consumer *self = (struct table_consumer *)consumer;
	struct table *table = table_new(frame, self->query);

	(void)err;
	if (!self->started)
		add_first_notes(self, table);
	if (!self->ops->has_notes)
		consumer_note_hidden_tasks(consumer, frame);
	if (!self->ops->has_notes && table->sort_note)
		add_note_once(consumer, "sort", table->sort_note);
	self->ops->write_table(out, table, !self->started);
	self->started = true;
	table_free(table);
	return 0;
}

struct consumer *consumer_open(const struct output_ops *ops, const struct query *query,
			       size_t max_series)
{
	if (ops->open)
		return ops->open(query, max_series);

	struct table_consumer *self = xcalloc(1, sizeof(*self));

	*self = (struct table_consumer){ { .consume = write_table }, ops, query, false };
	return &self->consumer;
}

static int record_frame(struct consumer *consumer, const struct frame *frame, FILE *out,
			struct error *err)
{
	(void)out;
	return recorder_write(((struct recording_consumer *)consumer)->recorder, frame->snapshot,
			      frame->summary.stalled_cpus, err);
}

static int finish_recording(struct consumer *consumer, struct error *err)
{
	return recorder_close(((struct recording_consumer *)consumer)->recorder, err);
}

struct consumer *consumer_open_recorder(const struct recorder_options *options, struct error *err)
{
	struct recorder *recorder = recorder_open(options, err);

	if (!recorder)
		return NULL;

	struct recording_consumer *self = xcalloc(1, sizeof(*self));

	self->consumer = (struct consumer){ .consume = record_frame, .finish = finish_recording };
	self->recorder = recorder;
	return &self->consumer;
}
