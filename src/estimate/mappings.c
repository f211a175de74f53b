#include "mappings.h"

#include <stdbool.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"

#define MAX_MAPPINGS 131072
#define MIN_PAUSE_NS (500 * NS_PER_MS)
/* The pause after a reading, in multiples of its cost. */
#define PAUSE_PER_COST 1000
/* Most numbers that are not addresses fall outside these, and are no reason to read again. */
#define LOWEST_ADDRESS 0x10000
#define HIGHEST_ADDRESS (UINT64_C(1) << 56)

/* "start-end rwxp offset major:minor inode path". False unless it is readable. */
static bool parse(char *line, struct mapping *mapping)
{
	char *at;

	*mapping = (struct mapping){ .start = strtoull(line, &at, 16) };
	if (*at != '-')
		return false;
	mapping->end = strtoull(at + 1, &at, 16);
	if (strnlen(at, 6) < 6 || at[1] != 'r')
		return false;
	if (at[3] == 'x') {
		mapping->offset = strtoull(at + 5, &at, 16);
		at = *at ? strchr(at + 1, ' ') : NULL;
		mapping->inode = at ? strtoull(at, NULL, 10) : 0;
	}
	return true;
}

static void append(struct mappings *mappings, const struct mapping *mapping)
{
	struct mapping *last = mappings->count ? &mappings->list[mappings->count - 1] : NULL;

	/* A list that changes while it is read can repeat itself. */
	if (last && mapping->start < last->end)
		return;
	if (last && last->end == mapping->start && !last->inode && !mapping->inode)
		last->end = mapping->end;
	else
		*ARRAY_PUSH(mappings->list, mappings->count) = *mapping;
}

static void read_list(struct mappings *mappings)
{
	char *path = xasprintf("/proc/%d/maps", mappings->pid);
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	free(path);
	if (!file)
		return;
	/* exit() takes the lock of every stream, and would wait for a read that is stuck. */
	__fsetlocking(file, FSETLOCKING_BYCALLER);
	/* The list of a process that has exited is empty, and the old one is of more use. */
	for (bool first = true; getline(&line, &size, file) > 0; first = false) {
		struct mapping mapping;

		if (first)
			mappings_release(mappings);
		if (mappings->count == MAX_MAPPINGS)
			break;
		if (parse(line, &mapping))
			append(mappings, &mapping);
	}
	free(line);
	fclose(file);
}

static int compare_address(const void *key, const void *element)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct mapping *mapping = element;

	return (address >= mapping->end) - (address < mapping->start);
}

static const struct mapping *search(const struct mappings *mappings, uint64_t address)
{
	if (!mappings->count)
		return NULL;
	return bsearch(&address, mappings->list, mappings->count, sizeof(*mappings->list),
		       compare_address);
}

const struct mapping *mappings_find(struct mappings *mappings, uint64_t address)
{
	const struct mapping *found = search(mappings, address);

	if (found || address < LOWEST_ADDRESS || address > HIGHEST_ADDRESS ||
	    clock_now_ns() < mappings->next_read_ns)
		return found;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	read_list(mappings);
	mappings->next_read_ns =
		clock_now_ns() + MIN_PAUSE_NS +
		PAUSE_PER_COST * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
	return search(mappings, address);
}

void mappings_release(struct mappings *mappings)
{
	free(mappings->list);
	mappings->list = NULL;
	mappings->count = 0;
}
