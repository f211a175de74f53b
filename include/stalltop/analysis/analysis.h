/* The analysis stage: it turns each snapshot into a frame, remembers the rows' history, and says
 * what to count next. It reads nothing of the machine that it runs on. */
#ifndef STALLTOP_ANALYSIS_ANALYSIS_H
#define STALLTOP_ANALYSIS_ANALYSIS_H

#include "stalltop/analysis/frame.h"
#include "stalltop/model/demand.h"

#define COLLAPSED_MAX_ROWS 64

/* The processes and cgroups whose branches of a tree are collapsed. */
struct collapsed_rows {
	struct row_id list[COLLAPSED_MAX_ROWS];
	size_t count;
};

bool collapsed_rows_have(const struct collapsed_rows *rows, const struct row_id *id);

/* Removes the row or adds it. If there is no room, the oldest is dropped. */
void collapsed_rows_toggle(struct collapsed_rows *rows, const struct row_id *id);

/* What to analyse. A zeroed scope selects every process. */
struct analysis_scope {
	enum view_kind view;
	/* The tasks that are summed, blamed in the summary and drilled into. */
	struct task_filter filter;
	bool keeps_exited;
	/* Idle processes add to the memory of a cgroup or a program, but not to its count of
	 * processes. */
	bool hides_idle;
	struct collapsed_rows collapsed;
	/* These rows get a drill-down however little they run. The inspected one gets every event
	 * set. */
	struct row_id selected, inspected;
};

struct analysis;

struct analysis *analysis_new(const struct metrics *metrics); /* The metrics must outlive it. */
void analysis_free(struct analysis *analysis);		      /* Accepts NULL. */
const struct metrics *analysis_metrics(const struct analysis *analysis);

/* Without this call, frame_trend() gives one interval for every row. */
void analysis_keep_trends(struct analysis *analysis);

/* Copies `scope`, and applies it to the current frame too. Pointers to its rows become invalid. */
void analysis_set_scope(struct analysis *analysis, const struct analysis_scope *scope);

/* Retains `snapshot`. The frame lasts until the next call, or until a reset. */
const struct frame *analysis_advance(struct analysis *analysis, const struct snapshot *snapshot);

const struct frame *analysis_frame(const struct analysis *analysis); /* NULL before the first. */
void analysis_reset(struct analysis *analysis); /* Drops the frame and all history. */

/* Starts `demand` afresh with what the scope, the summary, the verdicts and the drill-down need. */
void analysis_demand(const struct analysis *analysis, struct demand *demand);

/* Adds what a source has to collect for that column to have a value. */
void analysis_demand_column(const struct analysis *analysis, const struct column *column,
			    struct demand *demand);

struct playback;

/* Returns the sample at which analysis must start, so that the one at `index` gets the verdicts and
 * trends that it had live. `wall_time_ns` is the time of the sample at `index`. */
size_t analysis_warm_up_start(struct playback *playback, size_t index, uint64_t wall_time_ns);

#endif
