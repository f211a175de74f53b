/* Looks a user's event up in this machine's sysfs. */
#ifndef STALLTOP_PERF_RESOLVE_H
#define STALLTOP_PERF_RESOLVE_H

#include "stalltop/model/user_event.h"
#include "stalltop/perf/pmu.h"

struct resolver {
	const char *devices; /* PMU_DIR, or a copy of it. */
	const struct machine *machine;
	unsigned core_type;
};

/* A code of the core type's own PMU gets PERF_TYPE_RAW. Returns 0; -ENOTSUP for an event that
 * another machine or core type may have; or -EINVAL for a mistake, and only then fills `err`. */
int event_resolve(const struct resolver *resolver, const struct user_event *user,
		  struct event *event, struct error *err);

#endif
