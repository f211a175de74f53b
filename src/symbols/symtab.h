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

/* Starts zeroed. */
struct symtab {
	struct symtab_entry *entries;
	size_t count;
};

void symtab_add(struct symtab *symtab, struct symtab_entry entry);
void symtab_sort(struct symtab *symtab); /* After adding, and before finding. */
const struct symtab_entry *symtab_find(const struct symtab *symtab,
				       uint64_t address); /* Or NULL. */
void symtab_free(struct symtab *symtab);		  /* Leaves it ready for use. */

/* Returns a demangled C++ name, which the caller frees, or NULL. It needs libstdc++ at run time.
 */
char *symtab_demangle(const char *name);

#endif
