/* Reads the events of -e, and defines a column for each. */
#include "event_option.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/cli/message.h"
#include "stalltop/model/user_event.h"

#define SUFFIX_ROOM 4 /* "_16" */
#define MIN_WIDTH 7
#define MAX_TITLE 20

static bool is_taken(const struct event_columns *events, const char *id)
{
	for (size_t i = 0; i < events->count; i++)
		if (strcasecmp(events->items[i].id, id) == 0)
			return true;
	return column_id_is_reserved(id);
}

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

int event_option_parse(const struct option_spec *option, void *field, const char *value,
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

static bool defines_event(const struct ini_file *layer, const char *id)
{
	for (const struct ini_section *section = layer->sections; section; section = section->next)
		if (strcmp(section->kind, "events") == 0 && ini_find(section, id))
			return true;
	return false;
}

static bool is_users_own(const struct config *config, const struct event_column *event)
{
	for (const struct ini_file *layer = config_layers(config); layer->path; layer++)
		if (!ini_name_in(layer->path, "cpus") && defines_event(layer, event->id))
			return strcmp(event->typed, event->id) == 0;
	return false;
}

static void add_layer(struct config *config, const char *origin, const struct event_column *event)
{
	struct arena *arena = &config->arena;
	struct ini_file layer = { .path = origin };
	const char *title = arena_printf(arena, "%.*s", MAX_TITLE, event->typed);
	const size_t width = strlen(title) < MIN_WIDTH ? MIN_WIDTH : strlen(title) + 1;
	const char *name = event->id;

	if (!is_users_own(config, event)) {
		name = arena_printf(arena, USER_EVENT_UNNAMED "%s", event->id);
		ini_add_entry(ini_add_section(&layer, arena, "events", "", 0), arena, name,
			      event->typed, 0);
	}

	struct ini_section *column = ini_add_section(&layer, arena, "column", event->id, 0);

	ini_add_entry(column, arena, "title", title, 0);
	ini_add_entry(column, arena, "formula", name, 0);
	ini_add_entry(column, arena, "format", "count", 0);
	ini_add_entry(column, arena, "width", arena_printf(arena, "%zu", width), 0);
	ini_add_entry(column, arena, "priority", "9", 0);
	ini_add_entry(column, arena, "help",
		      arena_printf(arena, "The count of %s in the interval.", event->typed), 0);
	/* Messages quote the entries' path. The layer's own would be taken for a file's. */
	layer.path = "--event";
	config_insert_layer(config, config->layer_count, &layer);
}

void event_option_define(struct invocation *call, const struct event_columns *events)
{
	const struct assignment *given = invocation_find(call, "event");
	const char *origin = "--event";

	if (given && given->path)
		origin =
			arena_printf(&call->config.arena, "%s:%d: event", given->path, given->line);
	for (size_t i = 0; i < events->count; i++)
		add_layer(&call->config, origin, &events->items[i]);
}
