/* The three kinds of line in a recording. Keys may be added, but never changed. */
#ifndef STALLTOP_RECORD_LINES_H
#define STALLTOP_RECORD_LINES_H

#include <json.h>

#include "stalltop/record/recorder.h"

#define PLAN_MAX_GROUPS 512
#define GROUP_IGNORED (-1)

struct recording_header {
	struct machine machine;
	struct recording_scope scope;
};

struct json_object *line_encode_header(const struct recording_header *header);

/* Fails with -ENOTSUP unless `line` is a valid header, of a version that this program can read. */
int line_decode_header(struct json_object *line, struct recording_header *header,
		       struct error *err);

/* Returns whether samples from the two machines may share a file. */
bool recording_same_machine(const struct machine *a, const struct machine *b);

/* Widens `scope` to cover `other` too. */
void scope_widen(struct recording_scope *scope, const struct recording_scope *other);

/* Returns whether a run may append to a file. It may not if the file holds tasks or details that
 * the run does not select, which the user might then share by mistake. Only the PIDs may differ. */
bool scope_may_continue(const struct recording_scope *file, const struct recording_scope *run);

/* A recorded plan, mapped to the event sets that the reader knows. */
struct mapped_plan {
	const struct plan *plan;
	size_t recorded_count;
	int groups[PLAN_MAX_GROUPS]; /* Each recorded group's index in it, or GROUP_IGNORED. */
};

struct json_object *line_encode_plan(const struct plan *plan, const struct metrics *metrics);

/* Replaces the plan in `mapped`. Returns false, and leaves it without one, if the line is invalid.
 */
bool line_decode_plan(struct json_object *line, const struct metrics *metrics,
		      struct mapped_plan *mapped);

/* Keeps the tasks that match `filter`, and adds up the others without their names. */
struct json_object *line_encode_sample(const struct snapshot *snapshot,
				       const struct task_filter *filter, struct value stalled_cpus);

/* Returns NULL for an invalid sample, but sets `err` only if the sample exceeds a limit. */
struct snapshot *line_decode_sample(struct json_object *line, const struct mapped_plan *mapped,
				    struct error *err);

/* Reads only what a segment's summary needs. */
bool line_peek_sample(struct json_object *line, uint64_t *time_ns, struct value *stalled_cpus);

#endif
