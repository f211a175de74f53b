/* A job that finds something for an ID, such as the command line of a process. */
#ifndef STALLTOP_COLLECT_LOOKUP_H
#define STALLTOP_COLLECT_LOOKUP_H

#include <stdint.h>
#include <sys/types.h>

#include "stalltop/base/workers.h"

/* Returns one allocation, or NULL. It may block. */
typedef void *lookup_function(id_t id);

/* Starts zeroed. Only one job is under way at a time. */
struct lookup {
	struct job *job;
	uint64_t begun_ns; /* Of the last job; 0 before the first. */
};

/* Does nothing while a job is under way. workers_run() has to follow. */
void lookup_begin(struct lookup *lookup, struct workers *workers, lookup_function *find, id_t id,
		  uint64_t now_ns);

/* Returns the result of a job that has ended, which the caller frees, and otherwise NULL. */
void *lookup_finish(struct lookup *lookup);

void lookup_cancel(struct lookup *lookup);

#endif
