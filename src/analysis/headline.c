/* The sentence above the table: which program wastes most, or why none can be named. */
#include <math.h>
#include <string.h>

#include "builder.h"
#include "stalltop/analysis/waste.h"
#include "tally.h"

/* "Nothing waits" takes a verdict on this share of the busy time. On a large machine that could
 * still hide a culprit, so no program may have this much of a CPU unjudged either. */
#define MIN_JUDGED_SHARE 0.75
#define MAX_UNJUDGED_PROGRAM_PCT 25

/* Less waste in the other programs would not change the figure that is printed. */
#define MIN_OTHER_WASTE_PCT 1

/* Intel's top-down method marks a back end that stalls for more than this. */
#define FEW_STALLS_PCT 20

struct headline {
	struct frame *frame;
	struct arena *arena;
	struct frame_rows rows; /* The programs, or else the CPUs. */
	struct tally tally;
	double busy_pct; /* Less flagged time than this, in all, is not why a machine is slow. */
	bool hardware, of_cpus, filtered;
};

static const char *name_task(struct arena *arena, const char *name, const struct frame_row *row)
{
	if (row->id.kind == ROW_SUM)
		return arena_printf(arena, "%s (%s%u exited)", name,
				    value_mark(task_sample_count(row->task)), row->task->summed);
	return arena_printf(arena, "%s (%d)", name, (int)row->id.task.pid);
}

/* Returns the one process of a program, or the one sum that it consists of, or else NULL. */
static const struct frame_row *sole_member(const struct frame_row *program)
{
	const struct frame_rows members = program->program.members;

	if (members.count == 1)
		return members.list;
	if (value_or_zero(program->program.processes) > 1)
		return NULL;
	for (size_t i = 0; i < members.count; i++)
		if (members.list[i].id.kind == ROW_TASK && members.list[i].ran)
			return &members.list[i];
	return members.list;
}

const char *row_in_words(struct arena *arena, const struct frame_row *row)
{
	if (row->task)
		return name_task(
			arena, row->task->process_name ? row->task->process_name : row->name, row);
	if (row->id.kind != ROW_PROGRAM)
		return row->name;

	const struct frame_row *sole = sole_member(row);
	const struct value processes = row->program.processes;

	if (sole)
		return name_task(arena, row->name, sole);

	/* Its label differs from its name only if other cgroups have that name too. */
	const bool namesakes = strcmp(row->program.label, row->name) != 0;

	return arena_printf(arena, "%s (%s%.0f processes%s%s)", row->name, value_mark(processes),
			    processes.number, namesakes ? " in " : "",
			    namesakes ? cgroup_short_name(arena, row->program.cgroup) : "");
}

static const char *accuse(const struct headline *headline)
{
	const struct contribution *culprit = &headline->tally.most_wasteful;
	const struct verdict *verdict = culprit->accused->verdict_result.verdict;
	const bool whole = culprit->accused == culprit->row;
	const bool several = !whole && culprit->flagged_processes > 1;
	const bool known = value_known(culprit->wasted_pct);
	/* Only a rule on samples has a margin within which it stays. */
	const bool sampled = !headline->hardware || culprit->accused->verdict_result.stays;
	struct arena *arena = headline->arena;
	const char *amount = cpu_pct_in_words(arena, known ? culprit->wasted_pct
							   : value_measured(culprit->flagged_pct));
	const char *who = whole ? row_in_words(arena, culprit->row)
				: name_task(arena, culprit->row->name, culprit->accused);

	if (several)
		who = arena_printf(arena, "%u processes of %s", culprit->flagged_processes,
				   culprit->row->name);
	if (sampled && strcmp(verdict->id, "likely_memory") == 0)
		return arena_printf(arena, "%s probably stall%s on cache misses: %s, by estimate.",
				    who, several ? "" : "s", amount);

	/* The other causes that samples find are work, and not waiting. */
	const char *how = culprit->accused->verdict_result.stays ? "" : " spent waiting";

	return arena_printf(arena, "%s %s: %s%s.", who,
			    several ? verdict->plural : verdict->singular, amount,
			    known ? how : " in use");
}

static const char *describe_total(const struct headline *headline)
{
	const struct tally *tally = &headline->tally;
	const unsigned others = tally->flagged_rows - 1;

	if (value_or_zero(tally->wasted_pct) - value_or_zero(tally->most_wasteful.wasted_pct) <
	    MIN_OTHER_WASTE_PCT)
		return "";
	return arena_printf(headline->arena, " With %u more %s%s: %s in all.", others,
			    headline->of_cpus ? "CPU" : "program", others > 1 ? "s" : "",
			    cpu_pct_in_words(headline->arena, tally->wasted_pct));
}

static bool is_mostly_judged(const struct tally *tally)
{
	return tally->judged_pct >= MIN_JUDGED_SHARE * tally->busy_pct &&
	       tally->most_unjudged.unjudged_pct < MAX_UNJUDGED_PROGRAM_PCT;
}

static const char *reason_in_words(unsigned reason)
{
	switch (reason) {
	case UNJUDGED_UNDECIDED:
		return "it is mixed, or in the kernel";
	case UNJUDGED_IN_NO_ROW:
		return "it is in no row";
	case QUALITY_TOO_FEW:
		return "too little was seen of it";
	default:
		return quality_label((enum quality)reason);
	}
}

/* Names the program that has most of the unjudged time, unless that is `named` already. */
static const char *describe_unjudged(const struct headline *headline, const struct frame_row *named)
{
	const struct tally *tally = &headline->tally;
	const struct contribution *most = &tally->most_unjudged;
	const double unjudged_pct = tally->busy_pct - tally->judged_pct;
	const char *where = "";
	unsigned reason = 0;

	for (unsigned i = 0; i < UNJUDGED_REASONS; i++)
		if (tally->unjudged_pct[i] > tally->unjudged_pct[reason])
			reason = i;
	if (most->unjudged_pct > unjudged_pct / 2) {
		reason = most->unjudged_reason;
		if (most->row != named)
			where = arena_printf(headline->arena, ", mostly %s",
					     row_in_words(headline->arena, most->row));
	}
	return arena_printf(headline->arena, " No verdict on %.0f%% of busy time%s: %s.",
			    fmax(100 * unjudged_pct / tally->busy_pct, 1), where,
			    reason_in_words(reason));
}

static const char *blame(const struct headline *headline)
{
	const struct tally *tally = &headline->tally;
	/* Beside a culprit, unjudged time matters only if it could hide a worse one. */
	const bool doubt =
		!is_mostly_judged(tally) && tally->busy_pct - tally->judged_pct >
						    value_or_zero(tally->most_wasteful.wasted_pct);

	return arena_printf(headline->arena, "%s%s%s", accuse(headline), describe_total(headline),
			    doubt ? describe_unjudged(headline, NULL) : "");
}

static const struct frame_row *find_busiest(struct frame_rows rows)
{
	const struct frame_row *busiest = NULL;

	for (size_t i = 0; i < rows.count; i++)
		if (frame_row_cpus(&rows.list[i]) > (busiest ? frame_row_cpus(busiest) : 0))
			busiest = &rows.list[i];
	return busiest;
}

/* Claims no more than was counted, and nothing that a busy row denies. */
static const char *all_clear(const struct headline *headline)
{
	const struct frame *frame = headline->frame;
	double most_pct = frame->summary.backend_pct.number;

	if (!value_known(frame->summary.backend_pct))
		return "has a low IPC";
	for (size_t i = 0; i < headline->rows.count; i++) {
		const struct frame_row *row = &headline->rows.list[i];

		if (100 * frame_row_cpus(row) >= headline->busy_pct)
			most_pct = fmax(
				most_pct,
				value_or_zero(
					frame_cell(frame, row, frame->keys->backend_pct).value));
	}
	return most_pct < FEW_STALLS_PCT ? "is stalled" : "stalls much";
}

static const char *without_culprit(const struct headline *headline)
{
	const struct tally *tally = &headline->tally;
	const struct frame_row *busiest = find_busiest(headline->rows);
	const bool busy = tally->busy_pct >= headline->busy_pct;
	/* Under a filter the sentence says nothing of the other tasks, which may be stalled. */
	const char *watched = headline->filtered ? " that is watched" : "";
	struct arena *arena = headline->arena;

	if (headline->hardware && !busy)
		return arena_printf(arena, "No %s%s is busy enough for its stalls to matter.",
				    headline->of_cpus ? "CPU" : "task", watched);
	if (!busiest)
		return busy ? describe_unjudged(headline, NULL) + 1
			    : arena_printf(arena, "Nothing%s is running.", watched);

	const char *lead =
		arena_printf(arena, "%s is busiest, at %.1f%%.", row_in_words(arena, busiest),
			     100 * frame_row_cpus(busiest));

	if (!headline->hardware && tally->judged_pct == 0 &&
	    busiest->verdict_result.quality == QUALITY_UNSUPPORTED)
		return arena_printf(arena, "%s Stalls cannot be seen in this mode.", lead);
	if (!busy)
		return lead;
	if (!is_mostly_judged(tally))
		return arena_printf(arena, "%s%s", lead, describe_unjudged(headline, busiest));
	if (headline->hardware)
		return arena_printf(arena, "Nothing busy%s %s. %s", watched, all_clear(headline),
				    lead);
	return arena_printf(arena, "%s Nothing%s%s seems to stall on cache misses.", lead,
			    tally->flagged_rows > 0 ? " busy" : "", watched);
}

/* Returns the task that shows the culprit's trouble best, or NULL if all have exited. */
static const struct frame_row *worst_task(const struct frame *frame,
					  const struct contribution *culprit)
{
	const struct frame_rows members = culprit->row->program.members;
	const struct frame_row *worst = NULL;
	double most = -1;

	for (const struct frame_row *row = members.list; row < members.list + members.count;
	     row++) {
		const double wasted =
			value_or_zero(frame_value(frame, row, frame->keys->wasted_cpu_pct));

		if (wasted > most && (!row->exited || row->task->launched) &&
		    (culprit->accused == culprit->row ||
		     row->id.task.pid == culprit->accused->id.task.pid)) {
			most = wasted;
			worst = row;
		}
	}
	return worst;
}

/* Returns the row of the frame's view that stands for the culprit, or else its program's. */
static const struct frame_row *row_in_view(const struct frame *frame,
					   const struct contribution *culprit)
{
	const struct frame_row *row = culprit->row, *task;

	if (row->id.kind != ROW_PROGRAM)
		return row;
	if (view_has_tasks(frame->view) && (task = worst_task(frame, culprit)))
		return task;
	for (size_t i = 0; frame->view == VIEW_CGROUPS && i < frame->groups.count; i++)
		if (row->program.cgroup &&
		    strcmp(frame->groups.list[i].cgroup.path, row->program.cgroup) == 0)
			return &frame->groups.list[i];
	return row;
}

static void name_culprit(struct frame *frame, const struct contribution *most)
{
	const struct frame_row *row = most->row;
	struct accusation *accused = &frame->summary.accused;

	frame->summary.culprit = row_in_view(frame, most)->id;
	*accused = (struct accusation){ .name = row->name,
					.verdict_result = most->accused->verdict_result,
					.wasted_cpu_pct = most->wasted_pct,
					.processes = value_absent(QUALITY_UNSUPPORTED) };
	if (row->id.kind != ROW_PROGRAM)
		return;
	accused->cgroup = row->program.cgroup;
	accused->processes = most->accused == row ? row->program.processes
						  : value_measured(most->flagged_processes);
}

/* Counters on CPUs take the place of those on tasks, which then have no verdicts. */
static void choose_rows(struct headline *headline)
{
	struct frame *frame = headline->frame;

	headline->rows = frame->programs;
	headline->tally = tally_of(frame, frame->programs);
	if (frame->view != VIEW_CPUS || !headline->hardware ||
	    frame->snapshot->engine == ENGINE_BPF)
		return;

	const struct tally cpus = tally_of(frame, frame->groups);

	if (headline->tally.judged_pct <= cpus.judged_pct / 2) {
		headline->rows = frame->groups;
		headline->tally = cpus;
		headline->of_cpus = true;
		headline->filtered = false;
	}
}

void frame_write_headline(struct frame *frame, const struct task_filter *filter)
{
	struct summary *summary = &frame->summary;
	struct headline headline = {
		.frame = frame,
		.arena = &frame->group_arena,
		.busy_pct = fmax(metrics_constant(frame->metrics, TERM_BUSY_CPU_PCT).number, 0.01),
		.hardware = frame->plan->counters == COUNTERS_HARDWARE,
		.filtered = task_filter_is_set(filter),
	};
	struct tally *tally = &headline.tally;

	choose_rows(&headline);
	if (!headline.filtered && !headline.of_cpus) {
		tally->unjudged_pct[UNJUDGED_IN_NO_ROW] =
			value_or_zero(summary->unattributed_cpu_pct);
		tally->busy_pct += tally->unjudged_pct[UNJUDGED_IN_NO_ROW];
	}
	summary->judged_pct = tally->busy_pct > 0
				      ? value_measured(100 * tally->judged_pct / tally->busy_pct)
				      : value_absent(QUALITY_TOO_FEW);
	summary->wasted_cpu_pct = tally->wasted_pct;
	summary->has_culprit = tally->flagged_pct >= headline.busy_pct;
	if (summary->has_culprit)
		name_culprit(frame, &tally->most_wasteful);
	summary->sentence = summary->has_culprit ? blame(&headline) : without_culprit(&headline);
	frame_add_limits_to_headline(frame, headline.filtered);
}
