/* Keeps the table of processes in step with the PID scan. */
#include "process_table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/text.h"
#include "stalltop/proc/system.h"

/* Up to this many processes are all read at the start, so that one which wakes has a baseline for
 * its first interval. Beyond it, that would delay the first screen. */
#define BASELINE_MAX_PROCESSES 1500

/* A sleeping process can be reniced, adopted or swapped out, so a few are read again each time. */
#define IDLE_REREADS_PER_SCAN 32

#define ANCESTOR_REREAD_NS (10 * NS_PER_S)
#define MAX_ANCESTORS 256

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
		if (process->touched)
			process_begin_interval(process);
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
	process->sys_ticks = process->faults = process->reaped_ticks = delta_counter_unknown;
}

static struct process *process_new(struct process_table *table, const struct pid_scan_entry *entry,
				   uint64_t start_ticks)
{
	struct process *process = xcalloc(1, sizeof(*process));
	const bool just_born = entry->is_new && table->previous_ticks > 0 &&
			       start_ticks + 1 >= table->previous_ticks;

	process->identity = task_sample_blank(QUALITY_PENDING);
	process->identity.id = (struct task_id){ .pid = entry->pid, .start_ticks = start_ticks };
	process->identity.self = entry->pid == getpid();
	process->ran_ns = entry->is_new && !just_born ? DELTA_UNKNOWN : entry->ran_ns;
	process->huge_page_share = value_absent(QUALITY_PENDING);
	process->threads.has_history = just_born;
	if (!just_born)
		process->sys_ticks = process->faults = process->reaped_ticks =
			delta_counter_unknown;
	for (size_t i = 0; i < PROC_FIGURE_COUNT && !just_born; i++)
		process->totals[i] = delta_counter_unknown;
	*ARRAY_PUSH(table->processes, table->count) = process;
	return process;
}

static void update_identity(struct process *process, const struct proc_info *description)
{
	struct task_sample *identity = &process->identity;
	bool renamed = false;

	/* Most names need no cleaning and do not change, so the raw one is compared first. */
	if (!identity->name || strcmp(identity->name, description->name) != 0) {
		char *name = text_clean(description->name, NAME_MAX_BYTES);

		renamed = !identity->name || strcmp(identity->name, name) != 0;
		free((char *)identity->name);
		identity->name = name;
	}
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

static void on_description(void *context, const struct proc_info *description)
{
	struct process_table *table = context;
	struct pid_scan_entry *entry = pid_scan_find(&table->scan, description->pid);

	if (!entry)
		return;
	/* A different start time means that the PID has been reused. */
	if (entry->process && entry->process->identity.id.start_ticks != description->start_ticks) {
		mark_vanished(entry);
		entry->is_new = true;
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
	delta_counter_advance(&process->reaped_ticks, description->reaped_ticks);
	if (process->identity.ran)
		process->last_ran_ns = table->scan.updated_ns;
	entry->parent = description->parent;
	entry->reaped_ticks = description->reaped_ticks;
	if (process->identity.exited)
		entry->process = NULL;
}

/* Returns whether the process's files have to be read in this scan. */
static bool needs_describing(struct process_table *table, const struct demand *demand,
			     const struct pid_scan_entry *entry, size_t *idle_rereads)
{
	const bool first_scan = table->previous_ticks == 0;

	if (first_scan ? table->scan.count <= BASELINE_MAX_PROCESSES
		       : entry->ran_ns > 0 || entry->is_new)
		return true;
	if (is_named(table, demand, entry->pid))
		return true;
	if (!demand->idle || !entry->process)
		return demand->idle;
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
	delta_counter_extend(&process->faults, stat.faults);
}

void process_table_scan(const struct refresh *refresh, const struct bpf_counts *bpf_counts)
{
	struct process_table *table = refresh->table;
	const struct demand *demand = refresh->demand;
	const uint64_t now_ns = refresh->now_ns;
	const uint64_t ticks =
		(uint64_t)(ns_to_seconds(clock_read_ns(CLOCK_BOOTTIME)) / proc_seconds_per_tick());

	begin_interval(table);
	if (bpf_counts && !bpf_counts->incomplete)
		pid_scan_update_only(&table->scan, now_ns, bpf_counts->pids, bpf_counts->pid_count);
	else
		pid_scan_update(&table->scan, now_ns);
	describe(table, demand);
	if (demand->ancestors)
		mark_ancestors(table, now_ns);

	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];
		const bool described = process->described_ns == now_ns;

		process->named = is_named(table, demand, process->identity.id.pid);
		if (described || demand->idle)
			process_read_figures(process, refresh);
		if (demand->cgroups && (described || !process->identity.cgroup))
			process_cgroup(process, now_ns);
		if (described && table->launched)
			process->identity.launched = descends_from_launched(table, process);
	}
	process_table_find_short_lived(table);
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
