/* The worst stalls of a recording. */
#ifndef STALLTOP_TUI_PEAKS_H
#define STALLTOP_TUI_PEAKS_H

#include "stalltop/record/playback.h"

#define PEAKS_MAX 9

struct peaks {
	const struct segment *list[PEAKS_MAX]; /* Worst first. */
	size_t count;
};

/* Finds the highest local maxima. It skips small ones, and those close to a higher one. */
struct peaks peaks_find(const struct segment *segments, size_t count);

/* Returns the nearest peak after or before a sample, or NULL. */
const struct segment *peaks_next(const struct peaks *peaks, size_t sample, bool backwards);

#endif
