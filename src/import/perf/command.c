/* The `perf stat` command that counts every event of a processor. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

#include "match.h"

#define SOFTWARE_EVENTS "task-clock,duration_time,context-switches,cpu-migrations,page-faults"

struct writer {
	FILE *out;
	const char *pmu; /* Empty unless there are several. */
	bool fixed_instructions;
	unsigned counters;
};

/* Raw codes, because an old perf has no names for a new CPU, and some builds have none at all. */
static void write_event(const struct writer *writer, const struct event *event)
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

static unsigned counters_for(const struct writer *writer, const struct event *event)
{
	return !(writer->fixed_instructions && strcmp(event->name, "instructions") == 0);
}

/* As many groups as it takes, each led by the set's anchor. */
static void write_set(const struct writer *writer, const struct event_set *set)
{
	unsigned used = 0;
	bool open = false;

	for (size_t i = 1; i < set->count; i++) {
		if (perf_event_is_privileged(&set->events[i]))
			continue;
		if (!open || used + counters_for(writer, &set->events[i]) > writer->counters) {
			fputs(open ? "}' -e '{" : " -e '{", writer->out);
			write_event(writer, &set->events[0]);
			used = counters_for(writer, &set->events[0]);
			open = true;
		}
		fputc(',', writer->out);
		write_event(writer, &set->events[i]);
		used += counters_for(writer, &set->events[i]);
	}
	if (open)
		fputs("}'", writer->out);
}

static void write_core_type(FILE *out, const struct model *model, unsigned index)
{
	const struct machine *machine = model_machine(model);
	const bool hybrid = machine->core_type_count > 1;
	const struct writer writer = {
		.out = out,
		.pmu = hybrid ? machine->core_types[index].pmu : "",
		.fixed_instructions = machine->core_types[index].vendor == VENDOR_INTEL && !hybrid,
		.counters = model_group_counters(model, index),
	};

	/* An event that never waits for its turn shows how long the task was on this core type. */
	if (hybrid)
		fprintf(out, " -e %s/instructions/D", writer.pmu);
	for (size_t set = 0; set < model_menu(model)->set_count; set++)
		write_set(&writer, &model_menu(model)->sets[index][set]);
}

char *perfstat_command(const struct catalog *catalog, const struct processor *processor,
		       struct error *err)
{
	struct machine machine = processor->machine;

	machine.smt = true; /* Its formulas also hold while the other thread is idle or off. */

	struct model *model = model_new(catalog, &machine, err);
	char *text;
	size_t length;

	if (!model)
		return NULL;

	FILE *out = xopen_memstream(&text, &length);

	fputs("perf stat -e " SOFTWARE_EVENTS, out);
	for (unsigned i = 0; i < machine.core_type_count; i++)
		write_core_type(out, model, i);
	fclose(out);
	model_free(model);
	return text;
}
