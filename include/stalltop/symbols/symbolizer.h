/* Finds the function names and source lines of addresses. Each file is read by a subprocess of its
 * own, because the file's owner decides what reading it costs. */
#ifndef STALLTOP_SYMBOLS_SYMBOLIZER_H
#define STALLTOP_SYMBOLS_SYMBOLIZER_H

#include <stdatomic.h>

#include "stalltop/base/notes.h"
#include "stalltop/sampling/maps.h"

/* The time allowed for all the files of one report. */
#define SYMBOLIZER_LIMIT_S 60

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

/* Fills in one part of each symbol, and overwrites the array. No file is read for a symbol that has
 * the part already, nor again after a failure. */
void symbolizer_resolve(const struct symbolizer *symbolizer, enum symbol_part part,
			struct code_symbol **symbols, size_t count);

/* Whether a symbol lacks a name only because its file was read too recently to be read again. */
bool symbolizer_is_pending(const struct code_symbol *symbol);

/* Each adds a note if it applies: that this build reads no ELF files, that loading the DSO's
 * symbols failed, or that they were loaded and lack a name. The last returns whether it does. */
void symbolizer_note_build(struct notes *notes, struct arena *arena);
void symbolizer_note_failure(const struct dso *dso, struct notes *notes, struct arena *arena);
bool symbolizer_note_unnamed(const struct dso *dso, struct notes *notes, struct arena *arena);

#endif
