/* Every group of a plan on one program. Left to the kernel, each of a dozen groups would get a
 * twelfth of the time. Here the others take turns, so the always-on group has one rival at most. */
#ifndef STALLTOP_CMD_STAT_ROTA_H
#define STALLTOP_CMD_STAT_ROTA_H

#include "run.h"
#include "stalltop/perf/task_counters.h"

struct post {
	struct group_spec spec;
	struct task_counters *counters; /* NULL if there is nothing to count, or no way to. */
	bool on_duty;
};

/* Stays at one address. Starts zeroed. */
struct rota {
	struct plan software_plan;
	struct post software, always_on;
	struct post *turns;
	size_t turn_count;
	int turn_failure; /* The -errno of a group that could not be opened for its turns. */
};

/* Returns 0 or -errno. */
int rota_open(struct rota *rota, const struct stat_run_options *options);
void rota_advance(struct rota *rota);

/* Returns false if the counts are lost. `software` stays zeroed without perf events. */
bool rota_read(struct rota *rota, struct reading *software, struct readings *hardware);
void rota_close(struct rota *rota);

#endif
