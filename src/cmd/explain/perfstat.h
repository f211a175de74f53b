/* The output of `perf stat`, from any machine, as input for the formulas. */
#ifndef STALLTOP_CMD_EXPLAIN_PERFSTAT_H
#define STALLTOP_CMD_EXPLAIN_PERFSTAT_H

#include "stalltop/base/textfile.h"
#include "stalltop/metric/metrics.h"
#include "stalltop/report/run_input.h"

#define PERFSTAT_MAX_MIB 32
#define PERFSTAT_MAX_LINE 8192	   /* Longer lines are taken for other text. */
#define PERFSTAT_MAX_EVENTS 2048   /* Each cgroup's count separately. */
#define PERFSTAT_MAX_SERIES 262144 /* Events, times CPUs or threads. */

/* All that a page needs. */
struct perfstat {
	const char *subject; /* What perf says it measured, as clean text, or NULL. */
	struct metrics *metrics;
	struct plan *plan;
	struct counted_run run;
	struct notes notes;
	struct arena arena;
};

/* Cuts up the file's text. `processor` is NULL if it is unknown. Call perfstat_release() even if
 * this fails. */
int perfstat_read(struct perfstat *result, struct textfile *file, const struct catalog *catalog,
		  const struct processor *processor, struct error *err);
void perfstat_release(struct perfstat *result);

/* The shell command that counts all that the formulas use, less the program to run. The caller
 * frees it. */
char *perfstat_command(const struct catalog *catalog, const struct processor *processor,
		       struct error *err);

#endif
