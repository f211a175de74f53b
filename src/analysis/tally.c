/* Adds up the wasted, judged and unjudged CPU time of programs or CPUs. */
#include "tally.h"

#include "builder.h"
#include "stalltop/analysis/waste.h"

/* Returns the sum of one process's threads, judged as the processes view would judge it. */
static struct frame_row join_threads(struct frame *frame, const struct frame_row *program,
				     struct frame_rows threads)
{
	struct frame_row process = threads.list[0];

	process.counts = frame_sum_tasks(frame, threads, false);
	process.exited = true;
	for (size_t i = 0; i < threads.count; i++)
		process.exited &= threads.list[i].exited;
	/* A sum of exited threads is no process, and a program's only process has its verdict. */
	if (process.id.kind == ROW_SUM || value_or_zero(program->program.processes) <= 1)
		process.verdict_result = program->verdict_result;
	else if (threads.count > 1)
		frame_judge(frame, &process);
	return process;
}

/* One thread that waits does not accuse its process, so the headline never looks below those. */
static struct frame_rows processes_of(struct frame *frame, const struct frame_row *program)
{
	struct frame_rows rows = program->program.members;
	size_t count = 0;

	if (!frame->snapshot->threads)
		return rows;
	rows.list = arena_copy(&frame->group_arena, rows.list, rows.count * sizeof(*rows.list));
	frame_rows_sort(&rows);
	for (size_t first = 0, end = 0; first < rows.count; first = end) {
		while (end < rows.count &&
		       rows.list[end].id.task.pid == rows.list[first].id.task.pid)
			end++;
		rows.list[count++] = join_threads(
			frame, program, (struct frame_rows){ &rows.list[first], end - first });
	}
	rows.count = count;
	return rows;
}

static unsigned unjudged_reason(const struct frame_row *whole, const struct frame_row *part)
{
	if (part->verdict_result.quality >= QUALITY_DENIED)
		return part->verdict_result.quality;
	return whole->verdict_result.undecided ? UNJUDGED_UNDECIDED : whole->verdict_result.quality;
}

/* Adds a part to a sum that has the parts that are known. */
static void add_known(struct value *sum, struct value part)
{
	if (!value_known(part))
		return;
	sum->quality = value_known(*sum) ? quality_worst(sum->quality, part.quality) : part.quality;
	sum->number += part.number;
}

/* Where the waste is unknown, all of the flagged time may be lost. */
static double rank_of(struct value wasted_pct, double flagged_pct)
{
	return value_known(wasted_pct) ? wasted_pct.number : flagged_pct;
}

static struct contribution add_parts(struct tally *tally, const struct frame *frame,
				     const struct frame_row *whole, struct frame_rows parts)
{
	const struct value whole_share = waste_share(frame, whole);
	struct contribution own = { whole, .wasted_pct = value_absent(QUALITY_UNSUPPORTED) };
	double worst = -1, busiest_unjudged = -1;

	for (const struct frame_row *part = parts.list; part < parts.list + parts.count; part++) {
		const struct frame_row *judging = waste_judging_row(whole, part);
		const double cpu_pct = 100 * frame_row_cpus(part);

		if (!part->ran || (part->task && part->task->self))
			continue;
		tally->busy_pct += cpu_pct;
		if (!judging) {
			tally->unjudged_pct[unjudged_reason(whole, part)] += cpu_pct;
			own.unjudged_pct += cpu_pct;
			if (cpu_pct > busiest_unjudged) {
				busiest_unjudged = cpu_pct;
				own.unjudged_reason = unjudged_reason(whole, part);
			}
			continue;
		}
		tally->judged_pct += cpu_pct;
		if (!row_has_flagged_verdict(judging))
			continue;

		struct value wasted = judging == whole ? whole_share : waste_share(frame, part);

		wasted.number *= cpu_pct;
		add_known(&own.wasted_pct, wasted);
		own.flagged_pct += cpu_pct;
		own.flagged_processes += part->task && part->task->summed ? part->task->summed : 1;
		if (rank_of(wasted, cpu_pct) > worst) {
			worst = rank_of(wasted, cpu_pct);
			own.accused = judging;
		}
	}
	return own;
}

struct tally tally_of(struct frame *frame, struct frame_rows rows)
{
	struct tally tally = { .wasted_pct = value_absent(QUALITY_TOO_FEW) };
	const struct contribution *most = &tally.most_wasteful;

	for (size_t i = 0; i < rows.count; i++) {
		struct frame_row *row = &rows.list[i];
		const struct contribution own =
			add_parts(&tally, frame, row,
				  row->id.kind == ROW_PROGRAM ? processes_of(frame, row)
							      : (struct frame_rows){ row, 1 });

		if (own.unjudged_pct > tally.most_unjudged.unjudged_pct)
			tally.most_unjudged = own;
		if (!own.accused)
			continue;
		tally.flagged_rows++;
		tally.flagged_pct += own.flagged_pct;
		add_known(&tally.wasted_pct, own.wasted_pct);
		if (!most->row || rank_of(own.wasted_pct, own.flagged_pct) >
					  rank_of(most->wasted_pct, most->flagged_pct))
			tally.most_wasteful = own;
	}
	if (tally.flagged_rows == 0 && tally.judged_pct > 0)
		tally.wasted_pct = (struct value){ 0, frame->plan->counters == COUNTERS_HARDWARE
							      ? QUALITY_MEASURED
							      : QUALITY_ESTIMATED };
	return tally;
}
