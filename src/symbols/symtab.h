/* A table of named ranges of addresses. */
#ifndef STALLTOP_SYMBOLS_SYMTAB_H
#define STALLTOP_SYMBOLS_SYMTAB_H

#include <stddef.h>
#include <stdint.h>

struct symtab_entry {
	uint64_t start, size;
	uint64_t rank;	  /* Among those with one start, the highest wins. */
	const char *name; /* Borrowed, and untrusted. */
};

/* Starts zeroed. The owner frees `entries`. */
struct symtab {
	struct symtab_entry *entries;
	size_t count;
};

void symtab_add(struct symtab *symtab, struct symtab_entry entry);
void symtab_sort(struct symtab *symtab); /* Call it after adding and before finding. */

/* Returns the range that holds `address`, or NULL. */
const struct symtab_entry *symtab_find(const struct symtab *symtab, uint64_t address);

/* Fills and sorts the table from a JIT's perf map, and closes `fd`, which may be -1. Returns the
 * text that holds the names, which the caller frees. It reads any size, so use a subprocess. */
char *symtab_read_perf_map(struct symtab *symtab, int fd);

#endif
