#include "events.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/inifile.h"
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
	/* These would end the line of INI text that it goes into. */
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

struct event_search {
	const char *id;
	bool found;
};

static int seek_event(void *context, const struct inifile_entry *entry, struct error *err)
{
	struct event_search *search = context;

	(void)err;
	search->found |= strcmp(entry->kind, "events") == 0 && !entry->name[0] &&
			 inifile_same_key(entry->key, search->id);
	return 0;
}

static bool is_users_own(const struct config *config, const struct event_choice *event)
{
	struct event_search search = { event->id, false };
	struct error ignored; /* Loading the catalog reports it. */

	for (const struct embedded_file *layer = config_layers(config); layer->path; layer++)
		if (!config_name_in(layer->path, "cpus"))
			inifile_parse(layer->path, layer->text, seek_event, &search, &ignored);
	return search.found && strcmp(event->typed, event->id) == 0;
}

static void add_layer(struct config *config, const struct event_choice *event)
{
	const int title = (int)strnlen(event->typed, MAX_TITLE);
	const char *prefix = is_users_own(config, event) ? "" : USER_EVENT_UNNAMED;
	char *text;
	size_t length;
	FILE *out = xopen_memstream(&text, &length);

	if (prefix[0])
		fprintf(out, "[events]\n%s%s = %s\n\n", prefix, event->id, event->typed);
	fprintf(out, "[column %s]\ntitle = %.*s\nformula = %s%s\n", event->id, title, event->typed,
		prefix, event->id);
	fprintf(out, "format = count\nwidth = %d\npriority = 9\n",
		title < MIN_WIDTH ? MIN_WIDTH : title + 1);
	fprintf(out, "help = The count of %s in the interval.\n", event->typed);
	fclose(out);
	config_add_layer(config, EVENT_LAYER_PATH, text);
	free(text);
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
