/* Where snapshots come from. All calls are for one thread, and none of them waits for a scan. */
#ifndef STALLTOP_MODEL_SOURCE_H
#define STALLTOP_MODEL_SOURCE_H

#include "stalltop/model/demand.h"

struct source {
	/* Readable when take() has something. */
	int fd;

	/* Returns the next snapshot, which the caller releases, or NULL if there is none yet. No
	 * snapshot is ever dropped: the next interval lasts until this one has been taken. */
	const struct snapshot *(*take)(struct source *source);

	/* Applies from now on. The snapshot under way may still answer the old demand. */
	void (*set_demand)(struct source *source, const struct demand *demand);

	/* Ends the interval under way early. */
	void (*hurry)(struct source *source);

	/* Returns false if the source is blocked in a read. Then either call it again, or keep what
	 * the source was opened with alive until the program exits. */
	bool (*close)(struct source *source);
};

#endif
