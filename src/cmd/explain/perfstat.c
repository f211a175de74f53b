/* Derives a machine, a plan and a run from the sums of a file. */
#include "perfstat.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "file.h"
#include "notes.h"
#include "plan.h"
#include "stalltop/base/text.h"

#define NO_CORE_TYPE MACHINE_MAX_CORE_TYPES

/* Below this, the three decimals of "CPUs utilized" say too little. */
#define MIN_UTILIZED 0.1

struct import {
	struct perfstat *result;
	const struct catalog *catalog;
	const struct processor *processor;
	struct error *err;
	struct perf_file file;
	struct perf_count *counts; /* One for each sum. */
	size_t count;
	struct machine machine;
	struct perf_matches matches[MACHINE_MAX_CORE_TYPES];
	enum perf_mode mode;
	bool whole_cpus; /* Whether the counts are of CPUs, whatever ran on them. */
};

/* The first count of a software event, under either of its names. Marks them all as used. */
static const struct perf_count *find_software(struct import *import, const char *name,
					      const char *alias)
{
	const struct perf_count *found = NULL;

	for (size_t i = import->count; i-- > 0;) {
		struct perf_count *count = &import->counts[i];
		const char *own = count->name.event.name;

		if (strcasecmp(own, name) != 0 && (!alias || strcasecmp(own, alias) != 0))
			continue;
		count->used = true;
		if (count->sum->counted > 0)
			found = count;
	}
	return found;
}

static struct value seconds_of(const struct perf_count *count)
{
	if (!count)
		return value_absent(QUALITY_UNSUPPORTED);

	const struct perf_sum *sum = count->sum;
	/* Without a unit, old versions print milliseconds with decimals, and new ones nanoseconds.
	 */
	const bool milliseconds = *sum->unit ? strncasecmp(sum->unit, "ms", strlen("ms")) == 0
					     : sum->scaled != floor(sum->scaled);

	return value_measured(sum->scaled / (milliseconds ? 1e3 : 1e9));
}

static struct value either(struct value first, struct value second)
{
	return value_known(first) ? first : second;
}

/* Switches and migrations happen in the kernel, so with :u perf prints 0 for them. */
static struct value events_of(const struct perf_count *count, bool in_kernel)
{
	if (!count)
		return value_absent(QUALITY_UNSUPPORTED);
	return in_kernel && count->name.mode == PERF_MODE_USER ? value_absent(QUALITY_DENIED)
							       : value_measured(count->sum->scaled);
}

static void read_times(struct import *import)
{
	const struct perf_file *file = &import->file;
	struct counted_run *run = &import->result->run;
	const struct perf_count *cpu_clock = find_software(import, "cpu-clock", NULL);
	const struct value clock = either(seconds_of(find_software(import, "task-clock", NULL)),
					  seconds_of(cpu_clock));
	const struct value user =
		either(file->user, seconds_of(find_software(import, "user_time", NULL)));
	const struct value sys =
		either(file->sys, seconds_of(find_software(import, "system_time", NULL)));
	const struct value both = { user.number + sys.number,
				    quality_worst(user.quality, sys.quality) };

	run->seconds =
		either(file->elapsed, seconds_of(find_software(import, "duration_time", NULL)));
	if (!value_known(file->elapsed) && file->sums.time > 0)
		run->seconds = value_measured(file->sums.time);
	if (!value_known(run->seconds) && value_known(clock) &&
	    file->sums.cpus_utilized >= MIN_UTILIZED)
		run->seconds = (struct value){ clock.number / file->sums.cpus_utilized,
					       QUALITY_ESTIMATED };

	/* Without a heading, only cpu-clock shows -a: perf counts it in place of task-clock. */
	import->whole_cpus =
		!file->sums.by_cgroup && !file->sums.by_thread &&
		(file->sums.by_cpu || (file->heading ? strstr(file->heading, "'system wide'") ||
							       strstr(file->heading, "'CPU(s) ")
						     : cpu_clock != NULL));
	/* The user and system times are those of the command that perf ran, and of nothing else. */
	if (file->sums.by_cgroup || file->sums.by_thread) {
		run->task.figures[FIGURE_CPU_SECONDS] = clock;
	} else if (!import->whole_cpus) {
		run->task.figures[FIGURE_CPU_SECONDS] = either(clock, both);
		run->task.figures[FIGURE_SYS_SECONDS] = sys;
	}
}

static void read_figures(struct import *import)
{
	struct value *figures = import->result->run.task.figures;

	import->result->run.task = task_sample_blank(QUALITY_UNSUPPORTED);
	read_times(import);
	figures[FIGURE_COVERED_SECONDS] = figures[FIGURE_CPU_SECONDS];
	figures[FIGURE_FAULTS] = events_of(find_software(import, "page-faults", "faults"), false);
	figures[FIGURE_SWITCHES] = events_of(find_software(import, "context-switches", "cs"), true);
	figures[FIGURE_MIGRATIONS] =
		events_of(find_software(import, "cpu-migrations", "migrations"), true);
}

/* Finds the core type of a PMU. If no processor was named, a new PMU adds a core type. */
static int find_core_type(struct import *import, const char *pmu, unsigned *index)
{
	struct machine *machine = &import->machine;

	for (*index = 0; *index < machine->core_type_count; ++*index) {
		struct core_type *type = &machine->core_types[*index];

		if (!*type->pmu)
			text_copy(type->pmu, sizeof(type->pmu), pmu);
		if (strcmp(type->pmu, pmu) == 0)
			return 0;
	}
	if (import->processor || *index == MACHINE_MAX_CORE_TYPES)
		return error_set(import->err, -EINVAL, "%d: it has more kinds of cores than %s",
				 import->file.sums.first_line,
				 import->processor ? import->processor->name : "stalltop can take");
	machine->core_types[machine->core_type_count++].unknown = true;
	text_copy(machine->core_types[*index].pmu, sizeof(machine->core_types[*index].pmu), pmu);
	return 0;
}

/* A ratio of user events to kernel events means nothing, so only one mode is kept: that of a pair
 * of cycles and instructions, or else the commonest. */
static enum perf_mode choose_mode(const struct import *import)
{
	size_t votes[PERF_MODE_COUNT] = { 0 };
	bool cycles[PERF_MODE_COUNT] = { false }, instructions[PERF_MODE_COUNT] = { false };
	enum perf_mode best = PERF_MODE_BOTH;

	for (unsigned type = 0; type < import->machine.core_type_count; type++) {
		for (size_t i = 0; i < import->matches[type].count; i++) {
			const struct perf_match *match = &import->matches[type].matches[i];
			const enum perf_mode mode = import->counts[match->position].name.mode;

			if (!value_known(match->scaled))
				continue;
			votes[mode]++;
			cycles[mode] |= strcmp(match->event->name, "cycles") == 0;
			instructions[mode] |= strcmp(match->event->name, "instructions") == 0;
		}
	}
	for (enum perf_mode mode = 0; mode < PERF_MODE_COUNT; mode++) {
		votes[mode] +=
			PERFSTAT_MAX_EVENTS * (size_t)(2 * cycles[mode] + instructions[mode]);
		if (votes[mode] > votes[best])
			best = mode;
	}
	return best;
}

static void forget_matches(struct import *import)
{
	for (unsigned i = 0; i < MACHINE_MAX_CORE_TYPES; i++)
		perf_matches_release(&import->matches[i]);
	metrics_free(import->result->metrics);
	import->result->metrics = NULL;
}

/* Returns how many counts the formulas can use, or fails. */
static int match_all(struct import *import, bool smt)
{
	int used = 0;

	forget_matches(import);
	import->machine.smt = smt;
	import->result->metrics = metrics_new(import->catalog, &import->machine, import->err);
	if (!import->result->metrics)
		return import->err->code;
	for (size_t i = 0; i < import->count; i++)
		import->counts[i].used = false;
	for (unsigned i = 0; i < import->machine.core_type_count; i++)
		perf_match(&import->matches[i], import->result->metrics, i, import->counts,
			   import->count);
	for (size_t i = 0; i < import->count; i++)
		used += import->counts[i].used && import->counts[i].sum->counted > 0;
	return used;
}

static int name_counts(struct import *import)
{
	import->count = import->file.sums.count;
	import->counts =
		arena_alloc(&import->result->arena, import->count * sizeof(*import->counts));
	for (size_t i = 0; i < import->count; i++) {
		struct perf_count *count = &import->counts[i];

		count->sum = &import->file.sums.sums[i];
		count->core_type = import->processor ? import->processor->named_type : 0;
		if (!perf_name_parse(&count->name, count->sum->event)) {
			count->name = (struct perf_name){ 0 };
			count->core_type = NO_CORE_TYPE;
		} else if (*count->name.pmu &&
			   find_core_type(import, count->name.pmu, &count->core_type) < 0) {
			return import->err->code;
		}
	}
	return 0;
}

static int match_events(struct import *import)
{
	bool mixed = false;

	if (name_counts(import) < 0 || match_all(import, true) < 0)
		return import->err->code;
	import->mode = choose_mode(import);
	for (size_t i = 0; i < import->count; i++) {
		struct perf_count *count = &import->counts[i];

		if (count->name.mode != import->mode && count->sum->counted > 0) {
			mixed |= count->used;
			count->core_type = NO_CORE_TYPE;
		}
	}
	if (mixed)
		perf_note(import->result, "mixed_modes",
			  "Events of user mode and of kernel mode do not go into "
			  "one ratio, so some are left out.");

	/* perf does not say whether threads shared a core, but events that correct for it do. */
	const int with_smt = match_all(import, true);
	const int without = match_all(import, false);

	if (with_smt < 0 || without < 0)
		return import->err->code;
	return with_smt > without ? match_all(import, true) : 0;
}

/* "'make -j2' (5 runs):" loses its quotes and colon. */
static void read_subject(struct import *import)
{
	const char *heading = import->file.heading;

	if (!heading)
		return;

	const char *close = *heading == '\'' ? strrchr(heading + 1, '\'') : NULL;
	const char *runs = close ? strstr(close, " (") : NULL;
	char *raw = close ? xasprintf("%.*s", (int)(close - heading - 1), heading + 1)
			  : xasprintf("%.*s", (int)strcspn(heading, ":"), heading);

	import->result->subject = text_clean_in(&import->result->arena, raw, COMMAND_MAX_BYTES);
	if (runs)
		perf_note(import->result, "means", "The counts are perf's means of %.*s.",
			  (int)strcspn(runs + 2, ")"), runs + 2);
	free(raw);
}

static void add_notes(struct import *import)
{
	struct perfstat *result = import->result;

	if (import->file.has_more_reports)
		perf_note(result, "several_reports",
			  "The file has several reports. This is the first.");
	if (import->whole_cpus)
		perf_note(result, "whole_cpus",
			  "perf counted whole CPUs. Their clocks run while they are idle, so "
			  "the CPU time is unknown.");
	if (import->mode == PERF_MODE_KERNEL)
		perf_note(result, "kernel_only", "Only kernel mode was counted.");
	if (import->machine.core_type_count > 1)
		perf_note(
			result, "core_types_added",
			"The kinds of cores are added up. A figure that was counted on only one kind is extended to the rest, and marked as scaled.");
	perf_note_missing(result, import->matches, import->processor);
	perf_note_unused(result, import->counts, import->count);
}

static int make_plan(struct import *import)
{
	struct perfstat *result = import->result;
	struct value *figures = result->run.task.figures;
	bool recognized = false;

	for (size_t i = 0; i < import->count; i++)
		recognized |= import->counts[i].used;
	if (!recognized && !import->file.heading && !value_known(import->file.elapsed))
		return error_set(import->err, -EINVAL, "%d: found no counts of perf stat%s",
				 import->file.sums.first_line,
				 import->processor ? " for this CPU" : " that hold without --cpu");
	/* The clock has both modes, and would make the cycles look slow. */
	if (import->mode == PERF_MODE_KERNEL)
		figures[FIGURE_CPU_SECONDS] = figures[FIGURE_COVERED_SECONDS] =
			value_absent(QUALITY_UNSUPPORTED);
	result->plan = plan_new();
	result->plan->kernel_mode = import->mode != PERF_MODE_USER;
	perf_plan(result, import->matches, import->whole_cpus || import->file.sums.by_cgroup);
	result->plan->counters = result->plan->group_count ? COUNTERS_HARDWARE : COUNTERS_SOFTWARE;
	if (result->plan->group_count == 0) {
		result->plan->fallback = FALLBACK_CHOSEN;
		text_copy(result->plan->reason, sizeof(result->plan->reason),
			  "the file has no count of cycles");
	}
	return 0;
}

static int import_text(struct import *import, char *text)
{
	if (perf_file_read(&import->file, text, import->err) < 0)
		return import->err->code;

	char *cgroups = perf_sums_merge_cgroups(&import->file.sums);

	if (cgroups)
		perf_note(import->result, "cgroups", "%s", cgroups);
	free(cgroups);
	if (match_events(import) < 0)
		return import->err->code;
	read_figures(import);
	if (make_plan(import) < 0)
		return import->err->code;
	read_subject(import);
	add_notes(import);
	return 0;
}

int perfstat_read(struct perfstat *result, struct textfile *file, const struct catalog *catalog,
		  const struct processor *processor, struct error *err)
{
	struct import import = {
		.result = result,
		.catalog = catalog,
		.processor = processor,
		.err = err,
		.machine = { .core_type_count = 1, .core_types = { { .unknown = true } } },
	};

	*result = (struct perfstat){ 0 };
	if (processor)
		import.machine = processor->machine;
	import.machine.huge_pages = HUGE_PAGES_UNKNOWN;

	const int status = import_text(&import, file->text);

	if (status < 0) {
		const struct error cause = *err;

		error_set(err, status, "%s:%s", file->name, cause.message);
	}
	for (unsigned i = 0; i < MACHINE_MAX_CORE_TYPES; i++)
		perf_matches_release(&import.matches[i]);
	perf_sums_clear(&import.file.sums);
	return status;
}

void perfstat_release(struct perfstat *result)
{
	plan_release(result->plan);
	metrics_free(result->metrics);
	arena_free(&result->arena);
}
