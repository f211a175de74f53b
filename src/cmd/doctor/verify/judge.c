/* Applies the checks of expectations.ini to the workloads' runs. To learn which events a check
 * covers, it injects a fault into each event's counts and checks again, so no list can go stale. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/analysis/frame.h"
#include "stalltop/base/ini.h"
#include "verify.h"

#define EXPECTATIONS_PATH "src/cmd/doctor/verify/expectations.ini"
#define MAX_CHOICES 64

/* The names that expectations.ini may use for one kind of thing. */
struct vocabulary {
	const char **names;
	size_t count;
};

struct judge {
	struct verification *verification;
	const struct catalog *catalog;
	struct vocabulary workloads, columns, verdicts;
	struct expectation *expectations;
	size_t check_count;	     /* For one core type. */
	struct frame *frame;	     /* With a row for each workload. */
	const struct frame_row *row; /* The row that a figure is being evaluated for. */
	const char *core_name;	     /* Of the core type being judged. May be NULL. */
};

/* For each word of the entry, sets the bit of its index in the vocabulary. */
static int choose(const struct ini_entry *entry, const struct vocabulary *known, uint64_t *chosen,
		  struct arena *arena, struct error *err)
{
	for (const char *const *word = ini_words(arena, entry); *word; word++) {
		size_t i = 0;

		while (i < known->count && strcasecmp(*word, known->names[i]) != 0)
			i++;
		if (i == known->count || i >= MAX_CHOICES)
			return error_set(err, -EINVAL, "'%s' is unknown", *word);
		*chosen |= UINT64_C(1) << i;
	}
	return 0;
}

static int set_key(const struct judge *judge, struct expectation *item,
		   const struct ini_entry *entry, struct error *err)
{
	static const char *const operands[] = { "seen", "calm" };
	struct arena *arena = &judge->verification->arena;
	const char *key = entry->key, *value = entry->prose;

	if (strcasecmp(key, "workloads") == 0)
		return choose(entry, &judge->workloads, &item->workloads, arena, err);
	if (strcasecmp(key, "figure") == 0) {
		item->figure_text = value;
		item->figure = formula_compile(arena, value, judge->columns.names,
					       judge->columns.count, err);
		return item->figure ? 0 : err->code;
	}
	if (strcasecmp(key, "expect") == 0) {
		item->expected_text = value;
		item->condition =
			formula_compile(arena, value, operands, ARRAY_LENGTH(operands), err);
		return item->condition ? 0 : err->code;
	}
	if (strcasecmp(key, "verdicts") == 0) {
		item->expected_text = value;
		return choose(entry, &judge->verdicts, &item->verdicts, arena, err);
	}
	if (strcasecmp(key, "except") == 0)
		item->except = value;
	else if (strcasecmp(key, "reason") == 0)
		item->reason = value;
	else
		return error_set(err, -EINVAL, "a check has no key '%s'", key);
	return 0;
}

static int load_expectations(struct judge *judge, struct error *err)
{
	struct arena *arena = &judge->verification->arena;
	struct expectation **end = &judge->expectations;
	struct ini_file file;

	if (ini_parse_embedded(&file, arena, EXPECTATIONS_PATH, err) < 0)
		return err->code;
	for (const struct ini_section *section = file.sections; section; section = section->next) {
		struct expectation item = { .id = section->name };

		if (strcmp(section->kind, "check") != 0 || !section->name[0]) {
			error_set(err, -EINVAL, "expected a section [check NAME]");
			return ini_blame_section(section, err);
		}
		for (const struct ini_entry *entry = section->entries; entry; entry = entry->next)
			if (set_key(judge, &item, entry, err) < 0)
				return ini_blame(entry, err);
		if (!item.workloads || !item.figure || !item.reason ||
		    !item.condition == !item.verdicts) {
			error_set(err, -EINVAL,
				  "a check needs workloads, figure, reason, and either "
				  "expect or verdicts");
			return ini_blame_section(section, err);
		}
		*end = arena_copy(arena, &item, sizeof(item));
		end = &(*end)->next;
		judge->check_count += (size_t)__builtin_popcountll(item.workloads);
	}
	return 0;
}

static bool expects_verdict(const struct judge *judge, const struct expectation *expectation,
			    const struct verdict *verdict)
{
	for (size_t i = 0; verdict && i < MAX_CHOICES; i++)
		if (catalog_verdict(judge->catalog, i) == verdict)
			return expectation->verdicts >> i & 1;
	return false;
}

/* A fault to inject into the counts of one event. */
struct fault {
	const struct event *event; /* NULL leaves the counts as they are. */
	enum {
		FAULT_STUCK_AT_ZERO,
		FAULT_INFLATED
	} kind;
};

static bool same_event(const struct event *a, const struct event *b)
{
	return b && strcmp(a->name, b->name) == 0;
}

static void inject(struct reading *reading, const struct group_plan *group, struct fault fault)
{
	/* Adding 1% of the leader's count inflates even an event that counted nothing. */
	const uint64_t extra = reading->counts[0] / 100;

	for (size_t slot = 0; slot < group->count; slot++)
		if (same_event(&group->events[slot], fault.event))
			reading->counts[slot] = fault.kind == FAULT_STUCK_AT_ZERO
							? 0
							: 100 * reading->counts[slot] + extra;
}

static struct task_sample sample_of(const struct workload_run *run, const struct plan *plan,
				    struct fault fault, struct arena *arena)
{
	struct reading *readings = arena_alloc(arena, plan->group_count * sizeof(*readings));
	struct task_sample task = task_sample_blank(QUALITY_UNSUPPORTED);

	task.ran = true;
	task.readings = readings;
	for (size_t i = 0; !run->skipped_for && i < plan->group_count; i++) {
		readings[task.reading_count++] = run->readings[i];
		inject(&readings[i], &plan->groups[i], fault);
	}
	task.figures[FIGURE_CPU_SECONDS] = value_measured(run->cpu_seconds);
	task.figures[FIGURE_COVERED_SECONDS] = value_measured(run->cpu_seconds);
	task.figures[FIGURE_SYS_SECONDS] = value_measured(run->sys_seconds);
	return task;
}

static struct value column_value(void *context, size_t index)
{
	const struct judge *judge = context;

	return frame_value(judge->frame, judge->row, catalog_column(judge->catalog, index));
}

static struct value figure_of(struct judge *judge, const struct expectation *expectation,
			      enum workload workload)
{
	judge->row = &judge->frame->tasks.list[workload];
	return formula_eval(expectation->figure, column_value, judge);
}

/* The operands of a condition are "seen" and "calm", in that order. */
static struct value operand_value(void *context, size_t operand)
{
	const struct check_result *check = context;

	return operand == 0 ? check->seen : check->baseline;
}

/* Any other absence means that counts are too low or contradict each other, which is a failure. */
static bool could_not_count(struct value value)
{
	return value.quality == QUALITY_UNSUPPORTED || value.quality == QUALITY_DENIED ||
	       value.quality == QUALITY_NOT_SCHEDULED;
}

static struct check_result apply(struct judge *judge, const struct expectation *expectation,
				 enum workload workload, const struct core_result *core)
{
	struct check_result check = { expectation, workload,
				      .skipped_for = core->runs[workload].skipped_for };
	struct value holds;

	if (expectation->except && judge->core_name &&
	    strcasestr(expectation->except, judge->core_name))
		check.skipped_for = "does not apply to this core";
	check.baseline = figure_of(judge, expectation, WORKLOAD_CPUBOUND);
	check.seen = figure_of(judge, expectation, workload);
	if (!expectation->condition) {
		const struct verdict *verdict = judge->row->verdict_result.verdict;

		check.verdict = verdict ? verdict->id : NULL;
		holds = value_measured(expects_verdict(judge, expectation, verdict));
	} else {
		holds = formula_eval(expectation->condition, operand_value, &check);
	}
	if (!check.skipped_for && could_not_count(check.seen))
		check.skipped_for = quality_label(check.seen.quality);
	if (!check.skipped_for && !value_known(holds))
		check.skipped_for = could_not_count(holds)
					    ? quality_label(holds.quality)
					    : core->runs[WORKLOAD_CPUBOUND].skipped_for;
	check.outcome = formula_holds(holds) ? OUTCOME_PASSED : OUTCOME_FAILED;
	if (check.skipped_for)
		check.outcome = OUTCOME_SKIPPED;
	return check;
}

/* Returns the same checks in the same order every time, and sets their count in `core`. */
static struct check_result *apply_all(struct judge *judge, struct core_result *core,
				      struct fault fault)
{
	struct verification *verification = judge->verification;
	struct check_result *checks =
		arena_alloc(&verification->arena, judge->check_count * sizeof(*checks));
	struct counted_run runs[WORKLOAD_COUNT];

	for (enum workload i = 0; i < WORKLOAD_COUNT; i++) {
		runs[i].task =
			sample_of(&core->runs[i], verification->plan, fault, &verification->arena);
		runs[i].seconds = value_measured(core->runs[i].cpu_seconds);
	}
	judge->frame =
		frame_of_runs(verification->metrics, verification->plan, runs, WORKLOAD_COUNT);
	core->check_count = 0;
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		for (const struct expectation *item = judge->expectations; item; item = item->next)
			if (item->workloads >> i & 1)
				checks[core->check_count++] = apply(judge, item, i, core);
	frame_free(judge->frame);
	return checks;
}

static bool differs(const struct check_result *a, const struct check_result *b)
{
	return a->seen.quality != b->seen.quality || a->verdict != b->verdict ||
	       fabs(a->seen.number - b->seen.number) > 1e-4 * fabs(a->seen.number);
}

/* Returns whether the check detects the faults. If the figure merely becomes absent, as when the
 * event is a divisor, that shows only that the event is not 0. */
static bool catches(const struct check_result *stuck, const struct check_result *inflated)
{
	return stuck->outcome == OUTCOME_FAILED &&
	       (value_known(stuck->seen) || inflated->outcome == OUTCOME_FAILED);
}

static void find_status(struct judge *judge, struct core_result *core, struct event_result *result)
{
	const struct check_result *stuck =
		apply_all(judge, core, (struct fault){ result->event, FAULT_STUCK_AT_ZERO });
	const struct check_result *inflated =
		apply_all(judge, core, (struct fault){ result->event, FAULT_INFLATED });
	bool confirmed = false, implicated = false;

	result->checks = arena_alloc(&judge->verification->arena,
				     core->check_count * ELEMENT_SIZE(result->checks));
	for (size_t i = 0; i < core->check_count; i++) {
		const struct check_result *check = &core->checks[i];
		const bool confirms =
			check->outcome == OUTCOME_PASSED && catches(&stuck[i], &inflated[i]);
		const bool implicates = check->outcome == OUTCOME_FAILED &&
					(differs(check, &stuck[i]) || differs(check, &inflated[i]));

		if (confirms || implicates)
			result->checks[result->check_count++] = check;
		confirmed = confirmed || confirms;
		implicated = implicated || implicates;
	}
	if (implicated)
		result->status = confirmed ? EVENT_STATUS_MIXED : EVENT_STATUS_SUSPECT;
	else
		result->status = confirmed ? EVENT_STATUS_VERIFIED : EVENT_STATUS_NOT_CHECKED;
}

static struct value count_per_second(const struct plan *plan, const struct workload_run *run,
				     const struct event *event)
{
	uint64_t count = 0, running_ns = 0;

	if (run->skipped_for)
		return value_absent(QUALITY_PENDING);
	for (size_t i = 0; i < plan->group_count; i++) {
		for (size_t slot = 0; slot < plan->groups[i].count; slot++) {
			if (!same_event(&plan->groups[i].events[slot], event))
				continue;
			count += run->readings[i].counts[slot];
			running_ns += run->readings[i].running_ns;
		}
	}
	return running_ns ? value_measured(1e9 * (double)count / (double)running_ns)
			  : value_absent(QUALITY_NOT_SCHEDULED);
}

static void add_event(struct judge *judge, struct core_result *core, const struct event *event)
{
	for (size_t i = 0; i < core->event_count; i++)
		if (same_event(core->events[i].event, event))
			return;

	struct event_result *result = &core->events[core->event_count++];

	result->event = event;
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		result->per_second[i] =
			count_per_second(judge->verification->plan, &core->runs[i], event);
	find_status(judge, core, result);
	judge->verification->events++;
	judge->verification->verified_events += result->status == EVENT_STATUS_VERIFIED;
}

static void judge_core(struct judge *judge, unsigned core_type)
{
	const struct plan *plan = judge->verification->plan;
	struct core_result *core = &judge->verification->cores[core_type];

	judge->core_name = metrics_core_name(judge->verification->metrics, core_type);
	core->checks = apply_all(judge, core, (struct fault){ 0 });
	core->events = arena_alloc(&judge->verification->arena,
				   plan->group_count * GROUP_MAX_EVENTS * sizeof(*core->events));
	for (size_t i = 0; i < core->check_count; i++)
		judge->verification->outcomes[core->checks[i].outcome]++;
	for (size_t i = 0; i < plan->group_count; i++)
		if (plan->groups[i].core_type == core_type)
			for (size_t slot = 0; slot < plan->groups[i].count; slot++)
				add_event(judge, core, &plan->groups[i].events[slot]);
}

int verification_judge(struct verification *verification, struct error *err)
{
	const struct catalog *catalog = metrics_catalog(verification->metrics);
	const struct machine *machine = metrics_machine(verification->metrics);
	const size_t *outcomes = verification->outcomes;
	struct judge judge = { .verification = verification, .catalog = catalog };

	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		*ARRAY_PUSH(judge.workloads.names, judge.workloads.count) = workload_name(i);
	for (size_t i = 0; catalog_column(catalog, i); i++)
		*ARRAY_PUSH(judge.columns.names, judge.columns.count) =
			catalog_column(catalog, i)->id;
	for (size_t i = 0; catalog_verdict(catalog, i); i++)
		*ARRAY_PUSH(judge.verdicts.names, judge.verdicts.count) =
			catalog_verdict(catalog, i)->id;

	const int result = load_expectations(&judge, err);

	for (unsigned i = 0; result == 0 && i < machine->core_type_count; i++)
		judge_core(&judge, i);
	verification->passed = outcomes[OUTCOME_PASSED] > 0 && outcomes[OUTCOME_FAILED] == 0;
	free(judge.workloads.names);
	free(judge.columns.names);
	free(judge.verdicts.names);
	return result;
}

const char *verification_summary(const struct verification *verification, struct arena *arena)
{
	const size_t *outcomes = verification->outcomes;

	if (verification->plan->counters != COUNTERS_HARDWARE)
		return arena_printf(arena, "there are no hardware counters to verify: %s",
				    verification->plan->reason);
	return arena_printf(
		arena, "checks: %zu passed, %zu failed, %zu skipped; events: %zu of %zu verified",
		outcomes[OUTCOME_PASSED], outcomes[OUTCOME_FAILED], outcomes[OUTCOME_SKIPPED],
		verification->verified_events, verification->events);
}
