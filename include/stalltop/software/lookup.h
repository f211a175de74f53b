/* Has one process's software and settings identified on a worker thread, and again now and then,
 * since a process can load a runtime at any time. No call blocks. */
#ifndef STALLTOP_SOFTWARE_LOOKUP_H
#define STALLTOP_SOFTWARE_LOOKUP_H

#include "stalltop/base/workers.h"
#include "stalltop/model/snapshot.h"
#include "stalltop/proc/task.h"
#include "stalltop/software/identify.h"
#include "stalltop/software/settings.h"

/* Starts zeroed. */
struct software_lookup {
	bool reads_pages; /* The caller may set this, at a cost of milliseconds per gigabyte. */
	bool answered;
	struct software found;
	struct found_settings settings;
	struct resident_pages pages; /* Unless it has freed most of them since. */
	struct job *job;	     /* NULL unless one is under way. */
	/* The rest is private. */
	uint64_t due_ns, pause_ns;
	uint64_t paid_ns; /* A token bucket, stored as the time at which it is full again. */
	uint64_t name_hash;
	size_t threads;
};

/* Submits a job if one is due, and returns whether it did. A new name may mean an exec, and many
 * new threads a new runtime, so either makes one due. The caller starts the workers. */
bool software_lookup_begin(struct software_lookup *lookup, struct workers *workers, pid_t pid,
			   const char *name, size_t threads);

/* Makes a job due now, or if jobs have cost too much, as soon as the budget allows. */
void software_lookup_expire(struct software_lookup *lookup);

void software_lookup_finish(struct software_lookup *lookup); /* Takes the answer, if it has come. */
void software_lookup_release(struct software_lookup *lookup);

/* Sets the task's attributes from the last answer, and any figures of its pages. The text lives in
 * `arena`. */
void software_lookup_describe(const struct software_lookup *lookup, struct task_sample *task,
			      struct arena *arena);

#endif
