#include "peaks.h"

#include <math.h>

#define MIN_STALLED_CPUS 0.1
#define MIN_SHARE_OF_WORST 0.25
#define SEPARATION_PARTS 30 /* Of the recording, so that one incident does not take all marks. */

static double height_of(const struct stretch *stretch)
{
	return value_known(stretch->worst_stalled_cpus) ? stretch->worst_stalled_cpus.number : -1;
}

static size_t distance(size_t a, size_t b)
{
	return a > b ? a - b : b - a;
}

/* Of a plateau, the start counts. */
static bool is_summit(const struct stretch *stretches, size_t count, size_t index)
{
	const double height = height_of(&stretches[index]);

	return (index == 0 || height > height_of(&stretches[index - 1])) &&
	       (index + 1 == count || height >= height_of(&stretches[index + 1]));
}

static bool is_apart(const struct peaks *peaks, const struct stretch *stretch, size_t separation)
{
	for (size_t i = 0; i < peaks->count; i++)
		if (distance(peaks->list[i]->worst, stretch->worst) <= separation)
			return false;
	return true;
}

struct peaks peaks_find(const struct stretch *stretches, size_t count)
{
	const size_t samples = count ? stretches[count - 1].first + stretches[count - 1].count : 0;
	struct peaks peaks = { 0 };
	double least = MIN_STALLED_CPUS;

	while (peaks.count < PEAKS_MAX) {
		const struct stretch *best = NULL;

		for (size_t i = 0; i < count; i++)
			if (height_of(&stretches[i]) >= least &&
			    (!best || height_of(&stretches[i]) > height_of(best)) &&
			    is_summit(stretches, count, i) &&
			    is_apart(&peaks, &stretches[i], samples / SEPARATION_PARTS))
				best = &stretches[i];
		if (!best)
			break;
		peaks.list[peaks.count++] = best;
		least = fmax(least, MIN_SHARE_OF_WORST * height_of(best));
	}
	return peaks;
}

const struct stretch *peaks_next(const struct peaks *peaks, size_t sample, bool backwards)
{
	const struct stretch *nearest = NULL;

	for (size_t i = 0; i < peaks->count; i++) {
		const size_t worst = peaks->list[i]->worst;

		if ((backwards ? worst < sample : worst > sample) &&
		    (!nearest || distance(worst, sample) < distance(nearest->worst, sample)))
			nearest = peaks->list[i];
	}
	return nearest;
}
