/* Parses one line of `perf stat`, in any locale, in the default, CSV or JSON layout. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "parse.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
#define MAX_DIGITS 20 /* Of a 64-bit count. */
#define TIME_DECIMALS 9
#define SEPARATOR_TRIES 4
#define UTILIZED "CPUs utilized"

/* The take functions return whether the text at the cursor fits, and move the cursor past it. */
static bool take(const char **cursor, const char *expected)
{
	const size_t length = strlen(expected);

	if (strncasecmp(*cursor, expected, length) != 0)
		return false;
	*cursor += length;
	return true;
}

/* A NULL separator stands for the blanks of the default layout. */
static bool take_separator(const char **cursor, const char *separator)
{
	const size_t blanks = strspn(*cursor, BLANKS);

	if (separator)
		return take(cursor, separator);
	*cursor += blanks;
	return blanks > 0;
}

static bool take_digits(const char **cursor, double *number)
{
	const size_t length = strspn(*cursor, DIGITS);

	if (length == 0 || length > MAX_DIGITS)
		return false;
	for (size_t i = 0; i < length; i++)
		*number = *number * 10 + *(*cursor)++ - '0';
	return true;
}

/* A number without grouping, whose decimal mark is a point or a comma. */
static bool take_decimal(const char **cursor, double *number)
{
	double fraction = 0;

	*number = 0;
	if (!take_digits(cursor, number))
		return false;
	if (**cursor != '.' && **cursor != ',')
		return true;

	const char *const start = *cursor + 1;
	const char *end = start;

	if (take_digits(&end, &fraction)) {
		*number += fraction / pow(10, (double)(end - start));
		*cursor = end;
	}
	return true;
}

/* Returns whether `text` starts with a thousands separator. perf prints counts with 0, 2 or 6
 * decimals, so a mark before three digits is one in any locale. So is a mark before four digits
 * (Taiwan), or before two digits and another group (India). */
static bool starts_group(const char *text)
{
	if (!*text || !strchr(".,' ", *text))
		return false;

	const size_t length = strspn(text + 1, DIGITS);

	if (length == 2)
		return text[3] == *text && isdigit((unsigned char)text[4]);
	return length == 3 || (length == 4 && *text == ',');
}

static bool take_grouped(const char **cursor, double *number)
{
	char plain[2 * MAX_DIGITS];
	const char *next = *cursor;
	size_t length = 0;

	while (length + 1 < sizeof(plain) && *next) {
		if (length > 0 && starts_group(next))
			next++;
		if (!strchr(DIGITS ".,", *next))
			break;
		plain[length++] = *next++;
	}
	plain[length] = '\0';

	const char *rest = plain;

	if (!take_decimal(&rest, number) || *rest)
		return false;
	*cursor = next;
	return true;
}

static bool take_count(const char **cursor, bool grouped, struct value *count)
{
	*count = value_measured(0);
	if (take(cursor, "<not supported>"))
		count->quality = QUALITY_UNSUPPORTED;
	else if (take(cursor, "<not counted>"))
		count->quality = QUALITY_NOT_SCHEDULED;
	else
		return grouped ? take_grouped(cursor, &count->number)
			       : take_decimal(cursor, &count->number);
	return true;
}

static void copy_span(char out[PERF_NAME_SIZE], const char *start, const char *end)
{
	snprintf(out, PERF_NAME_SIZE, "%.*s", (int)(end - start), start);
}

/* A timestamp has a point and nine decimals in every locale. */
static void take_time(const char **cursor, const char *separator, struct perf_line *line)
{
	const char *next = *cursor;
	const char *mark = next + strspn(next, DIGITS);
	double time;

	if (*mark == '.' && strspn(mark + 1, DIGITS) == TIME_DECIMALS &&
	    take_decimal(&next, &time) && take_separator(&next, separator)) {
		line->time = time;
		*cursor = next;
	}
}

/* Returns the end of a leading "CPU3", "S0-D0-C2" or "N1", or `text` if there is none. */
static const char *end_of_hardware(const char *text)
{
	const char *next = text;
	double number = 0;

	if (take(&next, "CPU"))
		return take_digits(&next, &number) ? next : text;
	if ((!take(&next, "S") && !take(&next, "N")) || !take_digits(&next, &number))
		return text;
	return next + strspn(next, "-CDILS" DIGITS);
}

/* Returns the end of a leading "name-1234", or `text`. The name may contain any character. */
static const char *end_of_thread(const char *text, const char *separator)
{
	for (const char *dash = strchr(text, '-'); dash; dash = strchr(dash + 1, '-')) {
		const char *end = dash + 1 + strspn(dash + 1, DIGITS);
		const char *next = end;

		if (end > dash + 1 && take_separator(&next, separator))
			return end;
	}
	return text;
}

/* Takes a CPU, core, socket, node or thread, and the separator after it. */
static bool take_place(const char **cursor, const char *separator, struct perf_line *line)
{
	const char *start = *cursor;
	double cpus = 0;

	line->of_thread = end_of_hardware(start) == start;
	*cursor = line->of_thread ? end_of_thread(start, separator) : end_of_hardware(start);
	copy_span(line->place, start, *cursor);
	if (*cursor == start || !take_separator(cursor, separator))
		return false;
	/* A core, socket or node is followed by the number of its CPUs. */
	return line->of_thread || toupper((unsigned char)*start) == 'C' ||
	       (take_digits(cursor, &cpus) && take_separator(cursor, separator));
}

/* Takes what comes before the unit: an optional time, an optional place, and the count. */
static bool take_head(const char **cursor, const char *separator, struct perf_line *line)
{
	*line = (struct perf_line){ .share = 1 };
	take_time(cursor, separator, line);

	const char *start = *cursor;

	if (take_count(cursor, !separator, &line->count) && take_separator(cursor, separator))
		return true;
	*cursor = start;
	return take_place(cursor, separator, line) &&
	       take_count(cursor, !separator, &line->count) && take_separator(cursor, separator);
}

static bool take_word(const char **cursor, char word[PERF_NAME_SIZE])
{
	const char *end = *cursor + strcspn(*cursor, BLANKS);

	if (end == *cursor || strchr("#([", **cursor))
		return false;
	copy_span(word, *cursor, end);
	*cursor = end + strspn(end, BLANKS);
	return true;
}

static bool is_unit(const char *word)
{
	static const char *const units[] = { "msec", "ms", "us", "ns", "Joules", "MiB", "Bytes" };

	for (size_t i = 0; i < ARRAY_LENGTH(units); i++)
		if (strcasecmp(word, units[i]) == 0)
			return true;
	return false;
}

void perf_line_share(const char *text, double *share)
{
	const char *next = strrchr(text, '(');
	double percent;

	if (!next)
		next = strrchr(text, '['); /* Before Linux 4.1. */
	if (!next)
		return;
	next += 1 + strspn(next + 1, BLANKS);
	if (take_decimal(&next, &percent) && *next == '%' && percent <= 100)
		*share = percent / 100;
}

bool perf_line_from_text(struct perf_line *line, const char *text)
{
	if (!take_head(&text, NULL, line) || !take_word(&text, line->event))
		return false;
	if (is_unit(line->event)) {
		text_copy(line->unit, sizeof(line->unit), line->event);
		if (!take_word(&text, line->event))
			return false;
	}
	if (take(&text, "(msec)"))
		text_copy(line->unit, sizeof(line->unit), "msec");
	take_separator(&text, NULL);
	take_word(&text, line->cgroup);
	perf_line_share(text, &line->share);
	return isalpha((unsigned char)line->event[0]) && (!*text || strchr("#([", *text));
}

bool perf_line_seconds(const char *text, const char *label, double *seconds)
{
	double deviation;

	if (!take_decimal(&text, seconds) || !take_separator(&text, NULL))
		return false;
	if (take(&text, "+-") && (!take_separator(&text, NULL) ||
				  !take_decimal(&text, &deviation) || !take_separator(&text, NULL)))
		return false;
	return take(&text, "seconds") && take_separator(&text, NULL) && take(&text, label);
}

/* Reads what follows the event and the cgroup: the spread with -r, the running time, the share. */
static bool read_csv_tail(const char *text, const char *separator, struct perf_line *line)
{
	const char *next = text;
	double number, running_ns = 0, percent;

	if (take_decimal(&next, &number) && take(&next, "%") && take(&next, separator))
		text = next;
	if (!take_digits(&text, &running_ns) || !take(&text, separator))
		return false;
	next = text;
	if (!take_decimal(&next, &percent) || percent > 100)
		return false;
	/* At the end of the line, only its two decimals show that it was not truncated. */
	if (!take(&next, separator) && (*next || next - text < 4 || !strchr(".,", next[-3])))
		return false;
	line->share = percent / 100;
	line->running_ns = running_ns;
	/* perf cuts this figure short at a decimal comma. */
	if (next[strspn(next, DIGITS)] == '.' && take_decimal(&next, &number) &&
	    take(&next, separator) && take(&next, UTILIZED))
		line->cpus_utilized = number;
	return true;
}

/* perf quotes nothing, so a separator between an event's slashes, or before its modifiers, is part
 * of the event. */
static const char *end_of_event(const char *text, const char *end, const char *separator)
{
	bool in_terms = false;

	for (; text < end; text++) {
		const char *next = text;

		if (*text == '/')
			in_terms = !in_terms;
		else if (!in_terms && take(&next, separator) &&
			 (*text != ':' || !strchr(":", next[strspn(next, "ukhpPGHDW")])))
			break;
	}
	return text;
}

static bool read_csv(struct perf_line *line, const char *text, const char *separator)
{
	if (!take_head(&text, separator, line))
		return false;

	const size_t length = strlen(separator);
	const char *end = strstr(text, separator);

	if (!end || !isalpha((unsigned char)end[length]))
		return false;
	copy_span(line->unit, text, end);
	text = end + length;
	for (end = strstr(text, separator); end; end = strstr(end + length, separator))
		if (read_csv_tail(end + length, separator, line))
			break;
	if (!end)
		return false;

	const char *split = end_of_event(text, end, separator);

	copy_span(line->event, text, split);
	/* A spreadsheet that saves with another separator also changes the commas in an event. */
	for (char *at = line->event; strchr(";\t", *separator) && (at = strchr(at, *separator));)
		*at = ',';
	if (split + length < end)
		copy_span(line->cgroup, split + length, end);
	return true;
}

static bool can_separate(char c)
{
	return c && !isalnum((unsigned char)c) && !strchr(".-<>", c);
}

bool perf_line_from_csv(struct perf_line *line, const char *text,
			char separator[PERF_SEPARATOR_SIZE])
{
	const char *next = text;

	if (*separator && read_csv(line, text, separator))
		return true;
	for (int tries = 0; tries < SEPARATOR_TRIES; tries++) {
		char guess[PERF_SEPARATOR_SIZE] = "";

		while (*next && !can_separate(*next))
			next++;
		for (size_t length = 0; can_separate(*next); length++, next++) {
			if (length + 1 >= sizeof(guess))
				continue;
			guess[length] = *next;
			if (read_csv(line, text, guess)) {
				memcpy(separator, guess, sizeof(guess));
				return true;
			}
		}
	}
	return false;
}

bool perf_line_lacks_count(const char *text)
{
	const char *rest = strpbrk(text, ",;\t");
	char mended[2 * PERF_NAME_SIZE];
	struct perf_line line;

	if (!rest)
		return false;
	snprintf(mended, sizeof(mended), "0%s", rest);
	/* The lines of --summary have a word before their count, which would pass for the unit. */
	return read_csv(&line, mended, (char[]){ *rest, '\0' }) &&
	       (!line.unit[0] || is_unit(line.unit));
}

/* Returns the text after the key's colon, or "". A JSON library would refuse perf's output, which
 * has decimal commas and "nan", and escapes nothing. */
static const char *json_value(const char *text, const char *key)
{
	for (text = strchr(text, '"'); text; text = strchr(text + 1, '"')) {
		const char *next = text + 1;

		if (!take(&next, key) || !take(&next, "\""))
			continue;
		take_separator(&next, NULL);
		if (take(&next, ":"))
			return next + strspn(next, BLANKS);
	}
	return "";
}

static bool json_string(const char *text, const char *key, char out[PERF_NAME_SIZE])
{
	const char *value = json_value(text, key);
	const char *end = take(&value, "\"") ? strchr(value, '"') : NULL;

	if (end)
		copy_span(out, value, end);
	return end != NULL;
}

static bool json_number(const char *text, const char *key, double *number)
{
	const char *value = json_value(text, key);

	take(&value, "\"");
	return take_decimal(&value, number);
}

bool perf_line_from_json(struct perf_line *line, const char *text)
{
	static const char *const places[] = { "cpu", "core",   "cache", "cluster",
					      "die", "socket", "node" };
	const char *count = json_value(text, "counter-value");
	char metric[PERF_NAME_SIZE];

	*line = (struct perf_line){ 0 };
	take(&count, "\"");
	if (!take_count(&count, false, &line->count) || !json_string(text, "event", line->event) ||
	    !json_number(text, "pcnt-running", &line->share) || line->share > 100)
		return false;
	line->share /= 100;
	json_number(text, "event-runtime", &line->running_ns);
	json_number(text, "interval", &line->time);
	json_string(text, "unit", line->unit);
	json_string(text, "cgroup", line->cgroup);
	line->of_thread = json_string(text, "thread", line->place);
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
		json_string(text, places[i], line->place);
	if (json_string(text, "metric-unit", metric) && strstr(metric, UTILIZED))
		json_number(text, "metric-value", &line->cpus_utilized);
	return true;
}
