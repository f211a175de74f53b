#include "exited_tasks.h"

#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"
#include "stalltop/proc/cgroup.h"
#include "stalltop/proc/file.h"

#define ROOT_CGROUP_ID 1
#define MAX_ANCESTORS 16
#define RELIST_NS (2 * NS_PER_S)

/* A cgroup's ID is the inode number of its directory in the unified hierarchy. */
struct known_cgroup {
	uint64_t id;
	char *path;
};

struct leaver {
	const struct account *account;
	const char *cgroup; /* NULL unless demanded. */
};

void departed_free(struct departed *departed)
{
	for (size_t i = 0; i < departed->cgroup_count; i++)
		free(departed->cgroups[i].path);
	free(departed->cgroups);
	*departed = (struct departed){ 0 };
}

static void list_cgroups(struct departed *departed)
{
	char *mountinfo = file_read_all("/proc/self/mountinfo");
	struct cgroup_directory top = cgroup_directory_of("0::/", "cpu", mountinfo);
	FTS *walk = top.path ? fts_open((char *[]){ top.path, NULL },
					FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV, NULL)
			     : NULL;
	struct stat status;

	departed_free(departed);
	for (const FTSENT *entry; walk && (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D && entry->fts_level > 0 &&
		    stat(entry->fts_path, &status) == 0)
			*ARRAY_PUSH(departed->cgroups,
				    departed->cgroup_count) = (struct known_cgroup){
				status.st_ino,
				text_clean(entry->fts_path + top.mount_length, CGROUP_MAX_BYTES),
			};
	if (walk)
		fts_close(walk);
	free(top.path);
	free(mountinfo);
}

static const char *path_of_id(const struct departed *departed, uint64_t id)
{
	for (size_t i = 0; i < departed->cgroup_count; i++)
		if (departed->cgroups[i].id == id)
			return departed->cgroups[i].path;
	return NULL;
}

/* Under cgroup v1, or once its cgroup has been removed, a task is put with its nearest ancestor. */
static const char *cgroup_of(const struct departed *departed, const struct account *account,
			     const struct ledger *ledger, const struct census *census)
{
	const char *path = path_of_id(departed, account->totals.cgroup_id);
	pid_t pid = (pid_t)account->totals.pid;

	for (int i = 0; !path && i < MAX_ANCESTORS; i++) {
		struct process *process = census_find(census, pid);

		if (process)
			return process_cgroup(process, census->now_ns);
		account =
			i == 0 ? account : ledger_find(ledger, pid, account->totals.tid ? pid : 0);
		if (!account)
			break;
		pid = (pid_t)account->totals.parent;
	}
	return path ? path : "/";
}

static void learn_cgroups(struct departed *departed, const struct ledger *ledger, uint64_t now_ns)
{
	for (size_t i = 0; i < ledger->count && now_ns - departed->cgroups_listed_ns >= RELIST_NS;
	     i++) {
		const struct account *account = &ledger->accounts[i];

		if (!account->claimed && account->totals.cgroup_id != ROOT_CGROUP_ID &&
		    !path_of_id(departed, account->totals.cgroup_id)) {
			list_cgroups(departed);
			departed->cgroups_listed_ns = now_ns;
		}
	}
}

static int by_kind(const void *a, const void *b)
{
	const struct leaver *first = a, *second = b;
	const struct charge *one = &first->account->totals, *other = &second->account->totals;
	const int order = strcmp(one->name, other->name);

	if (order != 0)
		return order;
	if (one->uid != other->uid)
		return one->uid < other->uid ? -1 : 1;
	if (one->launched != other->launched)
		return one->launched ? 1 : -1;
	return first->cgroup ? strcmp(first->cgroup, second->cgroup) : 0;
}

static void add_sum(struct snapshot *snapshot, const struct leaver *leavers, size_t count,
		    uint64_t interval_ns)
{
	const struct charge *first = &leavers->account->totals;
	char *name = text_clean(first->name, NAME_MAX_BYTES);
	struct task_sample task = task_sample_blank(QUALITY_UNSUPPORTED);
	struct value *figures = task.figures;
	struct tally tally = { 0 };

	/* So that a sum is the same row from one snapshot to the next. */
	task.id.start_ticks = text_hash(
		text_hash(2 * (uint64_t)first->uid + first->launched + 1, name), leavers->cgroup);
	task.parent = (pid_t)first->parent;
	task.uid = first->uid;
	task.name = name;
	task.cgroup = leavers->cgroup;
	task.state = 'X';
	task.ran = true;
	task.interval_ns = interval_ns;
	task.launched = first->launched;
	figures[FIGURE_CPU_SECONDS] = figures[FIGURE_SYS_SECONDS] = value_measured(0);
	figures[FIGURE_FAULTS] = figures[FIGURE_SWITCHES] = value_measured(0);
	for (size_t i = 0; i < count; i++) {
		const struct account *account = leavers[i].account;

		task.summed++;
		figures[FIGURE_CPU_SECONDS].number += ns_to_seconds(account->totals.cpu_ns);
		figures[FIGURE_SYS_SECONDS].number += ns_to_seconds(account->totals.sys_ns);
		figures[FIGURE_FAULTS].number += (double)account->totals.faults;
		figures[FIGURE_SWITCHES].number += (double)account->totals.switches;
		for (size_t r = 0; r < account->tally.count; r++)
			tally_add(&tally, &account->tally.readings[r]);
	}
	if (figures[FIGURE_SYS_SECONDS].number > figures[FIGURE_CPU_SECONDS].number)
		figures[FIGURE_SYS_SECONDS] = figures[FIGURE_CPU_SECONDS];
	figures[FIGURE_COVERED_SECONDS] = figures[FIGURE_CPU_SECONDS];
	task.readings = tally.readings;
	task.reading_count = tally.count;
	snapshot_add_task(snapshot, &task);
	free(tally.readings);
	free(name);
}

void departed_report(struct departed *departed, struct snapshot *snapshot, struct ledger *ledger,
		     const struct census *census, const struct demand *demand)
{
	struct leaver *leavers = NULL;
	size_t count = 0;

	if (demand->cgroups)
		learn_cgroups(departed, ledger, census->now_ns);
	for (size_t i = 0; i < ledger->count; i++) {
		const struct account *account = &ledger->accounts[i];

		/* It can also have exited between the end of the interval and the scan. */
		if (!account->claimed &&
		    (account->totals.exited || !census_find(census, (pid_t)account->totals.pid)))
			*ARRAY_PUSH(leavers, count) = (struct leaver){
				account,
				demand->cgroups ? cgroup_of(departed, account, ledger, census)
						: NULL,
			};
	}
	if (count > 0)
		qsort(leavers, count, sizeof(*leavers), by_kind);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && by_kind(&leavers[first], &leavers[end]) == 0)
			end++;
		add_sum(snapshot, &leavers[first], end - first, ledger->interval_ns);
	}
	free(leavers);
}
