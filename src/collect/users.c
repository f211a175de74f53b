/* Looks up the names of users on worker threads, and caches them. */
#include "users.h"

#include <pwd.h>
#include <search.h>
#include <stdlib.h>

#include "lookup.h"
#include "stalltop/base/clock.h"
#include "stalltop/base/text.h"

/* A server that is down looks like a user without a name, so that answer is not final. */
#define RETRY_NS (60 * NS_PER_S)
#define ENTRY_MAX_BYTES 16384

struct user {
	uid_t uid;
	char *name; /* NULL if it is not known. */
	struct lookup lookup;
};

static int by_uid(const void *a, const void *b)
{
	const struct user *first = a, *second = b;

	return (first->uid > second->uid) - (first->uid < second->uid);
}

static void user_free(void *node)
{
	struct user *user = node;

	lookup_cancel(&user->lookup);
	free(user->name);
	free(user);
}

void users_init(struct users *users)
{
	*users = (struct users){ .workers = workers_new() };
}

void users_free(struct users *users)
{
	tdestroy(users->tree, user_free);
	workers_free(users->workers);
}

static struct user *user_of(struct users *users, uid_t uid)
{
	const struct user key = { .uid = uid };
	struct user *const *known = tfind(&key, &users->tree, by_uid);

	if (known)
		return *known;

	struct user *user = xcalloc(1, sizeof(*user));

	user->uid = uid;
	or_abort(tsearch(user, &users->tree, by_uid));
	return user;
}

static void *find_name(id_t uid)
{
	struct passwd entry, *found = NULL;
	char buffer[ENTRY_MAX_BYTES];

	getpwuid_r(uid, &entry, buffer, sizeof(buffer), &found);
	return found ? text_clean(found->pw_name, NAME_MAX_BYTES) : NULL;
}

static void request_name(struct users *users, uid_t uid, uint64_t now_ns)
{
	struct user *user = user_of(users, uid);

	if (!user->name && (!user->lookup.begun_ns || now_ns - user->lookup.begun_ns > RETRY_NS))
		lookup_begin(&user->lookup, users->workers, find_name, uid, now_ns);
}

/* NULL if it is not known. */
static const char *name_of(struct users *users, uid_t uid, struct arena *arena)
{
	struct user *user = user_of(users, uid);

	if (!user->name)
		user->name = lookup_finish(&user->lookup);
	return arena_strdup(arena, user->name);
}

void users_add(struct users *users, struct snapshot *snapshot, const struct task_filter *filter,
	       uint64_t now_ns)
{
	if (filter->by_user)
		request_name(users, filter->uid, now_ns);
	for (size_t i = 0; i < snapshot->task_count; i++)
		request_name(users, snapshot->tasks[i].uid, now_ns);
	workers_run(users->workers);
	snapshot->filter_uid = filter->uid;
	if (filter->by_user)
		snapshot->filter_user = name_of(users, filter->uid, &snapshot->arena);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		const char *name = name_of(users, task->uid, &snapshot->arena);

		task->user = name ? name : arena_printf(&snapshot->arena, "%u", task->uid);
	}
}
