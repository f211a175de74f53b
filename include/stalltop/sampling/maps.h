/* The address space of one process: its code and its data. Side-band records keep the code up to
 * date, and /proc/PID/maps is read when an address is unknown. That read can block. */
#ifndef STALLTOP_SAMPLING_MAPS_H
#define STALLTOP_SAMPLING_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
	uint64_t start, end;
	uint64_t offset, device, inode; /* Of the file. The inode is 0 without one. */
	char *path; /* Untrusted. It may be empty, or a word such as "[heap]". */
	bool executable, shared;
	/* The rest is set only in a `struct maps`. */
	bool pinned; /* Samples that are still queued may need it after /proc has dropped it. */
	/* The kernel splits one area of data into many mappings. The region is the run of adjacent
	 * mappings that this one is part of, all shared or all private. Code from a file is a
	 * region by itself. */
	uint64_t region_start, region_end;
	/* The processes of a program have the same data at different addresses. An address minus
	 * `origin` can be compared with those of other processes that are in the same `space`. */
	uint64_t space, origin;
	void *user_data; /* For the table's owner. It starts as NULL. */
};

static inline bool mapping_is_file_code(const struct mapping *mapping)
{
	return mapping->executable && mapping->inode != 0;
}

/* Starts zeroed, apart from `pid`. */
struct maps {
	pid_t pid;
	struct mapping *list; /* Those that can be read or run, in order and without overlap. */
	size_t count;
	bool regions_stale;
	uint64_t next_read_ns, pause_ns;
};

/* Reads /proc, unless the last read was too recent. */
void maps_read_if_due(struct maps *maps);

/* These return the mapping that holds `address`, or NULL. They may first read /proc again, at a
 * limited rate. The result is valid until the next call. */
const struct mapping *maps_find(struct maps *maps, uint64_t address);
struct mapping *maps_find_code(struct maps *maps, uint64_t address); /* It sets no region. */

/* Adds a copy of what a side-band record reports, in place of whatever it overlaps. */
void maps_add(struct maps *maps, const struct mapping *mapping);

/* Gives a forked child the code of its parent. */
void maps_inherit(struct maps *maps, const struct maps *parent);
void maps_free(struct maps *maps);

#endif
