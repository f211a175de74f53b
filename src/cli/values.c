#include "values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/cgroup_option.h"
#include "stalltop/cli/complain.h"

#define MAX_COST_CYCLES 100000
#define MIN_FILE_BYTES 4096
#define MAX_FILE_BYTES 0x1p40

char *valid_values(const struct option_spec *option, unsigned choices)
{
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	if (option->max > 0)
		fprintf(out, "%.10g to %.10g", option->min, option->max);
	for (unsigned i = 0, written = 0; option->choice && option->choice(i); i++) {
		const char *joint = option->choice(i + 1) && choices >> (i + 1) ? ", " : " or ";

		if (choices & 1U << i)
			fprintf(out, "%s%s", written++ == 0 ? "" : joint, option->choice(i));
	}
	fclose(out);
	return text;
}

static int refuse(const struct option_spec *option, const char *kind, const char *value,
		  struct error *err)
{
	char *valid = valid_values(option, ALL_CHOICES);

	error_set(err, -EINVAL, "expected %s%s, not '%s'", kind, valid, excerpt(value).text);
	free(valid);
	return err->code;
}

int set_flag(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	(void)option, (void)value, (void)err;
	*(bool *)field = true;
	return 0;
}

int set_threads(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	(void)option, (void)value, (void)err;
	*(enum view_kind *)field = VIEW_THREADS;
	return 0;
}

int set_text(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	(void)option, (void)err;
	*(const char **)field = value;
	return 0;
}

int set_count(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	long long count;

	if (strchr(value, ','))
		return refuse(option, "a whole number without a comma, from ", value, err);
	if (!text_to_integer(value, &count) || (double)count < option->min ||
	    (double)count > option->max)
		return refuse(option, "a whole number from ", value, err);
	*(unsigned long *)field = (unsigned long)count;
	return 0;
}

int set_number(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	double number;

	if (text_check_comma(value, err) < 0)
		return err->code;
	if (!text_to_number(value, &number) || number < option->min || number > option->max)
		return refuse(option, "a number from ", value, err);
	*(double *)field = number;
	return 0;
}

/* An enum with no negative member is an unsigned int to GCC and Clang. */
int set_choice(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	for (unsigned i = 0; option->choice(i); i++) {
		if (strcasecmp(value, option->choice(i)) == 0) {
			*(unsigned *)field = i;
			return 0;
		}
	}
	return refuse(option, "", value, err);
}

int set_pids(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	struct task_filter *filter = field;
	const int result = task_filter_add_pids(filter, value, err);

	(void)option;
	/* These commands take whole processes, so the ID of a thread stands for its process. */
	task_filter_find_processes(filter);
	memcpy(filter->pids, filter->processes, sizeof(filter->pids));
	return result;
}

int set_tasks(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	(void)option;
	return task_filter_add_tasks(field, value, err);
}

int set_cgroup(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	(void)option;
	return cgroup_option_parse(field, value, err);
}

int set_costs(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	struct penalty_costs *costs = field;
	char *words = xstrdup(value);
	char *cursor = words;
	bool valid = true;

	(void)option;
	for (size_t i = 0; valid && i < ARRAY_LENGTH(costs->cycles); i++) {
		const char *word = text_next_word(&cursor);
		long long cycles = 0;

		valid = word && text_to_integer(word, &cycles) && cycles >= 0 &&
			cycles <= MAX_COST_CYCLES;
		costs->cycles[i] = (double)cycles;
	}
	costs->chosen = valid && !text_next_word(&cursor);
	free(words);
	if (!costs->chosen)
		return error_set(err, -EINVAL,
				 "expected three whole numbers up to %d, as in 10,300,20, not '%s'",
				 MAX_COST_CYCLES, excerpt(value).text);
	return 0;
}

/* A number, and perhaps K, M or G, which "B" or "iB" may follow. All are powers of 1024. */
int set_size(const struct option_spec *option, void *field, const char *value, struct error *err)
{
	static const char units[] = "KMG";

	if (text_check_comma(value, err) < 0)
		return err->code;

	char *digits = xstrdup(value);
	const size_t length = strspn(value, "0123456789., ");
	const char *rest = value + length;
	const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
	double bytes = 0;

	(void)option;
	digits[length] = '\0';
	rest += unit != NULL;
	if (!text_to_number(digits, &bytes) ||
	    (*rest && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0))
		bytes = 0;
	free(digits);
	if (unit)
		bytes *= (double)(UINT64_C(1024) << 10 * (unit - units));
	if (bytes < MIN_FILE_BYTES || bytes > MAX_FILE_BYTES)
		return error_set(err, -EINVAL,
				 "expected a size from 4K to 1024G, as in 100M, not '%s'",
				 excerpt(value).text);
	*(uint64_t *)field = (uint64_t)bytes;
	return 0;
}
