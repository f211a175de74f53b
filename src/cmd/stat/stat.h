/* The state of stalltop stat, and counting one run of a program with its threads and children. */
#ifndef STALLTOP_CMD_STAT_STAT_H
#define STALLTOP_CMD_STAT_STAT_H

#include "stalltop/cli/command.h"
#include "stalltop/cli/counter_options.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/target.h"
#include "stalltop/report/run_report.h"

struct stat_options {
	struct target_options target;
	struct counter_options counting;
	unsigned long repeats;
};

/* What is not open yet is NULL or -1. */
struct stat_cmd {
	const struct invocation *call;
	const struct stat_options *options;
	struct metrics *metrics;
	const struct plan *plan;
	struct sink sink;
	int signals;
	const char *subject;
	struct counted_run *runs;
	size_t run_count;
	struct notes notes;
	struct arena arena;
	int status; /* The command's exit status in its last run. */
	bool interrupted;
};

/* Counts the process of -p, and adds the run to `cmd`. Fails if it cannot be counted at all. */
int stat_count_process(struct stat_cmd *cmd, struct error *err);

/* Runs and counts the command once. Adds the run to `cmd` if it succeeds or is the first. */
int stat_count_command(struct stat_cmd *cmd, struct error *err);

#endif
