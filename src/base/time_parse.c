#include "stalltop/base/time_parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"

#define MINUTE_S 60
#define HOUR_S 3600
#define DAY_S 86400
#define LATEST_S 1e10 /* Its nanoseconds fit in 64 bits. */

/* Each take_ function moves the cursor past what it has read. */
static bool take_one_of(const char **cursor, const char *characters)
{
	if (!**cursor || !strchr(characters, **cursor))
		return false;
	++*cursor;
	return true;
}

static bool at_end(const char *cursor)
{
	return !cursor[strspn(cursor, " \t\r\n")];
}

static bool take_number(const char **cursor, int max_digits, int highest, int *number)
{
	int digits = 0;

	for (*number = 0; digits < max_digits && isdigit((unsigned char)**cursor); digits++)
		*number = *number * 10 + *(*cursor)++ - '0';
	return digits > 0 && *number <= highest;
}

static double take_fraction(const char **cursor)
{
	double fraction = 0, weight = 1;

	if (!take_one_of(cursor, ".,"))
		return 0;
	while (isdigit((unsigned char)**cursor)) {
		weight /= 10;
		fraction += weight * (*(*cursor)++ - '0');
	}
	return fraction;
}

static bool take_clock(const char **cursor, struct tm *fields, double *fraction_s)
{
	if (!take_number(cursor, 2, 23, &fields->tm_hour) || !take_one_of(cursor, ":") ||
	    !take_number(cursor, 2, 59, &fields->tm_min))
		return false;
	if (!take_one_of(cursor, ":"))
		return true;
	if (!take_number(cursor, 2, 59, &fields->tm_sec))
		return false;
	*fraction_s = take_fraction(cursor);
	return true;
}

static bool take_date(const char **cursor, struct tm *fields)
{
	if (!take_number(cursor, 4, 9999, &fields->tm_year) || fields->tm_year < 1970 ||
	    !take_one_of(cursor, "-") || !take_number(cursor, 2, 12, &fields->tm_mon) ||
	    !take_one_of(cursor, "-") || !take_number(cursor, 2, 31, &fields->tm_mday))
		return false;
	fields->tm_year -= 1900;
	fields->tm_mon--;

	/* A day that the month lacks would be carried into another. */
	struct tm carried = *fields;

	timegm(&carried);
	return carried.tm_mon == fields->tm_mon && carried.tm_year == fields->tm_year;
}

static bool take_zone(const char **cursor, int *east_s)
{
	int hours, minutes = 0;

	*cursor += strspn(*cursor, " ");

	const int sign = **cursor == '-' ? -1 : 1;

	*east_s = 0;
	if (take_one_of(cursor, "Zz"))
		return true;
	if (!take_one_of(cursor, "+-") || !take_number(cursor, 2, 23, &hours))
		return false;
	if ((take_one_of(cursor, ":") || !at_end(*cursor)) && !take_number(cursor, 2, 59, &minutes))
		return false;
	*east_s = sign * (hours * HOUR_S + minutes * MINUTE_S);
	return true;
}

static bool parse_date(const char *cursor, double *seconds)
{
	struct tm fields = { .tm_isdst = -1 };
	double fraction_s = 0;
	int east_s;

	if (!take_date(&cursor, &fields))
		return false;
	if (!at_end(cursor) &&
	    (!take_one_of(&cursor, "Tt ") || !take_clock(&cursor, &fields, &fraction_s)))
		return false;
	if (at_end(cursor))
		*seconds = (double)mktime(&fields) + fraction_s;
	else if (take_zone(&cursor, &east_s))
		*seconds = (double)(timegm(&fields) - east_s) + fraction_s;
	else
		return false;
	return at_end(cursor);
}

static bool parse_clock(const char *cursor, struct moment_frame frame, double *seconds)
{
	const time_t now = (time_t)(frame.now_ns / NS_PER_S);
	struct tm clock = { 0 }, today;
	double fraction_s = 0, least_miss = INFINITY;

	if (!take_clock(&cursor, &clock, &fraction_s) || !at_end(cursor) ||
	    !localtime_r(&now, &today))
		return false;
	for (int days = -1; days <= 1; days++) {
		struct tm fields = clock;

		fields.tm_year = today.tm_year;
		fields.tm_mon = today.tm_mon;
		fields.tm_mday = today.tm_mday + days;
		fields.tm_isdst = -1;

		const double time = (double)mktime(&fields) + fraction_s;
		const double miss = fmax(0, fmax(ns_to_seconds(frame.from_ns) - time,
						 time - ns_to_seconds(frame.to_ns)));

		if (miss < least_miss ||
		    (miss == least_miss &&
		     fabs(time - (double)now) < fabs(*seconds - (double)now))) {
			least_miss = miss;
			*seconds = time;
		}
	}
	return true;
}

static bool parse_duration(const char *cursor, double *seconds)
{
	static const char units[] = "smhd";
	static const int unit_s[] = { 1, MINUTE_S, HOUR_S, DAY_S };

	do {
		struct error ambiguity;
		int whole;

		cursor += strspn(cursor, " ");
		if (text_check_comma(cursor, &ambiguity) < 0 ||
		    !take_number(&cursor, 9, INT32_MAX, &whole))
			return false;

		const double amount = whole + take_fraction(&cursor);
		const char *unit = *cursor ? strchr(units, tolower((unsigned char)*cursor)) : NULL;

		if (!unit)
			return false;
		cursor++;
		*seconds += amount * unit_s[unit - units];
	} while (!at_end(cursor));
	return true;
}

/* To the microsecond, which is as much as a double holds of a time since the epoch. */
static uint64_t to_ns(double seconds)
{
	return (uint64_t)llround(fmin(fmax(seconds, 0), LATEST_S) * 1e6) * 1000;
}

int time_parse(const char *text, struct moment_frame frame, uint64_t *wall_time_ns,
	       struct error *err)
{
	const char *start = text + strspn(text, " \t");
	double seconds = 0;

	if (text_check_comma(start, err) < 0)
		return err->code;
	if (*start == '+' && parse_duration(start + 1, &seconds))
		*wall_time_ns = frame.now_ns + to_ns(fmin(seconds, LATEST_S / 2));
	else if (*start == '-' && parse_duration(start + 1, &seconds))
		*wall_time_ns = frame.now_ns > to_ns(seconds) ? frame.now_ns - to_ns(seconds) : 0;
	else if (parse_date(start, &seconds) || parse_clock(start, frame, &seconds))
		*wall_time_ns = to_ns(seconds);
	else
		return error_set(err, -EINVAL,
				 "'%s' is not a time like 14:05, 2026-03-01 14:05:30, +5m or -30s",
				 text);
	return 0;
}
