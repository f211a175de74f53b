#include "stalltop/collect/bpf_counts.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static_assert(CHARGE_MAX_EVENTS == GROUP_MAX_EVENTS, "a charge holds one reading");

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct bpf_counts_entry {
	struct charge_key key;
	struct charge charge;
};

void bpf_counts_add(struct bpf_counts *bpf_counts, const struct charge_key *key,
		    const struct charge *charge)
{
	*ARRAY_PUSH(bpf_counts->entries, bpf_counts->entry_count) =
		(struct bpf_counts_entry){ *key, *charge };
}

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

static void credit(struct bpf_task *bpf_task, const struct bpf_counts_entry *entry)
{
	const struct charge *charge = &entry->charge;
	struct charge *totals = &bpf_task->totals;
	struct reading reading = {
		.group = entry->key.first_group + entry->key.slot,
		.enabled_ns = charge->enabled_ns,
		.running_ns = charge->running_ns,
	};

	memcpy(reading.counts, charge->counts, sizeof(reading.counts));
	readings_add(&bpf_task->readings, &reading);
	if (entry->key.slot != 0)
		return;
	bpf_task->readings.enabled_ns += charge->enabled_ns;
	bpf_task->readings.running_ns += charge->running_ns;

	/* The core type on which it exited, or else ran most, has the latest name and IDs. */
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

void bpf_counts_settle(struct bpf_counts *bpf_counts)
{
	if (bpf_counts->entry_count == 0)
		return;
	qsort(bpf_counts->entries, bpf_counts->entry_count, sizeof(*bpf_counts->entries), by_task);
	bpf_counts->tasks = xcalloc(bpf_counts->entry_count, sizeof(*bpf_counts->tasks));

	for (size_t i = 0; i < bpf_counts->entry_count;) {
		const struct bpf_counts_entry *first = &bpf_counts->entries[i];
		struct bpf_task bpf_task = { 0 };

		for (; i < bpf_counts->entry_count && by_task(first, &bpf_counts->entries[i]) == 0;
		     i++)
			credit(&bpf_task, &bpf_counts->entries[i]);
		if (bpf_task.totals.pid)
			bpf_counts->tasks[bpf_counts->count++] = bpf_task;
		else
			free(bpf_task.readings.list);
	}
	qsort(bpf_counts->tasks, bpf_counts->count, sizeof(*bpf_counts->tasks), by_visible_id);
}

/* One with that ID whose task has exited or not, as wanted, or else any with that ID. */
static struct bpf_task *find_preferring(const struct bpf_counts *bpf_counts, pid_t pid, pid_t tid,
					bool exited)
{
	const struct charge key = { .pid = (uint32_t)pid, .tid = (uint32_t)tid };
	struct bpf_task *found = bpf_counts->count
					 ? bsearch(&key, bpf_counts->tasks, bpf_counts->count,
						   sizeof(*found), by_visible_id)
					 : NULL;

	if (!found)
		return NULL;
	while (found > bpf_counts->tasks && by_visible_id(&key, found - 1) == 0)
		found--;
	while ((found->totals.exited != 0) != exited &&
	       found + 1 < bpf_counts->tasks + bpf_counts->count &&
	       by_visible_id(&key, found + 1) == 0)
		found++;
	return found;
}

struct bpf_task *bpf_counts_find(const struct bpf_counts *bpf_counts, pid_t pid, pid_t tid)
{
	return find_preferring(bpf_counts, pid, tid, false);
}

struct bpf_task *bpf_counts_find_exited(const struct bpf_counts *bpf_counts, pid_t pid, pid_t tid)
{
	struct bpf_task *found = find_preferring(bpf_counts, pid, tid, true);

	return found && found->totals.exited ? found : NULL;
}

void bpf_counts_clear(struct bpf_counts *bpf_counts)
{
	for (size_t i = 0; i < bpf_counts->count; i++)
		free(bpf_counts->tasks[i].readings.list);
	free(bpf_counts->tasks);
	free(bpf_counts->entries);
	*bpf_counts = (struct bpf_counts){ 0 };
}
