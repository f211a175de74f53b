/* The machine as a whole: its figures, and the sentence that names the culprit. */
#include <math.h>

#include "builder.h"

/* What the sentence is made from. */
struct headline {
	struct frame *frame;
	struct arena *arena;
	const struct frame_rows *rows; /* The CPUs in their view, and otherwise the tasks. */
	const struct task_filter *filter;
	double busy_pct; /* A row that uses less CPU than this is never blamed. */
	const struct frame_row *busiest;
	double busiest_pct;
	const struct frame_row *culprit;
	const struct frame_row *unjudged; /* The busiest of the busy rows that have no verdict. */
};

static bool is_estimated(const struct frame *frame)
{
	return frame->plan->counters != COUNTERS_HARDWARE;
}

static struct value stalled_pct_of(const struct frame *frame, const struct frame_row *row)
{
	return frame_value(frame, row,
			   is_estimated(frame) ? frame->keys->est_stalled_cpu_pct
					       : frame->keys->stalled_cpu_pct);
}

/* Returns 0 for a row that is not to be named. Tasks outside the filter have no counters, and one
 * that has exited matters only if stalltop launched it. */
static double cpu_pct_of(const struct headline *headline, const struct frame_row *row)
{
	const struct task_sample *task = row->task;

	if (!row->ran || (task && task->exited && !task->launched) ||
	    (task && !task_filter_matches(headline->filter, task)))
		return 0;
	return value_or_zero(frame_value(headline->frame, row, headline->frame->keys->cpu_pct));
}

static double waste_of(const struct headline *headline, const struct frame_row *row)
{
	const struct value stalled = stalled_pct_of(headline->frame, row);

	return value_known(stalled) ? stalled.number : cpu_pct_of(headline, row);
}

static void consider(struct headline *headline, const struct frame_row *row)
{
	const struct verdict *verdict = row->verdict_result.verdict;
	const double cpu_pct = cpu_pct_of(headline, row);

	if (cpu_pct > headline->busiest_pct) {
		headline->busiest = row;
		headline->busiest_pct = cpu_pct;
	}
	if (cpu_pct < headline->busy_pct)
		return;
	if (!verdict && (!headline->unjudged || cpu_pct > cpu_pct_of(headline, headline->unjudged)))
		headline->unjudged = row;
	if (verdict && verdict->flagged &&
	    (!headline->culprit || waste_of(headline, row) > waste_of(headline, headline->culprit)))
		headline->culprit = row;
}

static const char *name_of(struct arena *arena, const struct frame_row *row)
{
	if (row->id.kind == ROW_TASK)
		return arena_printf(arena, "%s (%d)", row->name, (int)row_id_number(&row->id));
	if (row->id.kind == ROW_SUM)
		return arena_printf(arena, "%s (%u exited)", row->name, row->task->summed);
	return row->name;
}

/* Names the culprit, and adds up the busy rows that share its verdict. */
static const char *blame(const struct headline *headline)
{
	const struct verdict *verdict = headline->culprit->verdict_result.verdict;
	struct value stalled = value_measured(0), used = value_measured(0);
	struct arena *arena = headline->arena;
	size_t count = 0;

	for (size_t i = 0; i < headline->rows->count; i++) {
		const struct frame_row *row = &headline->rows->list[i];

		if (row->verdict_result.verdict != verdict ||
		    cpu_pct_of(headline, row) < headline->busy_pct)
			continue;

		const struct value own = stalled_pct_of(headline->frame, row);

		stalled.number += own.number;
		stalled.quality = quality_worst(stalled.quality, own.quality);
		used.number += cpu_pct_of(headline, row);
		count++;
	}

	const char *who = name_of(arena, headline->culprit);
	const char *amount = cpu_pct_in_words(arena, value_known(stalled) ? stalled : used);

	if (count > 1)
		who = arena_printf(arena, "%s and %zu more", who, count - 1);
	if (is_estimated(headline->frame))
		return arena_printf(arena, "%s probably wait%s for memory: %s, by estimate.", who,
				    count > 1 ? "" : "s", amount);
	return arena_printf(arena, "%s %s: %s %s.", who,
			    count > 1 ? verdict->plural : verdict->singular, amount,
			    value_known(stalled) ? "spent waiting" : "in use");
}

static const char *name_busiest(const struct headline *headline, const char *before,
				const char *after)
{
	return arena_printf(headline->arena, "%s%s is busiest, at %.1f%%.%s", before,
			    name_of(headline->arena, headline->busiest), headline->busiest_pct,
			    after);
}

static const char *describe_estimate(const struct headline *headline)
{
	const enum quality estimate = stalled_pct_of(headline->frame, headline->busiest).quality;

	if (estimate >= QUALITY_DENIED)
		return " Stalls cannot be seen in this mode.";
	return estimate == QUALITY_ESTIMATED && !headline->unjudged
		       ? " Nothing seems to wait for memory."
		       : "";
}

static const char *sentence_of(const struct headline *headline)
{
	const bool cpus = headline->frame->view == VIEW_CPUS;
	/* Under a filter the sentence says nothing of the other tasks, which may be stalled. */
	const char *watched =
		!cpus && task_filter_is_set(headline->filter) ? " that is watched" : "";
	struct arena *arena = headline->arena;

	if (headline->culprit)
		return blame(headline);
	if (is_estimated(headline->frame) && headline->busiest)
		return name_busiest(headline, "", describe_estimate(headline));
	if (is_estimated(headline->frame))
		return arena_printf(arena, "Nothing%s is running.", watched);
	if (headline->unjudged)
		return arena_printf(arena, "%s is busy, but whether it stalls is unknown: %s.",
				    name_of(arena, headline->unjudged),
				    quality_label(headline->unjudged->verdict_result.quality));
	if (headline->busiest && headline->busiest_pct >= headline->busy_pct)
		return name_busiest(headline, "Nothing busy is stalled. ", "");
	return arena_printf(arena, "No %s%s is busy enough for its stalls to matter.",
			    cpus ? "CPU" : "task", watched);
}

static void write_headline(struct frame *frame, const struct task_filter *filter)
{
	struct headline headline = {
		.frame = frame,
		.arena = &frame->group_arena,
		.rows = frame->view == VIEW_CPUS ? &frame->groups : &frame->tasks,
		.filter = filter,
		.busy_pct = fmax(metrics_constant(frame->metrics, TERM_BUSY_CPU_PCT).number, 0.01),
	};

	for (size_t i = 0; i < headline.rows->count; i++)
		consider(&headline, &headline.rows->list[i]);
	frame->summary.sentence = sentence_of(&headline);
	frame->summary.has_culprit = headline.culprit != NULL;
	if (headline.culprit)
		frame->summary.culprit = headline.culprit->id;
}

static struct value times(struct value value, double factor)
{
	return (struct value){ value.number * factor, value.quality };
}

static struct value stalled_cpus_of(const struct frame *frame)
{
	struct value sum = value_absent(QUALITY_TOO_FEW);

	for (size_t i = 0; i < frame->tasks.count; i++) {
		const struct frame_row *row = &frame->tasks.list[i];
		const struct value own =
			row->ran ? stalled_pct_of(frame, row) : value_absent(QUALITY_TOO_FEW);

		if (!value_known(own))
			continue;
		sum.number += own.number / 100;
		sum.quality =
			value_known(sum) ? quality_worst(sum.quality, own.quality) : own.quality;
	}
	return sum;
}

void frame_summarize(struct frame *frame, const struct task_filter *filter)
{
	const struct key_columns *keys = frame->keys;
	const struct system_sample *system = &frame->snapshot->system;
	const double seconds = frame->asleep.counts.seconds;
	const struct self_overhead *cost = &frame->snapshot->cost;
	struct frame_row sum = { .counts = frame_sum(frame, frame->tasks, false) };
	const struct value attributed = frame_value(frame, &sum, keys->cpu_pct);
	struct value cpu_pct = times(system->busy_seconds, 100 / seconds);

	/* The kernel samples the machine's total by ticks, and misses some. Task time is exact. */
	if (value_known(attributed))
		cpu_pct.number = fmax(cpu_pct.number, attributed.number);
	/* Tasks are not all read at one instant, so a full machine can seem more than full. */
	if (system->cpu_count > 0)
		cpu_pct.number = fmin(cpu_pct.number, 100.0 * system->cpu_count);
	/* In this view the CPUs may be counted instead of the tasks. */
	if (frame->view == VIEW_CPUS)
		sum.counts = frame_sum(frame, frame->groups, false);
	frame->summary = (struct summary){
		.cpu_pct = cpu_pct,
		.unattributed_cpu_pct = { fmax(cpu_pct.number - attributed.number, 0),
					  quality_worst(cpu_pct.quality, attributed.quality) },
		.ipc = frame_value(frame, &sum, keys->ipc),
		.backend_pct = frame_value(frame, &sum, keys->backend_pct),
		.ghz = frame_value(frame, &sum, keys->ghz),
		.stalled_cpus = stalled_cpus_of(frame),
		.monitor.cpu_pct = times(cost->cpu_seconds, 100 / seconds),
		.monitor.cpu_ms = times(cost->cpu_seconds, 1000),
		.monitor.resident_bytes = cost->resident_bytes,
		.monitor.instrumented_switches_per_s =
			times(cost->instrumented_switches, 1 / seconds),
	};
	write_headline(frame, filter);
	frame_explain_gaps(frame, filter);
}
