/* Finds the function names and source lines of addresses. Each file is read in a subprocess with
 * limits, because the file's owner can make reading it arbitrarily expensive. */
#ifndef STALLTOP_SYMBOLS_SYMBOLIZER_H
#define STALLTOP_SYMBOLS_SYMBOLIZER_H

#include <stdatomic.h>

#include "stalltop/base/notes.h"
#include "stalltop/sampling/maps.h"

/* The time allowed for all the files of one report. */
#define SYMBOLIZER_LIMIT_S 60

#define KERNEL_DSO_PATH "[kernel]"

/* A DSO is anything that holds code: a mapped file, a process's JIT code, or the kernel. */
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

/* A process that has DSOs mapped. */
struct dso_user {
	pid_t pid, tid;
	pid_t parent;	 /* If the thread has exited, this process probably sees the same files. */
	struct dso *jit; /* Starts as NULL. It stands for all of the process's anonymous code. */
};

/* Returns the DSO of a mapping. Call it while the process is alive: it locates the file that holds
 * the DSO's names, but does not read it. */
struct dso *dso_table_get(struct dso_table *dsos, const struct mapping *mapping,
			  struct dso_user *user);
struct dso *dso_table_get_opaque(struct dso_table *dsos, const char *name);
void dso_table_free(struct dso_table *dsos);

enum symbol_part {
	SYMBOL_NAME,
	SYMBOL_LINE,
	SYMBOL_PARTS
};

/* An address and what is known of it. The strings are sanitised, owned, and NULL if unknown. */
struct code_symbol {
	struct dso *dso;
	uint64_t offset; /* In the file. For JIT code it is the address. */
	bool resolved[SYMBOL_PARTS];
	uint64_t start; /* Of the function if that is known, and otherwise of the address itself. */
	char *name, *file;
	unsigned line;
};

struct symbolizer {
	uint64_t deadline_ns;
	const atomic_bool *cancelled;
};

/* Fills in one part of each symbol, and uses the array as scratch space. It skips symbols that have
 * the part already, and files that have failed before. */
void symbolizer_resolve(const struct symbolizer *symbolizer, enum symbol_part part,
			struct code_symbol **symbols, size_t count);

/* Returns whether a symbol lacks its name only because reads of its file are rate-limited. */
bool symbolizer_is_pending(const struct code_symbol *symbol);

/* These add a note if this build reads no ELF files, if loading the DSO's symbols failed, and if
 * the DSO has no name for a function. The last returns whether it added one. */
void symbolizer_note_build(struct notes *notes, struct arena *arena);
void symbolizer_note_failure(const struct dso *dso, struct notes *notes, struct arena *arena);
bool symbolizer_note_unnamed(const struct dso *dso, struct notes *notes, struct arena *arena);

#endif
