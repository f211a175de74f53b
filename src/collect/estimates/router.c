/* Follows the sampled processes through fork, exec and exit, and knows the program of each. */
#include "router.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/system.h"
#include "stalltop/proc/task.h"

#define MAX_PROCESSES 8192
#define FORGET_NS (10 * NS_PER_S)

/* About 4 MiB. The mappings of further processes are read again for each job. */
#define MAX_MAPPINGS 24000

/* A job has a fixed cost, so a process that is likely to last waits for this many samples. */
#define JOB_SAMPLES 24

struct routed_process {
	pid_t pid;
	char name[NAME_MAX_BYTES +
		  1];	/* From the records, or empty. It is newer than the scan's. */
	bool unscanned; /* It was forked since the last scan. */
	pid_t ancestor; /* If so, the nearest that the scan has. */
	bool has_ancestors_code;
	bool exited;
	bool due;	  /* Its job is not to wait for the end of the interval. */
	bool identified;  /* If so, `program` is up to date. */
	uint64_t program; /* 0 if its samples are not wanted. */
	struct short_lived_share share;
	uint64_t used_ns;
	struct observing observing;
};

static int compare_pids(const void *left, const void *right)
{
	const struct routed_process *a = left, *b = right;

	return COMPARE(a->pid, b->pid);
}

static struct routed_process *find(const struct sample_router *router, pid_t pid)
{
	struct routed_process key, **known;

	key.pid = pid;
	known = tfind(&key, &router->tree, compare_pids);
	return known ? *known : NULL;
}

/* Returns NULL if there is no room. */
static struct routed_process *find_or_add(struct sample_router *router, pid_t pid)
{
	struct routed_process *process = find(router, pid);

	if (!process && pid > 0 && router->count < MAX_PROCESSES) {
		process = xcalloc(1, sizeof(*process));
		process->pid = pid;
		or_abort(tsearch(process, &router->tree, compare_pids));
		*ARRAY_PUSH(router->processes, router->count) = process;
	}
	if (process)
		process->used_ns = router->refresh->now_ns;
	return process;
}

static void set_name(struct routed_process *process, const char *raw_name)
{
	char *name = text_clean(raw_name, NAME_MAX_BYTES);

	text_copy(process->name, sizeof(process->name), name);
	free(name);
	process->identified = false;
}

/* Reads a living process's name, user and cgroup. Returns the last, which the caller frees, or NULL
 * if the process has exited. A new process is often moved to another cgroup than its parent's. */
static char *read_identity(struct routed_process *process, struct task_sample *task)
{
	struct task_stat stat;
	char memberships[8192];

	if (process->exited || !task_stat_read(&stat, process->pid, 0) ||
	    (stat.state == 'Z' && stat.field[STAT_THREADS] <= 1) ||
	    !proc_find_owner(process->pid, &task->uid) ||
	    task_read(memberships, sizeof(memberships), process->pid, 0, "cgroup") < 0)
		return NULL;
	set_name(process, stat.name);

	char *path = cgroup_path_of(memberships), *cgroup = text_clean(path, CGROUP_MAX_BYTES);

	free(path);
	return cgroup;
}

/* In the threads view a name selects threads, and a sample does not have its thread's name. */
bool router_wants(const struct task_sample *task, const struct demand *demand)
{
	/* An estimate of stalltop would mostly measure the estimator. */
	return !task->self && ((demand->threads && demand->filter.name[0]) ||
			       task_filter_may_match(&demand->filter, task));
}

/* Sets the process's program. One that has exited unseen is also added to the sum for that. */
static void identify(struct sample_router *router, struct routed_process *process, bool ended)
{
	const struct refresh *refresh = router->refresh;
	const struct process *scanned = process_table_find(
		refresh->table, process->unscanned ? process->ancestor : process->pid);
	struct task_sample task = scanned ? scanned->identity : task_sample_blank(QUALITY_PENDING);
	char *cgroup = NULL;

	task.id.pid = process->pid;
	task.self = task.self && !process->unscanned;
	if (process->unscanned || !scanned) {
		cgroup = read_identity(process, &task);
		process->exited = !cgroup;
		task.cgroup = cgroup ? cgroup : task.cgroup;
	}
	if (process->name[0])
		task.name = process->name;
	if (!refresh->demand->cgroups)
		task.cgroup = NULL;
	process->program =
		task.name && router_wants(&task, refresh->demand) ? task_sample_program(&task) : 0;
	process->identified = true;
	if (ended && process->program && scanned)
		short_lived_add(&router->short_lived, &task, process->ancestor, process->share);
	free(cgroup);
}

static void observe(struct sample_router *router, struct routed_process *process, uint64_t program,
		    const struct sample *sample, uint64_t taken_ns)
{
	struct observing *observing = &process->observing;

	/* A job for each process of a storm would cost much and find nothing. */
	if (process->exited && !observing->process && !observing->running) {
		struct observation seen = observation_without_code(sample, QUALITY_TOO_FEW);

		seen.sample.taken_ns = taken_ns;
		evidence_add(router->evidence, program, &(struct observations){ &seen, 1 }, 0);
	} else if (observing_queue(observing, process->pid, program, sample, taken_ns) >=
			   JOB_SAMPLES ||
		   process->unscanned || !observing->process) {
		process->due = router->has_work = true;
	}
}

static bool add_sample(struct sample_router *router, struct routed_process *process,
		       struct sample sample, uint64_t taken_ns)
{
	if (!process->identified)
		identify(router, process, false);
	if (!process->program)
		return false;
	process->share.samples++;
	process->share.cpu_ns += sample.weight.cpu_ns;

	const uint64_t program = process->program;
	const enum sample_use use = evidence_thin(router->evidence, program, &sample.weight);

	/* A child that has exited had the code and much of the data of its parent. */
	if (use == SAMPLE_KEPT && process->exited && process->has_ancestors_code) {
		struct routed_process *ancestor = find_or_add(router, process->ancestor);

		if (ancestor && !ancestor->identified)
			identify(router, ancestor, false);
		if (ancestor && ancestor->program == program)
			process = ancestor;
	}
	if (use == SAMPLE_KEPT)
		observe(router, process, program, &sample, taken_ns);
	return use != SAMPLE_TOO_LIGHT;
}

static void add_fork(struct sample_router *router, struct routed_process *child, pid_t parent_pid)
{
	const struct routed_process *parent = find(router, parent_pid);
	const bool unscanned_parent = parent && parent->unscanned;

	observing_reset(&child->observing);
	*child = (struct routed_process){
		.pid = child->pid,
		.unscanned = true,
		.ancestor = unscanned_parent ? parent->ancestor : parent_pid,
		.has_ancestors_code = !unscanned_parent || parent->has_ancestors_code,
		.used_ns = child->used_ns,
	};
	if (parent && parent != child)
		memcpy(child->name, parent->name, sizeof(child->name));
}

static void add_exit(struct sample_router *router, struct routed_process *process)
{
	process->exited = process->due = router->has_work = true;
	if (process->unscanned && !process_table_find(router->refresh->table, process->pid))
		identify(router, process, true);
	process->unscanned = false;
}

bool router_add(struct sample_router *router, const struct decoded_record *record,
		uint64_t taken_ns)
{
	const struct sample *sample = &record->sample;
	const bool whole = sample->pid == sample->tid;
	struct routed_process *process =
		whole || record->kind == DECODED_SAMPLE || record->kind == DECODED_EXIT
			? find_or_add(router, sample->pid)
			: NULL;

	if (!process)
		return false;
	if (record->kind == DECODED_SAMPLE)
		return add_sample(router, process, *sample, taken_ns);
	if (record->kind == DECODED_FORK) {
		add_fork(router, process, record->parent);
	} else if (record->kind == DECODED_EXIT && whole) {
		add_exit(router, process);
	} else if (record->kind == DECODED_EXIT) {
		process->share.exited_threads++;
	} else if (record->kind == DECODED_RENAME) {
		set_name(process, record->name);
	} else if (record->kind == DECODED_EXEC) {
		observing_reset(&process->observing);
		process->has_ancestors_code = process->exited = false;
		set_name(process, record->name);
	}
	return false;
}

static void forget(struct sample_router *router, size_t index)
{
	struct routed_process *process = router->processes[index];

	tdelete(process, &router->tree, compare_pids);
	observing_reset(&process->observing);
	free(process);
	router->processes[index] = router->processes[--router->count];
}

bool router_dispatch(struct sample_router *router, bool all)
{
	size_t mappings = 0;

	if (!all && !router->has_work)
		return false;
	router->has_work = false;
	for (size_t i = router->count; i-- > 0;) {
		struct routed_process *process = router->processes[i];
		struct observing *observing = &process->observing;

		observing_collect(observing, router->evidence);
		mappings += observing_mappings(observing);
		if ((all || process->due) && observing_submit(observing, router->workers))
			process->due = false;
		router->has_work |= observing->running != NULL;
		if (observing->running || observing->queued)
			continue;
		/* A process goes on after its main thread has exited, if it has others. */
		if ((process->exited && !process->unscanned &&
		     !process_table_find(router->refresh->table, process->pid)) ||
		    router->refresh->now_ns - process->used_ns > FORGET_NS)
			forget(router, i);
		else if (mappings > MAX_MAPPINGS)
			observing_reset(observing);
	}
	return router->has_work;
}

void router_follow_scan(struct sample_router *router)
{
	for (size_t i = 0; i < router->count; i++) {
		struct routed_process *process = router->processes[i];
		const struct process *scanned =
			process_table_find(router->refresh->table, process->pid);

		if (!scanned)
			continue;
		if (process->program && router->refresh->demand->threads)
			short_lived_add_threads(&router->short_lived, scanned, process->share);
		process->unscanned = process->has_ancestors_code = process->exited = false;
		process->identified = false;
		process->name[0] = '\0';
		process->share = (struct short_lived_share){ 0 };
	}
}

void router_clear(struct sample_router *router)
{
	while (router->count > 0)
		forget(router, router->count - 1);
	free(router->processes);
	router->processes = NULL;
	short_lived_clear(&router->short_lived);
}
