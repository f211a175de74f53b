/* What gets less CPU time than it asks for: a row's limit from one refresh to the next, the
 * machine's shortage of CPUs, and the headline's sentences on both. */
#include <math.h>
#include <string.h>

#include "builder.h"
#include "stalltop/model/competitors.h"
#include "tally.h"

/* Steal is named as the cause of a shortage from this share on. */
#define NAMED_STEAL_SHARE 0.1

/* From this busy share on, tasks that are hidden may be waiting for the CPUs. */
#define FULL_SHARE 0.9

/* A culprit that wastes less of a CPU is named after a shortage. */
#define MINOR_WASTE_PCT 25

/* Of programs that lose about as much, the headline keeps naming the first. */
#define CLEARLY_MORE 1.25

/* A limit comes at once. It stays within its margin, and for one refresh beyond that, since a
 * program that works in bursts is not held up in every interval. */
void limit_state_advance(struct limit_state *state, const struct frame *frame,
			 struct frame_row *row)
{
	const enum limit latest = row->counts.limited_by.limit;
	const bool lapsed = state->shown && (!latest || latest > state->shown);
	const bool within = lapsed && evaluator_upholds_limit(frame->evaluator, state->shown);

	if (lapsed && row->ran && state->upheld < MAX_UPHELD && (within || !state->missed)) {
		*state = (struct limit_state){ state->shown, state->upheld + 1, !within };
		row->counts.limited_by = (struct limit_result){ state->shown, QUALITY_MEASURED };
	} else {
		*state = (struct limit_state){ .shown = latest };
	}
}

static double rate_of(const struct frame_row *row, enum figure figure)
{
	return value_or_zero(row->counts.figures[figure]) / row->counts.seconds;
}

/* Without a figure for it, all of a throttled row's waiting is put down to its quota. */
static double quota_wait_cpus(const struct frame_row *row)
{
	if (value_known(row->counts.figures[FIGURE_THROTTLED_SECONDS]))
		return rate_of(row, FIGURE_THROTTLED_SECONDS);
	return row->counts.limited_by.limit == LIMIT_QUOTA ? rate_of(row, FIGURE_RUNQ_SECONDS) : 0;
}

/* The machine is judged like a row that may use all CPUs, but only full CPUs count as too few. */
void frame_assess_machine(struct frame *frame, struct limit_state *state)
{
	const struct system_sample *system = &frame->snapshot->system;
	struct frame_row all = { .counts = frame_sum(frame, frame->tasks, false), .ran = true };
	struct value *figures = (struct value *)all.counts.figures;
	const double seconds = all.counts.seconds;
	const double busy_cpus =
		fmax(frame_row_cpus(&all), value_or_zero(system->busy_seconds) / seconds);
	const double offered_cpus = system->cpu_count * (1 - value_or_zero(system->steal_share));
	const struct value runq = figures[FIGURE_RUNQ_SECONDS];
	double throttled_cpus = 0;

	/* Where short-lived processes have most of the time, their programs give a lower bound. */
	for (size_t i = 0; i < frame->programs.count && !value_known(runq); i++)
		figures[FIGURE_RUNQ_SECONDS] =
			(struct value){ (rate_of(&all, FIGURE_RUNQ_SECONDS) +
					 rate_of(&frame->programs.list[i], FIGURE_RUNQ_SECONDS)) *
						seconds,
					QUALITY_ESTIMATED };
	for (size_t i = 0; i < frame->tasks.count; i++)
		throttled_cpus += quota_wait_cpus(&frame->tasks.list[i]);
	figures[FIGURE_THROTTLED_SECONDS] = value_measured(throttled_cpus * seconds);
	figures[FIGURE_THROTTLED_SHARE] = value_measured(0);
	figures[FIGURE_SWITCHES] = value_absent(QUALITY_UNSUPPORTED);
	figures[FIGURE_STEAL_SHARE] = system->steal_share;
	figures[FIGURE_ALLOWED_BUSY_SHARE] = offered_cpus > 0
						     ? value_measured(busy_cpus / offered_cpus)
						     : value_absent(QUALITY_UNSUPPORTED);
	evaluator_select(frame->evaluator, &all.counts);
	all.counts.limited_by = evaluator_find_limit(frame->evaluator);
	limit_state_advance(state, frame, &all);
	if (!value_known(runq) && !all.counts.limited_by.limit)
		all.counts.limited_by.quality = runq.quality;
	if (system->partial && !all.counts.limited_by.limit &&
	    busy_cpus >= FULL_SHARE * offered_cpus)
		all.counts.limited_by.quality = QUALITY_DENIED;
	frame->summary.shortage = (struct cpu_shortage){
		{ all.counts.limited_by.limit == LIMIT_CPUS, all.counts.limited_by.quality },
		fmax(rate_of(&all, FIGURE_RUNQ_SECONDS) - throttled_cpus, 0),
	};
}

static bool is_part_of(const struct frame *frame, const struct frame_row *task,
		       const struct frame_row *row)
{
	if (row->id.kind == ROW_PROGRAM)
		return task_sample_program(task->task) == row->id.key;
	if (row->id.kind == ROW_BRANCH)
		return frame_branch_of(frame, task->task) == row;
	if (row->id.kind == ROW_CGROUP)
		return task->task->cgroup && cgroup_is_within(task->task->cgroup, row->cgroup.path);
	return row_id_compare(&task->id, &row->id) == 0;
}

const char *frame_name_competitors(const struct frame *frame, const struct frame_row *row,
				   struct arena *arena)
{
	const char *affinity = counts_attribute(&row->counts, ATTRIBUTE_AFFINITY);
	struct competitors competitors = { 0 };

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *other = &frame->tasks.list[i];

		if (other->ran && !is_part_of(frame, other, row))
			competitors_add(&competitors, affinity, other->task, frame_row_cpus(other));
	}
	return competitors_finish(&competitors, rate_of(row, FIGURE_RUNQ_SECONDS),
				  row->counts.figures[FIGURE_ALLOWED_CPUS], arena);
}

/* More threads than CPUs can wait at once, but they could not all have run. */
static double lost_cpus(const struct frame *frame, const struct frame_row *row)
{
	const double waiting = row->counts.limited_by.limit == LIMIT_QUOTA
				       ? quota_wait_cpus(row)
				       : rate_of(row, FIGURE_RUNQ_SECONDS);

	return fmin(waiting, fmax(frame->snapshot->system.cpu_count - frame_row_cpus(row), 0));
}

/* Returns the program with that limit that loses most, or such a process of another program. */
static const struct frame_row *find_most_limited(const struct frame *frame, enum limit limit)
{
	const struct frame_row *most = NULL;

	for (size_t i = 0; i < frame->programs.count; i++) {
		struct frame_row *program = &frame->programs.list[i];
		const struct frame_rows rows = program->counts.limited_by.limit == limit
						       ? (struct frame_rows){ program, 1 }
						       : program->program.members;

		if (program->program.members.list[0].task->self)
			continue;
		for (const struct frame_row *row = rows.list; row < rows.list + rows.count; row++)
			if (row->counts.limited_by.limit == limit &&
			    (!most ||
			     lost_cpus(frame, row) > CLEARLY_MORE * lost_cpus(frame, most)))
				most = row;
	}
	return most;
}

static const char *describe_throttling(struct arena *arena, const struct frame_row *row)
{
	const char *cgroup = counts_attribute(&row->counts, ATTRIBUTE_QUOTA_CGROUP);
	const char *who = row_in_words(arena, row);

	if (!cgroup)
		return arena_printf(arena, "%s is throttled by a CPU quota.", who);
	return arena_printf(arena, "%s is throttled by the CPU quota of %s.", who,
			    strcmp(cgroup, "/") == 0 ? "this container"
						     : cgroup_short_name(arena, cgroup));
}

static const char *describe_shortage(struct arena *arena, const struct frame *frame)
{
	const struct system_sample *system = &frame->snapshot->system;

	if (value_or_zero(system->steal_share) >= NAMED_STEAL_SHARE)
		return "The machine is short of CPUs: the hypervisor withholds them.";
	/* The limit outlasts its cause by a refresh. */
	if (frame->summary.shortage.waiting_threads < 0.1)
		return "The machine was short of CPUs a moment ago.";
	return arena_printf(arena, "The machine is short of CPUs: it has %u, and work for %.1f.",
			    system->cpu_count,
			    system->cpu_count + frame->summary.shortage.waiting_threads);
}

/* Returns NULL unless the row is kept to some of the CPUs. */
static const char *describe_confinement(struct arena *arena, const struct frame *frame,
					const struct frame_row *row)
{
	const struct value allowed = row->counts.figures[FIGURE_ALLOWED_CPUS];

	if (!counts_attribute(&row->counts, ATTRIBUTE_AFFINITY) ||
	    frame_row_cpus(row) > 1.05 * value_or_zero(allowed))
		return NULL;
	return arena_printf(arena, "%s waits for a CPU, and may use only %.0f of the %u.",
			    row_in_words(arena, row), allowed.number,
			    frame->snapshot->system.cpu_count);
}

/* Adds a sentence, which may be NULL. It goes first unless the culprit wastes more. */
static void add_sentence(struct frame *frame, const char *sentence, double lost_pct)
{
	struct summary *summary = &frame->summary;
	const bool leads =
		!summary->has_culprit || lost_pct > value_or_zero(summary->accused.wasted_cpu_pct);

	if (sentence)
		summary->sentence = arena_printf(&frame->group_arena, "%s %s",
						 leads ? sentence : summary->sentence,
						 leads ? summary->sentence : sentence);
}

void frame_add_limits_to_headline(struct frame *frame, bool filtered)
{
	struct arena *arena = &frame->group_arena;
	const struct frame_row *waiting = find_most_limited(frame, LIMIT_CPUS);
	const struct frame_row *throttled = find_most_limited(frame, LIMIT_QUOTA);

	/* Under a filter, the machine matters only as far as it holds up what is watched. A culprit
	 * comes before a shortage, which it may be the cause of. */
	if (value_or_zero(frame->summary.shortage.present) != 0 && (waiting || !filtered))
		add_sentence(frame, describe_shortage(arena, frame), MINOR_WASTE_PCT);
	else if (waiting)
		add_sentence(frame, describe_confinement(arena, frame, waiting), 0);
	if (throttled)
		add_sentence(frame, describe_throttling(arena, throttled),
			     100 * lost_cpus(frame, throttled));
	frame->summary.throttled = throttled;
}
