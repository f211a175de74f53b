#include "formats.h"

#include <math.h>
#include <string.h>

#include "stalltop/clock.h"

#define LARGEST_IN_FULL 1e18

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

	if (size >= 1000) {
		snprintf(buffer, NUMBER_TEXT_SIZE, size < LARGEST_IN_FULL ? "%.0f" : "%g", number);
		return buffer;
	}

	int length = snprintf(buffer, NUMBER_TEXT_SIZE, "%.*f", size < 10 ? 3 : 2, number);

	while (buffer[length - 1] == '0')
		length--;
	buffer[length - (buffer[length - 1] == '.')] = '\0';
	return strcmp(buffer, "-0") == 0 ? "0" : buffer;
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

long long sheet_epoch(const struct sheet *sheet)
{
	return (long long)(sheet->snapshot->wall_time_ns / NS_PER_S);
}

void write_stamp_titles(FILE *out, const struct sheet *sheet)
{
	fprintf(out, "%s%s", sheet->query->numbered ? "timest " : "",
		sheet->query->epoch ? "     epoch " : "");
}

void write_stamps(FILE *out, const struct sheet *sheet)
{
	if (sheet->query->numbered)
		fprintf(out, "%6lu ", sheet->refresh);
	if (sheet->query->epoch)
		fprintf(out, "%10lld ", sheet_epoch(sheet));
}
