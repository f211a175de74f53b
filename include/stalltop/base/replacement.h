/* Atomic replacement of a file. The new one is written beside it, and is renamed only once it is
 * whole. Until then the old file is untouched. */
#ifndef STALLTOP_BASE_REPLACEMENT_H
#define STALLTOP_BASE_REPLACEMENT_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Keeps the old file's mode, owner and group. Without an old file, it is 666 less the umask. */
#define MODE_INHERITED 0

struct replacement {
	int fd; /* Where to write, before the commit and after it. -1 when closed. */
	const char *path;
	char *temporary; /* The new file's name until the commit, if it has one. */
	mode_t mode;
};

/* All return 0 or -errno. `path` is kept, and must not end in a symbolic link. Close the
 * replacement even after a failure. */
int replacement_open(struct replacement *replacement, const char *path, mode_t mode);

/* If `durable`, both the contents and the name are on the disk when it returns.
 *
 * With MODE_INHERITED, some files are overwritten in place, after a check that the disk has room: a
 * mount point, a file with an ACL, another user's file, and one in a read-only folder. */
int replacement_commit(struct replacement *replacement, bool durable);

/* Discards the new file, unless it has been committed. */
int replacement_close(struct replacement *replacement);

/* Both return 0 or -errno. The copy stops early at the end of `from`. */
int write_fully(int fd, const void *bytes, size_t size);
int copy_bytes(int to, int from, uint64_t start, uint64_t end);

#endif
