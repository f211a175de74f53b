/* The table of functions that a Go program keeps for its own stack traces, even when stripped. */
#ifndef STALLTOP_SYMBOLS_GO_FUNCTIONS_H
#define STALLTOP_SYMBOLS_GO_FUNCTIONS_H

#include "symtab.h"

/* The untrusted bytes of a section. It is empty if the file has none of that name. */
struct go_section {
	const char *bytes;
	size_t size;
};

/* Adds the functions of a 64-bit program of Go 1.18 or later, in this machine's byte order. Any
 * other adds nothing. `table` is .gopclntab, which the names borrow, and `module` is .go.module. */
void go_functions_add(struct symtab *functions, struct go_section table, struct go_section module);

#endif
