#include "events.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/cli/complain.h"
#include "stalltop/cli/config/files.h"
#include "stalltop/model/user_event.h"

#define SUFFIX_ROOM 4 /* "_16" */
#define MIN_WIDTH 7
#define MAX_TITLE 20

static bool is_taken(const struct event_choices *events, const char *id)
{
	for (size_t i = 0; i < events->count; i++)
		if (strcasecmp(events->items[i].id, id) == 0)
			return true;
	return column_id_is_reserved(id);
}

static void choose_id(const struct event_choices *events, struct event_choice *event)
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

static int add_event(struct event_choices *events, const char *start, size_t length,
		     struct error *err)
{
	struct event_choice event = { 0 };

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

int set_events(const struct option_spec *option, void *field, const char *value, struct error *err)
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

static bool is_users_own(const struct config *config, const struct event_choice *event)
{
	for (const struct ini_file *layer = config_layers(config); layer->path; layer++)
		if (!ini_name_in(layer->path, "cpus") && defines_event(layer, event->id))
			return strcmp(event->typed, event->id) == 0;
	return false;
}

static void add_layer(struct config *config, const struct event_choice *event)
{
	struct arena *arena = &config->arena;
	struct ini_file layer = { .path = EVENT_LAYER_PATH };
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
	config_add_layer(config, &layer);
}

int events_add_layers(struct config *config, const struct settings *settings, struct error *err)
{
	if (settings->events.count == 0)
		return 0;
	for (size_t i = 0; i < settings->events.count; i++)
		add_layer(config, &settings->events.items[i]);

	struct catalog *catalog = config_catalog(config, err);

	catalog_free(catalog);
	if (catalog)
		return 0;

	/* A line of text that the user never saw is no help. */
	const struct error cause = *err;
	const char *after_line = strstr(cause.message, ": ");

	if (!after_line ||
	    strncmp(cause.message, EVENT_LAYER_PATH ":", strlen(EVENT_LAYER_PATH ":")) != 0)
		return err->code;
	error_set(err, cause.code, "%s", after_line + 2);
	return settings_blame(settings, "event", err);
}
