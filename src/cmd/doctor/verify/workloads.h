/* Loops that each put a steady load on one part of a CPU. */
#ifndef STALLTOP_CMD_DOCTOR_VERIFY_WORKLOADS_H
#define STALLTOP_CMD_DOCTOR_VERIFY_WORKLOADS_H

#include "verify.h"

struct workspace {
	void (*step)(struct workspace *workspace); /* Works for some tenths of a millisecond. */
	char *memory;
	size_t bytes;
	uint64_t state; /* Carried from step to step, so that none repeats the last. */
};

/* Uses at most `max_bytes`. Returns NULL, or why the workload cannot run here. */
const char *workspace_open(struct workspace *workspace, enum workload workload,
			   const struct machine *machine, uint64_t max_bytes);
void workspace_close(struct workspace *workspace);

#endif
