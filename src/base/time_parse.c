/* Dates, times of day and offsets, read by strptime(). */
#include "stalltop/base/time_parse.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"

#define LATEST_S 1e10 /* In nanoseconds, this still fits in 64 bits. */

/* Like strptime(), each read_ function returns the rest of the text, or NULL. */
static const char *read_number(const char *text, double *number)
{
	const size_t length = strspn(text, "0123456789.,");
	char digits[64];

	snprintf(digits, sizeof(digits), "%.*s", (int)length, text);
	return text_to_number(digits, number) ? text + length : NULL;
}

static const char *read_clock(const char *text, struct tm *fields, double *fraction_s)
{
	const char *rest = strptime(text, "%H:%M:%S", fields);

	if (!rest)
		return strptime(text, "%H:%M", fields);
	return *rest == '.' || *rest == ',' ? read_number(rest, fraction_s) : rest;
}

static bool parse_date(const char *text, double *seconds)
{
	struct tm fields = { .tm_isdst = -1 };
	const char *rest = strptime(text, "%Y-%m-%d", &fields);
	struct tm normalized = fields;
	double fraction_s = 0;

	/* A day that the month lacks would be carried into the next. */
	if (!rest || timegm(&normalized) < 0 || normalized.tm_mon != fields.tm_mon)
		return false;
	if (*rest)
		rest = strchr("T ", *rest) ? read_clock(rest + 1, &fields, &fraction_s) : NULL;
	if (rest && !*rest) {
		*seconds = (double)mktime(&fields) + fraction_s;
		return true;
	}

	struct tm zone = { 0 };

	rest = rest ? strptime(rest, "%z", &zone) : NULL;
	*seconds = (double)(timegm(&fields) - zone.tm_gmtoff) + fraction_s;
	return rest && !*rest && labs(zone.tm_gmtoff) < 24L * 3600;
}

static bool parse_clock(const char *text, struct time_period period, double *seconds)
{
	const time_t now = (time_t)(period.now_ns / NS_PER_S);
	struct tm clock = { 0 }, today;
	double fraction_s = 0, least_miss = INFINITY;
	const char *rest = read_clock(text, &clock, &fraction_s);

	if (!rest || *rest || !localtime_r(&now, &today))
		return false;
	for (int days = -1; days <= 1; days++) {
		struct tm fields = clock;

		fields.tm_year = today.tm_year;
		fields.tm_mon = today.tm_mon;
		fields.tm_mday = today.tm_mday + days;
		fields.tm_isdst = -1;

		const double time = (double)mktime(&fields) + fraction_s;
		const double miss = fmax(0, fmax(ns_to_seconds(period.from_ns) - time,
						 time - ns_to_seconds(period.to_ns)));

		if (miss < least_miss ||
		    (miss == least_miss &&
		     fabs(time - (double)now) < fabs(*seconds - (double)now))) {
			least_miss = miss;
			*seconds = time;
		}
	}
	return true;
}

static bool parse_duration(const char *text, double *seconds)
{
	static const char units[] = "SMHD";
	static const int unit_s[] = { 1, 60, 3600, 86400 };

	do {
		double amount;
		const char *rest = read_number(text + strspn(text, " "), &amount);
		const char *unit = rest && *rest ? strchr(units, *rest) : NULL;

		if (!unit)
			return false;
		*seconds += amount * unit_s[unit - units];
		text = rest + 1;
	} while (*text);
	return true;
}

/* Rounds to the microsecond, which is as much as a double holds of a time since the epoch. */
static uint64_t to_ns(double seconds)
{
	return (uint64_t)llround(fmin(fmax(seconds, 0), LATEST_S) * 1e6) * 1000;
}

int time_parse(const char *text, struct time_period period, uint64_t *wall_time_ns,
	       struct error *err)
{
	char *start = xstrdup(text + strspn(text, " \t"));
	double seconds = 0;
	int result = 0;

	for (char *end = strchr(start, '\0'); end > start && isspace((unsigned char)end[-1]);)
		*--end = '\0';
	for (char *letter = start; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);
	if (*start == '+' && parse_duration(start + 1, &seconds))
		*wall_time_ns = period.now_ns + to_ns(fmin(seconds, LATEST_S / 2));
	else if (*start == '-' && parse_duration(start + 1, &seconds))
		*wall_time_ns = period.now_ns > to_ns(seconds) ? period.now_ns - to_ns(seconds) : 0;
	else if (parse_date(start, &seconds) || parse_clock(start, period, &seconds))
		*wall_time_ns = to_ns(seconds);
	else if ((result = text_check_comma(start, err)) == 0)
		result = error_set(
			err, -EINVAL,
			"'%s' is not a time like 14:05, 2026-03-01 14:05:30, +5m or -30s", text);
	free(start);
	return result;
}
