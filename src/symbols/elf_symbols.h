/* The functions and source lines of an ELF file. It is read with libelf and libdw, but not libdwfl,
 * which would open files by itself and ask debuginfod servers.
 *
 * These libraries believe the sizes that a file claims, so this is for use in a subprocess. Clear
 * errno first: it is ENOMEM after a call that left something out for lack of memory. */
#ifndef STALLTOP_SYMBOLS_ELF_SYMBOLS_H
#define STALLTOP_SYMBOLS_ELF_SYMBOLS_H

#include <stdint.h>

struct elf_symbols;

/* The strings are untrusted, last until the file is closed, and are NULL where unknown. */
struct elf_symbol {
	uint64_t start; /* Of the function, where that is known; otherwise the address itself. */
	const char *name;
	const char *file;
	unsigned line;
};

/* Returns a sentence about what this build cannot do, or NULL. */
const char *elf_symbols_limitation(void);

/* Takes over `fd`, which may be -1. Debug files are looked for under `root`, then under our own.
 * Returns NULL if the file is not ELF. */
struct elf_symbols *elf_symbols_open(int fd, const char *path, int root);
void elf_symbols_close(struct elf_symbols *symbols); /* Accepts NULL. */

/* `offset` is in the file. Each loads its tables when it is first called. */
struct elf_symbol elf_symbols_find_function(struct elf_symbols *symbols,
					    uint64_t offset); /* `start` and `name` */
struct elf_symbol elf_symbols_find_line(struct elf_symbols *symbols,
					uint64_t offset); /* `file` and `line` */

#endif
