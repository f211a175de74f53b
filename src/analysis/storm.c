/* Finds the parent behind a storm of short-lived processes, and says so. */
#include <stdlib.h>

#include "builder.h"

/* A parent's total for its children is counted in ticks of 10 ms. */
#define STORM_MIN_SECONDS 0.03
/* Fewer may be long-lived processes in their last interval. */
#define STORM_MIN_TASKS 3

static void keep_greater(const struct frame *frame, struct storm *greatest, struct storm storm)
{
	if (storm.parent > 0 && storm.cpu_pct.number > greatest->cpu_pct.number &&
	    (value_known(storm.tasks) ? storm.tasks.number >= STORM_MIN_TASKS
				      : storm.cpu_pct.number / 100 * frame->asleep.counts.seconds >=
						STORM_MIN_SECONDS))
		*greatest = storm;
}

static struct value pct_of(const struct frame_row *row, enum figure figure)
{
	const struct value seconds = row->counts.figures[figure];

	return (struct value){ 100 * value_or_zero(seconds) / row->counts.seconds,
			       seconds.quality };
}

static int by_parent(const void *a, const void *b)
{
	return COMPARE(((const struct storm *)a)->parent, ((const struct storm *)b)->parent);
}

/* Adds up the parts that have one parent, and returns the greatest. */
static struct storm greatest_sum(const struct frame *frame, struct storm *parts, size_t count)
{
	struct storm greatest = { 0 };

	ARRAY_SORT(parts, count, by_parent);
	for (size_t i = 0; i < count;) {
		struct storm sum = parts[i++];

		for (; i < count && parts[i].parent == sum.parent; i++) {
			value_add(&sum.cpu_pct, parts[i].cpu_pct);
			value_add(&sum.tasks, parts[i].tasks);
		}
		keep_greater(frame, &greatest, sum);
	}
	return greatest;
}

struct storm storm_find(const struct frame *frame, struct frame_rows rows,
			const struct task_filter *filter)
{
	struct storm reaped = { 0 }, *parts = NULL;
	size_t count = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct frame_row *row = &rows.list[i];
		const struct task_sample *task = row->task;

		if (!row->ran || (filter && !task_filter_matches(filter, task)))
			continue;
		if (task->summed)
			*ARRAY_PUSH(parts, count) =
				(struct storm){ task->parent, NULL, pct_of(row, FIGURE_CPU_SECONDS),
						.tasks = task_sample_count(task) };
		else
			keep_greater(frame, &reaped,
				     (struct storm){ task->id.pid, NULL,
						     pct_of(row, FIGURE_CHILDREN_SECONDS),
						     .tasks = value_absent(QUALITY_UNSUPPORTED) });
	}

	/* Sums also tell how many there were, so they are preferred if they saw most of it. */
	const struct storm summed = greatest_sum(frame, parts, count);
	struct storm storm = 2 * summed.cpu_pct.number >= reaped.cpu_pct.number ? summed : reaped;
	const struct frame_row *parent = frame_find_process(frame, storm.parent);

	storm.listed_pct = storm.parent == summed.parent ? summed.cpu_pct.number : 0;
	if (parent)
		storm.name = parent->task->process_name ? parent->task->process_name : parent->name;
	free(parts);
	return storm;
}

const char *storm_parent_in_words(struct arena *arena, const struct storm *storm)
{
	return storm->name ? arena_printf(arena, "%s (%d)", storm->name, (int)storm->parent)
			   : arena_printf(arena, "PID %d", (int)storm->parent);
}

const char *storm_in_words(const struct frame *frame, struct arena *arena,
			   const struct storm *storm)
{
	if (storm->parent == 0)
		return NULL;

	const char *parent = storm_parent_in_words(arena, storm);
	const char *amount = cpu_pct_in_words(arena, storm->cpu_pct);

	if (!value_known(storm->tasks))
		return arena_printf(arena, "Short-lived children of %s used %s.", parent, amount);
	return arena_printf(arena, "%s%.0f short-lived %s, mostly from %s, used %s.",
			    storm->tasks.quality == QUALITY_ESTIMATED ? "About " : "",
			    storm->tasks.number, frame->snapshot->threads ? "threads" : "processes",
			    parent, amount);
}

const char *frame_describe_storm(const struct frame *frame, const struct frame_row *row,
				 struct arena *arena)
{
	const struct frame_rows alone = { (struct frame_row *)row, row->task != NULL };
	const struct frame_rows members = frame_row_members(row);
	const struct storm storm = storm_find(frame, members.count > 0 ? members : alone, NULL);

	return storm_in_words(frame, arena, &storm);
}
