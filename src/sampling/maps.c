/* The table of a process's mappings, and the parser of /proc/PID/maps. */
#include "stalltop/sampling/maps.h"

#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "stalltop/base/clock.h"
#include "stalltop/base/memory.h"
#include "stalltop/proc/task.h"

#define MAX_MAPPINGS 131072

/* Reading the file holds a lock that the process needs for mmap(). So each read is followed by a
 * pause, plus a multiple of the CPU time that the read took. The pause doubles from the first to
 * the longest, because a new process maps most of its data at once. */
#define FIRST_PAUSE_NS (30 * NS_PER_MS)
#define LONGEST_PAUSE_NS (500 * NS_PER_MS)
#define PAUSE_PER_COST 1000

/* Values outside this range are seldom addresses, so they cause no new read. */
#define LOWEST_ADDRESS 0x10000
#define HIGHEST_ADDRESS (UINT64_C(1) << 56)

/* ASLR moves the executable and the area for mmap() as wholes, which reach no further than this. */
#define ASLR_AREA_BYTES (UINT64_C(1) << 40)

/* The spaces of private memory. That of shared memory is made from its inode. */
enum {
	SPACE_FIXED,
	SPACE_EXECUTABLE,
	SPACE_HEAP,
	SPACE_MMAP,
	SPACE_STACK,
	SPACE_SHARED
};

/* Returns the index of the first mapping that ends after `address`. */
static size_t first_after(const struct maps *maps, uint64_t address)
{
	size_t low = 0, high = maps->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (maps->list[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct mapping *first_overlap(const struct maps *maps, uint64_t start, uint64_t end)
{
	const size_t index = first_after(maps, start);

	return index < maps->count && maps->list[index].start < end ? &maps->list[index] : NULL;
}

static struct mapping *insert_at(struct maps *maps, size_t index, struct mapping mapping)
{
	const size_t later = maps->count - index;

	mapping.path = xstrdup(mapping.path);
	*ARRAY_PUSH(maps->list, maps->count) = mapping;
	memmove(&maps->list[index + 1], &maps->list[index], later * sizeof(mapping));
	maps->list[index] = mapping;
	maps->regions_stale = true;
	return &maps->list[index];
}

/* Makes `address` a boundary, and returns the index of the first mapping from there on. */
static size_t split_at(struct maps *maps, uint64_t address)
{
	const size_t index = first_after(maps, address);

	if (index == maps->count || maps->list[index].start >= address)
		return index;

	struct mapping upper = maps->list[index];

	upper.offset += address - upper.start;
	upper.start = maps->list[index].end = address;
	insert_at(maps, index + 1, upper);
	return index + 1;
}

static struct mapping *replace(struct maps *maps, const struct mapping *mapping)
{
	const size_t first = split_at(maps, mapping->start);
	const size_t last = split_at(maps, mapping->end);

	if (first == last)
		return insert_at(maps, first, *mapping);
	for (size_t i = first; i < last; i++)
		free(maps->list[i].path);
	memmove(&maps->list[first + 1], &maps->list[last], (maps->count - last) * sizeof(*mapping));
	maps->count -= last - first - 1;
	maps->list[first] = *mapping;
	maps->list[first].path = xstrdup(mapping->path);
	maps->regions_stale = true;
	return &maps->list[first];
}

void maps_add(struct maps *maps, const struct mapping *mapping)
{
	struct mapping *added = replace(maps, mapping);

	added->pinned = added->executable;
	added->user_data = NULL;
}

void maps_inherit(struct maps *maps, const struct maps *parent)
{
	for (size_t i = 0; i < parent->count; i++)
		if (parent->list[i].executable)
			maps_add(maps, &parent->list[i]);
}

void maps_free(struct maps *maps)
{
	for (size_t i = 0; i < maps->count; i++)
		free(maps->list[i].path);
	free(maps->list);
}

/* A line is "START-END rwxp OFFSET MAJOR:MINOR INODE  PATH". Returns false for one that is
 * malformed, or whose memory can be neither read nor run. */
static bool parse_line(char *line, struct mapping *mapping)
{
	const size_t permissions = strlen(" rwxp");
	char *at;

	line[strcspn(line, "\n")] = '\0';
	*mapping = (struct mapping){ .start = strtoull(line, &at, 16) };
	mapping->end = strtoull(at + (*at == '-'), &at, 16);
	if (strnlen(at, permissions) < permissions || (at[1] != 'r' && at[3] != 'x'))
		return false;
	mapping->executable = at[3] == 'x';
	mapping->shared = at[4] == 's';
	mapping->offset = strtoull(at + permissions, &at, 16);

	const unsigned major = (unsigned)strtoul(at, &at, 16);
	const unsigned minor = (unsigned)strtoul(at + (*at == ':'), &at, 16);

	mapping->device = makedev(major, minor);
	mapping->inode = strtoull(at, &at, 10);
	mapping->path = at + strspn(at, " ");
	return mapping->start < mapping->end;
}

static struct maps read_from_proc(pid_t pid)
{
	FILE *file = task_fopen(task_live_thread(pid), "maps");
	struct maps maps = { .pid = pid };
	struct mapping mapping;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return maps;
	/* exit() takes the lock of every stream, and would wait for a read that is stuck. */
	__fsetlocking(file, FSETLOCKING_BYCALLER);
	/* A list that changes while it is read can repeat itself. */
	while (maps.count < MAX_MAPPINGS && getline(&line, &size, file) > 0)
		if (parse_line(line, &mapping) &&
		    (maps.count == 0 || mapping.start >= maps.list[maps.count - 1].end))
			insert_at(&maps, maps.count, mapping);
	free(line);
	fclose(file);
	return maps;
}

/* /proc shows the present, while the samples may be from before an exec or a dlclose(). So pinned
 * code from a file stays until a side-band record replaces it. JIT code stays for one more read. */
static void keep_pinned(struct maps *fresh, const struct maps *old)
{
	for (size_t i = 0; i < old->count; i++) {
		const struct mapping *mapping = &old->list[i];

		if (mapping->pinned && (mapping_is_file_code(mapping) ||
					!first_overlap(fresh, mapping->start, mapping->end)))
			replace(fresh, mapping)->pinned = mapping_is_file_code(mapping);
	}
}

void maps_read_if_due(struct maps *maps)
{
	if (clock_now_ns() < maps->next_read_ns)
		return;

	const uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	struct maps fresh = read_from_proc(maps->pid);

	/* A process that has exited has an empty list, so the old one is kept. */
	if (fresh.count > 0) {
		keep_pinned(&fresh, maps);
		maps_free(maps);
		maps->list = fresh.list;
		maps->count = fresh.count;
		maps->regions_stale = true;
	}
	maps->pause_ns = MIN(MAX(2 * maps->pause_ns, FIRST_PAUSE_NS), LONGEST_PAUSE_NS);
	maps->next_read_ns = clock_now_ns() + maps->pause_ns +
			     PAUSE_PER_COST * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns);
}

static bool is_near(uint64_t address, uint64_t other)
{
	return other != 0 && address - other + ASLR_AREA_BYTES < 2 * ASLR_AREA_BYTES;
}

/* `first` starts the mapping's region. The kernel maps the executable below all other code, and the
 * dynamic linker above it. */
static void find_origin(struct mapping *mapping, const struct mapping *first, uint64_t lowest_code,
			uint64_t highest_code)
{
	mapping->space = SPACE_FIXED;
	mapping->origin = 0;
	if (mapping->shared) {
		mapping->space = SPACE_SHARED + (first->device << 40 ^ first->inode);
		mapping->origin = first->start - first->offset;
	} else if (strcmp(mapping->path, "[heap]") == 0) {
		mapping->space = SPACE_HEAP;
		mapping->origin = mapping->region_start;
	} else if (strcmp(mapping->path, "[stack]") == 0) {
		mapping->space = SPACE_STACK;
		mapping->origin = mapping->end - ASLR_AREA_BYTES;
	} else if (is_near(first->start, lowest_code)) {
		mapping->space = SPACE_EXECUTABLE;
		mapping->origin = lowest_code - ASLR_AREA_BYTES;
	} else if (is_near(first->start, highest_code)) {
		mapping->space = SPACE_MMAP;
		mapping->origin = highest_code - ASLR_AREA_BYTES;
	}
}

static bool continues(const struct mapping *mapping, const struct mapping *previous)
{
	return mapping->start == previous->end && mapping->shared == previous->shared &&
	       !mapping_is_file_code(mapping) && !mapping_is_file_code(previous);
}

static void find_regions(struct maps *maps)
{
	struct mapping *list = maps->list;
	uint64_t lowest_code = 0, highest_code = 0;

	for (size_t i = 0; i < maps->count; i++) {
		if (mapping_is_file_code(&list[i]))
			highest_code = list[i].start;
		lowest_code = lowest_code ? lowest_code : highest_code;
	}
	for (size_t first = 0, end; first < maps->count; first = end) {
		end = first + 1;
		while (end < maps->count && continues(&list[end], &list[end - 1]))
			end++;
		for (size_t i = first; i < end; i++) {
			list[i].region_start = list[first].start;
			list[i].region_end = list[end - 1].end;
			find_origin(&list[i], &list[first], lowest_code, highest_code);
		}
	}
	maps->regions_stale = false;
}

const struct mapping *maps_find(struct maps *maps, uint64_t address)
{
	const struct mapping *found = first_overlap(maps, address, address + 1);

	if (!found && address >= LOWEST_ADDRESS && address <= HIGHEST_ADDRESS) {
		maps_read_if_due(maps);
		found = first_overlap(maps, address, address + 1);
	}
	if (maps->regions_stale)
		find_regions(maps);
	return found;
}

struct mapping *maps_find_code(struct maps *maps, uint64_t address)
{
	struct mapping *found = first_overlap(maps, address, address + 1);

	if (!found || !found->executable) {
		maps_read_if_due(maps);
		found = first_overlap(maps, address, address + 1);
	}
	if (!found || !found->executable)
		return NULL;
	found->pinned = true;
	return found;
}
