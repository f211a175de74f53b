/* Describes processes through libprocps, the library of procps 3.3. */
#include "stalltop/proc/scanner.h"

#include <proc/readproc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "stalltop/base/memory.h"

struct scanner {
	pid_t pids[SCANNER_BATCH_MAX + 1]; /* Ends with 0. */
};

int scanner_open(struct scanner **scanner)
{
	*scanner = xcalloc(1, sizeof(**scanner));
	return 0;
}

void scanner_free(struct scanner *scanner)
{
	free(scanner);
}

static struct proc_info description_of(const proc_t *process)
{
	return (struct proc_info){
		.pid = process->tid,
		.parent = process->ppid,
		.uid = (uid_t)process->euid,
		.start_ticks = process->start_time,
		.state = process->state,
		.nice = (int)process->nice,
		.last_cpu = process->processor,
		.threads = (unsigned)process->nlwp,
		.resident_bytes = (uint64_t)process->rss * (uint64_t)getpagesize(),
		.faults = process->min_flt + process->maj_flt,
		.sys_ticks = process->stime,
		.reaped_ticks = process->cutime + process->cstime,
		.name = process->cmd,
	};
}

void scanner_describe_batch(struct scanner *scanner, const pid_t *pids, size_t count,
			    proc_info_handler *handler, void *context)
{
	memcpy(scanner->pids, pids, count * sizeof(*pids));
	scanner->pids[count] = 0;

	PROCTAB *table = openproc(PROC_PID | PROC_FILLSTAT, scanner->pids);

	if (!table)
		return;
	for (proc_t *process; (process = readproc(table, NULL)); freeproc(process)) {
		const struct proc_info description = description_of(process);

		handler(context, &description);
	}
	closeproc(table);
}
