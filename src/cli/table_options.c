/* The table's options and the parsers of their values. */
#include "stalltop/cli/table_options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/cli/message.h"
#include "stalltop/proc/cgroup.h"

#define SUFFIX_ROOM 4 /* For a number such as "_16". */
#define FIELD(member, parser) OPTION_FIELD(struct table_options, member, parser)
#define QUOTED(number) #number
#define TEXT_OF(macro) QUOTED(macro)

static bool is_taken(const struct event_columns *events, const char *id)
{
	for (size_t i = 0; i < events->count; i++)
		if (strcasecmp(events->items[i].id, id) == 0)
			return true;
	return column_id_is_reserved(id);
}

/* Derives a column ID from the event as it was typed, and numbers it if that ID is taken. */
static void choose_id(const struct event_columns *events, struct event_column *event)
{
	char *id = event->id;
	size_t length = 0;
	bool gap = false;

	if (!isalpha((unsigned char)event->typed[0]))
		id[length++] = 'e';
	for (const char *at = event->typed; *at && length + 2 + SUFFIX_ROOM <= sizeof(event->id);
	     at++) {
		const bool kept = isalnum((unsigned char)*at) || *at == '_';

		if (kept && gap)
			id[length++] = '_';
		if (kept)
			id[length++] = *at;
		gap = !kept;
	}
	id[length] = '\0';
	for (unsigned serial = 2; is_taken(events, id); serial++)
		snprintf(id + length, sizeof(event->id) - length, "_%u", serial);
}

static int add_event(struct event_columns *events, const char *start, size_t length,
		     struct error *err)
{
	struct event_column event = { 0 };

	while (length > 0 && start[length - 1] == ' ')
		length--;
	if (length == 0)
		return error_set(err, -EINVAL, "the list has an empty event");
	if (length >= sizeof(event.typed))
		return error_set(err, -E2BIG, "an event is longer than %zu bytes",
				 sizeof(event.typed) - 1);
	memcpy(event.typed, start, length);
	for (const char *at = event.typed; *at; at++)
		if (!isascii((unsigned char)*at) || iscntrl((unsigned char)*at) || *at == ';')
			return error_set(err, -EINVAL, "'%s' is not an event",
					 excerpt(event.typed).text);
	for (size_t i = 0; i < events->count; i++)
		if (strcasecmp(events->items[i].typed, event.typed) == 0)
			return 0;
	if (events->count == ARRAY_LENGTH(events->items))
		return error_set(err, -E2BIG, "more than %zu events", events->count);
	choose_id(events, &event);
	events->items[events->count++] = event;
	return 0;
}

/* Commas separate events, except between slashes. */
static int parse_events(const struct option_spec *option, void *field, const char *value,
			struct error *err)
{
	(void)option;
	for (const char *start = value;; start++) {
		size_t length = 0;

		start += strspn(start, " ");
		for (bool inside = false; start[length] && (inside || start[length] != ',');
		     length++)
			inside ^= start[length] == '/';
		if (add_event(field, start, length, err) < 0)
			return err->code;
		start += length;
		if (*start == '\0')
			return 0;
	}
}

static const char *view_choice(unsigned index)
{
	return index < VIEW_COUNT ? view_kind_name(index) : NULL;
}

static int parse_threads(const struct option_spec *option, void *field, const char *value,
			 struct error *err)
{
	(void)option, (void)value, (void)err;
	*(enum view_kind *)field = VIEW_THREADS;
	return 0;
}

int table_options_parse_tasks(const struct option_spec *option, void *field, const char *value,
			      struct error *err)
{
	(void)option;
	return filter_parse_tasks(field, value, err);
}

/* Returns the path with one slash before each component, and none at the end. */
static const char *tidy_path(struct arena *arena, const char *typed)
{
	char *rest = arena_copy(arena, typed, strlen(typed) + 1);
	const char *path = "";

	for (const char *word; (word = strsep(&rest, "/"));)
		if (*word && strcmp(word, ".") != 0)
			path = arena_printf(arena, "%s/%s", path, word);
	return path;
}

int table_options_parse_cgroup(const struct option_spec *option, void *field, const char *typed,
			       struct error *err)
{
	struct task_filter *filter = field;
	struct arena arena = { 0 };

	(void)option;
	if (strlen(typed) >= CGROUP_MAX_BYTES)
		return error_set(err, -E2BIG, "the path is longer than %d bytes",
				 CGROUP_MAX_BYTES - 1);

	const char *tidy = cgroup_skip_mount_point(tidy_path(&arena, typed));
	/* The paths that it is compared with have been cleaned too. */
	const char *path = text_clean_in(&arena, tidy, CGROUP_MAX_BYTES);
	const bool climbs = strstr(arena_printf(&arena, "%s/", path), "/../");

	text_copy(filter->cgroup, sizeof(filter->cgroup), path[0] ? path : "/");
	arena_free(&arena);
	return climbs ? error_set(err, -EINVAL, "the path may not contain '..'") : 0;
}

static bool exports_metrics(const struct invocation *call)
{
	const struct assignment *format = invocation_find(call, "format");

	return format && strcasecmp(format->value, output_ops(OUTPUT_PROMETHEUS)->name) == 0;
}

static bool has_rows(const struct invocation *call)
{
	return !exports_metrics(call);
}

const struct option_spec table_show_options[] = {
	{ "batch", 'b', NULL, "print each refresh, without the full screen",
	  FIELD(batch, option_parse_flag), .scope = OPTION_LIVE_TABLE },
	{ "theme", 0, "NAME", "the colours of the full screen", FIELD(theme, option_parse_text),
	  .completion = COMPLETE_THEMES },
	{ 0 }
};

const struct option_spec table_limit_options[] = {
	{ "iterations", 'n', "N", "stop after N refreshes; 0 is never",
	  FIELD(refreshes, option_parse_count), .max = INT_MAX, .scope = OPTION_LIVE_TABLE },
	{ 0 }
};

const struct option_spec table_interval_options[] = {
	{ "delay", 'd', "SECONDS", "the interval, 2 by default",
	  FIELD(interval_s, option_parse_number), .preset = TEXT_OF(INTERVAL_DEFAULT_S),
	  .min = INTERVAL_MIN_S, .max = INTERVAL_MAX_S },
	{ 0 }
};

/* OPTION_LIVE_TABLE, because a recording may lack the tasks or the view that a file chose. */
const struct option_spec table_task_options[] = {
	{ "pid", 'p', "LIST",
	  "only these PIDs, with commas, or names that contain this text; with -c, command lines too",
	  FIELD(filter, table_options_parse_tasks), .scope = OPTION_LIVE_TABLE,
	  .completion = COMPLETE_PIDS, .is_list = true, .suits = invocation_has_no_program },
	{ "user", 'u', "USER", "only this user, by name or number", FIELD(user, option_parse_text),
	  .scope = OPTION_LIVE_TABLE, .completion = COMPLETE_USERS },
	{ "cgroup", 0, "PATH", "only this cgroup, and those below it",
	  FIELD(filter, table_options_parse_cgroup), .scope = OPTION_LIVE_TABLE,
	  .completion = COMPLETE_CGROUPS },
	{ "idle", 'i', NULL, "list idle tasks too", FIELD(idle, option_parse_flag),
	  .suits = has_rows },
	{ "threads", 'H', NULL, "the same as --view threads", FIELD(view, parse_threads),
	  .scope = OPTION_LIVE_TABLE, .replaces = { "view" }, .suits = has_rows },
	{ 0 }
};

const struct option_spec table_row_options[] = {
	{ "view", 0, "VIEW", "what the rows are", FIELD(view, option_parse_choice),
	  .choice = view_choice, .scope = OPTION_LIVE_TABLE, .replaces = { "threads" },
	  .suits = has_rows },
	{ "tree", 0, NULL, "put each process under its parent", FIELD(tree, option_parse_flag),
	  .suits = has_rows },
	{ "sort", 0, "COLUMN", "order by this column, cpu_pct by default",
	  FIELD(sort, option_parse_text), .completion = COMPLETE_COLUMN, .suits = has_rows },
	{ "reverse", 0, NULL, "reverse the order", FIELD(reverse, option_parse_flag),
	  .suits = has_rows },
	{ "top", 0, "N", "only the first N rows", FIELD(top, option_parse_count), .min = 1,
	  .max = INT_MAX, .suits = has_rows },
	{ "flagged", 0, NULL,
	  "only rows with low IPC, a verdict of trouble or a quota that throttles them",
	  FIELD(flagged, option_parse_flag), .suits = has_rows },
	{ "cpu-min", 0, "PERCENT", "count a task as idle below this %CPU",
	  FIELD(cpu_min_pct, option_parse_number), .max = IDLE_BELOW_MAX_PCT, .suits = has_rows },
	{ "watch", 'w', "LIST", "mark these PIDs, or names that contain this text",
	  FIELD(watch, table_options_parse_tasks), .completion = COMPLETE_PIDS, .is_list = true,
	  .suits = has_rows },
	{ "sticky", 0, NULL, "keep the rows of tasks that have exited",
	  FIELD(sticky, option_parse_flag), .suits = has_rows },
	{ "max-series", 0, "N", "for Prometheus, keep N names apart, 100 by default",
	  FIELD(max_series, option_parse_count), .min = 1, .max = PROMETHEUS_MAX_NAMES,
	  .suits = exports_metrics },
	{ 0 }
};

const struct option_spec table_figure_options[] = {
	{ "screen", 'S', "SCREEN", "show this screen's columns", FIELD(screen, option_parse_text),
	  .completion = COMPLETE_SCREENS, .replaces = { "columns" }, .suits = has_rows },
	{ "event", 'e', "EVENT", "add a column with this event's count; may be repeated",
	  FIELD(events, parse_events), .completion = COMPLETE_EVENTS, .is_list = true,
	  .accumulates = true, .suits = has_rows },
	{ "command-lines", 'c', NULL, "show command lines in place of names",
	  FIELD(commands, option_parse_flag), .suits = has_rows },
	{ 0 }
};

const struct option_spec table_column_options[] = {
	{ "columns", 0, "LIST", "show these columns, with commas",
	  FIELD(columns, option_parse_text), .completion = COMPLETE_COLUMNS,
	  .replaces = { "screen" }, .suits = has_rows },
	{ "user-column", 'U', NULL, "show the user on every screen",
	  FIELD(user_column, option_parse_flag), .suits = has_rows },
	{ "only-conf", FIELD(only_own_screens, option_parse_flag) },
	{ "list-screens", 0, NULL, "name and explain the screens",
	  FIELD(list_screens, option_parse_flag), .scope = OPTION_COMMAND_LINE,
	  .replaces = { "output", "format" } },
	{ "list-columns", 0, NULL, "name and explain the columns",
	  FIELD(list_columns, option_parse_flag), .scope = OPTION_COMMAND_LINE,
	  .replaces = { "output", "format" } },
	{ 0 }
};
