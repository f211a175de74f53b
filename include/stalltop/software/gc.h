/* Tells a garbage collector's time from the rest of a process's, by the names of its threads and
 * functions in data/programs.ini. */
#ifndef STALLTOP_SOFTWARE_GC_H
#define STALLTOP_SOFTWARE_GC_H

#include "stalltop/estimate/observer.h"
#include "stalltop/model/snapshot.h"
#include "stalltop/software/identify.h"

enum gc_role {
	GC_ROLE_UNREAD,
	GC_ROLE_NONE,
	GC_ROLE_SHARED, /* The thread collects, and has other work too. */
	GC_ROLE_DEDICATED,
	GC_ROLE_COUNT
};

/* Returns whether the roles of the process's threads have to be read. */
bool gc_has_threads(const struct software *software);

/* The first reads the thread's name, and returns GC_ROLE_UNREAD if the thread has gone. */
enum gc_role gc_role_read(const struct software *software, pid_t pid, pid_t tid);
enum gc_role gc_role_of(const struct software *software, const char *thread_name);

/* Returns the collector's part of the CPU time of a task, given that of its threads by role. The
 * task must already have its figures from samples. */
struct value gc_thread_seconds(const struct software *software, const struct task_sample *task,
			       const double seconds[GC_ROLE_COUNT]);

/* Judges the samples of one process. */
struct gc_classifier;

struct gc_classifier *gc_classifier_new(struct maps *maps); /* `maps` must outlive it. */
void gc_classifier_free(struct gc_classifier *classifier);  /* Accepts NULL. */

/* Gives a collector's sample CAUSE_GC in place of any other, or notes in `gc_obstacle` that it
 * cannot be told. It can block for seconds, when it first meets a file. */
void gc_classifier_judge(struct gc_classifier *classifier, const struct sample *sample,
			 struct judged_sample *judged);

#endif
