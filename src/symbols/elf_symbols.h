/* The functions and source lines of an ELF file. It is read with libelf and libdw, but not libdwfl,
 * which would open files by itself and ask debuginfod servers.
 *
 * These libraries believe the sizes that a file claims, so this is for use in a subprocess. Clear
 * errno first: it is ENOMEM after a call that left something out for lack of memory. */
#ifndef STALLTOP_SYMBOLS_ELF_SYMBOLS_H
#define STALLTOP_SYMBOLS_ELF_SYMBOLS_H

#include "stalltop/symbols/search.h"
#include "stalltop/symbols/symbolizer.h"

struct elf_symbols;

/* A function's start and name, or a line's number and file. Without a function, the number is the
 * address itself. The text is untrusted, NULL if unknown, and lasts until the file is closed. */
struct elf_symbol {
	uint64_t number;
	const char *text;
};

/* A sentence about what this build cannot do, or NULL. */
extern const char *const elf_symbols_limitation;

/* Loads the tables for `part`, and takes over `fd`, which may be -1. Debug files are looked for
 * under `root`, then under our own. Returns NULL if the file is not ELF. */
struct elf_symbols *elf_symbols_open(int fd, const char *path, int root, enum symbol_part part);
struct elf_symbol elf_symbols_find(const struct elf_symbols *symbols, uint64_t file_offset);
void elf_symbols_close(struct elf_symbols *symbols);

struct elf_visitor {
	bool functions; /* As in a `struct symbol_search`. */
	/* Only a function has a range. */
	void (*visit)(void *context, enum name_kind kind, const char *name,
		      struct code_range range);
	void *context;
};

/* Visits the names of a file, in no order, and closes `fd`. Returns false if it is not ELF. */
bool elf_symbols_visit(int fd, const char *path, int root, const struct elf_visitor *visitor);

#endif
