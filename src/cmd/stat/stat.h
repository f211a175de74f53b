/* The state of stalltop stat, and counting one run of a program with its threads and children. */
#ifndef STALLTOP_CMD_STAT_STAT_H
#define STALLTOP_CMD_STAT_STAT_H

#include "stalltop/cli/command.h"
#include "stalltop/cli/counter_options.h"
#include "stalltop/cli/sink.h"
#include "stalltop/cli/target.h"
#include "stalltop/collect/limits.h"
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

/* What keeps the threads of one run from running. Starts zeroed, and but for `members` is private
 * to waiting.c. */
struct wait_watch {
	struct members *members, launched;
	struct waiting_thread *threads; /* As last read, by ID. */
	size_t thread_count;
	uint64_t cpu_ns, runq_ns; /* What the threads that were read have gained. */
	cpu_set_t allowed;	  /* The affinity of those that waited. */
	char **memberships;	  /* Each different one that a member has had. */
	size_t membership_count;
	struct quota_watch quotas;
	struct throttling throttling;
	struct idle_watch idle;
	struct proc_totals totals; /* At the start. */
	struct value steal_share;
	struct other_process *others;
	size_t other_count;
	uint64_t others_read_ns, due_ns;
};

/* Follows `members`, or if that is NULL the launched command and its descendants. */
void wait_watch_begin(struct wait_watch *watch, struct members *members, pid_t launched);
void wait_watch_tick(struct wait_watch *watch);
void wait_watch_stop(struct wait_watch *watch); /* Before a launched command is reaped. */

/* Gives a run that has its CPU time the figures of its waiting. Adds a note if a quota ran out. */
void wait_watch_set_figures(const struct wait_watch *watch, struct counted_run *run,
			    struct stat_cmd *cmd);
void wait_watch_release(struct wait_watch *watch);

/* Tells what software the measured processes have. */
struct software_watch;

/* It follows `members`, which the caller keeps up to date. */
struct software_watch *software_watch_new(const struct members *members);
void software_watch_free(struct software_watch *watch); /* Accepts NULL. */
void software_watch_tick(struct software_watch *watch);

/* Gives the run the attributes of its busiest process, and the time of collectors' threads. Call it
 * once the run has its other figures. It may wait for a moment. */
void software_watch_describe(struct software_watch *watch, struct task_sample *task,
			     struct arena *arena);

#endif
