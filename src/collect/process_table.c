/* Keeps the table of processes in step with the PID scan. */
#include "process_table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/system.h"

/* Up to this many processes are all read at the start, so that one which wakes has a baseline for
 * its first interval. Beyond it, that would delay the first screen. */
#define BASELINE_MAX_PROCESSES 1500
#define BASELINE_MAX_THREADS 16

/* A sleeping process can be reniced, adopted or swapped out, so a few are read again each time. */
#define IDLE_REREADS_PER_SCAN 32

#define MEMBERSHIPS_RECHECK_NS (5 * NS_PER_S)

#define ANCESTOR_REREAD_NS (10 * NS_PER_S)
#define MAX_ANCESTORS 256

int process_table_init(struct process_table *table, pid_t launched, struct error *err)
{
	*table = (struct process_table){ .scanner = scanner_new(err), .launched = launched };
	return table->scanner ? 0 : err->code;
}

struct process *process_table_find(const struct process_table *table, pid_t pid)
{
	const struct pid_scan_entry *entry = pid_scan_find(&table->scan, pid);

	return entry ? entry->process : NULL;
}

static bool is_named(const struct process_table *table, const struct demand *demand, pid_t pid)
{
	return pid == table->launched || pid == demand->inspected.pid ||
	       task_filter_names(&demand->filter, &(struct task_id){ .pid = pid });
}

uint64_t process_ran_ns(const struct process *process)
{
	return process->ran_ns == DELTA_UNKNOWN ? 0 : process->ran_ns;
}

struct task_sample process_identity(const struct process *process, const struct thread *thread)
{
	struct task_sample task = process->identity;

	if (!thread)
		return task;
	task.id.tid = thread->tid;
	task.process_name = task.name;
	if (thread->read)
		task.interval_ns = thread->interval_ns;
	task.ran = thread_ran_ns(thread) > 0;
	task.exited |= thread->gone;
	task.figures[FIGURE_LAST_CPU] =
		thread->name ? value_measured(thread->last_cpu) : value_absent(QUALITY_PENDING);
	if (thread->name) {
		task.id.start_ticks = thread->start_ticks;
		task.name = thread->name;
		task.state = thread->state;
		task.nice = thread->nice;
	}
	return task;
}

const char *process_memberships(struct process *process, uint64_t now_ns)
{
	char text[8192];

	/* The kernel moves an exiting process to the root cgroup, so its last answer is kept. */
	if (process->memberships &&
	    (process->identity.exited || now_ns == process->memberships_read_ns ||
	     now_ns < process->memberships_stale_ns))
		return process->memberships;

	task_read(text, sizeof(text), process->live_tid, 0, "cgroup");
	/* A new process is often moved just after its birth, so the first answer is not trusted. */
	process->memberships_stale_ns = process->memberships ? now_ns + MEMBERSHIPS_RECHECK_NS : 0;
	process->memberships_read_ns = now_ns;
	free(process->memberships);
	process->memberships = xstrdup(text);
	free((char *)process->identity.cgroup);
	process->identity.cgroup = NULL;
	return process->memberships;
}

const char *process_cgroup(struct process *process, uint64_t now_ns)
{
	const char *memberships = process_memberships(process, now_ns);

	if (!process->identity.cgroup) {
		char *path = cgroup_path_of(memberships);

		process->identity.cgroup = text_clean(path, CGROUP_MAX_BYTES);
		free(path);
	}
	return process->identity.cgroup;
}

static void detach(struct attachment *attachment)
{
	task_counters_close(&attachment->counters);
	attachment->high_switch_rate = false;
}

void process_detach(struct process *process)
{
	detach(&process->attachment);
	for (size_t i = 0; i < process->threads.count; i++)
		detach(&process->threads.list[i].attachment);
}

static void process_free(struct process *process)
{
	task_counters_close(&process->attachment.counters);
	threads_free(&process->threads);
	free((char *)process->identity.name);
	job_release(process->huge_pages_lookup.job);
	job_release(process->command_lookup.job);
	free((char *)process->identity.command);
	free((char *)process->identity.cgroup);
	free(process->memberships);
	free(process);
}

static void begin_interval(struct process_table *table)
{
	size_t kept = 0;

	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];

		if (process->identity.exited) {
			process_free(process);
			continue;
		}
		table->processes[kept++] = process;
		process->ancestor = false;
		if (!process->touched)
			continue;
		process->touched = process->identity.ran = false;
		process->ran_ns = process->sys_ticks.delta = process->faults.delta = 0;
		threads_begin_interval(&process->threads);
	}
	table->count = kept;
}

/* Marks a process that was reaped. Only its counters still know what it did in the interval. */
static void mark_vanished(struct pid_scan_entry *entry)
{
	struct process *process = entry->process;

	entry->process = NULL;
	process->identity.exited = true;
	process->identity.interval_ns = entry->interval_ns;
	process->ran_ns = DELTA_UNKNOWN;
	process->sys_ticks = process->faults = delta_counter_unknown;
}

static struct process *process_new(struct process_table *table, const struct pid_scan_entry *entry,
				   uint64_t start_ticks)
{
	struct process *process = xcalloc(1, sizeof(*process));
	const bool just_born = entry->newcomer && table->previous_ticks > 0 &&
			       start_ticks + 1 >= table->previous_ticks;

	process->identity = task_sample_blank(QUALITY_PENDING);
	process->identity.id = (struct task_id){ .pid = entry->pid, .start_ticks = start_ticks };
	process->identity.self = entry->pid == getpid();
	process->ran_ns = entry->newcomer && !just_born ? DELTA_UNKNOWN : entry->ran_ns;
	process->threads.has_history = just_born;
	if (!just_born)
		process->sys_ticks = process->faults = delta_counter_unknown;
	*ARRAY_PUSH(table->processes, table->count) = process;
	return process;
}

/* Returns whether the name changed. */
static bool update_name(struct task_sample *identity, const char *raw)
{
	if (identity->name && strcmp(identity->name, raw) == 0)
		return false;

	char *clean = text_clean(raw, NAME_MAX_BYTES);
	const bool changed = !identity->name || strcmp(identity->name, clean) != 0;

	free((char *)identity->name);
	identity->name = clean;
	return changed;
}

static void update_identity(struct process *process, const struct description *description)
{
	struct task_sample *identity = &process->identity;
	const bool renamed = update_name(identity, description->name);

	/* After an exec or a change of user, counters that were denied may be allowed. */
	if (renamed || identity->uid != description->uid)
		process->attachment.retry_ns = 0;
	/* The old command line would belong to another program. */
	if (renamed) {
		free((char *)identity->command);
		identity->command = NULL;
	}
	process->live_tid = description->live_tid;
	identity->parent = description->parent;
	identity->uid = description->uid;
	identity->state = description->state;
	identity->nice = description->nice;
	identity->figures[FIGURE_LAST_CPU] = value_measured(description->last_cpu);
	identity->threads = description->threads;
	identity->figures[FIGURE_RESIDENT_BYTES] =
		value_measured((double)description->resident_bytes);
	/* A leader that has exited looks like a zombie while its other threads go on. */
	identity->exited = (description->state == 'Z' || description->state == 'X') &&
			   description->threads <= 1;
}

static void on_description(void *context, const struct description *description)
{
	struct process_table *table = context;
	struct pid_scan_entry *entry = pid_scan_find(&table->scan, description->pid);

	if (!entry)
		return;
	if (entry->process && entry->process->identity.id.start_ticks != description->start_ticks) {
		mark_vanished(entry);
		entry->newcomer = true;
		entry->ran_ns = entry->cpu_ns;
	}
	if (entry->process)
		entry->process->ran_ns = entry->ran_ns;
	else
		entry->process = process_new(table, entry, description->start_ticks);

	struct process *process = entry->process;

	update_identity(process, description);
	process->identity.interval_ns = entry->interval_ns;
	process->since_ns = entry->read_ns - entry->interval_ns;
	process->touched = true;
	process->described_ns = table->scan.updated_ns;
	process->identity.ran = process_ran_ns(process) > 0;
	delta_counter_advance(&process->sys_ticks, description->sys_ticks);
	delta_counter_advance(&process->faults, description->faults);
	if (process->identity.ran)
		process->last_ran_ns = table->scan.updated_ns;
	if (process->identity.exited)
		entry->process = NULL;
}

static bool needs_describing(struct process_table *table, const struct demand *demand,
			     const struct pid_scan_entry *entry, size_t *idle_rereads)
{
	const struct process *process = entry->process;
	const bool first_scan = table->previous_ticks == 0;

	if (first_scan ? table->scan.count <= BASELINE_MAX_PROCESSES
		       : entry->ran_ns > 0 || entry->newcomer)
		return true;
	if (is_named(table, demand, entry->pid))
		return true;
	if (!demand->idle)
		return false;
	if (!process)
		return true;
	if (entry->pid <= table->idle_cursor || *idle_rereads == IDLE_REREADS_PER_SCAN)
		return false;
	table->idle_cursor = entry->pid;
	++*idle_rereads;
	return true;
}

static void describe(struct process_table *table, const struct demand *demand)
{
	pid_t *pids = NULL;
	size_t count = 0, idle_rereads = 0;

	for (size_t i = 0; i < table->scan.count; i++) {
		struct pid_scan_entry *entry = &table->scan.entries[i];

		if (entry->gone && entry->process)
			mark_vanished(entry);
		if (!entry->gone && needs_describing(table, demand, entry, &idle_rereads))
			*ARRAY_PUSH(pids, count) = entry->pid;
	}
	if (idle_rereads < IDLE_REREADS_PER_SCAN)
		table->idle_cursor = 0;
	scanner_describe(table->scanner, pids, count, on_description, table);
	free(pids);
}

static bool descends_from_launched(const struct process_table *table, const struct process *process)
{
	for (int depth = 0; process && depth < MAX_ANCESTORS; depth++) {
		if (process->identity.launched || process->identity.id.pid == table->launched ||
		    process->identity.parent == table->launched)
			return true;
		process = process_table_find(table, process->identity.parent);
	}
	return false;
}

/* Returns whether the threads have to be read before the idle ones can be listed by name. */
static bool lacks_thread_names(const struct process *process)
{
	for (size_t i = 0; i < process->threads.count; i++)
		if (!process->threads.list[i].name)
			return true;
	return process->threads.count == 0;
}

static void mark_ancestors(struct process_table *table, uint64_t now_ns)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct process *child = table->processes[i];

		for (int depth = 0;
		     depth < MAX_ANCESTORS && child && (depth > 0 || child->identity.ran);
		     depth++) {
			const pid_t pid = child->identity.parent;
			struct process *parent = process_table_find(table, pid);

			if (parent && parent->ancestor)
				break;
			if (pid > 0 &&
			    (!parent || now_ns - parent->described_ns > ANCESTOR_REREAD_NS))
				scanner_describe(table->scanner, &pid, 1, on_description, table);
			if ((parent = process_table_find(table, pid)))
				parent->ancestor = true;
			child = parent;
		}
	}
}

static void update_pid_scan(struct pid_scan *scan, const struct bpf_counts *bpf_counts,
			    uint64_t now_ns)
{
	pid_t *pids = NULL;
	size_t count = 0;

	if (!bpf_counts || bpf_counts->incomplete) {
		pid_scan_update(scan, now_ns);
		return;
	}
	for (size_t i = 0; i < bpf_counts->count; i++)
		if (count == 0 || pids[count - 1] != (pid_t)bpf_counts->tasks[i].totals.pid)
			*ARRAY_PUSH(pids, count) = (pid_t)bpf_counts->tasks[i].totals.pid;
	pid_scan_update_only(scan, now_ns, pids, count);
	free(pids);
}

void process_table_catch_up(struct process_table *table, struct process *process,
			    uint64_t tolerance_ns)
{
	const pid_t pid = process->identity.id.pid;
	struct task_stat stat;

	if (!process->identity.ran || process->identity.exited)
		return;

	struct pid_scan_entry *entry = pid_scan_find(&table->scan, pid);

	if (clock_now_ns() - entry->read_ns <= tolerance_ns || !task_stat_read(&stat, pid, 0) ||
	    (uint64_t)stat.field[STAT_START_TICKS] != process->identity.id.start_ticks)
		return;
	pid_scan_read_again(entry);
	process->ran_ns = entry->ran_ns;
	process->identity.interval_ns = entry->interval_ns;
	delta_counter_extend(&process->sys_ticks, (uint64_t)stat.field[STAT_SYS_TICKS]);
	delta_counter_extend(&process->faults, (uint64_t)(stat.field[STAT_MINOR_FAULTS] +
							  stat.field[STAT_MAJOR_FAULTS]));
}

/* The detail pane shows every figure. */
static figure_mask figures_needed(const struct process *process, const struct demand *demand)
{
	return process->identity.id.pid == demand->inspected.pid ? ~(figure_mask)0
								 : demand->figures;
}

void process_read_threads(struct process *process, const struct refresh *refresh,
			  const struct group_spec *spec)
{
	const struct demand *demand = refresh->demand;
	const struct task_sample *identity = &process->identity;
	const bool listed = demand->threads && (demand->idle || process->named);
	const bool wants_baseline =
		!process->threads.has_history && identity->threads <= BASELINE_MAX_THREADS;
	const bool due = process->described_ns == refresh->now_ns
				 ? identity->ran || wants_baseline || listed
				 : demand->threads && demand->idle && !identity->exited &&
					   lacks_thread_names(process);

	if (!due)
		return;

	struct threads_request request = {
		.pid = identity->id.pid,
		.expected = identity->threads,
		.ran_ns = process_ran_ns(process),
		.since_ns = process->since_ns,
		.now_ns = refresh->now_ns,
		.details = demand->threads || identity->id.pid == demand->inspected.pid,
		.figures = figures_needed(process, demand),
	};

	if (process->attachment.counters && group_spec_has_figures(spec))
		request.figures &= ~figure_bit(FIGURE_MIGRATIONS);
	process->touched = true;
	threads_update(&process->threads, &request);
}

/* Unless the process was `described` in this scan, only the missing gauges are read. */
static void read_gauges(struct process *process, figure_mask needed, bool described)
{
	for (size_t i = 0; i < PROC_FIGURE_COUNT; i++) {
		const struct proc_figure *row = &proc_figures[i];
		struct value *gauge = &process->identity.figures[row->figure];
		uint64_t number;

		if (proc_figure_is_total(i) || (!described && gauge->quality != QUALITY_PENDING))
			continue;
		*gauge = value_absent(QUALITY_PENDING);
		if (!(needed & figure_bit(row->figure)))
			continue;

		const int result =
			task_read_number(process->live_tid, 0, row->file, row->key, &number);

		*gauge = result == 0 ? value_measured((double)number) : value_unreadable(result);
	}
}

void process_table_scan(const struct refresh *refresh, const struct bpf_counts *bpf_counts)
{
	struct process_table *table = refresh->table;
	const struct demand *demand = refresh->demand;
	const uint64_t now_ns = refresh->now_ns;
	const uint64_t ticks =
		(uint64_t)(ns_to_seconds(clock_read_ns(CLOCK_BOOTTIME)) / proc_seconds_per_tick());

	begin_interval(table);
	update_pid_scan(&table->scan, bpf_counts, now_ns);
	describe(table, demand);
	if (demand->ancestors)
		mark_ancestors(table, now_ns);

	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];
		const bool described = process->described_ns == now_ns;

		process->named = is_named(table, demand, process->identity.id.pid);
		if (described || demand->idle)
			read_gauges(process, figures_needed(process, demand), described);
		if (demand->cgroups && (described || (demand->idle && !process->identity.cgroup)))
			process_cgroup(process, now_ns);
		if (described && table->launched)
			process->identity.launched = descends_from_launched(table, process);
	}
	table->previous_ticks = ticks;
}

void process_table_free(struct process_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		process_free(table->processes[i]);
	free(table->processes);
	pid_scan_free(&table->scan);
	scanner_free(table->scanner);
}
