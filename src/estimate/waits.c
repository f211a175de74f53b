/* Compares the size of each sample's data with the caches. Sequential sweeps are classified apart,
 * since the prefetcher may keep up with them. */
#include "waits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* If the cache sizes are unknown, the limits are set far enough apart for any server. */
#define DEFAULT_L2_BYTES (256 * KIB)
/* A guest is told the size of a whole socket's L3, but shares it with other guests. */
#define MAX_FAR_BYTES (32 * MIB)
#define MIN_FAR_BYTES (4 * MIB)

/* Real pointers nearly always lead to mapped memory, unless they end a list. */
#define MIN_LINK_SHARE 0.3
#define MIN_KNOWN_ADDRESSES 3

/* Threads may run the same code on unlike data, so one with this many samples of it is judged by
 * its own. */
#define MIN_THREAD_SAMPLES 32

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

/* The first-level TLB has 64 entries or a few more, and the stack and other data take some. The
 * second level has 1,536, or up to twice that in most CPUs. */
#define FIRST_TLB_PAGES 56
#define SECOND_TLB_PAGES 1536

/* Data up to `near_bytes` causes no waits, and data past `far_bytes` does. */
struct data_limits {
	double near_bytes, far_bytes;
	/* The first limit for private data. A worker's small set may be gone from every cache when
	 * it next runs, if those of all workers together are far too large. */
	double private_near_bytes;
};

struct sweep {
	bool sequential;
	double low, high; /* Bounds on the share of samples that wait, if the data is large. */
};

/* Counts of how the address moved from each sample to the next of its thread. */
struct address_moves {
	double count, up, down, slow;
	double leaps; /* Moves that are longer than the loop could have made. */
};

static struct address_moves count_moves(struct observation *const *run, size_t count)
{
	const struct observation *last = NULL;
	struct address_moves moves = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct observation *at = run[i];

		if (!observation_has_address(at))
			continue;
		if (last && last->sample.tid == at->sample.tid) {
			const bool up = at->address > last->address;
			const uint64_t bytes =
				up ? at->address - last->address : last->address - at->address;
			/* A light worker sleeps between most of its samples. */
			const double ran_ns = fmin((double)(at->time_ns - last->time_ns),
						   (double)(at->thread_ns - last->thread_ns));
			const double speed = (double)bytes / (ran_ns + 1);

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
static double pile_up(struct observation *const *run, size_t count, uint64_t stride_bytes)
{
	const size_t bin_count = (LINE_BYTES + stride_bytes - 1) / stride_bytes;
	double bins[LINE_BYTES] = { 0 };
	double total = 0, largest = 0;

	for (size_t i = 0; i < count; i++) {
		if (run[i]->evidence != EVIDENCE_EXACT)
			continue;
		total++;
		largest = fmax(largest, ++bins[run[i]->address % LINE_BYTES / stride_bytes]);
	}
	if (total < MIN_SWEEP_SAMPLES)
		return 0;
	return (largest - (total - largest) / (double)(bin_count - 1)) / total;
}

/* `run` holds the observations of one stream, ordered by thread and then by time. */
static struct sweep judge_sweep(struct observation *const *run, size_t count)
{
	const struct address_moves moves = count_moves(run, count);
	const bool one_way =
		moves.count >= MIN_SWEEP_SAMPLES && (moves.up >= ONE_WAY_SHARE * moves.count ||
						     moves.down >= ONE_WAY_SHARE * moves.count);
	uint64_t stride_bytes = 0;

	/* Lookahead observations have no stride, so it is taken from the first that has one. */
	for (size_t i = 0; i < count && !stride_bytes; i++)
		stride_bytes = run[i]->stride_bytes;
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
	const struct observation *a = *(struct observation *const *)left;
	const struct observation *b = *(struct observation *const *)right;

	if (a->stream != b->stream)
		return COMPARE(a->stream, b->stream);
	return a->sample.tid != b->sample.tid ? COMPARE(a->sample.tid, b->sample.tid)
					      : COMPARE(a->time_ns, b->time_ns);
}

/* Returns how many observations are of the first one's stream, and if asked of its thread too. */
static size_t run_length(struct observation *const *run, size_t count, bool one_thread)
{
	size_t length = 1;

	while (length < count && run[length]->stream == run[0]->stream &&
	       (!one_thread || run[length]->sample.tid == run[0]->sample.tid))
		length++;
	return length;
}

/* A load of plain data now and then yields a valid pointer by chance. Those are not links. */
static void drop_false_links(struct observation *const *run, size_t count)
{
	double links = 0, lost = 0;

	for (size_t i = 0; i < count; i++) {
		links += run[i]->evidence == EVIDENCE_SUCCESSOR;
		lost += run[i]->evidence == EVIDENCE_LOST;
	}
	if (links >= MIN_LINK_SHARE * (links + lost))
		return;
	for (size_t i = 0; i < count; i++)
		if (run[i]->evidence == EVIDENCE_SUCCESSOR)
			run[i]->evidence = EVIDENCE_LOST;
}

static bool is_sized(const struct observation *seen)
{
	return observation_has_address(seen) && !seen->unsized;
}

/* Returns the share of a stream's known addresses whose footprint exceeds `bytes`, or `fallback` if
 * too few are known. */
static double share_past(struct observation *const *run, size_t count, double bytes,
			 double fallback)
{
	double known = 0, past = 0;

	for (size_t i = 0; i < count; i++) {
		known += is_sized(run[i]);
		past += is_sized(run[i]) && run[i]->sample.footprint_bytes > bytes;
	}
	return known < MIN_KNOWN_ADDRESSES ? fallback : past / known;
}

/* Returns how large the observation's data can be. */
static double most_bytes(const struct observation *seen)
{
	if (observation_has_address(seen))
		return seen->sample.footprint_bytes;

	const double region =
		seen->region_end ? (double)(seen->region_end - seen->region_start) : INFINITY;

	return seen->shared ? region : fmin(seen->resident_bytes, region);
}

static void judge_run(struct observation *const *run, size_t count, struct data_limits limits)
{
	const struct sweep sweep = judge_sweep(run, count);
	const double far_share = share_past(run, count, limits.far_bytes, 0);
	const double near_bytes = run[0]->shared ? limits.near_bytes : limits.private_near_bytes;
	const double near_share = share_past(run, count, near_bytes, 1);

	for (size_t i = 0; i < count; i++) {
		struct judged_sample *sample = &run[i]->sample;
		const double bytes = most_bytes(run[i]);
		const bool sized = is_sized(run[i]);

		sample->low = bytes > limits.far_bytes && !run[i]->prefetch
				      ? (float)(sweep.low * (sized ? 1 : far_share))
				      : 0;
		sample->high =
			bytes > near_bytes ? (float)(sweep.high * (sized ? 1 : near_share)) : 0;
		sample->sequential = sweep.sequential;
		sample->sparse_pages = 0;
	}
}

static void judge_stream(struct observation *const *run, size_t count, struct data_limits limits)
{
	judge_run(run, count, limits);
	for (size_t i = 0, length; i < count; i += length) {
		length = run_length(&run[i], count - i, true);
		if (length >= MIN_THREAD_SAMPLES && length < count)
			judge_run(&run[i], length, limits);
	}

	/* Lines that fit any cache may still wait for the TLB. */
	const double pages = pages_if_sparse(run, count);

	for (size_t i = 0; pages >= FIRST_TLB_PAGES && i < count; i++) {
		if (run[i]->sample.sequential)
			continue;
		run[i]->sample.sparse_pages = (float)pages;
		run[i]->sample.high = 1;
		if (pages >= 2 * SECOND_TLB_PAGES && !run[i]->prefetch)
			run[i]->sample.low = 1;
	}
}

/* Returns whether most of a stream's samples may have waited, and not just for the first TLB. */
static bool may_wait(struct observation *const *run, size_t count)
{
	double high = 0;

	for (size_t i = 0; i < count; i++)
		if (run[i]->sample.sparse_pages == 0 ||
		    run[i]->sample.sparse_pages >= SECOND_TLB_PAGES)
			high += run[i]->sample.high;
	return 2 * high > (double)count;
}

/* A walk over thousands of pages may be spread over several instructions, none of which has enough
 * samples alone. This overwrites `accesses`, which are in the order of their streams. */
static void find_sparse_waits(struct observation **accesses, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0, length; i < count; i += length) {
		length = run_length(&accesses[i], count - i, false);
		if (!may_wait(&accesses[i], length))
			continue;
		memmove(&accesses[kept], &accesses[i], length * ELEMENT_SIZE(accesses));
		kept += length;
	}

	const double pages = pages_if_sparse(accesses, kept);

	for (size_t i = 0; pages >= SECOND_TLB_PAGES && i < kept; i++)
		if (!accesses[i]->sample.sequential)
			accesses[i]->sample.sparse_pages = (float)pages;
}

void waits_judge(const struct observations *observations, const struct machine *machine)
{
	const double l2_bytes = machine->l2_bytes ? (double)machine->l2_bytes : DEFAULT_L2_BYTES;
	const double share = machine->llc_bytes ? (double)machine->llc_bytes / 4 : MAX_FAR_BYTES;
	const double far_bytes =
		fmax(fmin(share, MAX_FAR_BYTES), fmax(4 * l2_bytes, MIN_FAR_BYTES));
	struct observation **accesses = xcalloc(observations->count + 1, ELEMENT_SIZE(accesses));
	size_t count = 0;

	for (size_t i = 0; i < observations->count; i++)
		if (observations->list[i].evidence != EVIDENCE_NONE)
			accesses[count++] = &observations->list[i];
	ARRAY_SORT(accesses, count, compare_streams);
	for (size_t i = 0, length; i < count; i += length) {
		length = run_length(&accesses[i], count - i, false);
		drop_false_links(&accesses[i], length);
	}

	const size_t workers = footprint_measure(accesses, count, l2_bytes);
	const struct data_limits limits = {
		.near_bytes = 2 * l2_bytes,
		.far_bytes = far_bytes,
		.private_near_bytes = fmin(2 * l2_bytes, 4 * far_bytes / (double)workers),
	};

	for (size_t i = 0, length; i < count; i += length) {
		length = run_length(&accesses[i], count - i, false);
		judge_stream(&accesses[i], length, limits);
	}
	find_sparse_waits(accesses, count);
	free(accesses);
}
