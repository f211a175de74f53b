/* From runs to the outcomes of checks. Which events a check covers is found by falsifying their
 * counts and checking again, so no list of them can go stale or claim too much. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expectations.h"
#include "stalltop/analysis/runs.h"

struct judge {
	struct verification *verification;
	const struct catalog *catalog;
	struct expectations expectations;
	struct frame *frame;	     /* With a row for each workload. */
	const struct frame_row *row; /* The one that a figure is evaluated for. */
	const char *core_name;	     /* Of the core type being judged. May be NULL. */
};

/* What to count in place of an event. */
struct forgery {
	const struct event *event; /* NULL leaves the counts as they are. */
	enum {
		FORGE_ZERO,
		FORGE_MORE
	} kind;
};

static bool same_event(const struct event *a, const struct event *b)
{
	return b && strcmp(a->name, b->name) == 0;
}

static void forge(struct reading *reading, const struct group_plan *group, struct forgery forgery)
{
	/* The leader's share moves an event that counted nothing. */
	const uint64_t nudge = reading->counts[0] / 100;

	for (size_t slot = 0; slot < group->count; slot++)
		if (same_event(&group->events[slot], forgery.event))
			reading->counts[slot] = forgery.kind == FORGE_ZERO
							? 0
							: 100 * reading->counts[slot] + nudge;
}

static struct task_sample sample_of(const struct run *run, const struct plan *plan,
				    struct forgery forgery, struct arena *arena)
{
	struct reading *readings = arena_alloc(arena, plan->group_count * sizeof(*readings));
	struct task_sample task = task_sample_blank(QUALITY_UNSUPPORTED);

	task.ran = true;
	task.readings = readings;
	for (size_t i = 0; !run->obstacle && i < plan->group_count; i++) {
		readings[task.reading_count++] = run->readings[i];
		forge(&readings[i], &plan->groups[i], forgery);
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

static struct value operand_value(void *context, size_t operand)
{
	const struct check_result *check = context;

	return operand == OPERAND_SEEN ? check->seen : check->calm;
}

/* Other absences come of counts that are too low or contradict each other, which is a failure. */
static bool could_not_count(struct value value)
{
	return value.quality == QUALITY_UNSUPPORTED || value.quality == QUALITY_DENIED ||
	       value.quality == QUALITY_NOT_SCHEDULED;
}

static struct check_result apply(struct judge *judge, const struct expectation *expectation,
				 enum workload workload, const struct core_result *core)
{
	struct check_result check = {
		.id = expectation->id,
		.workload = workload,
		.figure = expectation->figure_text,
		.expected = expectation->expected_text,
		.reason = expectation->reason,
		.of_verdict = !expectation->condition,
		.skipped_for = core->runs[workload].obstacle,
	};
	struct value holds;

	if (expectation->except && judge->core_name &&
	    strcasestr(expectation->except, judge->core_name))
		check.skipped_for = "does not apply to this core";
	check.calm = figure_of(judge, expectation, WORKLOAD_CPUBOUND);
	check.seen = figure_of(judge, expectation, workload);
	if (check.of_verdict) {
		const struct verdict *verdict = judge->row->judgement.verdict;

		check.verdict = verdict ? verdict->id : NULL;
		holds = value_measured(expectation_allows(expectation, judge->catalog, verdict));
	} else {
		holds = formula_eval(expectation->condition, operand_value, &check);
	}
	if (!check.skipped_for && could_not_count(check.seen))
		check.skipped_for = quality_label(check.seen.quality);
	if (!check.skipped_for && !value_known(holds))
		check.skipped_for = could_not_count(holds) ? quality_label(holds.quality)
							   : core->runs[WORKLOAD_CPUBOUND].obstacle;
	check.outcome = formula_holds(holds) ? OUTCOME_PASSED : OUTCOME_FAILED;
	if (check.skipped_for)
		check.outcome = OUTCOME_SKIPPED;
	return check;
}

/* Always the same checks in the same order. The caller frees them. */
static struct check_result *apply_all(struct judge *judge, const struct core_result *core,
				      struct forgery forgery, size_t *count)
{
	const struct plan *plan = judge->verification->plan;
	struct counted_run runs[WORKLOAD_COUNT];
	struct arena arena = { 0 };
	struct check_result *checks = NULL;

	for (enum workload i = 0; i < WORKLOAD_COUNT; i++) {
		runs[i].task = sample_of(&core->runs[i], plan, forgery, &arena);
		runs[i].seconds = value_measured(core->runs[i].cpu_seconds);
	}
	judge->frame = frame_of_runs(judge->verification->model, plan, runs, WORKLOAD_COUNT);
	*count = 0;
	for (enum workload workload = 0; workload < WORKLOAD_COUNT; workload++)
		for (size_t i = 0; i < judge->expectations.count; i++)
			if (judge->expectations.items[i].workloads >> workload & 1)
				*ARRAY_PUSH(checks, *count) =
					apply(judge, &judge->expectations.items[i], workload, core);
	frame_free(judge->frame);
	arena_free(&arena);
	return checks;
}

static bool differs(const struct check_result *a, const struct check_result *b)
{
	return a->seen.quality != b->seen.quality || a->verdict != b->verdict ||
	       fabs(a->seen.number - b->seen.number) > 1e-4 * fabs(a->seen.number);
}

/* A figure that merely vanishes, as when the event is a divisor, shows only that it is not 0. */
static bool catches(const struct check_result *stuck, const struct check_result *raised)
{
	return stuck->outcome == OUTCOME_FAILED &&
	       (value_known(stuck->seen) || raised->outcome == OUTCOME_FAILED);
}

static void find_standing(struct judge *judge, const struct core_result *core,
			  struct event_result *result)
{
	size_t count;
	struct check_result *stuck =
		apply_all(judge, core, (struct forgery){ result->event, FORGE_ZERO }, &count);
	struct check_result *raised =
		apply_all(judge, core, (struct forgery){ result->event, FORGE_MORE }, &count);
	bool vouched = false, accused = false;

	for (size_t i = 0; i < count; i++) {
		const struct check_result *check = &core->checks[i];
		const bool vouches =
			check->outcome == OUTCOME_PASSED && catches(&stuck[i], &raised[i]);
		const bool accuses = check->outcome == OUTCOME_FAILED &&
				     (differs(check, &stuck[i]) || differs(check, &raised[i]));

		if (vouches || accuses)
			*ARRAY_PUSH(result->checks, result->check_count) = check;
		vouched = vouched || vouches;
		accused = accused || accuses;
	}
	if (accused)
		result->standing = vouched ? STANDING_MIXED : STANDING_SUSPECT;
	else
		result->standing = vouched ? STANDING_VERIFIED : STANDING_NOT_CHECKED;
	free(stuck);
	free(raised);
}

static struct value count_per_second(const struct plan *plan, const struct run *run,
				     const struct event *event)
{
	uint64_t count = 0, running_ns = 0;

	if (run->obstacle)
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

	struct event_result *result = ARRAY_PUSH(core->events, core->event_count);

	result->event = event;
	for (enum workload i = 0; i < WORKLOAD_COUNT; i++)
		result->per_second[i] =
			count_per_second(judge->verification->plan, &core->runs[i], event);
	find_standing(judge, core, result);
}

static void judge_core(struct judge *judge, unsigned core_type)
{
	const struct plan *plan = judge->verification->plan;
	struct core_result *core = &judge->verification->cores[core_type];

	judge->core_name = model_core_name(judge->verification->model, core_type);
	core->checks = apply_all(judge, core, (struct forgery){ 0 }, &core->check_count);
	for (size_t i = 0; i < core->check_count; i++)
		judge->verification->outcomes[core->checks[i].outcome]++;
	for (size_t i = 0; i < plan->group_count; i++)
		if (plan->groups[i].core_type == core_type)
			for (size_t slot = 0; slot < plan->groups[i].count; slot++)
				add_event(judge, core, &plan->groups[i].events[slot]);
}

int verification_judge(struct verification *verification, struct error *err)
{
	const struct model *model = verification->model;
	struct judge judge = {
		.verification = verification,
		.catalog = model_catalog(model),
	};
	const int result =
		expectations_load(&judge.expectations, judge.catalog, &verification->arena, err);

	for (unsigned i = 0; result == 0 && i < model_machine(model)->core_type_count; i++)
		judge_core(&judge, i);
	free(judge.expectations.items);
	return result;
}

bool verification_passed(const struct verification *verification)
{
	return verification->outcomes[OUTCOME_PASSED] > 0 &&
	       verification->outcomes[OUTCOME_FAILED] == 0;
}

void verification_free(struct verification *verification)
{
	for (size_t i = 0; i < ARRAY_LENGTH(verification->cores); i++) {
		struct core_result *core = &verification->cores[i];

		for (size_t event = 0; event < core->event_count; event++)
			free(core->events[event].checks);
		free(core->events);
		free(core->checks);
	}
	arena_free(&verification->arena);
}

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[] = {
		[OUTCOME_PASSED] = "passed",
		[OUTCOME_FAILED] = "failed",
		[OUTCOME_SKIPPED] = "skipped",
	};

	return names[outcome];
}

const char *standing_name(enum standing standing)
{
	static const char *const names[] = {
		[STANDING_NOT_CHECKED] = "not checked",
		[STANDING_VERIFIED] = "verified",
		[STANDING_SUSPECT] = "suspect",
		[STANDING_MIXED] = "mixed",
	};

	return names[standing];
}
