#include "stalltop/collect/bpf_counts.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static_assert(CHARGE_MAX_EVENTS == GROUP_MAX_EVENTS, "a charge holds one reading");

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct ledger_entry {
	struct charge_key key;
	struct charge charge;
};

void ledger_add(struct ledger *ledger, const struct charge_key *key, const struct charge *charge)
{
	*ARRAY_PUSH(ledger->entries, ledger->entry_count) = (struct ledger_entry){ *key, *charge };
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

static void credit(struct account *account, const struct ledger_entry *entry)
{
	const struct charge *charge = &entry->charge;
	struct charge *totals = &account->totals;
	struct reading reading = {
		.group = entry->key.first_group + entry->key.slot,
		.enabled_ns = charge->enabled_ns,
		.running_ns = charge->running_ns,
	};

	memcpy(reading.counts, charge->counts, sizeof(reading.counts));
	tally_add(&account->tally, &reading);
	if (entry->key.slot != 0)
		return;
	account->tally.enabled_ns += charge->enabled_ns;
	account->tally.running_ns += charge->running_ns;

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

void ledger_settle(struct ledger *ledger)
{
	if (ledger->entry_count == 0)
		return;
	qsort(ledger->entries, ledger->entry_count, sizeof(*ledger->entries), by_task);
	ledger->accounts = xcalloc(ledger->entry_count, sizeof(*ledger->accounts));

	for (size_t i = 0; i < ledger->entry_count;) {
		const struct ledger_entry *first = &ledger->entries[i];
		struct account account = { 0 };

		for (; i < ledger->entry_count && by_task(first, &ledger->entries[i]) == 0; i++)
			credit(&account, &ledger->entries[i]);
		if (account.totals.pid)
			ledger->accounts[ledger->count++] = account;
		else
			free(account.tally.readings);
	}
	qsort(ledger->accounts, ledger->count, sizeof(*ledger->accounts), by_visible_id);
}

/* One with that ID whose task has exited or not, as wanted, or else any with that ID. */
static struct account *find_preferring(const struct ledger *ledger, pid_t pid, pid_t tid,
				       bool exited)
{
	const struct charge key = { .pid = (uint32_t)pid, .tid = (uint32_t)tid };
	struct account *found = ledger->count ? bsearch(&key, ledger->accounts, ledger->count,
							sizeof(*found), by_visible_id)
					      : NULL;

	if (!found)
		return NULL;
	while (found > ledger->accounts && by_visible_id(&key, found - 1) == 0)
		found--;
	while ((found->totals.exited != 0) != exited &&
	       found + 1 < ledger->accounts + ledger->count && by_visible_id(&key, found + 1) == 0)
		found++;
	return found;
}

struct account *ledger_find(const struct ledger *ledger, pid_t pid, pid_t tid)
{
	return find_preferring(ledger, pid, tid, false);
}

struct account *ledger_find_exited(const struct ledger *ledger, pid_t pid, pid_t tid)
{
	struct account *found = find_preferring(ledger, pid, tid, true);

	return found && found->totals.exited ? found : NULL;
}

void ledger_clear(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->count; i++)
		free(ledger->accounts[i].tally.readings);
	free(ledger->accounts);
	free(ledger->entries);
	*ledger = (struct ledger){ 0 };
}
