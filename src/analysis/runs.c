/* A frame from whole runs of a program. */
#include "builder.h"

static struct value *divided(struct arena *arena, const struct value *values, size_t count,
			     size_t divisor)
{
	struct value *results = arena_alloc(arena, count * sizeof(*results));

	for (size_t i = 0; i < count; i++)
		results[i] =
			(struct value){ values[i].number / (double)divisor, values[i].quality };
	return results;
}

/* Amounts are for one run, so that reports of different numbers of runs can be compared. */
static struct counts average_run(struct frame *frame, struct counts sum)
{
	const struct frame_rows *runs = &frame->tasks;
	struct value *figures = divided(&frame->arena, sum.figures, FIGURE_COUNT, runs->count);

	/* A gauge is that of the last run in which it is best known. */
	for (enum figure i = 0; i < FIGURE_COUNT; i++)
		for (size_t run = 0; run < runs->count; run++)
			if (figure_info(i)->over_time == OVER_TIME_LAST &&
			    runs->list[run].counts.figures[i].quality <= figures[i].quality)
				figures[i] = runs->list[run].counts.figures[i];
	sum.figures = figures;
	sum.quantities = divided(&frame->arena, sum.quantities,
				 metrics_quantity_count(frame->metrics), runs->count);
	sum.measured_seconds.number /= (double)runs->count;
	sum.seconds /= (double)runs->count;
	return sum;
}

struct frame *frame_of_runs(const struct metrics *metrics, const struct plan *plan,
			    const struct counted_run *runs, size_t count)
{
	struct frame *frame = frame_new(metrics, plan, NULL);
	double seconds = 0;

	for (size_t i = 0; i < count; i++) {
		struct frame_row *row = ARRAY_PUSH(frame->tasks.list, frame->tasks.count);

		row->task = &runs[i].task;
		row->counts = normalizer_read(frame->normalizer, row->task,
					      value_or_zero(runs[i].seconds), &frame->arena);
		frame_judge(frame, row);
		aggregate_add(frame->sum, &row->counts);
		seconds += row->counts.seconds;
	}

	struct frame_row *average = ARRAY_PUSH(frame->groups.list, frame->groups.count);

	average->counts = average_run(frame, aggregate_result(frame->sum, seconds));
	frame_judge(frame, average);
	return frame;
}
