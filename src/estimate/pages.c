/* Finds accesses that use few lines in each of many pages. Those miss the TLB long before their
 * lines would fill a cache.
 *
 * Most pages have one sample at most. But if a page is sampled again, the chance that it is on the
 * same line is one over the number of its lines that are in use. */
#include <stdlib.h>

#include "waits.h"

#define PAGE_BYTES (4 * KIB)

/* An object or two in each page. */
#define MAX_LINES_PER_PAGE 4.0

/* Two samples of dense data meet on a line in one of 64 pages, so once may be chance. */
#define MIN_SAME_LINE_PAGES 2.0

/* Threads that each have a few pages of their own need few TLB entries, however many they are.
 * They show by often staying on one page from a sample to the next. */
#define MIN_MOVES 16
#define MAX_STAYING_SHARE (1.0 / 16)

struct sampled_page {
	size_t samples;
	size_t same_line_pairs;
};

static int compare_times(const void *left, const void *right)
{
	const struct observation *a = *(struct observation *const *)left;
	const struct observation *b = *(struct observation *const *)right;

	return a->sample.tid != b->sample.tid ? COMPARE(a->sample.tid, b->sample.tid)
					      : COMPARE(a->time_ns, b->time_ns);
}

static int compare_places(const void *left, const void *right)
{
	const struct observation *a = *(struct observation *const *)left;
	const struct observation *b = *(struct observation *const *)right;

	return a->space != b->space ? COMPARE(a->space, b->space) : COMPARE(a->address, b->address);
}

static int compare_samples(const void *left, const void *right)
{
	const struct sampled_page *a = left, *b = right;

	return COMPARE(a->samples, b->samples);
}

static bool share_block(const struct observation *a, const struct observation *b, uint64_t bytes)
{
	return a->space == b->space && a->address / bytes == b->address / bytes;
}

/* Keeps one sample of each visit to a page. Returns their number, or 0 if threads move too little.
 */
static size_t keep_visits(struct observation **list, size_t count)
{
	const struct observation *last = NULL;
	size_t kept = 0, moves = 0, stays = 0;

	ARRAY_SORT(list, count, compare_times);
	for (size_t i = 0; i < count; i++) {
		const bool same_thread = last && last->sample.tid == list[i]->sample.tid;
		const bool staying = same_thread && share_block(last, list[i], PAGE_BYTES);

		/* One sample can yield two addresses. */
		if (same_thread && last->time_ns == list[i]->time_ns)
			continue;
		moves += same_thread;
		stays += staying;
		last = list[i];
		if (!staying)
			list[kept++] = list[i];
	}
	return moves >= MIN_MOVES && (double)stays <= MAX_STAYING_SHARE * (double)moves ? kept : 0;
}

/* Fills `pages`, which starts zeroed, and returns their number. */
static size_t group_by_page(struct observation **list, size_t count, struct sampled_page *pages)
{
	size_t found = 0, on_line = 0;

	ARRAY_SORT(list, count, compare_places);
	for (size_t i = 0; i < count; i++) {
		found += i == 0 || !share_block(list[i - 1], list[i], PAGE_BYTES);
		on_line = i > 0 && share_block(list[i - 1], list[i], LINE_BYTES) ? on_line + 1 : 0;
		pages[found - 1].samples++;
		pages[found - 1].same_line_pairs += on_line;
	}
	return found;
}

/* A few hot objects say nothing about the rest. So pages count only up to twice as many samples as
 * the median sample's page has. `pages` are in order of their samples. */
static bool have_few_lines(const struct sampled_page *pages, size_t count, size_t samples)
{
	size_t median = 0;
	double revisited = 0, same_line = 0;

	for (size_t below = pages[0].samples; 2 * below < samples; below += pages[median].samples)
		median++;

	const size_t most = 2 * pages[median].samples;

	for (size_t i = 0; i < count && pages[i].samples <= most + 2; i++) {
		const size_t pairs = pages[i].samples * (pages[i].samples - 1) / 2;
		/* For each hot object just past the limit, about two more fell within it. */
		const double weight = pages[i].samples <= most ? 1 : -2;

		if (pairs == 0)
			continue;
		revisited += weight > 0;
		same_line += weight * (double)pages[i].same_line_pairs / (double)pairs;
	}
	return same_line >= MIN_SAME_LINE_PAGES && same_line * MAX_LINES_PER_PAGE >= revisited;
}

/* Chao's estimator adds the pages that no sample hit, from those that one or two did. */
static double pages_in_use(const struct sampled_page *pages, size_t count)
{
	double once = 0, twice = 0;

	for (size_t i = 0; i < count; i++) {
		once += pages[i].samples == 1;
		twice += pages[i].samples == 2;
	}
	return (double)count + once * (once - 1) / (2 * (twice + 1));
}

double pages_if_sparse(struct observation *const *observations, size_t count)
{
	if (count <= MIN_MOVES)
		return 0;

	struct observation **list = xcalloc(count, ELEMENT_SIZE(list));
	struct sampled_page *pages = xcalloc(count, sizeof(*pages));
	size_t samples = 0;

	for (size_t i = 0; i < count; i++)
		if (observation_has_address(observations[i]) && !observations[i]->sample.sequential)
			list[samples++] = observations[i];
	samples = keep_visits(list, samples);

	const size_t page_count = group_by_page(list, samples, pages);

	ARRAY_SORT(pages, page_count, compare_samples);

	const double result =
		have_few_lines(pages, page_count, samples) ? pages_in_use(pages, page_count) : 0;

	free(pages);
	free(list);
	return result;
}
