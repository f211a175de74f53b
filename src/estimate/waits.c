/* Compares the footprint of each observation with the caches, stream by stream. */
#include "waits.h"

#include <math.h>
#include <stdlib.h>

#include "stalltop/base/memory.h"

/* Without cache sizes, the range between the limits is made wide enough for any server. */
#define DEFAULT_L2_BYTES (256 * KIB)
/* A guest is told the size of a whole socket's L3, but shares it with other guests. */
#define MAX_FAR_BYTES (32 * MIB)
#define MIN_FAR_BYTES (4 * MIB)

/* Links nearly always lead to mapped memory, or to nothing at the end of a list. */
#define MIN_LINK_SHARE 0.3
#define MIN_KNOWN_ADDRESSES 3

struct cache_limits cache_limits_of(const struct machine *machine)
{
	const double l2_bytes = machine->l2_bytes ? (double)machine->l2_bytes : DEFAULT_L2_BYTES;
	const double share = machine->llc_bytes ? (double)machine->llc_bytes / 4 : MAX_FAR_BYTES;

	return (struct cache_limits){
		.near_bytes = 2 * l2_bytes,
		.far_bytes = fmax(fmin(share, MAX_FAR_BYTES), fmax(4 * l2_bytes, MIN_FAR_BYTES)),
	};
}

/* This many gaps on either side of an address tell how dense the samples are there. */
#define NEIGHBOURS 4

static int compare_addresses(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	return ORDER(a->address, b->address);
}

static int compare_owned(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	return ORDER(a->owned_bytes, b->owned_bytes);
}

static bool shares_line(const struct observation *run, size_t count, size_t at)
{
	const uint64_t line = run[at].address / LINE_BYTES;

	return (at > 0 && run[at - 1].address / LINE_BYTES == line) ||
	       (at + 1 < count && run[at + 1].address / LINE_BYTES == line);
}

/* Gaps between random points are exponential, so their median is ln 2 times their mean. */
static double typical_gap(const struct observation *run, size_t count, size_t at)
{
	uint64_t gaps[2 * NEIGHBOURS];
	size_t found = 0;

	for (size_t i = at > NEIGHBOURS ? at - NEIGHBOURS : 0; i < at + NEIGHBOURS && i + 1 < count;
	     i++) {
		const uint64_t gap = run[i + 1].address - run[i].address;

		if (gap < LINE_BYTES)
			continue;

		size_t place = found++;

		for (; place > 0 && gaps[place - 1] > gap; place--)
			gaps[place] = gaps[place - 1];
		gaps[place] = gap;
	}
	if (!found)
		return LINE_BYTES;

	const uint64_t middle_two = gaps[(found - 1) / 2] + gaps[found / 2];

	return (double)middle_two / 2 / M_LN2;
}

/* Gives each address the bytes that it stands for. `run` is one region, sorted by address. */
static void assign_bytes(struct observation *run, size_t count)
{
	const double most = (double)run->region_bytes / (double)count;

	for (size_t i = 0; i < count; i++)
		run[i].owned_bytes =
			shares_line(run, count, i) ? 0 : fmin(typical_gap(run, count, i), most);
}

/* Data that is used more densely claims the cache first. */
static double accumulate(struct observation *observations, size_t count, double resident_bytes)
{
	double sum = 0;
	size_t summed = 0;

	qsort(observations, count, sizeof(*observations), compare_owned);
	for (size_t i = 0; i < count; i++) {
		while (summed < count &&
		       observations[summed].owned_bytes <= 2 * observations[i].owned_bytes)
			sum += observations[summed++].owned_bytes;
		observations[i].footprint_bytes = fmin(sum, resident_bytes);
	}
	return fmin(sum, resident_bytes);
}

static size_t bring_addresses_first(struct observation *observations, size_t count)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++) {
		const struct observation observation = observations[i];

		if (observation_has_address(&observation)) {
			observations[i] = observations[found];
			observations[found++] = observation;
		}
	}
	return found;
}

/* Sets `footprint_bytes` wherever there is an address, and reorders the observations. Returns the
 * size of the data in use. No result exceeds `resident_bytes`. */
static double measure_footprint(struct observation *observations, size_t count,
				double resident_bytes)
{
	count = bring_addresses_first(observations, count);
	qsort(observations, count, sizeof(*observations), compare_addresses);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && observations[end].region == observations[first].region)
			end++;
		assign_bytes(&observations[first], end - first);
	}
	return accumulate(observations, count, resident_bytes);
}

#define MIN_SAMPLES 8
#define ONE_WAY_SHARE 0.85
/* Any prefetcher keeps up with this. */
#define SLOW_BYTES_PER_NS 1.0
/* A loop whose samples pile up this much does wait, and may wait at the other offsets too. */
#define UNEVEN_SHARE 0.15
#define PREFETCHED_STRIDE_BYTES 512
/* No core runs a loop faster. */
#define MAX_ITERATIONS_PER_NS 5.0

struct sweep {
	bool sequential;
	double low, high; /* The part of the samples that were waiting, if the data is large. */
};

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

/* `run` is the observations of one stream, ordered by thread and then by time. */
static struct sweep judge_sweep(const struct observation *run, size_t count)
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

static int compare_streams(const void *left, const void *right)
{
	const struct observation *a = left;
	const struct observation *b = right;

	if (a->stream != b->stream)
		return ORDER(a->stream, b->stream);
	return a->tid != b->tid ? ORDER(a->tid, b->tid) : ORDER(a->time_ns, b->time_ns);
}

static size_t stream_length(const struct observation *first, const struct observation *end)
{
	const struct observation *at = first;

	while (at < end && at->stream == first->stream)
		at++;
	return at - first;
}

static double count_of(const struct observation *run, size_t count, enum evidence evidence)
{
	double found = 0;

	for (size_t i = 0; i < count; i++)
		found += run[i].evidence == evidence;
	return found;
}

/* A load of plain data yields a valid pointer now and then by chance, which makes it no link. */
static void drop_false_links(struct observation *run, size_t count)
{
	const double links = count_of(run, count, EVIDENCE_SUCCESSOR);

	if (links >= MIN_LINK_SHARE * (links + count_of(run, count, EVIDENCE_LOST)))
		return;
	for (size_t i = 0; i < count; i++)
		if (run[i].evidence == EVIDENCE_SUCCESSOR)
			run[i].evidence = EVIDENCE_LOST;
}

/* The shares of the known addresses of a stream that are past each of the cache limits. */
struct stream_shares {
	double known, far, beyond_near;
};

static struct stream_shares shares_of(const struct observation *run, size_t count,
				      struct cache_limits limits)
{
	struct stream_shares shares = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (!observation_has_address(&run[i]))
			continue;
		shares.known++;
		shares.far += run[i].footprint_bytes > limits.far_bytes;
		shares.beyond_near += run[i].footprint_bytes > limits.near_bytes;
	}
	if (shares.known < MIN_KNOWN_ADDRESSES)
		return (struct stream_shares){ .beyond_near = 1 };
	shares.far /= shares.known;
	shares.beyond_near /= shares.known;
	return shares;
}

static void add_stream(struct waits *waits, struct observation *run, size_t count,
		       struct cache_limits limits, double resident_bytes)
{
	const struct sweep sweep = judge_sweep(run, count);
	const struct stream_shares shares = shares_of(run, count, limits);

	for (struct observation *at = run; at < run + count; at++) {
		double low = 0;
		double high = 0;

		if (at->evidence == EVIDENCE_LOST) {
			const double most_bytes =
				fmin(resident_bytes,
				     at->region_bytes ? (double)at->region_bytes : INFINITY);

			low = most_bytes > limits.far_bytes ? shares.far : 0;
			high = most_bytes > limits.near_bytes ? shares.beyond_near : 0;
		} else if (at->evidence != EVIDENCE_LOOKAHEAD) {
			low = at->footprint_bytes > limits.far_bytes;
			high = at->footprint_bytes > limits.near_bytes;
		}
		at->waiting = low * sweep.low;
		waits->low += at->waiting;
		waits->high += high * sweep.high;
		waits->scattered += sweep.sequential ? 0 : at->waiting;
	}
}

struct waits waits_judge(struct observation *observations, size_t count, struct cache_limits limits,
			 double resident_bytes)
{
	struct waits waits = { 0 };
	size_t length;

	if (!count)
		return waits;
	qsort(observations, count, sizeof(*observations), compare_streams);
	for (size_t i = 0; i < count; i += length) {
		length = stream_length(&observations[i], observations + count);
		drop_false_links(&observations[i], length);
	}
	waits.data_bytes = measure_footprint(observations, count, resident_bytes);
	qsort(observations, count, sizeof(*observations), compare_streams);
	for (size_t i = 0; i < count; i += length) {
		length = stream_length(&observations[i], observations + count);
		add_stream(&waits, &observations[i], length, limits, resident_bytes);
	}
	return waits;
}
