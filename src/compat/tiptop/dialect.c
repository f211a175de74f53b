#include "stalltop/compat/tiptop/dialect.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIPTOP_MIN_DELAY_S 0.01 /* Below it, tiptop takes one second. */

/* The last --format, which getopt lets one shorten as far as --fo. */
static const char *typed_format(char *const argv[])
{
	const char *format = "";

	for (char *const *word = argv + 1; *word && strcmp(*word, "--") != 0; word++) {
		const size_t length = strcspn(*word, "=");

		if (length < strlen("--fo") || strncmp(*word, "--format", length) != 0)
			continue;
		if ((*word)[length] == '=')
			format = *word + length + 1;
		else if (word[1])
			format = word[1];
	}
	return format;
}

struct dialect dialect_detect(char *const argv[], struct config *config)
{
	const char *name = argv[0] ? basename(argv[0]) : "";

	return (struct dialect){
		.spoken = strstr(name, "tiptop") ||
			  (argv[0] && strcasecmp(typed_format(argv), "tiptop") == 0),
		.patterns = strstr(name, "ptiptop") != NULL,
		.config = config,
	};
}

/* Returns whether it was there, and on. */
static bool take_out(struct assignments *typed, const struct option_spec *option)
{
	size_t kept = 0;
	bool was_on = false;

	for (size_t i = 0; i < typed->count; i++) {
		if (typed->items[i].option == option)
			was_on = !typed->items[i].cancels;
		else
			typed->items[kept++] = typed->items[i];
	}
	typed->count = kept;
	return was_on;
}

static const char *number_text(const struct dialect *dialect, double number)
{
	return arena_printf(&dialect->config->arena, "%.10g", number);
}

static const char *delay_text(const struct dialect *dialect, const char *typed)
{
	const double seconds = strtod(typed, NULL);

	if (!(seconds >= TIPTOP_MIN_DELAY_S))
		return "1";
	if (seconds >= INTERVAL_MIN_S && seconds <= INTERVAL_MAX_S)
		return number_text(dialect, seconds);

	const double nearest = seconds < INTERVAL_MIN_S ? INTERVAL_MIN_S : INTERVAL_MAX_S;

	config_warn(dialect->config, "-d: the interval cannot be %g s; using %g s", seconds,
		    nearest);
	return number_text(dialect, nearest);
}

bool dialect_rewrite(const struct dialect *dialect, struct assignments *typed,
		     struct assignment *given)
{
	const char *name = given->option->name;

	if (given->cancels)
		return true;
	if (option_is_among(name, TIPTOP_TOGGLES))
		return !take_out(typed, given->option);
	/* tiptop would stop at the comma, and take a number that was not meant. */
	if (strcmp(name, "delay") == 0 && !strchr(given->value, ','))
		given->value = delay_text(dialect, given->value);
	if (strcmp(name, "iterations") == 0 && strcmp(given->value, "0") == 0)
		*given = (struct assignment){ given->option, "", .cancels = true };
	if (option_is_among(name, "pid watch")) {
		const long pid = strtol(given->value, NULL, 10);

		take_out(typed, given->option);
		if (pid != 0)
			given->value = number_text(dialect, (double)pid);
	}
	return true;
}

void dialect_choose_format(struct settings *settings)
{
	const struct assignment *format = assignments_find(settings->chosen, "format");

	if (settings->format != OUTPUT_TEXT || (format && !format->path))
		return;
	if (settings->batch || settings->list_screens || !isatty(STDOUT_FILENO))
		settings->format = OUTPUT_TIPTOP;
	else if (!settings->dump_config)
		settings->output_path = NULL;
}

/* tiptop's sample 0 has no interval behind it, so it has rows only if idle tasks are listed. */
static unsigned long first_refresh(const struct settings *settings)
{
	return settings->format == OUTPUT_TIPTOP && !settings->idle && !settings->program &&
	       settings->refreshes != 1;
}

void dialect_adapt_query(const struct settings *settings, struct query *query)
{
	const struct column *const *columns =
		query->column_count > 0 ? query->columns : query->screen->hardware.columns;
	const size_t count =
		query->column_count > 0 ? query->column_count : query->screen->hardware.count;

	if (!settings->require_kernel)
		query->kernel_mode = KERNEL_MODE_EXCLUDED;
	query->filter.exact = query->filter.name[0] != '\0';
	query->watch.exact = query->watch.name[0] != '\0';
	query->first_refresh = first_refresh(settings);
	query->idle |= settings->program != NULL;
	for (size_t i = count; !settings->sort && i-- > 0;)
		if (!tiptop_has_place_for(columns[i]))
			query->sort = columns[i];
}

unsigned long dialect_refreshes(const struct settings *settings)
{
	return settings->refreshes > 0 ? settings->refreshes - first_refresh(settings) : 0;
}
