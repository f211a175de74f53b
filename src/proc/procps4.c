/* Describes processes through libproc2, the library of procps 4. */
#include "stalltop/proc/scanner.h"

#include <libproc2/pids.h>
#include <stdlib.h>
#include <unistd.h>

#include "stalltop/base/leaks.h"
#include "stalltop/base/memory.h"

enum {
	ITEM_PID,
	ITEM_PARENT,
	ITEM_UID,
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
	ITEM_TICKS,
	ITEM_TICKS_WITH_REAPED,
	ITEM_COUNT
};

struct scanner {
	struct pids_info *pids;
};

int scanner_open(struct scanner **scanner)
{
	enum pids_item items[ITEM_COUNT] = {
		[ITEM_PID] = PIDS_ID_PID,
		[ITEM_PARENT] = PIDS_ID_PPID,
		[ITEM_UID] = PIDS_ID_EUID,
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
		[ITEM_TICKS] = PIDS_TICS_ALL,
		[ITEM_TICKS_WITH_REAPED] = PIDS_TICS_ALL_C,
	};

	*scanner = xcalloc(1, sizeof(**scanner));
	return procps_pids_new(&(*scanner)->pids, items, ITEM_COUNT);
}

void scanner_free(struct scanner *scanner)
{
	if (!scanner)
		return;
	procps_pids_unref(&scanner->pids);
	free(scanner);
}

/* Not through PIDS_VAL(), whose arguments differ between releases. */
static struct proc_info description_of(const struct pids_result *item)
{
	return (struct proc_info){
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
		.reaped_ticks = item[ITEM_TICKS_WITH_REAPED].result.ull_int -
				item[ITEM_TICKS].result.ull_int,
		.name = item[ITEM_NAME].result.str ? item[ITEM_NAME].result.str : "",
	};
}

void scanner_describe_batch(struct scanner *scanner, const pid_t *pids, size_t count,
			    proc_info_handler *handler, void *context)
{
	unsigned batch[SCANNER_BATCH_MAX];

	for (size_t i = 0; i < count; i++)
		batch[i] = (unsigned)pids[i];

	/* libproc2 keeps its buffers in thread-local variables that no call frees,
	 * so they are lost once, when the thread ends. */
	LEAKS_EXCUSE_BEGIN();

	const struct pids_fetch *found =
		procps_pids_select(scanner->pids, batch, (int)count, PIDS_SELECT_PID);

	LEAKS_EXCUSE_END();
	for (int i = 0; found && i < found->counts->total; i++) {
		const struct proc_info description = description_of(found->stacks[i]->head);

		/* One that exits between its files comes back half filled. */
		if (description.threads > 0)
			handler(context, &description);
	}
}
