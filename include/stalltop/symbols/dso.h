/* Something that holds code: a file, a process's generated code, or the kernel. */
#ifndef STALLTOP_SYMBOLS_DSO_H
#define STALLTOP_SYMBOLS_DSO_H

#include "stalltop/proc/mem_available.h"
#include "stalltop/sampling/sampler.h"
#include "stalltop/symbols/perfmap.h"
#include "stalltop/symbols/subprocess.h"

enum dso_kind {
	DSO_FILE,
	DSO_JIT,
	DSO_OPAQUE, /* It has no parts: "[kernel]". */
};

enum symbol_part {
	SYMBOL_NAME,
	SYMBOL_LINE,
	SYMBOL_PARTS
};

/* How the last attempt to read a part went. Zeroed, there has been no failure. */
struct symbol_load {
	enum subprocess_status status;
	uint64_t next_ns; /* The earliest time for another. */
	struct mem_available
		memory; /* What it was allowed. `limit` is NULL unless memory was short. */
};

struct dso {
	enum dso_kind kind;
	uint64_t device, inode; /* Generated code has a serial number for an inode. */
	char *path;		/* Not yet cleaned. */
	bool located;		/* Whether dso_locate() has nothing left to do. */
	/* Both have O_PATH. Closing any other kind can wait for a FUSE server, even at exit. */
	int fd, root;
	struct symbol_load loads[SYMBOL_PARTS];
	struct perfmap perfmap;
};

/* Each object once. Starts zeroed. */
struct dso_table {
	void *tree;
	uint64_t serial;
};

/* NULL if the mapping is of no file, and so holds generated code. */
struct dso *dso_table_get(struct dso_table *dsos, const struct code_mapping *mapping);
struct dso *dso_table_get_opaque(struct dso_table *dsos, const char *name);
struct dso *dso_table_add_jit(struct dso_table *dsos);
void dso_table_free(struct dso_table *dsos);

/* Who has an object mapped, and where. */
struct dso_user {
	pid_t pid, tid;
	pid_t parent; /* It probably sees the same files, if the thread has gone. */
	uint64_t start, end;
};

/* Locates what will be needed for names, while that is still possible. Reads none of it. */
void dso_locate(struct dso *dso, const struct dso_user *user);

/* For use in a subprocess: opens a file for reading, with a search for it if it was not reached.
 * Returns a descriptor or -1. */
int dso_open(struct dso *dso);

#endif
