/* The table of attributes: the text that a snapshot has for a task, beside its figures. Sentences,
 * columns, sums and recordings all work from it. A new attribute needs a name in the enum, a row
 * in the table, and code that sets it. */
#ifndef STALLTOP_MODEL_ATTRIBUTE_H
#define STALLTOP_MODEL_ATTRIBUTE_H

#include "stalltop/model/figure.h"

#define ATTRIBUTE_MAX_BYTES 1024

enum attribute {
	ATTRIBUTE_TOP_SYSCALL,	 /* The system call that takes most time. */
	ATTRIBUTE_FAULT_KIND,	 /* The kind of page fault that does. */
	ATTRIBUTE_MAPPING_CALL,	 /* The call that does among those that map and unmap memory. */
	ATTRIBUTE_SOFTWARE,	 /* Words for its runtime, server and allocator. */
	ATTRIBUTE_SETTINGS,	 /* Words for the known settings that are in force. */
	ATTRIBUTE_QUOTA_CGROUP,	 /* The cgroup whose quota stops it. */
	ATTRIBUTE_QUOTA_MANAGER, /* A word for what set that quota, such as "systemd". */
	ATTRIBUTE_QUOTA_TARGET,	 /* What to change there: a unit, a container's ID or a file. */
	ATTRIBUTE_AFFINITY,	 /* The CPUs of a task that waited, unless it may use all: "0-3". */
	ATTRIBUTE_COMPETING_PROGRAMS, /* The programs that had those CPUs. Only a diagnosis has it.
				       */
	ATTRIBUTE_COUNT
};

struct attribute_info {
	const char *name; /* In data files and recordings. */
	/* The figure that it describes. A sum takes the text of the member that has most of it. */
	enum figure figure;
};

static inline const struct attribute_info *attribute_info(enum attribute attribute)
{
	static const struct attribute_info table[ATTRIBUTE_COUNT] = {
		[ATTRIBUTE_TOP_SYSCALL] = { "top_syscall", FIGURE_EST_SYSCALL_SECONDS },
		[ATTRIBUTE_FAULT_KIND] = { "fault_kind", FIGURE_EST_FAULT_SECONDS },
		[ATTRIBUTE_MAPPING_CALL] = { "mapping_call", FIGURE_EST_FAULT_SECONDS },
		[ATTRIBUTE_SOFTWARE] = { "software", FIGURE_CPU_SECONDS },
		[ATTRIBUTE_SETTINGS] = { "settings", FIGURE_CPU_SECONDS },
		[ATTRIBUTE_QUOTA_CGROUP] = { "quota_cgroup", FIGURE_THROTTLED_SHARE },
		[ATTRIBUTE_QUOTA_MANAGER] = { "quota_manager", FIGURE_THROTTLED_SHARE },
		[ATTRIBUTE_QUOTA_TARGET] = { "quota_target", FIGURE_THROTTLED_SHARE },
		[ATTRIBUTE_AFFINITY] = { "affinity", FIGURE_RUNQ_SECONDS },
		[ATTRIBUTE_COMPETING_PROGRAMS] = { "competing_programs", FIGURE_RUNQ_SECONDS },
	};

	return &table[attribute];
}

#endif
