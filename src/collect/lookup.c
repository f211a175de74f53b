#include "stalltop/collect/lookup.h"

#include <errno.h>
#include <stdlib.h>

#include "stalltop/base/memory.h"

struct lookup_job {
	struct job job;
	lookup_function *find;
	id_t id;
	char *text;
	int cause;
};

static void run(struct job *job)
{
	struct lookup_job *self = (struct lookup_job *)job;

	self->text = self->find(self->id);
	self->cause = errno;
}

static void destroy(struct job *job)
{
	free(((struct lookup_job *)job)->text);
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

bool lookup_finish(struct lookup *lookup, char **text)
{
	if (!job_is_done(lookup->job))
		return false;

	struct lookup_job *self = (struct lookup_job *)lookup->job;
	const int cause = self->cause;

	*text = self->text;
	self->text = NULL;
	lookup_cancel(lookup);
	errno = cause;
	return true;
}

void lookup_cancel(struct lookup *lookup)
{
	job_release(lookup->job);
	lookup->job = NULL;
}
