/* Finds the verdict that covers a process, and the share of time that it costs. */
#include "stalltop/analysis/waste.h"

bool row_has_flagged_verdict(const struct frame_row *row)
{
	return row->verdict_result.verdict && row->verdict_result.verdict->flagged;
}

const struct frame_row *waste_judging_row(const struct frame_row *program,
					  const struct frame_row *process)
{
	/* The program's counts are extrapolated to such a member, but nothing of it was seen. */
	if (process->verdict_result.quality >= QUALITY_DENIED)
		return NULL;
	if (row_has_flagged_verdict(process) && !row_has_flagged_verdict(program))
		return process;
	/* Nor does a program's all-clear cover a member that is still to be sampled or counted. */
	if (!row_has_flagged_verdict(program) && process->verdict_result.quality >= QUALITY_PENDING)
		return NULL;
	if (program->verdict_result.verdict)
		return program;
	return process->verdict_result.verdict ? process : NULL;
}

struct value waste_share(const struct frame *frame, const struct frame_row *row)
{
	const struct value wasted = frame_value(frame, row, frame->keys->wasted_cpu_pct);
	const double cpu_pct = 100 * frame_row_cpus(row);

	return (struct value){ cpu_pct > 0 ? value_or_zero(wasted) / cpu_pct : 0, wasted.quality };
}
