/* The user's events that need no counter, and so belong to no core type and have no leader. */
#ifndef STALLTOP_METRIC_SOFTWARE_H
#define STALLTOP_METRIC_SOFTWARE_H

#include "binding.h"
#include "stalltop/model/snapshot.h"

struct software_events {
	struct software_event *list;
	size_t count;
};

/* The list lives in `arena`. */
struct software_events software_events_find(const struct model *model, const struct plan *plan,
					    struct arena *arena);

/* Sets their quantities, for a task that ran. */
void software_events_read(const struct software_events *events, const struct task_sample *task,
			  struct value *quantities);

#endif
