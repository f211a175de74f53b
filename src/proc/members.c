/* Follows a set of processes through /proc. The kernel adds the totals of a process to those of
 * the parent that reaps it. That shows children too short-lived to be seen, but what was summed
 * while a child lived must not be summed again. */
#include "stalltop/proc/members.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/memory.h"
#include "stalltop/proc/io.h"
#include "stalltop/proc/system.h"

static int by_pid(const void *a, const void *b)
{
	return ((const struct member *)a)->pid - ((const struct member *)b)->pid;
}

struct member *members_find(const struct members *members, pid_t pid)
{
	const struct member key = { .pid = pid };

	return members->count ? bsearch(&key, members->list, members->count, sizeof(key), by_pid)
			      : NULL;
}

/* Sorts the list, and drops duplicates and those that have gone. */
static void tidy(struct members *members)
{
	size_t kept = 0;

	ARRAY_SORT(members->list, members->count, by_pid);
	for (size_t i = 0; i < members->count; i++)
		if (!members->list[i].gone &&
		    (kept == 0 || members->list[kept - 1].pid != members->list[i].pid))
			members->list[kept++] = members->list[i];
	members->count = kept;
}

/* The kernel keeps one total for a process and the children that it reaped. Only root may read that
 * of a zombie, so the last one stays. */
static void read_io(struct member *member)
{
	uint64_t calls, bytes;

	if (task_read_number(member->pid, 0, "io", TASK_RW_CALLS_KEY, &calls) < 0 ||
	    task_read_number(member->pid, 0, "io", TASK_RW_BYTES_KEY, &bytes) < 0)
		return;
	member->charges.reaped[CHARGE_RW_CALLS] = (long long)calls;
	member->charges.reaped[CHARGE_RW_BYTES] = (long long)bytes;
	member->has_io = true;
}

/* A failed read changes nothing, because /proc may only be hiding the process. */
static bool read_member(struct member *member)
{
	struct task_stat stat;
	const long long *field = stat.field;

	if (!task_stat_read(&stat, member->pid, 0))
		return false;
	if (member->threads > 0 && field[STAT_START_TICKS] != member->start_ticks) {
		member->gone = true; /* Another process has its PID. */
		return false;
	}
	member->start_ticks = field[STAT_START_TICKS];
	member->parent = (pid_t)field[STAT_PARENT];
	member->threads = field[STAT_THREADS] > 1 ? (size_t)field[STAT_THREADS] : 1;
	member->exited = (stat.state == 'Z' || stat.state == 'X') && member->threads == 1;
	member->charges = (struct charges){
		.own = { field[STAT_USER_TICKS] + field[STAT_SYS_TICKS], field[STAT_SYS_TICKS],
			 field[STAT_MINOR_FAULTS] + field[STAT_MAJOR_FAULTS],
			 field[STAT_MAJOR_FAULTS] },
		.reaped = { field[STAT_REAPED_USER_TICKS] + field[STAT_REAPED_SYS_TICKS],
			    field[STAT_REAPED_SYS_TICKS],
			    field[STAT_REAPED_MINOR_FAULTS] + field[STAT_REAPED_MAJOR_FAULTS],
			    field[STAT_REAPED_MAJOR_FAULTS],
			    member->charges.reaped[CHARGE_RW_CALLS],
			    member->charges.reaped[CHARGE_RW_BYTES] },
	};
	read_io(member);
	return true;
}

static bool exists(pid_t pid)
{
	clockid_t clock;

	return io_find_cpu_clock(pid, &clock);
}

void members_add(struct members *members, pid_t pid)
{
	struct member member = { .pid = pid };

	if (read_member(&member) || exists(pid))
		*ARRAY_PUSH(members->list, members->count) = member;
}

/* Without `selects`, a child is selected unless it is older than the set: an adopted orphan. */
static void add_children(struct members *members, bool (*selects)(const void *, pid_t),
			 const void *context)
{
	const size_t sorted = members->count;

	for (size_t i = 0; i < members->count; i++) {
		const enum member_role role = members->list[i].role;

		if (role == MEMBER_UNSELECTED)
			continue;

		const struct ids children = task_list_children(members->list[i].pid);

		for (size_t j = 0; j < children.count; j++) {
			const struct members known = { .list = members->list, .count = sorted };
			struct member child = { .pid = children.list[j], .role = role };

			if (child.pid == getpid() || members_find(&known, child.pid) ||
			    !read_member(&child))
				continue;
			if (selects ? !selects(context, child.pid)
				    : child.start_ticks < members->begin_ticks)
				child.role = MEMBER_UNSELECTED;
			*ARRAY_PUSH(members->list, members->count) = child;
		}
		free(children.list);
	}
	tidy(members);
}

void members_begin(struct members *members, bool (*selects)(const void *context, pid_t pid),
		   const void *context)
{
	members->begin_ticks = (long long)floor(ns_to_seconds(clock_read_ns(CLOCK_BOOTTIME)) /
						proc_seconds_per_tick());
	tidy(members);
	add_children(members, selects, context);
}

/* Returns the nearest ancestor that is still there, which should now have the member's totals. */
static struct member *find_reaper(const struct members *members, const struct member *member)
{
	struct member *ancestor = members_find(members, member->parent);

	/* Parents are read at different times, so reused PIDs could form a loop. */
	for (size_t steps = 0; ancestor && ancestor->gone; steps++)
		ancestor = steps < members->count ? members_find(members, ancestor->parent) : NULL;
	return ancestor;
}

/* Returns whether any more have been reaped. Their reapers are read again, to include them. */
static bool mark_reaped(struct members *members)
{
	bool found = false;

	for (size_t i = 0; i < members->count; i++) {
		struct member *member = &members->list[i];

		if (member->gone || exists(member->pid))
			continue;
		found = member->gone = true;

		struct member *reaper = find_reaper(members, member);

		if (reaper)
			read_member(reaper);
	}
	return found;
}

static void pass_to_reaper(struct members *members, const struct member *member)
{
	struct member *reaper = find_reaper(members, member);

	if (reaper && reaper->role == member->role) {
		for (int kind = 0; kind < CHARGE_KIND_COUNT; kind++)
			reaper->summed.reaped[kind] +=
				member->charges.own[kind] + member->charges.reaped[kind];
		return;
	}
	if (reaper)
		reaper->reaped_other_role = true;
	members->sums_are_short |= member_is_running(member, MEMBER_MEASURED);
}

static void add_to_sums(struct members *members, struct member *member)
{
	for (int kind = 0; kind < CHARGE_KIND_COUNT; kind++) {
		const long long own = member->charges.own[kind] - member->summed.own[kind];
		const long long reaped = member->charges.reaped[kind] - member->summed.reaped[kind];
		/* A parent that ignores SIGCHLD is charged with nothing. */
		const bool usable = reaped >= 0 && !member->reaped_other_role;

		members->sums[member->role][kind] += (own > 0 ? own : 0) + (usable ? reaped : 0);
		members->sums_are_short |= !usable && member->role == MEMBER_MEASURED;
	}
	members->lacks_io |= member_is_running(member, MEMBER_MEASURED) && !member->has_io;
	member->summed = member->charges;
	member->reaped_other_role = false;
}

void members_update(struct members *members)
{
	for (size_t i = 0; i < members->count; i++)
		read_member(&members->list[i]);
	while (mark_reaped(members))
		continue;
	for (size_t i = 0; i < members->count; i++)
		if (members->list[i].gone)
			pass_to_reaper(members, &members->list[i]);
	for (size_t i = 0; i < members->count; i++)
		add_to_sums(members, &members->list[i]);
	tidy(members);
	add_children(members, NULL, NULL);
	/* This adds only what the new children have been charged so far. */
	for (size_t i = 0; i < members->count; i++)
		add_to_sums(members, &members->list[i]);
}

void members_zero_sums(struct members *members)
{
	members_update(members);
	memset(members->sums, 0, sizeof(members->sums));
	members->sums_are_short = members->lacks_io = false;
}

struct ids members_list_threads(struct members *members)
{
	struct ids threads = { 0 };

	members_update(members);
	for (size_t i = 0; i < members->count; i++) {
		if (!member_is_running(&members->list[i], MEMBER_MEASURED))
			continue;

		size_t count;
		pid_t *tids = task_list_threads(members->list[i].pid, &count);

		for (size_t j = 0; j < count; j++)
			*ARRAY_PUSH(threads.list, threads.count) = tids[j];
		free(tids);
	}
	ARRAY_SORT(threads.list, threads.count, ids_compare);
	return threads;
}

void members_release(struct members *members)
{
	free(members->list);
}
