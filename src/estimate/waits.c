/* Estimates how much data the sampled addresses represent, and compares that with the caches.
 * Sequential sweeps are classified apart, since the prefetcher may keep up with them. */
#include "waits.h"

#include <math.h>

/* If the cache sizes are unknown, the limits are set far enough apart for any server. */
#define DEFAULT_L2_BYTES (256 * KIB)
/* A guest is told the size of a whole socket's L3, but shares it with other guests. */
#define MAX_FAR_BYTES (32 * MIB)
#define MIN_FAR_BYTES (4 * MIB)

/* Real pointers nearly always lead to mapped memory, unless they end a list. */
#define MIN_LINK_SHARE 0.3
#define MIN_KNOWN_ADDRESSES 3

/* The density of samples at an address is measured over this many gaps on either side. */
#define NEIGHBOURS 4

/* A stream is a sweep if this share of its moves go in one direction. */
#define MIN_SWEEP_SAMPLES 8
#define ONE_WAY_SHARE 0.85
/* Any prefetcher keeps up with a sweep that is slower than this. */
#define SLOW_BYTES_PER_NS 1.0
/* A loop whose samples pile up this much at one offset may wait at the other offsets too. */
#define UNEVEN_SHARE 0.15
#define PREFETCHED_STRIDE_BYTES 512
/* No core runs a loop faster than this. */
#define MAX_ITERATIONS_PER_NS 5.0

/* Data up to `near_bytes` causes no waits, and data past `far_bytes` does. */
struct data_limits {
	double near_bytes, far_bytes, resident_bytes;
};

/* Observations without an address go last. */
static int compare_addresses(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;

	if (observation_has_address(a) != observation_has_address(b))
		return observation_has_address(a) ? -1 : 1;
	return COMPARE(a->address, b->address);
}

static int compare_owned(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;

	return COMPARE(a->owned_bytes, b->owned_bytes);
}

static bool shares_line(const struct observation *run, size_t count, size_t at)
{
	const uint64_t line = run[at].address / LINE_BYTES;

	return (at > 0 && run[at - 1].address / LINE_BYTES == line) ||
	       (at + 1 < count && run[at + 1].address / LINE_BYTES == line);
}

/* Estimates the mean gap around `run[at]` from the median. Gaps between random points are
 * exponentially distributed, so their median is ln 2 times their mean. */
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

/* Sets `footprint_bytes` wherever there is an address. Returns the size of the data in use. */
static double measure_footprint(struct observation *all, size_t count, double resident_bytes)
{
	double sum = 0;

	ARRAY_SORT(all, count, compare_addresses);
	while (count > 0 && !observation_has_address(&all[count - 1]))
		count--;
	for (size_t first = 0, length; first < count; first += length) {
		struct observation *run = &all[first];

		for (length = 1; first + length < count && run[length].region == run->region;)
			length++;
		for (size_t i = 0; i < length; i++)
			if (!shares_line(run, length, i))
				run[i].owned_bytes =
					fmin(typical_gap(run, length, i),
					     (double)run->region_bytes / (double)length);
	}
	/* Data that is used more densely claims the cache first. */
	ARRAY_SORT(all, count, compare_owned);
	for (size_t i = 0, summed = 0; i < count; i++) {
		while (summed < count && all[summed].owned_bytes <= 2 * all[i].owned_bytes)
			sum += all[summed++].owned_bytes;
		all[i].footprint_bytes = fmin(sum, resident_bytes);
	}
	return fmin(sum, resident_bytes);
}

struct sweep {
	bool sequential;
	double low, high; /* Bounds on the share of samples that wait, if the data is large. */
};

/* Counts of how the address moved from each sample to the next of its thread. */
struct address_moves {
	double count, up, down, slow;
	double leaps; /* Moves that are longer than the loop could have made. */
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
 * at one offset in the line if it waits, and are spread evenly if it computes. Returns the share of
 * the samples that are in the pile. */
static double pile_up(const struct observation *run, size_t count, uint64_t stride_bytes)
{
	const size_t bin_count = (LINE_BYTES + stride_bytes - 1) / stride_bytes;
	double bins[LINE_BYTES] = { 0 };
	double total = 0, largest = 0;

	for (size_t i = 0; i < count; i++) {
		if (run[i].evidence != EVIDENCE_EXACT)
			continue;
		total++;
		largest = fmax(largest, ++bins[run[i].address % LINE_BYTES / stride_bytes]);
	}
	if (total < MIN_SWEEP_SAMPLES)
		return 0;
	return (largest - (total - largest) / (double)(bin_count - 1)) / total;
}

/* `run` holds the observations of one stream, ordered by thread and then by time. */
static struct sweep judge_sweep(const struct observation *run, size_t count)
{
	const struct address_moves moves = count_moves(run, count);
	const bool one_way =
		moves.count >= MIN_SWEEP_SAMPLES && (moves.up >= ONE_WAY_SHARE * moves.count ||
						     moves.down >= ONE_WAY_SHARE * moves.count);
	uint64_t stride_bytes = 0;

	/* Lookahead observations have no stride, so it is taken from the first that has one. */
	for (size_t i = 0; i < count && !stride_bytes; i++)
		stride_bytes = run[i].stride_bytes;
	if (one_way && moves.slow > moves.count / 2)
		return (struct sweep){ true, 0, 0 };
	if (!stride_bytes)
		return (struct sweep){ one_way, 1, 1 };
	if (stride_bytes > LINE_BYTES / 2)
		return (struct sweep){ one_way || stride_bytes <= PREFETCHED_STRIDE_BYTES, 1, 1 };

	const double share = pile_up(run, count, stride_bytes);
	/* Short runs from scattered starts wait at any offset. */
	const bool leaping = !one_way && moves.leaps > moves.count / 2;

	return (struct sweep){ true, share, leaping || share >= UNEVEN_SHARE ? 1 : share };
}

static int compare_streams(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;

	if (a->stream != b->stream)
		return COMPARE(a->stream, b->stream);
	return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->time_ns, b->time_ns);
}

static size_t stream_length(const struct observation *first, const struct observation *end)
{
	const struct observation *at = first;

	while (at < end && at->stream == first->stream)
		at++;
	return at - first;
}

/* A load of plain data now and then yields a valid pointer by chance. Those are not links. */
static void drop_false_links(struct observation *run, size_t count)
{
	double links = 0, lost = 0;

	for (size_t i = 0; i < count; i++) {
		links += run[i].evidence == EVIDENCE_SUCCESSOR;
		lost += run[i].evidence == EVIDENCE_LOST;
	}
	if (links >= MIN_LINK_SHARE * (links + lost))
		return;
	for (size_t i = 0; i < count; i++)
		if (run[i].evidence == EVIDENCE_SUCCESSOR)
			run[i].evidence = EVIDENCE_LOST;
}

/* Returns the share of a stream's known addresses whose footprint exceeds `bytes`, or `fallback` if
 * too few are known. */
static double share_past(const struct observation *run, size_t count, double bytes, double fallback)
{
	double known = 0, past = 0;

	for (size_t i = 0; i < count; i++) {
		known += observation_has_address(&run[i]);
		past += run[i].footprint_bytes > bytes;
	}
	return known < MIN_KNOWN_ADDRESSES ? fallback : past / known;
}

static void add_stream(struct memory_waits *waits, struct observation *run, size_t count,
		       struct data_limits limits)
{
	const struct sweep sweep = judge_sweep(run, count);
	const double far_share = share_past(run, count, limits.far_bytes, 0);
	const double near_share = share_past(run, count, limits.near_bytes, 1);

	for (struct observation *at = run; at < run + count; at++) {
		double low = 0, high = 0;

		if (at->evidence == EVIDENCE_LOST) {
			const double region =
				at->region_bytes ? (double)at->region_bytes : INFINITY;
			const double most_bytes = fmin(limits.resident_bytes, region);

			low = most_bytes > limits.far_bytes ? far_share : 0;
			high = most_bytes > limits.near_bytes ? near_share : 0;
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

struct memory_waits waits_judge(struct observation *observations, size_t count,
				const struct machine *machine, double resident_bytes)
{
	const double l2_bytes = machine->l2_bytes ? (double)machine->l2_bytes : DEFAULT_L2_BYTES;
	const double share = machine->llc_bytes ? (double)machine->llc_bytes / 4 : MAX_FAR_BYTES;
	const struct data_limits limits = {
		.near_bytes = 2 * l2_bytes,
		.far_bytes = fmax(fmin(share, MAX_FAR_BYTES), fmax(4 * l2_bytes, MIN_FAR_BYTES)),
		.resident_bytes = resident_bytes,
	};
	struct memory_waits waits = { 0 };

	ARRAY_SORT(observations, count, compare_streams);
	for (size_t i = 0, length; i < count; i += length) {
		length = stream_length(&observations[i], observations + count);
		drop_false_links(&observations[i], length);
	}
	waits.data_bytes = measure_footprint(observations, count, resident_bytes);
	ARRAY_SORT(observations, count, compare_streams);
	for (size_t i = 0, length; i < count; i += length) {
		length = stream_length(&observations[i], observations + count);
		add_stream(&waits, &observations[i], length, limits);
	}
	return waits;
}
