/* Describes processes through procps, and corrects what it gets wrong. */
#include "stalltop/proc/scanner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "stalltop/proc/io.h"

struct scanner *scanner_new(struct error *err)
{
	char self[32];

	if (io_readlink("/proc/self", self, sizeof(self)) <= 0 ||
	    strtol(self, NULL, 10) != getpid()) {
		error_set(err, -ENOENT,
			  "/proc is not mounted, or belongs to another PID namespace");
		return NULL;
	}

	struct scanner *scanner;
	const int result = scanner_open(&scanner);

	if (result < 0) {
		error_set(err, result, "cannot read /proc: %s", strerror(-result));
		scanner_free(scanner);
		return NULL;
	}
	return scanner;
}

struct scan_callback {
	proc_info_handler *handler;
	void *context;
};

/* Once the main thread has exited, the process's own file shows a zombie without memory. */
static void describe_by_live_thread(struct proc_info *description)
{
	struct task_stat stat;

	description->live_tid = task_live_thread(description->pid);
	if (!task_stat_read(&stat, description->pid, description->live_tid))
		return;
	description->state = stat.state;
	description->nice = (int)stat.field[STAT_NICE];
	description->last_cpu = (int)stat.field[STAT_LAST_CPU];
	description->resident_bytes =
		(uint64_t)stat.field[STAT_RESIDENT_PAGES] * (uint64_t)getpagesize();
}

static void deliver(void *context, const struct proc_info *found)
{
	const struct scan_callback *delivery = context;
	struct proc_info description = *found;
	char name[128];

	/* Outside a UTF-8 locale, libproc2 turns every byte beyond ASCII into '?'. */
	if (strchr(description.name, '?') &&
	    task_read(name, sizeof(name), description.pid, 0, "comm") > 0)
		description.name = name;
	description.live_tid = description.pid;
	if (description.state == 'Z' && description.threads > 1)
		describe_by_live_thread(&description);
	delivery->handler(delivery->context, &description);
}

void scanner_describe(struct scanner *scanner, const pid_t *pids, size_t count,
		      proc_info_handler *handler, void *context)
{
	struct scan_callback delivery = { handler, context };

	for (size_t done = 0; done < count; done += SCANNER_BATCH_MAX)
		scanner_describe_batch(scanner, pids + done, MIN(count - done, SCANNER_BATCH_MAX),
				       deliver, &delivery);
}
