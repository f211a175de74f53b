#include "stalltop/cli/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "config/events.h"
#include "stalltop/base/ini.h"
#include "stalltop/export/exporter.h"
#include "stalltop/report/wrap.h"
#include "values.h"

#define HELP_INDENT 27

static const char *view_choice(unsigned index)
{
	return index < VIEW_COUNT ? view_kind_name(index) : NULL;
}

static const char *counters_choice(unsigned index)
{
	return index <= COUNTERS_PROC ? counters_name(index) : NULL;
}

static const char *estimate_choice(unsigned index)
{
	static const char *const names[] = { [ESTIMATE_AUTO] = "auto", [ESTIMATE_OFF] = "off" };

	return index < ARRAY_LENGTH(names) ? names[index] : NULL;
}

static const char *engine_choice(unsigned index)
{
	return index <= ENGINE_BPF ? engine_name(index) : NULL;
}

static const char *format_choice(unsigned index)
{
	return index < OUTPUT_FORMAT_COUNT ? output_ops(index)->name : NULL;
}

static int refuse_debugging(const struct option_spec *option, void *field, const char *value,
			    struct error *err)
{
	(void)option, (void)field, (void)value;
	return error_set(err, -ENOTSUP, "there is no debugging mode; try stalltop doctor");
}

#define SETS(field, how) .apply = (how), .offset = offsetof(struct settings, field)

/* clang-format off */
static const struct option_spec options[] = {
	{ "batch", 'b', OPTIONS_REFRESH | OPTIONS_REPLAY, NULL,
	  "print each refresh, without the full screen", SETS(batch, set_flag) },
	{ "iterations", 'n', OPTIONS_REFRESH | OPTIONS_RECORD | OPTIONS_REPLAY, "N",
	  "stop after N refreshes; 0 is never", SETS(refreshes, set_count), .min = 0, .max = INT_MAX },
	{ "delay", 'd', OPTIONS_REFRESH | OPTIONS_RECORD, "SECONDS",
	  "the interval, 2 by default", SETS(interval_s, set_number), .min = INTERVAL_MIN_S, .max = INTERVAL_MAX_S },
	{ "theme", 0, OPTIONS_REFRESH | OPTIONS_REPLAY, "NAME",
	  "the colours of the full screen", SETS(theme, set_text) },
	{ "readonly", 0, OPTIONS_REFRESH, NULL,
	  "allow no signal to be sent from the full screen", SETS(readonly, set_flag) },

	{ "epoch", 0, OPTIONS_REFRESH, NULL,
	  "give the Unix time of each refresh", SETS(epoch, set_flag) },
	{ "timestamp", 0, OPTIONS_REFRESH, NULL,
	  "give the number of each refresh", SETS(timestamp, set_flag) },
	{ "tiptoprc", 'W', OPTIONS_REFRESH, "DIR",
	  "read the .tiptoprc in DIR", SETS(tiptoprc, set_text), .typed_only = true },
	{ "error-log", 'E', OPTIONS_REFRESH, "FILE",
	  "write warnings and errors to FILE", SETS(error_log, set_text), .typed_only = true },
	{ "tiptop-debug", 'g', OPTIONS_REFRESH, NULL,
	  "refused, as in Debian's tiptop", .apply = refuse_debugging, .typed_only = true },

	{ "pid", 'p', OPTIONS_ROWS | OPTIONS_RECORD, "LIST",
	  "only these PIDs, with commas, or names that contain this text; with -c, command lines too", SETS(filter, set_tasks) },
	{ "user", 'u', OPTIONS_ROWS | OPTIONS_RECORD, "USER",
	  "only this user, by name or number", SETS(user, set_text) },
	{ "cgroup", 0, OPTIONS_ROWS | OPTIONS_RECORD, "PATH",
	  "only this cgroup, and those below it", SETS(filter, set_cgroup) },
	{ "view", 0, OPTIONS_ROWS, "VIEW",
	  "what the rows are", SETS(view, set_choice), .choice = view_choice },
	{ "threads", 'H', OPTIONS_ROWS | OPTIONS_RECORD, NULL,
	  "the same as --view threads", SETS(view, set_threads) },
	{ "tree", 0, OPTIONS_ROWS, NULL,
	  "put each process under its parent", SETS(tree, set_flag) },
	{ "sort", 0, OPTIONS_ROWS, "COLUMN",
	  "order by this column, cpu_pct by default", SETS(sort, set_text) },
	{ "reverse", 0, OPTIONS_ROWS, NULL,
	  "reverse the order", SETS(reverse, set_flag) },
	{ "top", 0, OPTIONS_ROWS, "N",
	  "only the first N rows", SETS(top, set_count), .min = 1, .max = INT_MAX },
	{ "flagged", 0, OPTIONS_ROWS, NULL,
	  "only rows with low IPC or a verdict of trouble", SETS(flagged, set_flag) },
	{ "idle", 'i', OPTIONS_ROWS | OPTIONS_RECORD, NULL,
	  "list idle tasks too", SETS(idle, set_flag) },
	{ "cpu-min", 0, OPTIONS_ROWS, "PERCENT",
	  "count a task as idle below this %CPU", SETS(cpu_min_pct, set_number), .max = IDLE_BELOW_MAX_PCT },
	{ "watch", 'w', OPTIONS_ROWS, "LIST",
	  "mark these PIDs, or names that contain this text", SETS(watch, set_tasks) },
	{ "sticky", 0, OPTIONS_ROWS, NULL,
	  "keep the rows of tasks that have exited", SETS(sticky, set_flag) },
	{ "max-series", 0, OPTIONS_ROWS, "N",
	  "for Prometheus, keep N names apart, 100 by default", SETS(max_series, set_count), .min = 1, .max = EXPORTER_MAX_NAMES },

	{ "screen", 'S', OPTIONS_COLUMNS | OPTIONS_RECORD, "SCREEN",
	  "show this screen's columns", SETS(screen, set_text) },
	{ "columns", 0, OPTIONS_COLUMNS, "LIST",
	  "show these columns, with commas", SETS(columns, set_text) },
	{ "event", 'e', OPTIONS_COLUMNS | OPTIONS_RECORD, "EVENT",
	  "add a column with this event's count; may be repeated", SETS(events, set_events) },
	{ "command-lines", 'c', OPTIONS_COLUMNS | OPTIONS_RECORD, NULL,
	  "show command lines in place of names", SETS(commands, set_flag) },
	{ "user-column", 'U', OPTIONS_COLUMNS, NULL,
	  "show the user on every screen", SETS(user_column, set_flag) },
	{ "only-conf", 0, OPTIONS_COLUMNS, NULL,
	  "leave out the built-in screens", SETS(only_conf, set_flag) },
	{ "ipc-threshold", 0, OPTIONS_COLUMNS | OPTIONS_STAT, "X",
	  "flag IPC below X, 1 by default", SETS(ipc_threshold, set_number), .min = 0.01, .max = 100 },
	{ "list-screens", 0, OPTIONS_COLUMNS, NULL,
	  "name and explain the screens", SETS(list_screens, set_flag), .typed_only = true },
	{ "list-columns", 0, OPTIONS_COLUMNS, NULL,
	  "name and explain the columns", SETS(list_columns, set_flag), .typed_only = true },

	{ "kernel", 'K', OPTIONS_COUNTING | OPTIONS_STAT, NULL,
	  "count kernel mode, or fail if that is denied", SETS(require_kernel, set_flag) },
	{ "user-only", 0, OPTIONS_COUNTING | OPTIONS_STAT, NULL,
	  "leave kernel mode out", SETS(user_only, set_flag) },
	{ "counters", 0, OPTIONS_COUNTING | OPTIONS_STAT, "KIND",
	  "use these counters, or fail", SETS(counters, set_choice), .choice = counters_choice },
	{ "engine", 0, OPTIONS_COUNTING, "ENGINE",
	  "how counters are attached", SETS(engine, set_choice), .choice = engine_choice },
	{ "no-collect", 0, OPTIONS_COUNTING, NULL,
	  "never take counters from idle tasks", SETS(no_collect, set_flag) },
	{ "estimate", 0, OPTIONS_COUNTING | OPTIONS_STAT, "WHEN",
	  "estimate memory waits without a PMU", SETS(estimate, set_choice), .choice = estimate_choice },

	{ "verify", 0, OPTIONS_DOCTOR, NULL,
	  "test each hardware event on workloads with known behaviour", SETS(verify, set_flag) },

	{ "duration", 'd', OPTIONS_PROBE, "SECONDS",
	  "take about this long, 10 by default", SETS(budget_s, set_number), .min = 0.1, .max = 600 },

	{ "pid", 'p', OPTIONS_PROFILE, "PID",
	  "sample this process, and its descendants", SETS(filter, set_pids) },
	{ "duration", 'd', OPTIONS_PROFILE, "SECONDS",
	  "sample it for so long, 5 by default", SETS(duration_s, set_number), .min = 0.1, .max = 86400 },
	{ "top", 0, OPTIONS_PROFILE, "N",
	  "only the first N functions; in text, 20 by default", SETS(top, set_count), .min = 1, .max = INT_MAX },

	{ "costs", 0, OPTIONS_SIMULATE, "L1,LL,BR",
	  "the cycles lost to an L1 miss, a last-level miss and a mispredict, 10,300,20 by default", SETS(costs, set_costs) },
	{ "top", 0, OPTIONS_SIMULATE, "N",
	  "only the N costliest functions; in text, 20 by default", SETS(top, set_count), .min = 1, .max = INT_MAX },

	{ "pid", 'p', OPTIONS_STAT, "PID",
	  "count this process, and its descendants", SETS(filter, set_pids) },
	{ "duration", 'd', OPTIONS_STAT, "SECONDS",
	  "count it for so long, 5 by default", SETS(duration_s, set_number), .min = 0.1, .max = 86400 },
	{ "repeat", 'r', OPTIONS_STAT, "N",
	  "run the command N times, and give the spread", SETS(repeats, set_count), .min = 1, .max = 10000 },

	{ "fail-if", 0, OPTIONS_DIFF, "FORMULA",
	  "exit with status 1 if this holds, as in 'change.elapsed_s > 5'", SETS(fail_if, set_text) },

	{ "cpu", 0, OPTIONS_EXPLAIN, "MODEL",
	  "the CPU that perf ran on, such as icelake or zen4", SETS(cpu_model, set_text) },
	{ "command", 0, OPTIONS_EXPLAIN, NULL,
	  "print the perf stat line that counts all events of that CPU", SETS(perf_command, set_flag), .typed_only = true },

	{ "force", 0, OPTIONS_RECORD, NULL,
	  "replace FILE if it exists; with --max-size, add to it", SETS(force, set_flag) },
	{ "max-size", 0, OPTIONS_RECORD, "SIZE",
	  "at this size, such as 100M, rename FILE to FILE.1 and go on", SETS(max_bytes, set_size) },
	{ "keep", 0, OPTIONS_RECORD, "N",
	  "keep N old files, 4 by default", SETS(old_files, set_count), .min = 1, .max = 1000 },

	{ "from", 0, OPTIONS_REPLAY, "TIME",
	  "start at 14:05, 2026-03-01T14:05, +10m from the start or -10m from the end", SETS(from, set_text) },

	{ "config", 0, OPTIONS_GENERAL, "FILE",
	  "read FILE in place of ~/.config/stalltop/config.ini", SETS(config_path, set_text), .typed_only = true },
	{ "no-config", 0, OPTIONS_GENERAL, NULL,
	  "read no configuration file", SETS(no_config, set_flag), .typed_only = true },
	{ "dump-config", 0, OPTIONS_GENERAL, NULL,
	  "print the settings in effect, as a configuration file", SETS(dump_config, set_flag), .typed_only = true },
	{ "format", 0, OPTIONS_GENERAL, "FORMAT",
	  "what to print", SETS(format, set_choice), .choice = format_choice },
	{ "output", 'o', OPTIONS_GENERAL, "FILE",
	  "print to FILE", SETS(output_path, set_text) },
	{ "help", 'h', OPTIONS_GENERAL, NULL,
	  "show this help", SETS(help, set_flag), .typed_only = true },
	{ "features", 'v', OPTIONS_GENERAL, NULL,
	  "show the version, and what this build includes", SETS(features, set_flag), .typed_only = true },
	{ "version", 'V', OPTIONS_GENERAL, NULL,
	  "show the version", SETS(version, set_flag), .typed_only = true },
};
/* clang-format on */

const struct option_spec *option_at(size_t index)
{
	return index < ARRAY_LENGTH(options) ? &options[index] : NULL;
}

const struct option_spec *option_find(const char *name, unsigned groups)
{
	for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
		if (options[i].group & groups && ini_same_key(options[i].name, name))
			return &options[i];
	return NULL;
}

bool option_is_among(const char *name, const char *names)
{
	for (size_t length; *names; names += length + (names[length] == ' ')) {
		length = strcspn(names, " ");
		if (length == strlen(name) && strncmp(names, name, length) == 0)
			return true;
	}
	return false;
}

bool option_can_be_negated(const struct option_spec *option)
{
	return !option->argument && !option->typed_only;
}

unsigned option_choices(const struct option_spec *option, unsigned formats)
{
	return option->choice == format_choice ? formats : ALL_CHOICES;
}

int option_apply(const struct option_spec *option, struct settings *settings, const char *value,
		 struct error *err)
{
	if (option->argument && value[0] == '\0')
		return error_set(err, -EINVAL, "the value is empty");
	return option->apply(option, (char *)settings + option->offset, value, err);
}

static void write_option(FILE *out, const struct option_spec *option, unsigned formats)
{
	char *valid = valid_values(option, option_choices(option, formats));
	/* A limit that is there only for the machine's sake would be noise. */
	char *help = valid[0] && option->max < INT_MAX ? xasprintf("%s (%s)", option->help, valid)
						       : xstrdup(option->help);
	int used =
		option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

	used += fprintf(out, "--%s %s", option->name, option->argument ? option->argument : "");
	fprintf(out, "%*s", HELP_INDENT - used, "");
	wrap_write(out, help, HELP_INDENT);
	free(help);
	free(valid);
}

void options_write_help(FILE *out, unsigned groups, unsigned formats)
{
	static const char *const headings[] = { "Refreshing", "Rows",	    "Columns",
						"Counting",   "Checking",   "Timing",
						"Sampling",   "Simulating", "Counting",
						"Comparing",  "Explaining", "Recording",
						"Replaying",  "General" };

	for (unsigned bit = 0; bit < ARRAY_LENGTH(headings); bit++) {
		if (!(groups & 1U << bit))
			continue;
		fprintf(out, "\n%s:\n", headings[bit]);
		for (size_t i = 0; i < ARRAY_LENGTH(options); i++)
			if (options[i].group & 1U << bit)
				write_option(out, &options[i], formats);
	}
}
