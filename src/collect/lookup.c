/* Runs one lookup at a time on a worker thread. */
#include "lookup.h"

#include <stdlib.h>

#include "stalltop/base/memory.h"

struct lookup_job {
	struct job job;
	lookup_function *find;
	id_t id;
	void *result;
};

static void run(struct job *job)
{
	struct lookup_job *self = (struct lookup_job *)job;

	self->result = self->find(self->id);
}

static void destroy(struct job *job)
{
	free(((struct lookup_job *)job)->result);
	free(job);
}

void lookup_begin(struct lookup *lookup, struct workers *workers, lookup_function *find, id_t id,
		  uint64_t now_ns)
{
	if (lookup->job)
		return;

	struct lookup_job *self = xcalloc(1, sizeof(*self));

	*self = (struct lookup_job){ .job = { .run = run, .destroy = destroy },
				     .find = find,
				     .id = id };
	*lookup = (struct lookup){ &self->job, now_ns };
	workers_submit(workers, &self->job);
}

void *lookup_finish(struct lookup *lookup)
{
	if (!job_is_done(lookup->job))
		return NULL;

	struct lookup_job *self = (struct lookup_job *)lookup->job;
	void *result = self->result;

	self->result = NULL;
	lookup_cancel(lookup);
	return result;
}

void lookup_cancel(struct lookup *lookup)
{
	job_release(lookup->job);
	lookup->job = NULL;
}
