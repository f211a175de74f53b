/* Writes the notes on events that the file lacks, or that no formula uses. */
#include "notes.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"

#define NOTE_MAX_BYTES 4096

/* Names with commas between them, each once. Starts zeroed. */
struct event_list {
	char text[NOTE_MAX_BYTES];
	size_t length;
};

static void list_add(struct event_list *list, const char *name)
{
	char *entry = xasprintf(" %s,", name);

	if (!strstr(list->text, entry) && list->length + strlen(entry) < sizeof(list->text))
		list->length = (size_t)(stpcpy(list->text + list->length, entry) - list->text);
	free(entry);
}

void perf_note(struct perfstat *result, const char *id, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *text = arena_vprintf(&result->arena, format, arguments);
	va_end(arguments);
	notes_add(&result->notes, &result->arena, id, "%s",
		  text_clean_in(&result->arena, text, NOTE_MAX_BYTES));
}

static bool note_list(struct perfstat *result, const char *id, const char *heading,
		      const struct event_list *list)
{
	if (list->length > 0)
		perf_note(result, id, "%s:%.*s.", heading, (int)list->length - 1, list->text);
	return list->length > 0;
}

static bool note_absent(struct perfstat *result, const struct perf_matches *matches,
			enum quality reason, const char *heading)
{
	const struct machine *machine = metrics_machine(result->metrics);
	struct event_list list = { 0 };

	for (unsigned type = 0; type < machine->core_type_count; type++) {
		const struct event **events = perf_wanted_events(result->metrics, type);

		for (size_t i = 0; events[i]; i++) {
			const char *generic = event_generic_name(events[i]);

			/* No one can be asked for a vendor's event on an unknown CPU. */
			if (perf_match_find(&matches[type], events[i]->name, PERF_ANY_GROUP) ||
			    perf_match_absence(&matches[type], events[i]->name) != reason ||
			    perf_event_is_privileged(events[i]) ||
			    (machine->core_types[type].unknown && !generic))
				continue;
			list_add(&list, generic ? generic : events[i]->name);
		}
		free(events);
	}
	return note_list(result, "absent_events", heading, &list);
}

void perf_note_missing(struct perfstat *result, const struct perf_matches *matches,
		       const struct processor *processor)
{
	note_absent(result, matches, QUALITY_UNSUPPORTED, "Not supported on that machine");
	note_absent(result, matches, QUALITY_NOT_SCHEDULED, "Not counted by perf");

	const bool missing = note_absent(result, matches, QUALITY_PENDING, "Missing events");

	if (!processor)
		perf_note(result, "unknown_cpu",
			  "Only what holds on every CPU is derived. Name the CPU with --cpu "
			  "for stalls and cache misses, and add --command for the perf stat "
			  "line that counts them.");
	else if (missing)
		perf_note(result, "command_hint",
			  "stalltop explain --cpu %s --command prints the perf stat line that "
			  "counts them all.",
			  processor->name);
}

void perf_note_unused(struct perfstat *result, const struct perf_count *counts, size_t count)
{
	struct event_list list = { 0 };

	for (size_t i = 0; i < count; i++)
		if (!counts[i].used && counts[i].sum->counted > 0)
			list_add(&list, counts[i].sum->event);
	note_list(result, "unused_events", "Events not used", &list);
}
