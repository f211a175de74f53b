/* Turns an estimate into the figures of a task. */
#include "stalltop/estimate/estimator.h"

void estimate_set_figures(struct task_sample *task, const struct estimate *estimate)
{
	const struct value cpu = task->figures[FIGURE_CPU_SECONDS];
	const enum quality quality = quality_worst(
		estimate->quality,
		estimate->quality == QUALITY_ESTIMATED ? cpu.quality : QUALITY_MEASURED);
	struct value *figures = task->figures;

	figures[FIGURE_EST_MEMORY_SECONDS] = (struct value){ estimate->low * cpu.number, quality };
	figures[FIGURE_EST_MEMORY_HIGH_SECONDS] =
		(struct value){ estimate->high * cpu.number, quality };
	figures[FIGURE_EST_KERNEL_SECONDS] =
		(struct value){ estimate->kernel * cpu.number, quality };
	figures[FIGURE_EST_SAMPLES] = (struct value){ estimate->samples, quality };
	figures[FIGURE_EST_DATA_BYTES] = (struct value){ estimate->data_bytes, quality };
	figures[FIGURE_EST_SCATTERED_SHARE] =
		(struct value){ estimate->scattered.number,
				quality_worst(estimate->scattered.quality, quality) };
}
