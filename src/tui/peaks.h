/* The worst stalls of a recording. */
#ifndef STALLTOP_TUI_PEAKS_H
#define STALLTOP_TUI_PEAKS_H

#include "stalltop/record/playback.h"

#define PEAKS_MAX 9

struct peaks {
	const struct segment *list[PEAKS_MAX]; /* Worst first. */
	size_t count;
};

/* Leaves out what is slight, by itself or beside the worst, and the slopes of a higher peak. */
struct peaks peaks_find(const struct segment *segments, size_t count);

/* The nearest one after or before a sample, or NULL. */
const struct segment *peaks_next(const struct peaks *peaks, size_t sample, bool backwards);

#endif
