/* Explains the busy time that is in no row, and names the parent of short-lived processes. */
#include "builder.h"

/* Smaller gaps are rounding errors of the kernel's total, which is counted in ticks of 10 ms. */
#define UNATTRIBUTED_MIN_PCT 2
#define UNATTRIBUTED_MIN_SHARE 0.02
#define UNATTRIBUTED_MIN_SECONDS 0.03

const char *cpu_pct_in_words(struct arena *arena, struct value pct)
{
	const char *mark = pct.quality == QUALITY_ESTIMATED ? "about " : "";

	if (pct.number < 99.5)
		return arena_printf(arena, "%s%.0f%% of a CPU", mark, pct.number);
	return arena_printf(arena, "%s%.1f CPUs", mark, pct.number / 100);
}

static const char *likely_gap(const struct snapshot *snapshot)
{
	if (snapshot->engine == ENGINE_BPF)
		return ", such as interrupts and tasks that are out of sight.";
	return snapshot->system.partial ? ", such as tasks that are out of sight or short-lived."
					: ". --engine bpf sees short-lived processes.";
}

/* Under a filter a gap is expected, and CPU rows have none. */
static bool has_gap(const struct frame *frame, const struct task_filter *filter)
{
	const struct value missing = frame->summary.unattributed_cpu_pct;

	return frame->view != VIEW_CPUS && !task_filter_is_set(filter) && value_known(missing) &&
	       missing.number >= UNATTRIBUTED_MIN_PCT &&
	       missing.number >= UNATTRIBUTED_MIN_SHARE * frame->summary.cpu_pct.number &&
	       missing.number / 100 * frame->asleep.counts.seconds >= UNATTRIBUTED_MIN_SECONDS;
}

void frame_explain_gaps(struct frame *frame, const struct task_filter *filter)
{
	struct summary *summary = &frame->summary;
	struct arena *arena = &frame->group_arena;
	const struct value missing = summary->unattributed_cpu_pct;
	const struct storm storm = storm_find(frame, frame->tasks, filter);
	const bool unlisted = storm.parent && !value_known(storm.tasks);

	if (frame->view == VIEW_CPUS && task_filter_is_set(filter))
		summary->ignored_filter = "CPUs are counted whole, whatever the filter on tasks.";
	/* Children that are in no row have to show in the machine's total too. */
	if (storm.cpu_pct.number >= metrics_constant(frame->metrics, TERM_BUSY_CPU_PCT).number &&
	    (!unlisted || !value_known(missing) ||
	     2 * missing.number >= storm.cpu_pct.number - storm.listed_pct))
		summary->storm = storm;
	summary->storm_sentence = storm_in_words(frame, arena, &summary->storm);
	if (!has_gap(frame, filter))
		return;

	const char *cause = likely_gap(frame->snapshot);

	if (unlisted && summary->storm.parent &&
	    2 * (storm.cpu_pct.number - storm.listed_pct) > missing.number) {
		cause = arena_printf(arena, ", mostly short-lived children of %s.",
				     storm_parent_in_words(arena, &storm));
		summary->storm_sentence = NULL;
	}
	summary->unattributed =
		arena_printf(arena, "In no row: %s%s", cpu_pct_in_words(arena, missing), cause);
}
