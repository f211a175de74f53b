/* Takes the place of elf_symbols.c in a build without libdw. */
#include <stddef.h>

#include "elf_symbols.h"

const char *elf_symbols_limitation(void)
{
	return "This stalltop was built without libdw, so it has offsets in files in place of "
	       "function names and source lines.";
}

struct elf_symbols *elf_symbols_open(int fd, const char *path, int root)
{
	(void)fd, (void)path, (void)root;
	return NULL;
}

void elf_symbols_close(struct elf_symbols *symbols)
{
	(void)symbols;
}

struct elf_symbol elf_symbols_find_function(struct elf_symbols *symbols, uint64_t offset)
{
	(void)symbols;
	return (struct elf_symbol){ .start = offset };
}

struct elf_symbol elf_symbols_find_line(struct elf_symbols *symbols, uint64_t offset)
{
	(void)symbols, (void)offset;
	return (struct elf_symbol){ 0 };
}
