#include "scanner.h"

#include <dirent.h>
#include <errno.h>
#include <libproc2/pids.h>
#include <libproc2/stat.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/file.h"
#include "stalltop/snapshot.h"

#define SELECT_MAX_PIDS 255

enum {
	ITEM_PID,
	ITEM_PARENT,
	ITEM_UID,
	ITEM_USER,
	ITEM_NAME,
	ITEM_START,
	ITEM_STATE,
	ITEM_NICE,
	ITEM_LAST_CPU,
	ITEM_THREADS,
	ITEM_RESIDENT_PAGES,
	ITEM_MINOR_FAULTS,
	ITEM_MAJOR_FAULTS,
	ITEM_SYS_TICKS,
	ITEM_COUNT
};

struct scanner {
	struct pids_info *pids;
	struct stat_info *stat;
	uint64_t switches;
};

static bool proc_is_ours(void)
{
	char target[32] = "";

	return readlink("/proc/self", target, sizeof(target) - 1) > 0 &&
	       strtol(target, NULL, 10) == getpid();
}

struct scanner *scanner_new(struct error *err)
{
	enum pids_item items[ITEM_COUNT] = {
		[ITEM_PID] = PIDS_ID_PID,
		[ITEM_PARENT] = PIDS_ID_PPID,
		[ITEM_UID] = PIDS_ID_EUID,
		[ITEM_USER] = PIDS_ID_EUSER,
		[ITEM_NAME] = PIDS_CMD,
		[ITEM_START] = PIDS_TICS_BEGAN,
		[ITEM_STATE] = PIDS_STATE,
		[ITEM_NICE] = PIDS_NICE,
		[ITEM_LAST_CPU] = PIDS_PROCESSOR,
		[ITEM_THREADS] = PIDS_NLWP,
		[ITEM_RESIDENT_PAGES] = PIDS_RSS,
		[ITEM_MINOR_FAULTS] = PIDS_FLT_MIN,
		[ITEM_MAJOR_FAULTS] = PIDS_FLT_MAJ,
		[ITEM_SYS_TICKS] = PIDS_TICS_SYSTEM,

	};

	if (!proc_is_ours()) {
		error_set(err, -ENOENT,
			  "/proc is not mounted, or belongs to another PID namespace");
		return NULL;
	}

	struct scanner *scanner = xcalloc(1, sizeof(*scanner));

	const int result = procps_pids_new(&scanner->pids, items, ITEM_COUNT);

	if (result < 0) {
		error_set(err, result, "cannot read /proc: %s", strerror(-result));
		scanner_free(scanner);
		return NULL;
	}
	/* Some sandboxes hide /proc/stat, and only the machine's total depends on it. */
	if (procps_stat_new(&scanner->stat) < 0)
		scanner->stat = NULL;
	return scanner;
}

void scanner_free(struct scanner *scanner)
{
	if (!scanner)
		return;
	procps_pids_unref(&scanner->pids);
	procps_stat_unref(&scanner->stat);
	free(scanner);
}

/* Not through PIDS_VAL(), whose arguments differ between releases. */
static struct description description_of(const struct pids_result *item)
{
	return (struct description){
		.pid = item[ITEM_PID].result.s_int,
		.parent = item[ITEM_PARENT].result.s_int,
		.uid = item[ITEM_UID].result.u_int,
		.start_ticks = item[ITEM_START].result.ull_int,
		.state = (char)item[ITEM_STATE].result.s_ch,
		.nice = item[ITEM_NICE].result.s_int,
		.last_cpu = item[ITEM_LAST_CPU].result.s_int,
		.threads = (unsigned)item[ITEM_THREADS].result.s_int,
		.resident_bytes = item[ITEM_RESIDENT_PAGES].result.ul_int * (uint64_t)getpagesize(),
		.faults = item[ITEM_MINOR_FAULTS].result.ul_int +
			  item[ITEM_MAJOR_FAULTS].result.ul_int,
		.sys_ticks = item[ITEM_SYS_TICKS].result.ull_int,
		.name = item[ITEM_NAME].result.str ? item[ITEM_NAME].result.str : "",
		.user = item[ITEM_USER].result.str ? item[ITEM_USER].result.str : "",
	};
}

/* libproc2 would read 128 KiB of it, and escape it by the locale. */
static void read_command(char *out, size_t size, pid_t pid)
{
	int length = file_read(out, size, "/proc/%d/cmdline", pid);

	while (length > 0 && out[length - 1] == '\0')
		length--;
	for (int i = 0; i < length; i++)
		if (out[i] == '\0')
			out[i] = ' ';
}

static void deliver(struct description description, bool commands, description_handler *handler,
		    void *context)
{
	/* With room to spare, so that a command which is too long is seen to be. */
	char name[128], command[COMMAND_MAX_BYTES + 64];

	/* Outside a UTF-8 locale, libproc2 turns every byte beyond ASCII into '?'. */
	if (strchr(description.name, '?') &&
	    file_read(name, sizeof(name), "/proc/%d/comm", description.pid) > 0)
		description.name = name;
	if (commands) {
		read_command(command, sizeof(command), description.pid);
		description.command = command;
	}
	handler(context, &description);
}

void scanner_describe(struct scanner *scanner, const pid_t *pids, size_t count, bool commands,
		      description_handler *handler, void *context)
{
	for (size_t done = 0; done < count;) {
		unsigned batch[SELECT_MAX_PIDS];
		int size = 0;

		while (size < SELECT_MAX_PIDS && done < count)
			batch[size++] = (unsigned)pids[done++];

		const struct pids_fetch *found =
			procps_pids_select(scanner->pids, batch, size, PIDS_SELECT_PID);

		for (int i = 0; found && i < found->counts->total; i++) {
			const struct description description =
				description_of(found->stacks[i]->head);

			/* One that exits between its files comes back half filled. */
			if (description.threads > 0)
				deliver(description, commands, handler, context);
		}
	}
}

enum {
	TICK_USER,
	TICK_NICE,
	TICK_SYSTEM,
	TICK_IRQ,
	TICK_SOFTIRQ,
	TICK_STEAL,
	TICK_IDLE,
	TICK_IOWAIT,
	TICK_CPU,
	TICK_SWITCHES
};

/* User and nice time include the time spent running guests. */
static enum stat_item tick_items[] = {
	[TICK_USER] = STAT_TIC_USER,	   [TICK_NICE] = STAT_TIC_NICE,
	[TICK_SYSTEM] = STAT_TIC_SYSTEM,   [TICK_IRQ] = STAT_TIC_IRQ,
	[TICK_SOFTIRQ] = STAT_TIC_SOFTIRQ, [TICK_STEAL] = STAT_TIC_STOLEN,
	[TICK_IDLE] = STAT_TIC_IDLE,	   [TICK_IOWAIT] = STAT_TIC_IOWAIT,
	[TICK_CPU] = STAT_TIC_ID,	   [TICK_SWITCHES] = STAT_SYS_CTX_SWITCHES,
};

static struct cpu_ticks ticks_of(const struct stat_result *item)
{
	const uint64_t user = item[TICK_USER].result.ull_int + item[TICK_NICE].result.ull_int;
	const uint64_t sys = item[TICK_SYSTEM].result.ull_int + item[TICK_IRQ].result.ull_int +
			     item[TICK_SOFTIRQ].result.ull_int;

	return (struct cpu_ticks){ .busy = user + sys,
				   .sys = sys,
				   .idle = item[TICK_IDLE].result.ull_int +
					   item[TICK_IOWAIT].result.ull_int,
				   .steal = item[TICK_STEAL].result.ull_int };
}

bool scanner_cpu_ticks(struct scanner *scanner, struct cpu_ticks *ticks)
{
	const struct stat_stack *stack =
		scanner->stat
			? procps_stat_select(scanner->stat, tick_items, ARRAY_LENGTH(tick_items))
			: NULL;

	if (!stack)
		return false;
	*ticks = ticks_of(stack->head);
	scanner->switches = stack->head[TICK_SWITCHES].result.ul_int;
	return true;
}

uint64_t scanner_switches(const struct scanner *scanner)
{
	return scanner->switches;
}

void scanner_each_cpu(struct scanner *scanner, cpu_handler *handler, void *context)
{
	const struct stat_reaped *reaped =
		scanner->stat ? procps_stat_reap(scanner->stat, STAT_REAP_CPUS_ONLY, tick_items,
						 ARRAY_LENGTH(tick_items))
			      : NULL;

	for (int i = 0; reaped && i < reaped->cpus->total; i++) {
		const struct stat_result *item = reaped->cpus->stacks[i]->head;

		handler(context, (size_t)item[TICK_CPU].result.s_int, ticks_of(item));
	}
}

static int by_id(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

/* Three times as fast as procps_pids_reap() with no item but the ID. */
pid_t *scanner_list(size_t *count, const char *directory)
{
	DIR *stream = opendir(directory);
	pid_t *ids = NULL;
	bool ordered = true;

	*count = 0;
	if (!stream)
		return NULL;
	for (const struct dirent *entry; (entry = readdir(stream));) {
		const pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);

		if (id <= 0)
			continue;
		ordered &= *count == 0 || ids[*count - 1] < id;
		*ARRAY_PUSH(ids, *count) = id;
	}
	closedir(stream);
	if (!ordered)
		qsort(ids, *count, sizeof(*ids), by_id);
	return ids;
}

pid_t *scanner_list_threads(size_t *count, pid_t pid)
{
	char directory[32];

	snprintf(directory, sizeof(directory), "/proc/%d/task", pid);
	return scanner_list(count, directory);
}

pid_t scanner_last_pid(void)
{
	char text[128];

	file_read(text, sizeof(text), "/proc/loadavg");

	const char *last_field = strrchr(text, ' ');

	return last_field ? (pid_t)strtol(last_field, NULL, 10) : 0;
}

bool scanner_sees_everyone(void)
{
	return access("/proc/1/stat", R_OK) == 0;
}

double seconds_per_tick(void)
{
	return 1.0 / (double)sysconf(_SC_CLK_TCK);
}
