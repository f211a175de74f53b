/* The list of formats, and what their writers share. */
#include "stalltop/export/output.h"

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
