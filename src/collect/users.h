/* Adds the names of users to a snapshot, without waiting long for a slow directory server. */
#ifndef STALLTOP_COLLECT_USERS_H
#define STALLTOP_COLLECT_USERS_H

#include "stalltop/base/workers.h"
#include "stalltop/model/demand.h"

struct users {
	struct workers *workers;
	void *tree; /* For tsearch(). */
};

void users_init(struct users *users);
void users_free(struct users *users);

/* Sets `filter_user`, and `user` for every task, which is the number until the name has arrived. */
void users_add(struct users *users, struct snapshot *snapshot, const struct task_filter *filter,
	       uint64_t now_ns);

#endif
