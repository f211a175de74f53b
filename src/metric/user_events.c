/* The [events] of a user's files. Each becomes a quantity, unless it only names one. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "definitions.h"
#include "stalltop/metric/event_spec.h"

/* The quantity that the event is another name for, or NAME_NONE. Counting it twice would waste a
 * counter. */
static size_t quantity_meant(const struct catalog *catalog, const struct user_event *event)
{
	if (event->form == SPEC_NAME)
		return name_list_index(&catalog->quantity_names, event->terms[0].name);
	if (event->form != SPEC_CODE || event->event.type != PERF_TYPE_HARDWARE)
		return NAME_NONE;
	if (event->event.config == PERF_COUNT_HW_CPU_CYCLES)
		return LEADER_CYCLES;
	return event->event.config == PERF_COUNT_HW_INSTRUCTIONS ? LEADER_INSTRUCTIONS : NAME_NONE;
}

static void look_up_name(const struct catalog *catalog, struct user_event *event)
{
	for (size_t i = 0; i < catalog->quantity_names.count; i++)
		suggestion_offer(&event->nearest, catalog->quantity_names.names[i]);
	for (size_t i = 0; i < catalog->cpu_names.count; i++) {
		for (const struct ini_section *part = catalog->cpus[i]; part; part = part->next) {
			if (strcmp(part->kind, "events") != 0)
				continue;
			event->ours |= ini_find(part, event->terms[0].name) != NULL;
			for (const struct ini_entry *known = part->entries; known;
			     known = known->next)
				suggestion_offer(&event->nearest, known->key);
		}
	}
}

static int add_event(struct catalog *catalog, struct user_event *event,
		     const struct ini_entry *entry, struct error *err)
{
	if (catalog->user_event_count == MAX_USER_EVENTS)
		return error_set(err, -E2BIG, "there can be at most %d events", MAX_USER_EVENTS);
	event->origin = arena_printf(&catalog->arena, entry->line ? "%s:%d" : "%s", entry->path,
				     entry->line);
	if (event->form == SPEC_NAME)
		look_up_name(catalog, event);
	*ARRAY_PUSH(catalog->user_events, catalog->user_event_count) = *event;
	*DEFINE(catalog->quantity_names, catalog->quantities, event->name) =
		(struct quantity){ SET_MAIN, NAME_NONE };
	catalog_add_count(catalog, event->name, SYMBOL_QUANTITY, catalog->quantity_names.count - 1);
	return 0;
}

static int define_event(struct catalog *catalog, const struct ini_entry *entry, struct error *err)
{
	const size_t namesake = name_list_index(&catalog->quantity_names, entry->key);
	struct user_event event;

	if (user_event_parse(&event, entry->key, entry->value, &catalog->arena, err) < 0)
		return err->code;

	const size_t quantity = quantity_meant(catalog, &event);

	/* As in `cycles = cycles`, or `branches = branches`. */
	if (namesake != NAME_NONE &&
	    (namesake == quantity || strcasecmp(entry->key, entry->value) == 0))
		return 0;
	if (name_check(entry->key, "event", &catalog->symbol_names, err) < 0)
		return err->code;
	if (quantity == NAME_NONE)
		return add_event(catalog, &event, entry, err);
	catalog_add_count(catalog, entry->key, SYMBOL_QUANTITY, quantity);
	return 0;
}

int catalog_define_events(struct catalog *catalog, const struct ini_section *section,
			  struct error *err)
{
	for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
		if (define_event(catalog, entry, err) < 0)
			return ini_blame(entry, err);
	return 0;
}

size_t catalog_user_event_index(const struct catalog *catalog, size_t quantity)
{
	const size_t first = catalog->quantity_names.count - catalog->user_event_count;

	return quantity < first ? NAME_NONE : quantity - first;
}

const struct user_event *catalog_user_event(const struct catalog *catalog, size_t index)
{
	return index < catalog->user_event_count ? &catalog->user_events[index] : NULL;
}
