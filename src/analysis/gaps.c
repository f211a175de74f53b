/* Explains the busy time that is in no row. */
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

/* Reports busy time that is in no row. Under a filter that is expected, and CPU rows have no gap.
 */
void frame_explain_gaps(struct frame *frame, const struct task_filter *filter)
{
	struct summary *summary = &frame->summary;
	const struct value missing = summary->unattributed_cpu_pct;

	if (frame->view == VIEW_CPUS && task_filter_is_set(filter))
		summary->ignored_filter = "CPUs are counted whole, whatever the filter on tasks.";
	if (frame->view == VIEW_CPUS || task_filter_is_set(filter) || !value_known(missing) ||
	    missing.number < UNATTRIBUTED_MIN_PCT ||
	    missing.number < UNATTRIBUTED_MIN_SHARE * summary->cpu_pct.number ||
	    missing.number / 100 * frame->asleep.counts.seconds < UNATTRIBUTED_MIN_SECONDS)
		return;
	summary->unattributed = arena_printf(&frame->group_arena, "In no row: %s%s",
					     cpu_pct_in_words(&frame->group_arena, missing),
					     likely_gap(frame->snapshot));
}
