/* Adds up related tasks, as for a program or a branch, with the gauges that a plain sum lacks. */
#include <math.h>
#include <string.h>

#include "builder.h"

/* Returns the figure of the first row that has it, or else the first row's reason. */
static struct value first_known(struct frame_rows rows, enum figure figure)
{
	for (size_t i = 0; i < rows.count; i++)
		if (value_known(rows.list[i].counts.figures[figure]))
			return rows.list[i].counts.figures[figure];
	return rows.list[0].counts.figures[figure];
}

/* Related processes map the same files and shared memory, so only the largest such part is counted.
 * That makes it an estimate: pages that they share since a fork still count for each. */
static struct value resident_once(struct frame_rows rows, struct value plain_sum)
{
	struct value anonymous_sum = value_measured(0);
	double shared = 0;
	size_t count = 0;

	for (size_t i = 0; i < rows.count; i++) {
		const struct task_sample *task = rows.list[i].task;
		const struct value anonymous = task->figures[FIGURE_ANONYMOUS_BYTES];
		const double resident = value_or_zero(task->figures[FIGURE_RESIDENT_BYTES]);

		if (task->exited || task->summed || resident == 0)
			continue;
		count++;
		value_add(&anonymous_sum, anonymous);
		shared = fmax(shared, resident - anonymous.number);
	}
	if (count < 2 || !value_known(plain_sum))
		return plain_sum;
	return value_known(anonymous_sum)
		       ? (struct value){ anonymous_sum.number + shared, QUALITY_ESTIMATED }
		       : value_absent(anonymous_sum.quality);
}

/* Only the tasks that waited have an affinity. Its text is NULL for all CPUs. */
static bool affinities_differ(struct frame_rows rows)
{
	const char *first = NULL;

	for (const struct frame_row *row = rows.list; row < rows.list + rows.count; row++) {
		const char *cpus = counts_attribute(&row->counts, ATTRIBUTE_AFFINITY);

		if (!value_known(row->counts.figures[FIGURE_ALLOWED_CPUS]))
			continue;
		cpus = cpus ? cpus : "";
		if (first && strcmp(first, cpus) != 0)
			return true;
		first = cpus;
	}
	return false;
}

struct counts frame_sum_tasks(struct frame *frame, struct frame_rows rows, bool with_idle)
{
	const bool all_processes = with_idle && frame->snapshot->idle && !frame->snapshot->threads;

	/* Most programs are one process, and thousands of those may be idle. */
	if (rows.count == 1 && (all_processes || !with_idle))
		return rows.list[0].counts;

	const struct counts sum = frame_sum(frame, rows, all_processes);
	struct value *figures = (struct value *)sum.figures;

	/* One task's peak and last CPU say nothing of the others. */
	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
		if (figure_info(figure)->over_rows == OVER_ROWS_NONE &&
		    (rows.count == 1 || (figure != FIGURE_PEAK_CPUS && figure != FIGURE_LAST_CPU)))
			figures[figure] = first_known(rows, figure);
	if (affinities_differ(rows)) {
		figures[FIGURE_ALLOWED_CPUS] = value_absent(QUALITY_UNSUPPORTED);
		((const char **)sum.attributes)[ATTRIBUTE_AFFINITY] = NULL;
	}
	figures[FIGURE_RESIDENT_BYTES] = resident_once(rows, figures[FIGURE_RESIDENT_BYTES]);
	return sum;
}
