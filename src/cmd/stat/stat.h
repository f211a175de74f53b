/* The state of stalltop stat, and counting one run of a program with its threads and children. */
#ifndef STALLTOP_CMD_STAT_STAT_H
#define STALLTOP_CMD_STAT_STAT_H

#include "stalltop/cli/command.h"
#include "stalltop/cli/counter_options.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/target.h"
#include "stalltop/proc/cgroup.h"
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
	struct selection selection; /* Unused if a command is launched. */
	struct counted_run *runs;
	size_t run_count;
	struct notes notes;
	struct arena arena;
	int status; /* The command's exit status in its last run. */
	bool interrupted;
};

/* Counts the processes of -p and --cgroup, and adds the run to `cmd`. Fails if none can be counted.
 */
int stat_count_processes(struct stat_cmd *cmd, struct error *err);

/* Runs and counts the command once. Adds the run to `cmd` if it succeeds or is the first. */
int stat_count_command(struct stat_cmd *cmd, struct error *err);

/* The cgroups that may throttle the measured processes. Starts zeroed. */
struct quota_watch {
	struct watched_cgroup *list;
	size_t count;
};

void quota_watch_begin(struct quota_watch *watch, const struct members *members);

/* Adds a note for each quota that ran out since the beginning, and frees the list. */
void quota_watch_end(struct quota_watch *watch, struct stat_cmd *cmd);

/* Tells what software the measured processes have. */
struct software_watch;

/* It follows `members`, which the caller updates, or if that is NULL the launched command. */
struct software_watch *software_watch_new(struct members *members, pid_t launched);
void software_watch_free(struct software_watch *watch); /* Accepts NULL. */
void software_watch_tick(struct software_watch *watch);

/* Gives the run the attributes of its busiest process. It may wait for a moment. */
void software_watch_describe(struct software_watch *watch, struct task_sample *task,
			     struct arena *arena);

#endif
