/* Gives the snapshot's tasks what is known of their processes' software. */
#ifndef STALLTOP_COLLECT_TASK_SOFTWARE_H
#define STALLTOP_COLLECT_TASK_SOFTWARE_H

#include "process_table.h"

/* Looks up a few of the selected processes of busy programs, and waits for a moment at most. The
 * snapshot's tasks must be sorted busiest first. */
void task_software_add(struct workers *workers, const struct refresh *refresh);

/* Sets the time of garbage collectors' threads. Call it once the tasks have their estimates. */
void task_software_add_gc_time(const struct refresh *refresh);

#endif
