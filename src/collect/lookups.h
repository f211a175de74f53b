/* Reads that can block, and so run on worker threads. A command line waits for the mmap lock of its
 * process, and a user name may come from a slow directory server. */
#ifndef STALLTOP_COLLECT_LOOKUPS_H
#define STALLTOP_COLLECT_LOOKUPS_H

#include "stalltop/base/workers.h"
#include "stalltop/model/snapshot.h"

struct refresh;

/* One value that is looked up repeatedly, by one job at a time. Starts zeroed. */
struct lookup {
	struct job *job;   /* NULL unless one is under way. The owner has to release it. */
	uint64_t begun_ns; /* When the last job was submitted, or 0. */
};

/* Submits a job, unless one is under way or the last began within `period_ns`. `find` returns one
 * allocation or NULL. The job starts with the next workers_run(). */
void lookup_begin(struct lookup *lookup, struct workers *workers, void *(*find)(id_t), id_t id,
		  uint64_t now_ns, uint64_t period_ns);

/* Returns the job's result, which the caller frees, or NULL if no job has finished. */
void *lookup_finish(struct lookup *lookup);

/* Starts zeroed, apart from the workers, which it owns. */
struct lookups {
	struct workers *command_workers, *user_workers;
	void *users; /* The cache of user names, as a tree for tsearch(). */
};

void lookups_free(struct lookups *lookups);

/* Sets each task's user, which is a number until the name has arrived. If command lines are
 * demanded, sets those of the selected tasks; a task whose read is stuck keeps its previous one. */
void lookups_add(struct lookups *lookups, const struct refresh *refresh);

#endif
