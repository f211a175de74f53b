#include "stalltop/export/formats.h"

#include <math.h>
#include <string.h>

#include "stalltop/base/clock.h"

#define LARGEST_IN_FULL 1e18
#define SMALLEST_IN_FULL 1e-18

const struct output_ops *output_ops(enum output_format format)
{
	static const struct output_ops *const formats[OUTPUT_FORMAT_COUNT] = {
		[OUTPUT_TEXT] = &text_ops,     [OUTPUT_CSV] = &csv_ops,
		[OUTPUT_JSON] = &json_ops,     [OUTPUT_PROMETHEUS] = &prometheus_ops,
		[OUTPUT_TIPTOP] = &tiptop_ops,
	};

	return formats[format];
}

const char *format_number(double number, char buffer[static NUMBER_TEXT_SIZE])
{
	const double size = fabs(number);

	if (size == 0)
		return "0";
	/* An exponent is the last resort, since sort -n and bc misread one. */
	if (size >= 1000 || size < SMALLEST_IN_FULL) {
		snprintf(buffer, NUMBER_TEXT_SIZE,
			 size >= 1000 && size < LARGEST_IN_FULL ? "%.0f" : "%g", number);
		return buffer;
	}

	const int decimals = size < 0.1 ? 2 - (int)floor(log10(size)) : (size < 10 ? 3 : 2);
	int length = snprintf(buffer, NUMBER_TEXT_SIZE, "%.*f", decimals, number);

	while (buffer[length - 1] == '0')
		length--;
	buffer[length - (buffer[length - 1] == '.')] = '\0';
	return buffer;
}

const char *column_spare_key(const struct model *model, const struct column *column,
			     struct arena *arena)
{
	const char *key = column->id;
	struct error unknown;

	do
		key = arena_printf(arena, "%s_", key);
	while (catalog_find_column(model_catalog(model), key, &unknown));
	return key;
}

const char *const *output_column_keys(const struct output_ops *ops, const struct table *table,
				      struct arena *arena)
{
	const char **keys = arena_alloc(arena, table->column_count * sizeof(*keys));

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = table->columns[i];

		keys[i] = ops->adds_key && ops->adds_key(table, column->id)
				  ? column_spare_key(table->model, column, arena)
				  : column->id;
	}
	return keys;
}

const char *format_time(uint64_t wall_time_ns, char buffer[static TIME_TEXT_SIZE])
{
	const time_t seconds = (time_t)(wall_time_ns / NS_PER_S);
	struct tm utc;
	const size_t length =
		strftime(buffer, TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));

	snprintf(buffer + length, TIME_TEXT_SIZE - length, ".%03uZ",
		 (unsigned)(wall_time_ns % NS_PER_S / NS_PER_MS));
	return buffer;
}

long long table_epoch(const struct table *table)
{
	return (long long)(table->snapshot->wall_time_ns / NS_PER_S);
}

void write_stamp_titles(FILE *out, const struct table *table)
{
	fprintf(out, "%s%s", table->query->numbered ? "timest " : "",
		table->query->epoch ? "     epoch " : "");
}

void write_stamps(FILE *out, const struct table *table)
{
	if (table->query->numbered)
		fprintf(out, "%6lu ", table->refresh);
	if (table->query->epoch)
		fprintf(out, "%10lld ", table_epoch(table));
}
