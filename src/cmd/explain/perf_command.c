/* The `perf stat` command that counts every event of a processor. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "match.h"

#define LEADERS 2
#define SOFTWARE_EVENTS "task-clock,duration_time,context-switches,cpu-migrations,page-faults"

struct command_writer {
	FILE *out;
	const char *pmu; /* Empty unless there are several. */
	bool fixed_instructions;
	unsigned counters;
};

/* Raw codes, because an old perf has no names for a new CPU, and some builds have none at all. */
static void write_event(const struct command_writer *writer, const struct event *event)
{
	const char *generic = event_generic_name(event);

	if (generic && *writer->pmu)
		fprintf(writer->out, "%s/%s/", writer->pmu, generic);
	else if (generic)
		fputs(generic, writer->out);
	else if (event->config1)
		fprintf(writer->out, "%s/config=%#" PRIx64 ",config1=%#" PRIx64 "/",
			*writer->pmu ? writer->pmu : "cpu", event->config, event->config1);
	else if (*writer->pmu)
		fprintf(writer->out, "%s/config=%#" PRIx64 "/", writer->pmu, event->config);
	else
		fprintf(writer->out, "r%" PRIx64, event->config);
}

static void write_group(const struct command_writer *writer, const struct event *const *events,
			size_t count)
{
	fputs(" -e '{", writer->out);
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			fputc(',', writer->out);
		write_event(writer, events[i]);
	}
	fputs("}'", writer->out);
}

/* Writes as many groups as the set needs. Each starts with cycles and instructions, so that IPC
 * covers the whole run although the groups are multiplexed. */
static void write_set(const struct command_writer *writer, const struct event_set *set,
		      const struct event_set *main)
{
	const struct event *group[SET_MAX_EVENTS + LEADERS] = { &main->events[0],
								&main->events[1] };
	const size_t room = writer->counters + writer->fixed_instructions;
	size_t count = LEADERS;

	for (size_t i = 0; i < set->count; i++) {
		const struct event *event = &set->events[i];

		if (perf_event_is_privileged(event) || strcmp(event->name, group[0]->name) == 0 ||
		    strcmp(event->name, group[1]->name) == 0)
			continue;
		if (count == room) {
			write_group(writer, group, count);
			count = LEADERS;
		}
		group[count++] = event;
	}
	if (count > LEADERS)
		write_group(writer, group, count);
}

static void write_core_type(FILE *out, const struct metrics *metrics, unsigned index)
{
	const struct machine *machine = metrics_machine(metrics);
	const bool hybrid = machine->core_type_count > 1;
	const struct command_writer writer = {
		.out = out,
		.pmu = hybrid ? machine->core_types[index].pmu : "",
		.fixed_instructions = machine->core_types[index].vendor == VENDOR_INTEL && !hybrid,
		.counters = metrics_group_counters(metrics, index),
	};

	/* A pinned event is never multiplexed, so it shows how long the task was on this core type.
	 */
	if (hybrid)
		fprintf(out, " -e %s/instructions/D", writer.pmu);
	/* The first group sees all of the start-up, so it had better be the least important. */
	for (size_t set = metrics_cpu_events(metrics)->set_count; set-- > 0;)
		write_set(&writer, &metrics_cpu_events(metrics)->sets[index][set],
			  &metrics_cpu_events(metrics)->sets[index][SET_MAIN]);
}

char *perfstat_command(const struct catalog *catalog, const struct processor *processor,
		       struct error *err)
{
	struct machine machine = processor->machine;

	machine.smt = true; /* Its formulas also hold while the other thread is idle or off. */

	struct metrics *metrics = metrics_new(catalog, &machine, err);
	char *text;
	size_t length;

	if (!metrics)
		return NULL;

	FILE *out = xopen_memstream(&text, &length);

	fputs("perf stat -e " SOFTWARE_EVENTS, out);
	for (unsigned i = 0; i < machine.core_type_count; i++)
		write_core_type(out, metrics, i);
	fclose(out);
	metrics_free(metrics);
	return text;
}
