/* Compares the footprint of each observation with the caches, stream by stream. */
#include "waits.h"

#include <math.h>
#include <stdlib.h>

#include "footprint.h"
#include "stalltop/base/memory.h"
#include "sweep.h"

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
	const struct sweep sweep = sweep_judge(run, count);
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
	waits.data_bytes = footprint_measure(observations, count, resident_bytes);
	qsort(observations, count, sizeof(*observations), compare_streams);
	for (size_t i = 0; i < count; i += length) {
		length = stream_length(&observations[i], observations + count);
		add_stream(&waits, &observations[i], length, limits, resident_bytes);
	}
	return waits;
}
