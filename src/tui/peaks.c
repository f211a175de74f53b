/* Picks the worst stalls of a recording, for the marks on its timeline. */
#include <math.h>

#include "player.h"

#define MIN_STALLED_CPUS 0.1
#define MIN_SHARE_OF_WORST 0.25

/* Peaks are at least 1/30 of the recording apart, so that one incident does not take all marks. */
#define SEPARATION_PARTS 30

static double height_of(const struct segment *segment)
{
	return value_known(segment->worst_stalled_cpus) ? segment->worst_stalled_cpus.number : -1;
}

static size_t distance(size_t a, size_t b)
{
	return a > b ? a - b : b - a;
}

/* Where neighbours are equally high, the first one counts. */
static bool is_local_maximum(const struct segment *segments, size_t count, size_t index)
{
	const double height = height_of(&segments[index]);

	return (index == 0 || height > height_of(&segments[index - 1])) &&
	       (index + 1 == count || height >= height_of(&segments[index + 1]));
}

static bool is_apart(const struct peaks *peaks, const struct segment *segment, size_t separation)
{
	for (size_t i = 0; i < peaks->count; i++)
		if (distance(peaks->list[i]->worst, segment->worst) <= separation)
			return false;
	return true;
}

struct peaks peaks_find(const struct segment *segments, size_t count)
{
	const size_t samples = count ? segments[count - 1].first + segments[count - 1].count : 0;
	struct peaks peaks = { 0 };
	double least = MIN_STALLED_CPUS;

	while (peaks.count < PEAKS_MAX) {
		const struct segment *best = NULL;

		for (size_t i = 0; i < count; i++)
			if (height_of(&segments[i]) >= least &&
			    (!best || height_of(&segments[i]) > height_of(best)) &&
			    is_local_maximum(segments, count, i) &&
			    is_apart(&peaks, &segments[i], samples / SEPARATION_PARTS))
				best = &segments[i];
		if (!best)
			break;
		peaks.list[peaks.count++] = best;
		least = fmax(least, MIN_SHARE_OF_WORST * height_of(best));
	}
	return peaks;
}

const struct segment *peaks_next(const struct peaks *peaks, size_t sample, bool backwards)
{
	const struct segment *nearest = NULL;

	for (size_t i = 0; i < peaks->count; i++) {
		const size_t worst = peaks->list[i]->worst;

		if ((backwards ? worst < sample : worst > sample) &&
		    (!nearest || distance(worst, sample) < distance(nearest->worst, sample)))
			nearest = peaks->list[i];
	}
	return nearest;
}
