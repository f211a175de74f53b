/* Finds the function names and source lines of addresses. Each file is read by a subprocess of its
 * own, because the file's owner decides what reading it costs. */
#ifndef STALLTOP_SYMBOLS_SYMBOLIZER_H
#define STALLTOP_SYMBOLS_SYMBOLIZER_H

#include <stdatomic.h>

#include "stalltop/base/notes.h"
#include "stalltop/symbols/dso.h"

/* The time allowed for all the files of one report. */
#define SYMBOLIZER_LIMIT_S 60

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
