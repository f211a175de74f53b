#include "stalltop/sampling/maps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "stalltop/base/clock.h"

/* Reading the maps holds a lock that the process needs for mmap(). */
#define REREAD_NS NS_PER_S

/* The index of the first region that ends after `address`. */
static size_t first_after(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (space->regions[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct region *find(const struct space *space, uint64_t address)
{
	const size_t index = first_after(space, address);

	return index < space->count && space->regions[index].start <= address
		       ? &space->regions[index]
		       : NULL;
}

bool space_is_displaced_by(const struct space *space, const struct code_mapping *mapping)
{
	for (size_t i = first_after(space, mapping->start);
	     i < space->count && space->regions[i].start < mapping->end; i++)
		if (space->regions[i].dso && space->regions[i].dso->inode != mapping->inode)
			return true;
	return false;
}

/* Puts `pieces` in place of the regions from `first` up to `last`. */
static void splice_regions(struct space *space, size_t first, size_t last,
			   const struct region *pieces, size_t piece_count)
{
	const size_t tail = space->count - last;
	const size_t count = first + piece_count + tail;

	if (count > space->count)
		space->regions = xreallocarray(space->regions, count, sizeof(*pieces));
	memmove(space->regions + first + piece_count, space->regions + last,
		tail * sizeof(*pieces));
	memcpy(space->regions + first, pieces, piece_count * sizeof(*pieces));
	space->count = count;
}

void space_map(struct space *space, struct dso_table *dsos, const struct code_mapping *mapping)
{
	const size_t first = first_after(space, mapping->start);
	size_t last = first, count = 0;
	struct region pieces[3];

	while (last < space->count && space->regions[last].start < mapping->end)
		last++;
	if (last > first && space->regions[first].start < mapping->start) {
		pieces[count] = space->regions[first];
		pieces[count++].end = mapping->start;
	}
	pieces[count++] = (struct region){ mapping->start, mapping->end, mapping->offset,
					   dso_table_get(dsos, mapping), false };
	if (last > first && space->regions[last - 1].end > mapping->end) {
		pieces[count] = space->regions[last - 1];
		pieces[count].offset += mapping->end - pieces[count].start;
		pieces[count++].start = mapping->end;
	}
	splice_regions(space, first, last, pieces, count);
}

void space_inherit(struct space *space, const struct space *parent)
{
	if (parent->count > 0)
		splice_regions(space, 0, space->count, parent->regions, parent->count);
}

void space_clear(struct space *space)
{
	free(space->regions);
	*space = (struct space){ .pid = space->pid, .parent = space->parent };
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE  PATH". Returns whether it is of code. */
static bool parse_mapping(char *line, struct code_mapping *mapping)
{
	const size_t permissions = strlen(" rwxp");
	char *at;

	line[strcspn(line, "\n")] = '\0';
	mapping->start = strtoull(line, &at, 16);
	mapping->end = strtoull(at + (*at == '-'), &at, 16);
	if (strlen(at) < permissions || at[3] != 'x')
		return false;
	mapping->offset = strtoull(at + permissions, &at, 16);

	const unsigned major = (unsigned)strtoul(at, &at, 16);
	const unsigned minor = (unsigned)strtoul(at + (*at == ':'), &at, 16);

	mapping->device = makedev(major, minor);
	mapping->inode = strtoull(at, &at, 10);
	mapping->path = at + strspn(at, " ");
	return true;
}

static void read_maps(struct space *space, struct dso_table *dsos, pid_t tid)
{
	char *path = xasprintf("/proc/%d/maps", (int)tid);
	FILE *maps = fopen(path, "re");
	struct code_mapping mapping;
	char *line = NULL;
	size_t size = 0;

	free(path);
	space->read_ns = clock_now_ns();
	if (!maps)
		return;
	while (getline(&line, &size, maps) > 0)
		if (parse_mapping(line, &mapping))
			space_map(space, dsos, &mapping);
	free(line);
	fclose(maps);
}

struct location space_locate(struct space *space, struct dso_table *dsos, pid_t tid,
			     uint64_t address)
{
	struct region *region = find(space, address);

	if (!region && (space->read_ns == 0 || clock_now_ns() - space->read_ns > REREAD_NS)) {
		read_maps(space, dsos, tid);
		region = find(space, address);
	}
	if (!region)
		return (struct location){ dso_table_get_opaque(dsos, "[unknown]"), 0 };
	if (!region->dso && !space->generated)
		space->generated = dso_table_add_jit(dsos);

	struct dso *dso = region->dso ? region->dso : space->generated;

	if (!region->visited || !region->dso)
		dso_locate(dso, &(struct dso_user){ space->pid, tid, space->parent, region->start,
						    region->end });
	region->visited = true;
	return (struct location){ dso, region->dso ? address - region->start + region->offset
						   : address };
}
