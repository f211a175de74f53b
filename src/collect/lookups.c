/* Looks up command lines and user names on worker threads, and caches them. */
#include "lookups.h"

#include <pwd.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "process_table.h"
#include "stalltop/base/text.h"

/* A directory server that is down looks like a user without a name, so it is asked again. */
#define USER_RETRY_NS (60 * NS_PER_S)
#define PASSWD_MAX_BYTES 16384

struct lookup_job {
	struct job job;
	void *(*find)(id_t);
	id_t id;
	void *result;
};

static void run(struct job *job)
{
	struct lookup_job *self = (struct lookup_job *)job;

	self->result = self->find(self->id);
}

static void destroy(struct job *job)
{
	free(((struct lookup_job *)job)->result);
	free(job);
}

void lookup_begin(struct lookup *lookup, struct workers *workers, void *(*find)(id_t), id_t id,
		  uint64_t now_ns, uint64_t period_ns)
{
	if (lookup->job || (lookup->begun_ns && now_ns - lookup->begun_ns <= period_ns))
		return;

	struct lookup_job *self = xcalloc(1, sizeof(*self));

	*self = (struct lookup_job){ { .run = run, .destroy = destroy }, find, id, NULL };
	*lookup = (struct lookup){ &self->job, now_ns };
	workers_submit(workers, &self->job);
}

void *lookup_finish(struct lookup *lookup)
{
	if (!job_is_done(lookup->job))
		return NULL;

	struct lookup_job *self = (struct lookup_job *)lookup->job;
	void *result = self->result;

	self->result = NULL;
	job_release(lookup->job);
	lookup->job = NULL;
	return result;
}

static void *read_command(id_t tid)
{
	/* The spare room lets text_clean() see that a command is too long. */
	char text[COMMAND_MAX_BYTES + 64];

	task_read_command(text, sizeof(text), (pid_t)tid);
	return text_clean(text, COMMAND_MAX_BYTES);
}

static void take_command(struct process *process)
{
	char *command = lookup_finish(&process->command_lookup);

	/* A process that has exited since the scan reads as empty, so it keeps its last line. */
	if (command && (*command || !process->identity.command)) {
		free((char *)process->identity.command);
		process->identity.command = command;
	} else {
		free(command);
	}
}

/* Returns NULL unless the task's command line is needed and can still be read. */
static struct process *process_to_read(const struct task_sample *task,
				       const struct refresh *refresh)
{
	if (task->exited || task->summed || !task_filter_may_match(&refresh->demand->filter, task))
		return NULL;
	return process_table_find(refresh->table, task->id.pid);
}

static void read_commands(struct workers *workers, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;

	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct process *process = process_to_read(&snapshot->tasks[i], refresh);

		if (!process)
			continue;
		take_command(process);
		if (process->described_ns > process->command_lookup.begun_ns)
			lookup_begin(&process->command_lookup, workers, read_command,
				     (id_t)process->live_tid, refresh->now_ns, 0);
	}
	workers_run(workers);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		struct process *process = process_to_read(task, refresh);

		if (!process) {
			task->command = task->command ? task->command : "";
			continue;
		}
		take_command(process);
		if (process->identity.command &&
		    (!task->command || strcmp(task->command, process->identity.command) != 0))
			task->command = arena_strdup(&snapshot->arena, process->identity.command);
	}
}

struct user {
	uid_t uid;
	char *name; /* NULL if it is not known. */
	struct lookup lookup;
};

static int by_uid(const void *a, const void *b)
{
	return COMPARE(((const struct user *)a)->uid, ((const struct user *)b)->uid);
}

static void user_free(void *node)
{
	struct user *user = node;

	job_release(user->lookup.job);
	free(user->name);
	free(user);
}

void lookups_free(struct lookups *lookups)
{
	tdestroy(lookups->users, user_free);
	workers_free(lookups->command_workers);
	workers_free(lookups->user_workers);
}

static struct user *user_of(struct lookups *lookups, uid_t uid)
{
	struct user *const *known = tfind(&(struct user){ .uid = uid }, &lookups->users, by_uid);

	if (known)
		return *known;

	struct user *user = xcalloc(1, sizeof(*user));

	user->uid = uid;
	or_abort(tsearch(user, &lookups->users, by_uid));
	return user;
}

static void *find_name(id_t uid)
{
	struct passwd entry, *found = NULL;
	char buffer[PASSWD_MAX_BYTES];

	getpwuid_r(uid, &entry, buffer, sizeof(buffer), &found);
	return found ? text_clean(found->pw_name, NAME_MAX_BYTES) : NULL;
}

static void request_name(struct lookups *lookups, uid_t uid, uint64_t now_ns)
{
	struct user *user = user_of(lookups, uid);

	if (!user->name)
		lookup_begin(&user->lookup, lookups->user_workers, find_name, uid, now_ns,
			     USER_RETRY_NS);
}

/* Returns NULL if the name is not known. */
static const char *name_of(struct lookups *lookups, uid_t uid, struct arena *arena)
{
	struct user *user = user_of(lookups, uid);

	if (!user->name)
		user->name = lookup_finish(&user->lookup);
	return arena_strdup(arena, user->name);
}

void lookups_add(struct lookups *lookups, const struct refresh *refresh)
{
	struct snapshot *snapshot = refresh->snapshot;
	const struct task_filter *filter = &refresh->demand->filter;

	if (refresh->demand->commands)
		read_commands(lookups->command_workers, refresh);
	if (filter->by_user)
		request_name(lookups, filter->uid, refresh->now_ns);
	for (size_t i = 0; i < snapshot->task_count; i++)
		request_name(lookups, snapshot->tasks[i].uid, refresh->now_ns);
	workers_run(lookups->user_workers);
	snapshot->filter_uid = filter->uid;
	if (filter->by_user)
		snapshot->filter_user = name_of(lookups, filter->uid, &snapshot->arena);
	for (size_t i = 0; i < snapshot->task_count; i++) {
		struct task_sample *task = &snapshot->tasks[i];
		const char *name = name_of(lookups, task->uid, &snapshot->arena);

		task->user = name ? name : arena_printf(&snapshot->arena, "%u", task->uid);
		if (!refresh->demand->commands || !task_filter_matches(filter, task))
			task->command = NULL;
	}
}
