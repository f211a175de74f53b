/* Sums the entries of the BPF program's map by task, and finds a task among them. */
#include "bpf_engine.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static_assert(CHARGE_MAX_EVENTS == GROUP_MAX_EVENTS, "a charge holds one reading");

static int by_task(const void *a, const void *b)
{
	const struct charge_key *first = a, *second = b;

	if (first->tgid != second->tgid)
		return COMPARE(first->tgid, second->tgid);
	if (first->tid != second->tid)
		return COMPARE(first->tid, second->tid);
	return COMPARE(first->start_ns, second->start_ns);
}

static int by_visible_id(const void *a, const void *b)
{
	const struct charge *first = a, *second = b;

	return first->pid != second->pid ? COMPARE(first->pid, second->pid)
					 : COMPARE(first->tid, second->tid);
}

static void add_entry(struct bpf_task *task, const struct charge_entry *entry)
{
	const struct charge *charge = &entry->charge;
	struct charge *totals = &task->totals;
	struct reading reading = {
		.group = entry->key.first_group + entry->key.slot,
		.enabled_ns = charge->enabled_ns,
		.running_ns = charge->running_ns,
	};

	memcpy(reading.counts, charge->counts, sizeof(reading.counts));
	readings_add(&task->readings, &reading);
	if (entry->key.slot != 0)
		return;
	task->readings.enabled_ns += charge->enabled_ns;
	task->readings.running_ns += charge->running_ns;

	/* The name and IDs come from the core type on which it exited, or else ran longest. */
	const struct charge before = *totals;

	if (charge->pid &&
	    (!before.pid || charge->exited || (!before.exited && charge->cpu_ns > before.cpu_ns)))
		*totals = *charge;
	totals->cpu_ns = before.cpu_ns + charge->cpu_ns;
	totals->sys_ns = before.sys_ns + charge->sys_ns;
	totals->faults = before.faults + charge->faults;
	totals->switches = before.switches + charge->switches;
	totals->name[CHARGE_NAME_SIZE - 1] = '\0';
}

void bpf_counts_fill(struct bpf_counts *counts, struct charge_entry *entries, size_t entry_count)
{
	if (entry_count == 0)
		return;
	qsort(entries, entry_count, sizeof(*entries), by_task);
	counts->tasks = xcalloc(entry_count, sizeof(*counts->tasks));

	for (size_t i = 0; i < entry_count;) {
		const struct charge_entry *first = &entries[i];
		struct bpf_task task = { 0 };

		for (; i < entry_count && by_task(first, &entries[i]) == 0; i++)
			add_entry(&task, &entries[i]);
		if (task.totals.pid)
			counts->tasks[counts->count++] = task;
		else
			free(task.readings.list);
	}
	qsort(counts->tasks, counts->count, sizeof(*counts->tasks), by_visible_id);
	for (size_t i = 0; i < counts->count; i++)
		if (i == 0 || counts->tasks[i].totals.pid != counts->tasks[i - 1].totals.pid)
			*ARRAY_PUSH(counts->pids, counts->pid_count) =
				(pid_t)counts->tasks[i].totals.pid;
}

struct bpf_task *bpf_counts_find(const struct bpf_counts *counts, pid_t pid, pid_t tid, bool exited)
{
	const struct charge key = { .pid = (uint32_t)pid, .tid = (uint32_t)tid };
	struct bpf_task *found = counts->count ? bsearch(&key, counts->tasks, counts->count,
							 sizeof(*found), by_visible_id)
					       : NULL;

	if (!found)
		return NULL;
	while (found > counts->tasks && by_visible_id(&key, found - 1) == 0)
		found--;
	while ((found->totals.exited != 0) != exited && found + 1 < counts->tasks + counts->count &&
	       by_visible_id(&key, found + 1) == 0)
		found++;
	return !exited || found->totals.exited ? found : NULL;
}

void bpf_counts_clear(struct bpf_counts *counts)
{
	for (size_t i = 0; i < counts->count; i++)
		free(counts->tasks[i].readings.list);
	free(counts->tasks);
	free(counts->pids);
	*counts = (struct bpf_counts){ 0 };
}
