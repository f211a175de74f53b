/* A set of processes, with those that they start, and what the kernel has charged to them. The
 * figures come from /proc, and stay in the sums when a process exits. */
#ifndef STALLTOP_PROC_MEMBERS_H
#define STALLTOP_PROC_MEMBERS_H

#include "stalltop/proc/task.h"

/* A process that starts later has the role of its parent. */
enum member_role {
	MEMBER_MEASURED,
	MEMBER_LEFT_OUT, /* It was selected, but can have no perf events. */
	/* A child that was not selected. Its parent is charged with its whole life on reaping it.
	 */
	MEMBER_UNSELECTED,
	MEMBER_ROLE_COUNT
};

enum charge_kind {
	CHARGE_CPU_TICKS,
	CHARGE_SYS_TICKS,
	CHARGE_FAULTS,
	CHARGE_MAJOR_FAULTS,
	CHARGE_RW_CALLS,
	CHARGE_RW_BYTES,
	CHARGE_KIND_COUNT
};

struct charges {
	long long own[CHARGE_KIND_COUNT], reaped[CHARGE_KIND_COUNT];
};

struct member {
	pid_t pid, parent;
	enum member_role role;
	size_t threads; /* 0 if /proc hides the process. */
	bool exited;	/* It is a zombie. */
	bool has_io;	/* Its reads and writes have been read. */
	struct charges charges;
	/* The rest is for members.c. */
	long long start_ticks;
	struct charges summed; /* The part of `charges` that needs no adding to the sums. */
	bool gone, reaped_other_role;
};

/* Starts zeroed. */
struct members {
	struct member *list; /* In order of PID, from members_begin() on. */
	size_t count;
	long long begin_ticks;
	long long sums[MEMBER_ROLE_COUNT][CHARGE_KIND_COUNT]; /* Since members_zero_sums(). */
	bool sums_are_short; /* The last moments of a measured process could not be read. */
	bool lacks_io;	     /* The reads and writes of a measured process could not be read. */
};

/* Adds a process to be measured, before members_begin(). It may be added twice. */
void members_add(struct members *members, pid_t pid);

/* Adds the present descendants, down to any that `selects` refuses. The calling process is never
 * added as a descendant. */
void members_begin(struct members *members, bool (*selects)(const void *context, pid_t pid),
		   const void *context);

/* Brings the sums up to date, drops the processes that have been reaped, and adds new children. */
void members_update(struct members *members);

/* Updates the members, and starts the sums from now. */
void members_zero_sums(struct members *members);

/* Updates the members, and lists the threads of the measured ones in order. The caller frees it. */
struct ids members_list_threads(struct members *members);

struct member *members_find(const struct members *members, pid_t pid); /* Or NULL. */
void members_release(struct members *members);

static inline bool member_is_running(const struct member *member, enum member_role role)
{
	return member->role == role && !member->exited;
}

#endif
