/* The figures of the machine as a whole. */
#include <math.h>

#include "builder.h"
#include "tally.h"

static struct value times(struct value value, double factor)
{
	return (struct value){ value.number * factor, value.quality };
}

/* The cost of a switch was measured on stalltop's own threads, so this is an estimate. */
static struct value switch_tax_seconds(const struct self_overhead *cost)
{
	const enum quality quality =
		quality_worst(cost->instrumented_switches.quality, cost->switch_seconds.quality);

	return (struct value){ cost->instrumented_switches.number * cost->switch_seconds.number,
			       quality_worst(quality, QUALITY_ESTIMATED) };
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
		.shortage =
			frame->summary.shortage, /* It has history, so it is judged only once. */
		.monitor.cpu_pct = times(cost->cpu_seconds, 100 / seconds),
		.monitor.cpu_ms = times(cost->cpu_seconds, 1000),
		.monitor.resident_bytes = cost->resident_bytes,
		.monitor.instrumented_switches_per_s =
			times(cost->instrumented_switches, 1 / seconds),
		.monitor.switch_cost_us = times(cost->switch_seconds, 1e6),
		.monitor.switch_tax_cpu_pct = times(switch_tax_seconds(cost), 100 / seconds),
	};
	frame_write_headline(frame, filter);
	frame->summary.stalled_cpus = times(frame->summary.wasted_cpu_pct, 0.01);
	frame_explain_gaps(frame, filter);
}
