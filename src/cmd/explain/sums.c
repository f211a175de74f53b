/* Adds up the lines of `perf stat` by event, and then over cgroups. */
#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"
#include "stalltop/model/demand.h"

#define MAX_SERIES 262144 /* Events, times CPUs or threads. */

/* perf can count an event more than once, and each mention needs its own sum. So the index has two
 * kinds of entries. One, for an event on a CPU or thread, counts its mentions in the interval. The
 * other, for the nth mention of an event, leads to the sum. */
struct sum_index_entry {
	const char *key;
	double time;
	size_t mentions;
	size_t sum; /* Its position, or 0 if there is none yet. */
};

static int compare_entries(const void *a, const void *b)
{
	return strcmp(((const struct sum_index_entry *)a)->key,
		      ((const struct sum_index_entry *)b)->key);
}

/* Returns the entry for `key`, which is added if it is new. Frees `key`. */
static struct sum_index_entry *entry_for(struct perf_sums *sums, char *key)
{
	struct sum_index_entry **found =
		tfind(&(struct sum_index_entry){ .key = key }, &sums->index, compare_entries);
	struct sum_index_entry *entry = found ? *found : arena_alloc(&sums->arena, sizeof(*entry));

	if (!found) {
		entry->key = arena_strdup(&sums->arena, key);
		or_abort(tsearch(entry, &sums->index, compare_entries));
		sums->index_count++;
	}
	free(key);
	return entry;
}

static struct perf_sum *sum_for(struct perf_sums *sums, const struct perf_line *line)
{
	struct sum_index_entry *series =
		entry_for(sums, xasprintf("@%s\n%s\n%s", line->place, line->event, line->cgroup));

	series->mentions = series->time == line->time ? series->mentions + 1 : 1;
	series->time = line->time;

	struct sum_index_entry *mention = entry_for(
		sums, xasprintf("%zu\n%s\n%s", series->mentions, line->event, line->cgroup));

	if (mention->sum == 0) {
		mention->sum = sums->count + 1;
		*ARRAY_PUSH(sums->list, sums->count) = (struct perf_sum){
			.position = mention->sum,
			.event = arena_strdup(&sums->arena, line->event),
			.unit = arena_strdup(&sums->arena, line->unit),
			.cgroup = arena_strdup(&sums->arena, line->cgroup),
			.absence = QUALITY_UNSUPPORTED,
		};
	}
	return &sums->list[mention->sum - 1];
}

/* With -x and -j, perf truncates the share to a whole percentage. The running times are exact. */
static double exact_share(const struct perf_sums *sums, const struct perf_line *line)
{
	const double share = sums->clock_ns > 0 ? line->running_ns / sums->clock_ns : 0;

	return line->share < 1 && fabs(floor(100 * share) - 100 * line->share) < 1e-6 && share > 0
		       ? share
		       : line->share;
}

static void add_line(struct perf_sum *sum, const struct perf_line *line, double share)
{
	if (value_known(line->count)) {
		sum->scaled += line->count.number;
		sum->raw += line->count.number * share;
		sum->shares += share;
		sum->counted++;
	} else if (line->count.quality == QUALITY_NOT_SCHEDULED) {
		sum->absence = QUALITY_NOT_SCHEDULED;
		/* At a share of 100%, the task did not run, and nothing was missed. */
		sum->missed += line->share < 1;
	}
}

int perf_sums_add(struct perf_sums *sums, const struct perf_line *line, int number,
		  struct error *err)
{
	/* In a file with intervals, a line without a time is other text or their summary. */
	if (sums->time > 0 && line->time == 0)
		return 0;
	if (sums->time == 0 && line->time > 0)
		perf_sums_clear(sums);
	if (line->time < sums->time)
		return error_set(err, -EINVAL, "the time goes back; give one run at a time");
	if (line->time > sums->time) {
		sums->lines_before = sums->lines;
		sums->lines = 0;
		sums->time = line->time;
	}
	if (sums->count == 0)
		sums->first_line = number;
	sums->lines++;
	sums->by_thread |= line->of_thread;
	sums->by_cpu |= line->place[0] && !line->of_thread;
	if (line->cpus_utilized > 0 && !line->place[0] && !line->cgroup[0])
		sums->cpus_utilized = line->cpus_utilized;
	if (strncasecmp(line->event, "task-clock", strlen("task-clock")) == 0)
		sums->clock_ns = line->running_ns;
	add_line(sum_for(sums, line), line, exact_share(sums, line));
	if (sums->count > PERF_MAX_EVENTS)
		return error_set(err, -E2BIG, "more than %d events", PERF_MAX_EVENTS);
	if (sums->index_count > MAX_SERIES + sums->count)
		return error_set(err, -E2BIG, "more than %d counts in an interval", MAX_SERIES);
	return 0;
}

void perf_sums_clear(struct perf_sums *sums)
{
	tdestroy(sums->index, arena_leave);
	free(sums->list);
	arena_free(&sums->arena);
	*sums = (struct perf_sums){ 0 };
}

static bool is_below(const char *child, const char *parent)
{
	child += strspn(child, "/");
	parent += strspn(parent, "/");

	size_t length = strlen(parent);

	while (length > 0 && parent[length - 1] == '/')
		length--;
	if (length == 0)
		return *child != '\0';
	return strncmp(child, parent, length) == 0 && child[length] == '/' && child[length + 1];
}

/* Sorts each cgroup's sums together, followed by those of the cgroups inside it. */
static int compare_by_cgroup(const void *left, const void *right)
{
	const struct perf_sum *a = left, *b = right;
	int order = cgroup_compare_paths(a->cgroup + strspn(a->cgroup, "/"),
					 b->cgroup + strspn(b->cgroup, "/"));

	if (order == 0)
		order = strcmp(a->cgroup, b->cgroup);
	return order ? order : COMPARE(a->position, b->position);
}

/* The sums of one cgroup, in the order of the file. */
struct cgroup_sums {
	struct perf_sum *list;
	size_t count;
};

/* Returns the cgroups that are not inside another cgroup of the file. Reorders the sums. */
static struct cgroup_sums *list_outermost(struct perf_sums *sums, size_t *count)
{
	struct cgroup_sums *cgroups = arena_alloc(&sums->arena, sums->count * sizeof(*cgroups));
	const char *outer = NULL;

	ARRAY_SORT(sums->list, sums->count, compare_by_cgroup);
	for (struct perf_sum *sum = sums->list; sum < sums->list + sums->count; sum++) {
		if (outer && strcmp(sum->cgroup, outer) == 0) {
			cgroups[*count - 1].count++;
		} else if (*sum->cgroup && !(outer && is_below(sum->cgroup, outer))) {
			cgroups[(*count)++] = (struct cgroup_sums){ sum, 1 };
			outer = sum->cgroup;
		}
	}
	return cgroups;
}

/* Adds one cgroup to another. Returns false if they have different events. */
static bool merge(const struct cgroup_sums *into, const struct cgroup_sums *from)
{
	if (into->count != from->count)
		return false;
	for (size_t i = 0; i < into->count; i++)
		if (strcmp(into->list[i].event, from->list[i].event) != 0)
			return false;
	for (size_t i = 0; i < into->count; i++) {
		into->list[i].scaled += from->list[i].scaled;
		into->list[i].raw += from->list[i].raw;
		into->list[i].shares += from->list[i].shares;
		into->list[i].counted += from->list[i].counted;
		into->list[i].missed += from->list[i].missed;
	}
	return true;
}

/* Adds the outermost cgroups to the one of them that comes first in the file. Returns its path. */
static const char *merge_outermost(struct perf_sums *sums)
{
	size_t added = 0, count = 0;
	const struct cgroup_sums *outermost = list_outermost(sums, &count), *first = outermost;

	for (size_t i = 1; i < count; i++)
		if (outermost[i].list->position < first->list->position)
			first = &outermost[i];
	for (size_t i = 0; i < count; i++)
		added += &outermost[i] != first && merge(first, &outermost[i]);
	sums->cgroup_note = arena_printf(
		&sums->arena,
		"These are the counts of the cgroup %s%s. Cgroups inside are included once.%s",
		first->list->cgroup,
		added ? arena_printf(&sums->arena, " and %zu more", added) : "",
		added + 1 < count ? " Cgroups with other events are left out." : "");
	return first->list->cgroup;
}

void perf_sums_merge_cgroups(struct perf_sums *sums)
{
	size_t named = 0, kept = 0;

	for (size_t i = 0; i < sums->count; i++)
		named += sums->list[i].cgroup[0] != '\0';
	/* In the default layout, a stray word after an event looks like a cgroup. So cgroups count
	 * only if most lines have one. */
	sums->by_cgroup = 2 * named > sums->count;

	const char *cgroup = sums->by_cgroup ? merge_outermost(sums) : "";

	for (size_t i = 0; i < sums->count; i++)
		if (strcmp(sums->list[i].cgroup, cgroup) == 0)
			sums->list[kept++] = sums->list[i];
	sums->count = kept;
}
