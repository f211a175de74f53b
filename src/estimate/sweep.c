/* Judges a stream by the direction and speed of its addresses, and by their offsets in a line. */
#include "sweep.h"

#define MIN_SAMPLES 8
#define ONE_WAY_SHARE 0.85
/* Any prefetcher keeps up with this. */
#define SLOW_BYTES_PER_NS 1.0
/* A loop whose samples pile up this much does wait, and may wait at the other offsets too. */
#define UNEVEN_SHARE 0.15
#define PREFETCHED_STRIDE_BYTES 512
/* No core runs a loop faster. */
#define MAX_ITERATIONS_PER_NS 5.0

/* Counts of how the address moved from each sample to the next of its thread. */
struct address_moves {
	double count, up, down, slow;
	double leaps; /* Further than the loop can have gone. */
};

static struct address_moves count_moves(const struct observation *run, size_t count)
{
	const struct observation *last = NULL;
	struct address_moves moves = { 0 };

	for (const struct observation *at = run; at < run + count; at++) {
		if (!observation_has_address(at))
			continue;
		if (last && last->tid == at->tid) {
			const bool up = at->address > last->address;
			const uint64_t bytes =
				up ? at->address - last->address : last->address - at->address;
			const double speed =
				(double)bytes / (double)(at->time_ns - last->time_ns + 1);

			moves.count++;
			moves.up += up;
			moves.down += at->address < last->address;
			moves.slow += speed < SLOW_BYTES_PER_NS;
			moves.leaps += speed > MAX_ITERATIONS_PER_NS * (double)at->stride_bytes;
		}
		last = at;
	}
	return moves;
}

/* A loop that takes several steps over a cache line waits only on the first. So its samples pile up
 * at one offset in the line if it waits, and are spread evenly if it computes. */
static double pile_up(const struct observation *run, size_t count, uint64_t stride_bytes)
{
	const size_t bin_count = (LINE_BYTES + stride_bytes - 1) / stride_bytes;
	double bins[LINE_BYTES] = { 0 };
	double total = 0;
	double largest = 0;

	for (size_t i = 0; i < count; i++) {
		if (run[i].evidence != EVIDENCE_EXACT)
			continue;

		double *bin = &bins[run[i].address % LINE_BYTES / stride_bytes];

		total++;
		if (++*bin > largest)
			largest = *bin;
	}
	if (total < MIN_SAMPLES)
		return 0;
	return (largest - (total - largest) / (double)(bin_count - 1)) / total;
}

/* Lookahead observations have no stride, so the first that has one gives it. */
static uint64_t stride_of(const struct observation *run, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (run[i].stride_bytes)
			return run[i].stride_bytes;
	return 0;
}

struct sweep sweep_judge(const struct observation *run, size_t count)
{
	const struct address_moves moves = count_moves(run, count);
	const uint64_t stride_bytes = stride_of(run, count);
	const bool one_way =
		moves.count >= MIN_SAMPLES && (moves.up >= ONE_WAY_SHARE * moves.count ||
					       moves.down >= ONE_WAY_SHARE * moves.count);

	if (one_way && moves.slow > moves.count / 2)
		return (struct sweep){ true, 0, 0 };
	if (!stride_bytes || stride_bytes > LINE_BYTES / 2)
		return (struct sweep){
			one_way || (stride_bytes && stride_bytes <= PREFETCHED_STRIDE_BYTES), 1, 1
		};

	const double share = pile_up(run, count, stride_bytes);

	/* Short runs from scattered starts wait at any offset. */
	const bool leaping = !one_way && moves.leaps > moves.count / 2;

	return (struct sweep){ true, share, leaping || share >= UNEVEN_SHARE ? 1 : share };
}
