/* The figures that are one number in a file of /proc/PID. To add one, give it a row in
 * model/figure.h and a row here. It is read only while a column or the detail pane needs it.
 *
 * A figure with OVER_TIME_SUM has to be a running total, and a task gets what it gained in the
 * interval. Any other figure is a gauge of the whole process. */
#ifndef STALLTOP_COLLECT_PROC_FIGURES_H
#define STALLTOP_COLLECT_PROC_FIGURES_H

#include "stalltop/model/demand.h"
#include "stalltop/proc/task.h"

/* `file` and `key` are as task_read_number() takes them, which also gives the unit. */
static const struct proc_figure {
	enum figure figure;
	const char *file, *key;
	/* The file has no total for the whole process, as "stat" and "io" do. The threads are then
	 * added up, which misses those that have exited. */
	bool per_thread_only;
} proc_figures[] = {
	{ FIGURE_MIGRATIONS, "sched", "se.nr_migrations", true },
	{ FIGURE_VOLUNTARY_SWITCHES, "status", "voluntary_ctxt_switches", true },
	{ FIGURE_MAJOR_FAULTS, "stat", "12", false },
	{ FIGURE_RW_CALLS, "io", TASK_RW_CALLS_KEY, false },
	{ FIGURE_RW_BYTES, "io", TASK_RW_BYTES_KEY, false },
	{ FIGURE_ANONYMOUS_BYTES, "status", "RssAnon", false },
};

#define PROC_FIGURE_COUNT ARRAY_LENGTH(proc_figures)

static inline bool proc_figure_is_total(size_t index)
{
	return figure_info(proc_figures[index].figure)->over_time == OVER_TIME_SUM;
}

#endif
