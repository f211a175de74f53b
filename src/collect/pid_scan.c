/* Reads the CPU clocks of processes, and finds new ones by trying the IDs given out lately. */
#include "pid_scan.h"

#include <stdlib.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/system.h"

/* Probing misses a process that chose its own ID, so /proc is listed too: the less often the more
 * processes there are, which keeps the cost near 0.03% of a CPU. */
#define LISTING_PERIOD_NS_PER_PROCESS (5 * NS_PER_MS)
#define LISTING_PERIOD_MIN_NS (10 * NS_PER_S)

/* A zombie is reaped without running, so every clock is read now and then even under BPF. */
#define ZOMBIE_SWEEP_NS (30 * NS_PER_S)

/* An ID is given out a moment before its process can be found, so the last few are tried again. */
#define PROBE_OVERLAP 16
#define PEEK_MAX_PROBES 1024

static int by_pid(const void *a, const void *b)
{
	return ((const struct pid_scan_entry *)a)->pid - ((const struct pid_scan_entry *)b)->pid;
}

struct pid_scan_entry *pid_scan_find(const struct pid_scan *scan, pid_t pid)
{
	const struct pid_scan_entry key = { .pid = pid };

	return scan->count ? bsearch(&key, scan->entries, scan->count, sizeof(key), by_pid) : NULL;
}

static void read_clock(struct pid_scan_entry *entry, struct read_timer *timer)
{
	uint64_t cpu_ns;

	do
		entry->gone = !io_read_cpu_clock(entry->clock, &cpu_ns);
	while (read_timer_retry(timer));

	/* A clock that went back belongs to a new process with the same ID. */
	entry->is_new = !entry->gone && cpu_ns < entry->cpu_ns;
	entry->ran_ns = cpu_ns < entry->cpu_ns ? cpu_ns : cpu_ns - entry->cpu_ns;
	entry->cpu_ns = cpu_ns;
	entry->interval_ns = timer->now_ns - entry->read_ns;
	entry->read_ns = timer->now_ns;
}

void pid_scan_read_again(struct pid_scan_entry *entry)
{
	struct read_timer timer = { .now_ns = clock_now_ns() };
	struct pid_scan_entry again = *entry;

	read_clock(&again, &timer);
	if (again.gone || again.is_new)
		return;
	entry->cpu_ns = again.cpu_ns;
	entry->read_ns = again.read_ns;
	entry->ran_ns += again.ran_ns;
	entry->interval_ns += again.interval_ns;
}

/* Drops the entries that have gone, and reads the clocks of `all`, or else of the sorted `pids`. */
static void read_clocks(struct pid_scan *scan, bool all, const pid_t *pids, size_t count,
			uint64_t now_ns)
{
	struct read_timer timer = { .now_ns = clock_now_ns() };
	size_t kept = 0, next = 0;

	for (size_t i = 0; i < scan->count; i++) {
		struct pid_scan_entry entry = scan->entries[i];

		if (entry.gone)
			continue;
		entry.is_new = false;
		entry.ran_ns = 0;
		while (next < count && pids[next] < entry.pid)
			next++;
		if (all || (next < count && pids[next] == entry.pid)) {
			read_clock(&entry, &timer);
		} else {
			entry.interval_ns = now_ns - entry.read_ns;
			entry.read_ns = now_ns;
		}
		scan->entries[kept++] = entry;
	}
	scan->count = kept;
}

static void probe(const struct pid_scan *scan, pid_t pid, struct pid_scan *found)
{
	struct pid_scan_entry entry = { .pid = pid, .read_ns = scan->updated_ns };

	/* Only a process has a CPU clock by its ID, so this skips threads. */
	if (pid_scan_find(scan, pid) || !io_find_cpu_clock(pid, &entry.clock))
		return;

	struct read_timer timer = { .now_ns = clock_now_ns() };

	read_clock(&entry, &timer);
	entry.is_new = true;
	*ARRAY_PUSH(found->entries, found->count) = entry;
}

/* Moves `found` into the scan. Merging from the back works in place, and is quick at the end. */
static void merge(struct pid_scan *scan, const struct pid_scan *found)
{
	size_t old = scan->count, new = found->count;

	if (new == 0)
		return;
	scan->count += new;
	scan->entries = xreallocarray(scan->entries, scan->count, sizeof(*scan->entries));
	for (size_t out = scan->count; new > 0;) {
		if (old > 0 && scan->entries[old - 1].pid > found->entries[new - 1].pid)
			scan->entries[--out] = scan->entries[--old];
		else
			scan->entries[--out] = found->entries[--new];
	}
	free(found->entries);
}

static bool listing_is_due(const struct pid_scan *scan, uint64_t now_ns)
{
	const uint64_t since_ns = now_ns - scan->listed_ns;

	return since_ns >= scan->count * LISTING_PERIOD_NS_PER_PROCESS &&
	       (since_ns >= LISTING_PERIOD_MIN_NS || scan->last_pid_unreliable);
}

static void find_new_pids(struct pid_scan *scan, uint64_t now_ns)
{
	const pid_t last_pid = proc_last_pid();
	const bool wrapped = last_pid <= 0 || last_pid < scan->last_pid;
	const bool too_many = (size_t)(last_pid - scan->probed_up_to) > 2 * scan->count + 256;
	struct pid_scan found = { 0 };

	if (wrapped || too_many || listing_is_due(scan, now_ns)) {
		size_t count;
		pid_t *pids = proc_list_pids(&count);

		for (size_t i = 0; i < count; i++)
			probe(scan, pids[i], &found);
		/* Some containers emulate /proc/loadavg. A wrap of the IDs looks the same. */
		scan->last_pid_unreliable = count > 0 && pids[count - 1] > proc_last_pid();
		free(pids);
		scan->listed_ns = now_ns;
	} else {
		for (pid_t pid = scan->probed_up_to + 1; pid <= last_pid; pid++)
			probe(scan, pid, &found);
	}
	merge(scan, &found);

	scan->probed_up_to = last_pid > PROBE_OVERLAP ? last_pid - PROBE_OVERLAP : 0;
	if (!wrapped && scan->probed_up_to < scan->last_pid)
		scan->probed_up_to = scan->last_pid;
	scan->last_pid = last_pid;
}

void pid_scan_update(struct pid_scan *scan, uint64_t now_ns)
{
	read_clocks(scan, true, NULL, 0, now_ns);
	find_new_pids(scan, now_ns);
	scan->updated_ns = now_ns;
}

void pid_scan_update_only(struct pid_scan *scan, uint64_t now_ns, const pid_t *pids, size_t count)
{
	struct pid_scan found = { 0 };

	if (now_ns - scan->listed_ns >= ZOMBIE_SWEEP_NS && listing_is_due(scan, now_ns)) {
		pid_scan_update(scan, now_ns);
		return;
	}
	read_clocks(scan, false, pids, count, now_ns);
	for (size_t i = 0; i < count; i++)
		probe(scan, pids[i], &found);
	merge(scan, &found);
	scan->updated_ns = now_ns;
}

pid_t *pid_scan_peek(const struct pid_scan *scan, uint64_t ns, size_t *count)
{
	const pid_t last_pid = proc_last_pid();
	struct pid_scan found = { 0 };
	pid_t *pids = NULL;

	*count = 0;
	for (size_t i = 0; i < scan->count; i++) {
		const struct pid_scan_entry *entry = &scan->entries[i];
		uint64_t cpu_ns;

		if (!entry->gone && io_read_cpu_clock(entry->clock, &cpu_ns) &&
		    cpu_ns >= entry->cpu_ns + ns)
			*ARRAY_PUSH(pids, *count) = entry->pid;
	}
	for (pid_t pid = last_pid; pid > scan->probed_up_to && last_pid - pid < PEEK_MAX_PROBES;
	     pid--)
		probe(scan, pid, &found);
	for (size_t i = 0; i < found.count; i++)
		if (found.entries[i].cpu_ns >= ns)
			*ARRAY_PUSH(pids, *count) = found.entries[i].pid;
	free(found.entries);
	return pids;
}

unsigned pid_scan_count_living(const struct pid_scan *scan)
{
	unsigned count = 0;

	for (size_t i = 0; i < scan->count; i++)
		count += !scan->entries[i].gone;
	return count;
}

void pid_scan_free(struct pid_scan *scan)
{
	free(scan->entries);
	*scan = (struct pid_scan){ 0 };
}
