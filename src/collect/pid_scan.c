#include "stalltop/collect/pid_scan.h"

#include <stdlib.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/collect/read_timer.h"
#include "stalltop/proc/scanner.h"

/* Probing misses a process that chose its own ID, so /proc is listed too: the less often the more
 * processes there are, which keeps the cost near 0.03% of a CPU. */
#define LISTING_PERIOD_NS_PER_PROCESS (5 * NS_PER_MS)
#define LISTING_PERIOD_MIN_NS (10 * NS_PER_S)

/* A zombie leaves without running, so even a caller who knows who ran has to look at all of them.
 */
#define ZOMBIE_SWEEP_NS (30 * NS_PER_S)

/* An ID is given out a moment before its process can be found, so the last few are tried again. */
#define PROBE_OVERLAP 16
#define PEEK_MAX_PROBES 1024

static int by_pid(const void *a, const void *b)
{
	return ((const struct roster_entry *)a)->pid - ((const struct roster_entry *)b)->pid;
}

struct roster_entry *roster_find(const struct roster *roster, pid_t pid)
{
	const struct roster_entry key = { .pid = pid };

	return roster->count ? bsearch(&key, roster->entries, roster->count, sizeof(key), by_pid)
			     : NULL;
}

static void read_clock(struct roster_entry *entry, struct read_timer *timer)
{
	struct timespec time = { 0 };

	do
		entry->gone = clock_gettime(entry->clock, &time) < 0;
	while (read_timer_retry(timer));

	const uint64_t cpu_ns = timespec_to_ns(time);

	/* A clock that went back belongs to a new process with the same ID. */
	entry->newcomer = !entry->gone && cpu_ns < entry->cpu_ns;
	entry->ran_ns = cpu_ns < entry->cpu_ns ? cpu_ns : cpu_ns - entry->cpu_ns;
	entry->cpu_ns = cpu_ns;
	entry->interval_ns = timer->now_ns - entry->read_ns;
	entry->read_ns = timer->now_ns;
}

void roster_read_again(struct roster_entry *entry)
{
	struct read_timer timer = read_timer_start();
	struct roster_entry again = *entry;

	read_clock(&again, &timer);
	if (again.gone || again.newcomer)
		return;
	entry->cpu_ns = again.cpu_ns;
	entry->read_ns = again.read_ns;
	entry->ran_ns += again.ran_ns;
	entry->interval_ns += again.interval_ns;
}

static void read_clocks(struct roster *roster, bool all, uint64_t now_ns)
{
	struct read_timer timer = read_timer_start();
	size_t kept = 0;

	for (size_t i = 0; i < roster->count; i++) {
		struct roster_entry entry = roster->entries[i];

		if (entry.gone)
			continue;
		entry.newcomer = false;
		entry.ran_ns = 0;
		if (all || entry.suspect) {
			read_clock(&entry, &timer);
		} else {
			entry.interval_ns = now_ns - entry.read_ns;
			entry.read_ns = now_ns;
		}
		entry.suspect = false;
		roster->entries[kept++] = entry;
	}
	roster->count = kept;
}

static void probe(const struct roster *roster, pid_t pid, struct roster *found)
{
	struct roster_entry entry = { .pid = pid, .read_ns = roster->updated_ns };

	/* This fails for a thread that does not lead its process, as it should. */
	if (roster_find(roster, pid) || clock_getcpuclockid(pid, &entry.clock) != 0)
		return;

	struct read_timer timer = read_timer_start();

	read_clock(&entry, &timer);
	entry.newcomer = true;
	*ARRAY_PUSH(found->entries, found->count) = entry;
}

/* From the back, so that it works in place and is quick when the newcomers come last. */
static void merge(struct roster *roster, const struct roster *found)
{
	size_t old = roster->count, new = found->count;

	if (new == 0)
		return;
	roster->count += new;
	roster->entries = xreallocarray(roster->entries, roster->count, sizeof(*roster->entries));
	for (size_t out = roster->count; new > 0;) {
		if (old > 0 && roster->entries[old - 1].pid > found->entries[new - 1].pid)
			roster->entries[--out] = roster->entries[--old];
		else
			roster->entries[--out] = found->entries[--new];
	}
}

static bool listing_is_due(const struct roster *roster, uint64_t now_ns)
{
	const uint64_t since_ns = now_ns - roster->listed_ns;

	return since_ns >= roster->count * LISTING_PERIOD_NS_PER_PROCESS &&
	       (since_ns >= LISTING_PERIOD_MIN_NS || roster->last_pid_lies);
}

static void find_newcomers(struct roster *roster, uint64_t now_ns)
{
	const pid_t last_pid = scanner_last_pid();
	const bool wrapped = last_pid <= 0 || last_pid < roster->last_pid;
	const bool too_many = (size_t)(last_pid - roster->probed_up_to) > 2 * roster->count + 256;
	struct roster found = { 0 };

	if (wrapped || too_many || listing_is_due(roster, now_ns)) {
		size_t count;
		pid_t *pids = scanner_list(&count, "/proc");

		for (size_t i = 0; i < count; i++)
			probe(roster, pids[i], &found);
		/* Some containers make /proc/loadavg up. IDs that have wrapped round look the same.
		 */
		roster->last_pid_lies = count > 0 && pids[count - 1] > scanner_last_pid();
		free(pids);
		roster->listed_ns = now_ns;
	} else {
		for (pid_t pid = roster->probed_up_to + 1; pid <= last_pid; pid++)
			probe(roster, pid, &found);
	}
	merge(roster, &found);
	free(found.entries);

	roster->probed_up_to = last_pid > PROBE_OVERLAP ? last_pid - PROBE_OVERLAP : 0;
	if (!wrapped && roster->probed_up_to < roster->last_pid)
		roster->probed_up_to = roster->last_pid;
	roster->last_pid = last_pid;
}

void roster_update(struct roster *roster, uint64_t now_ns)
{
	read_clocks(roster, true, now_ns);
	find_newcomers(roster, now_ns);
	roster->updated_ns = now_ns;
}

void roster_update_only(struct roster *roster, uint64_t now_ns, const pid_t *pids, size_t count)
{
	struct roster found = { 0 };

	if (now_ns - roster->listed_ns >= ZOMBIE_SWEEP_NS && listing_is_due(roster, now_ns)) {
		roster_update(roster, now_ns);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		struct roster_entry *entry = roster_find(roster, pids[i]);

		if (entry)
			entry->suspect = true;
	}
	read_clocks(roster, false, now_ns);
	for (size_t i = 0; i < count; i++)
		probe(roster, pids[i], &found);
	merge(roster, &found);
	free(found.entries);
	roster->updated_ns = now_ns;
}

pid_t *roster_peek(const struct roster *roster, uint64_t ns, size_t *count)
{
	const pid_t last_pid = scanner_last_pid();
	struct roster found = { 0 };
	pid_t *pids = NULL;

	*count = 0;
	for (size_t i = 0; i < roster->count; i++) {
		const struct roster_entry *entry = &roster->entries[i];

		if (!entry->gone && clock_read_ns(entry->clock) >= entry->cpu_ns + ns)
			*ARRAY_PUSH(pids, *count) = entry->pid;
	}
	for (pid_t pid = last_pid; pid > roster->probed_up_to && last_pid - pid < PEEK_MAX_PROBES;
	     pid--)
		probe(roster, pid, &found);
	for (size_t i = 0; i < found.count; i++)
		if (found.entries[i].cpu_ns >= ns)
			*ARRAY_PUSH(pids, *count) = found.entries[i].pid;
	free(found.entries);
	return pids;
}

void roster_free(struct roster *roster)
{
	free(roster->entries);
	*roster = (struct roster){ 0 };
}
