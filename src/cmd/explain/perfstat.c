/* Derives the machine, the run and the notes of the report from the sums of a file. */
#include "perfstat.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NO_CORE_TYPE MACHINE_MAX_CORE_TYPES
#define NOTE_MAX_BYTES 4096
#define MIN_UTILIZED 0.1 /* Below this, the three decimals of "CPUs utilized" are too coarse. */

/* Cleans the text, which may quote the file. */
PRINTF_LIKE(3, 4)
static void note(struct perfstat *perfstat, const char *id, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *text = arena_vprintf(&perfstat->arena, format, arguments);
	va_end(arguments);
	notes_add(&perfstat->notes, &perfstat->arena, id, "%s",
		  text_clean_in(&perfstat->arena, text, NOTE_MAX_BYTES));
}

/* Returns the first count of a software event under either name, or NULL. Marks all as used. */
static const struct perf_count *find_software(struct perfstat *perfstat, const char *name,
					      const char *alias)
{
	const struct perf_count *found = NULL;

	for (size_t i = perfstat->count; i-- > 0;) {
		struct perf_count *count = &perfstat->counts[i];
		const char *own = count->name.event.name;

		if (strcasecmp(own, name) != 0 && (!alias || strcasecmp(own, alias) != 0))
			continue;
		count->used = true;
		if (count->sum->counted > 0)
			found = count;
	}
	return found;
}

static struct value seconds_of(struct perfstat *perfstat, const char *name)
{
	const struct perf_count *count = find_software(perfstat, name, NULL);

	if (!count)
		return value_absent(QUALITY_UNSUPPORTED);

	const struct perf_sum *sum = count->sum;
	/* Without a unit, old versions print fractional milliseconds and new ones nanoseconds. */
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

/* Returns whether perf counted CPUs, whatever ran on them, as with -a or -C. */
static bool counted_whole_cpus(const struct perf_file *file, bool has_cpu_clock)
{
	if (file->sums.by_cgroup || file->sums.by_thread)
		return false;
	/* Without a heading, only cpu-clock shows -a: perf counts it in place of task-clock. */
	if (!file->heading)
		return file->sums.by_cpu || has_cpu_clock;
	return file->sums.by_cpu || strstr(file->heading, "'system wide'") ||
	       strstr(file->heading, "'CPU(s) ");
}

static void read_times(struct perfstat *perfstat)
{
	const struct perf_file *file = &perfstat->file;
	struct counted_run *run = &perfstat->run;
	const struct value cpu_clock = seconds_of(perfstat, "cpu-clock");
	const struct value clock = either(seconds_of(perfstat, "task-clock"), cpu_clock);
	const struct value user = either(file->user, seconds_of(perfstat, "user_time"));
	const struct value sys = either(file->sys, seconds_of(perfstat, "system_time"));
	const struct value both = { user.number + sys.number,
				    quality_worst(user.quality, sys.quality) };

	run->seconds = either(file->elapsed, seconds_of(perfstat, "duration_time"));
	if (!value_known(file->elapsed) && file->sums.time > 0)
		run->seconds = value_measured(file->sums.time);
	if (!value_known(run->seconds) && value_known(clock) &&
	    file->sums.cpus_utilized >= MIN_UTILIZED)
		run->seconds = (struct value){ clock.number / file->sums.cpus_utilized,
					       QUALITY_ESTIMATED };

	perfstat->whole_cpus = counted_whole_cpus(file, value_known(cpu_clock));
	/* The user and system times are those of the command that perf ran, and of nothing else. */
	if (file->sums.by_cgroup || file->sums.by_thread) {
		run->task.figures[FIGURE_CPU_SECONDS] = clock;
	} else if (!perfstat->whole_cpus) {
		run->task.figures[FIGURE_CPU_SECONDS] = either(clock, both);
		run->task.figures[FIGURE_SYS_SECONDS] = sys;
	}
}

static void read_figures(struct perfstat *perfstat)
{
	struct value *figures = perfstat->run.task.figures;

	perfstat->run.task = task_sample_blank(QUALITY_UNSUPPORTED);
	read_times(perfstat);
	/* The clock includes user mode, and would make kernel-only cycles look slow. */
	if (perfstat->mode == PERF_MODE_KERNEL)
		figures[FIGURE_CPU_SECONDS] = value_absent(QUALITY_UNSUPPORTED);
	figures[FIGURE_COVERED_SECONDS] = figures[FIGURE_CPU_SECONDS];
	figures[FIGURE_FAULTS] = events_of(find_software(perfstat, "page-faults", "faults"), false);
	figures[FIGURE_SWITCHES] =
		events_of(find_software(perfstat, "context-switches", "cs"), true);
	figures[FIGURE_MIGRATIONS] =
		events_of(find_software(perfstat, "cpu-migrations", "migrations"), true);
}

/* Returns the core type of a PMU, or NO_CORE_TYPE. Without --cpu, a new PMU adds a core type. */
static unsigned find_core_type(struct perfstat *perfstat, const char *pmu)
{
	struct machine *machine = &perfstat->machine;

	for (unsigned i = 0; i < MACHINE_MAX_CORE_TYPES; i++) {
		struct core_type *type = &machine->core_types[i];

		if (i == machine->core_type_count && perfstat->processor)
			break;
		if (i == machine->core_type_count)
			machine->core_types[machine->core_type_count++].unknown = true;
		if (!*type->pmu)
			text_copy(type->pmu, sizeof(type->pmu), pmu);
		if (strcmp(type->pmu, pmu) == 0)
			return i;
	}
	return NO_CORE_TYPE;
}

static int parse_names(struct perfstat *perfstat, struct error *err)
{
	const struct processor *processor = perfstat->processor;

	perfstat->count = perfstat->file.sums.count;
	perfstat->counts =
		arena_alloc(&perfstat->arena, perfstat->count * sizeof(*perfstat->counts));
	for (size_t i = 0; i < perfstat->count; i++) {
		struct perf_count *count = &perfstat->counts[i];

		count->sum = &perfstat->file.sums.list[i];
		if (!perf_name_parse(&count->name, count->sum->event))
			*count = (struct perf_count){ count->sum, .core_type = NO_CORE_TYPE };
		else if (!*count->name.pmu)
			count->core_type = processor ? processor->named_type : 0;
		else if ((count->core_type = find_core_type(perfstat, count->name.pmu)) ==
			 NO_CORE_TYPE)
			return error_set(err, -EINVAL, "%s:%d: it has more kinds of cores than %s",
					 perfstat->name, perfstat->file.sums.first_line,
					 processor ? processor->name : "stalltop can take");
	}
	return 0;
}

/* A ratio of user events to kernel events means nothing, so only one mode is kept: that of a pair
 * of cycles and instructions, or else the commonest. */
static enum perf_mode choose_mode(const struct perfstat *perfstat)
{
	size_t votes[PERF_MODE_COUNT] = { 0 };
	bool cycles[PERF_MODE_COUNT] = { false }, instructions[PERF_MODE_COUNT] = { false };
	enum perf_mode best = PERF_MODE_BOTH;

	for (unsigned type = 0; type < perfstat->machine.core_type_count; type++) {
		for (size_t i = 0; i < perfstat->cores[type].match_count; i++) {
			const struct perf_match *match = &perfstat->cores[type].matches[i];
			const enum perf_mode mode = perfstat->counts[match->position].name.mode;

			if (!value_known(match->scaled))
				continue;
			votes[mode]++;
			cycles[mode] |= strcmp(match->event->name, "cycles") == 0;
			instructions[mode] |= strcmp(match->event->name, "instructions") == 0;
		}
	}
	for (enum perf_mode mode = 0; mode < PERF_MODE_COUNT; mode++) {
		votes[mode] += PERF_MAX_EVENTS * (size_t)(2 * cycles[mode] + instructions[mode]);
		if (votes[mode] > votes[best])
			best = mode;
	}
	return best;
}

/* Matches the counts to the events that apply with or without SMT. Returns how many of the counts
 * the formulas can use, or a negative error code. */
static int match_all(struct perfstat *perfstat, bool smt, struct error *err)
{
	int used = 0;

	perfstat->machine.smt = smt;
	metrics_free(perfstat->metrics);
	perfstat->metrics = metrics_new(perfstat->catalog, &perfstat->machine, err);
	if (!perfstat->metrics)
		return error_prefix(err, "%s", perfstat->name);
	for (size_t i = 0; i < perfstat->count; i++)
		perfstat->counts[i].used = false;
	for (unsigned type = 0; type < perfstat->machine.core_type_count; type++)
		perf_match_core(perfstat, type);
	for (size_t i = 0; i < perfstat->count; i++)
		used += perfstat->counts[i].used && perfstat->counts[i].sum->counted > 0;
	return used;
}

static int match_events(struct perfstat *perfstat, struct error *err)
{
	if (match_all(perfstat, true, err) < 0)
		return err->code;
	perfstat->mode = choose_mode(perfstat);
	for (size_t i = 0; i < perfstat->count; i++) {
		struct perf_count *count = &perfstat->counts[i];

		if (count->name.mode == perfstat->mode || count->sum->counted == 0)
			continue;
		count->core_type = NO_CORE_TYPE;
		if (count->used)
			note(perfstat, "mixed_modes",
			     "Events of user mode and of kernel mode do not go into one ratio, so "
			     "some are left out.");
	}

	/* perf does not say whether SMT was on, but events that correct for it suggest so. */
	const int with_smt = match_all(perfstat, true, err);
	const int without = match_all(perfstat, false, err);

	if (with_smt < 0 || without < 0)
		return err->code;
	return with_smt > without ? match_all(perfstat, true, err) : 0;
}

static int make_plan(struct perfstat *perfstat, struct error *err)
{
	bool recognized = perfstat->file.heading || value_known(perfstat->file.elapsed);

	for (size_t i = 0; i < perfstat->count; i++)
		recognized |= perfstat->counts[i].used;
	if (!recognized)
		return error_set(err, -EINVAL, "%s:%d: found no counts of perf stat%s",
				 perfstat->name, perfstat->file.sums.first_line,
				 perfstat->processor ? " for this CPU"
						     : " that hold without --cpu");

	struct plan *plan = perfstat->plan = plan_new();

	plan->kernel_mode = perfstat->mode != PERF_MODE_USER;
	perf_plan(perfstat);
	plan->counters = plan->group_count ? COUNTERS_HARDWARE : COUNTERS_SOFTWARE;
	if (plan->group_count == 0) {
		plan->fallback = FALLBACK_CHOSEN;
		text_copy(plan->reason, sizeof(plan->reason), "the file has no count of cycles");
	}
	return 0;
}

/* Returns the command in a heading such as "'make -j2' (5 runs):", and notes the runs. */
static const char *read_subject(struct perfstat *perfstat, const char *heading)
{
	const char *close = *heading == '\'' ? strrchr(heading + 1, '\'') : NULL;
	const char *runs = close ? strstr(close, " (") : NULL;
	const char *start = close ? heading + 1 : heading;
	const char *end = close ? close : strchrnul(heading, ':');
	const char *raw = arena_printf(&perfstat->arena, "%.*s", (int)(end - start), start);

	if (runs)
		note(perfstat, "means", "The counts are perf's means of %.*s.",
		     (int)strcspn(runs + 2, ")"), runs + 2);
	return text_clean_in(&perfstat->arena, raw, COMMAND_MAX_BYTES);
}

/* Returns `list` with " name," appended, unless it has that name already or is full. */
static const char *list_add(struct arena *arena, const char *list, const char *name)
{
	const char *entry = arena_printf(arena, " %s,", name);

	if (strstr(list, entry) || strlen(list) + strlen(entry) >= NOTE_MAX_BYTES)
		return list;
	return arena_printf(arena, "%s%s", list, entry);
}

/* Lists the wanted events that have no count for this reason. Returns whether there are any. */
static bool note_absent(struct perfstat *perfstat, enum quality reason, const char *heading)
{
	const char *list = "";

	for (unsigned type = 0; type < perfstat->machine.core_type_count; type++) {
		const struct perf_core *core = &perfstat->cores[type];

		for (const struct event **event = core->wanted; *event; event++) {
			const char *name = (*event)->name, *generic = event_generic_name(*event);

			/* A user cannot be asked for a vendor's event on an unknown CPU. */
			if (!perf_match_find(core, name, PERF_ANY_GROUP) &&
			    perf_match_absence(core, name) == reason &&
			    !perf_event_is_privileged(*event) && (core->known || generic))
				list = list_add(&perfstat->arena, list, generic ? generic : name);
		}
	}
	if (*list)
		note(perfstat, "absent_events", "%s:%.*s.", heading, (int)strlen(list) - 1, list);
	return *list;
}

static void add_notes(struct perfstat *perfstat)
{
	if (perfstat->file.has_more_reports)
		note(perfstat, "several_reports",
		     "The file has several reports. This is the first.");
	if (perfstat->whole_cpus)
		note(perfstat, "whole_cpus",
		     "perf counted whole CPUs. Their clocks run while they are idle, so the CPU "
		     "time is unknown.");
	if (perfstat->mode == PERF_MODE_KERNEL)
		note(perfstat, "kernel_only", "Only kernel mode was counted.");
	if (perfstat->machine.core_type_count > 1)
		note(perfstat, "core_types_added",
		     "The kinds of cores are added up. A figure that was counted on only one kind "
		     "is extended to the rest, and marked as scaled.");
	note_absent(perfstat, QUALITY_UNSUPPORTED, "Not supported on that machine");
	note_absent(perfstat, QUALITY_NOT_SCHEDULED, "Not counted by perf");
	if (note_absent(perfstat, QUALITY_PENDING, "Missing events") && perfstat->processor)
		note(perfstat, "command_hint",
		     "stalltop explain --cpu %s --command prints the perf stat line that counts "
		     "them all.",
		     perfstat->processor->name);
	if (!perfstat->processor)
		note(perfstat, "unknown_cpu",
		     "Only what holds on every CPU is derived. Name the CPU with --cpu for stalls "
		     "and cache misses, and add --command for the perf stat line that counts them.");

	const char *unused = "";

	for (size_t i = 0; i < perfstat->count; i++)
		if (!perfstat->counts[i].used && perfstat->counts[i].sum->counted > 0)
			unused = list_add(&perfstat->arena, unused, perfstat->counts[i].sum->event);
	if (*unused)
		note(perfstat, "unused_events", "Events not used:%.*s.", (int)strlen(unused) - 1,
		     unused);
}

struct report *perfstat_report(struct perfstat *perfstat, struct textfile *input, struct error *err)
{
	const struct machine unknown = { .core_type_count = 1, .core_types[0].unknown = true };
	const struct perf_file *file = &perfstat->file;

	perfstat->name = input->name;
	perfstat->machine = perfstat->processor ? perfstat->processor->machine : unknown;
	perfstat->machine.huge_pages = HUGE_PAGES_UNKNOWN;
	if (perf_file_read(&perfstat->file, input, err) < 0)
		return NULL;
	if (file->sums.by_cgroup)
		note(perfstat, "cgroups", "%s", file->sums.cgroup_note);
	if (parse_names(perfstat, err) < 0 || match_events(perfstat, err) < 0)
		return NULL;
	read_figures(perfstat);
	if (make_plan(perfstat, err) < 0)
		return NULL;

	const char *subject = file->heading ? read_subject(perfstat, file->heading) : input->name;

	add_notes(perfstat);
	return run_report(&(struct run_input){
		.origin = "explain",
		.subject = subject,
		.metrics = perfstat->metrics,
		.plan = perfstat->plan,
		.runs = &perfstat->run,
		.run_count = 1,
		.notes = perfstat->notes,
	});
}

void perfstat_release(struct perfstat *perfstat)
{
	for (unsigned type = 0; type < MACHINE_MAX_CORE_TYPES; type++)
		free(perfstat->cores[type].matches);
	free(perfstat->readings);
	perf_sums_clear(&perfstat->file.sums);
	plan_release(perfstat->plan);
	metrics_free(perfstat->metrics);
	arena_free(&perfstat->arena);
}
