/* Finds the CPU time of each process's short-lived children. The kernel adds a child's whole life
 * to its parent's total when the child is reaped, so what earlier scans saw has to be taken off. */
#include "process_table.h"

#include <sys/param.h>

#include "stalltop/proc/io.h"
#include "stalltop/proc/system.h"

#define MAX_ANCESTORS 16

static uint64_t ticks_to_ns(uint64_t ticks)
{
	return (uint64_t)((double)ticks * proc_seconds_per_tick() * (double)NS_PER_S);
}

static bool has_reaped(const struct process *process)
{
	return process && process->reaped_ticks.delta > 0 &&
	       process->reaped_ticks.delta != DELTA_UNKNOWN;
}

/* A child may also be reaped between the read of its clock and that of its parent's total. */
static bool was_reaped(const struct process_table *table, const struct pid_scan_entry *entry,
		       bool any_reaped)
{
	uint64_t cpu_ns;

	return entry->gone || entry->is_new ||
	       (any_reaped && has_reaped(process_table_find(table, entry->parent)) &&
		!io_read_cpu_clock(entry->clock, &cpu_ns));
}

/* Returns the nearest ancestor that is still there, or NULL if it is not known. */
static struct process *find_reaper(const struct process_table *table,
				   const struct pid_scan_entry *entry)
{
	for (int i = 0; i < MAX_ANCESTORS; i++) {
		entry = pid_scan_find(&table->scan, entry->parent);
		if (!entry || !entry->gone)
			break;
	}
	return entry ? entry->process : NULL;
}

/* Notes what the process will have used if it is reaped by the next scan. It is assumed to go on as
 * it did, so that the last moments of a long life are not taken for short-lived children. */
static void note_lifetime(struct pid_scan_entry *entry)
{
	entry->lifetime_ns = entry->cpu_ns + ticks_to_ns(entry->reaped_ticks) +
			     (entry->process ? process_ran_ns(entry->process) : 0);
}

void process_table_find_short_lived(struct process_table *table)
{
	uint64_t unplaced_ns = 0; /* Of children whose parent is not known, so it can be any. */
	bool any_reaped = false;

	for (size_t i = 0; i < table->count; i++)
		any_reaped |= has_reaped(table->processes[i]);
	for (size_t i = 0; i < table->scan.count; i++) {
		struct pid_scan_entry *entry = &table->scan.entries[i];
		const bool reaped = entry->lifetime_ns > 0 && was_reaped(table, entry, any_reaped);
		struct process *reaper = reaped ? find_reaper(table, entry) : NULL;

		if (reaped)
			*(reaper ? &reaper->known_children_ns : &unplaced_ns) += entry->lifetime_ns;
		if (reaped && !entry->is_new)
			entry->lifetime_ns = 0;
		else if (!entry->gone)
			note_lifetime(entry);
	}
	for (size_t i = 0; i < table->count; i++) {
		struct process *process = table->processes[i];
		const uint64_t gained_ns =
			has_reaped(process) ? ticks_to_ns(process->reaped_ticks.delta) : 0;
		const uint64_t known_ns =
			process->known_children_ns + process->late_children_ns + unplaced_ns;

		process->children_ns = process->reaped_ticks.delta == DELTA_UNKNOWN
					       ? DELTA_UNKNOWN
					       : gained_ns - MIN(gained_ns, known_ns);
		/* If the total was read just before the child was reaped, it grows next time. */
		process->late_children_ns =
			gained_ns < process->known_children_ns / 2 ? process->known_children_ns : 0;
		process->known_children_ns = 0;
	}
}
