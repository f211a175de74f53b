/* A DSO is something that holds code: a mapped file, a process's JIT code, or the kernel. */
#ifndef STALLTOP_SYMBOLS_DSO_H
#define STALLTOP_SYMBOLS_DSO_H

#include "stalltop/sampling/maps.h"

enum dso_kind {
	DSO_FILE,
	DSO_JIT,
	DSO_OPAQUE, /* Its functions are not told apart, as in "[kernel]". */
};

struct dso {
	enum dso_kind kind;
	uint64_t device, inode; /* JIT code has a serial number for an inode. */
	char *path;		/* Untrusted. */
	struct dso_source *source;
};

/* Holds each DSO once. Starts zeroed. */
struct dso_table {
	void *tree;
	uint64_t serial;
};

/* Returns NULL if the mapping is of no file, and so holds JIT code. */
struct dso *dso_table_get(struct dso_table *dsos, const struct mapping *mapping);
struct dso *dso_table_get_opaque(struct dso_table *dsos, const char *name);
struct dso *dso_table_add_jit(struct dso_table *dsos);
void dso_table_free(struct dso_table *dsos);

/* A process that has a DSO mapped. */
struct dso_user {
	pid_t pid, tid;
	pid_t parent; /* If the thread has gone, this one probably sees the same files. */
	const struct mapping *mapping;
};

/* Finds the files that hold the DSO's names while the process is alive, but reads none of them. */
void dso_locate(struct dso *dso, const struct dso_user *user);

#endif
