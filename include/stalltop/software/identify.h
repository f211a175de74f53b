/* Finds out which runtimes, servers and allocators a process has. */
#ifndef STALLTOP_SOFTWARE_IDENTIFY_H
#define STALLTOP_SOFTWARE_IDENTIFY_H

#include "stalltop/model/value.h"
#include "stalltop/sampling/maps.h"
#include "stalltop/software/known.h"

struct software {
	/* QUALITY_MEASURED, or why the process may have more than was found. */
	enum quality quality;
	software_mask mask;
	software_mask named_threads; /* Those whose `threads` were seen. */
};

/* Returns the list of data/programs.ini. Any thread may call it. */
const struct software_list *software_known(void);

/* Looks at the process's executable and libraries, or if it may not, at its name and its threads'.
 * It reads `maps` from /proc if they are empty. It can block for seconds. */
struct software software_identify(struct maps *maps);

#endif
