/* Takes the place of elf_symbols.c in a build without libdw. */
#include "elf_symbols.h"

const char *const elf_symbols_limitation =
	"This stalltop was built without libdw, so it has offsets in files in place of "
	"function names and source lines.";

struct elf_symbols *elf_symbols_open(int fd, const char *path, int root, enum symbol_part part)
{
	(void)fd, (void)path, (void)root, (void)part;
	return NULL;
}

void elf_symbols_close(struct elf_symbols *symbols)
{
	(void)symbols;
}

struct elf_symbol elf_symbols_find(const struct elf_symbols *symbols, uint64_t file_offset)
{
	(void)symbols, (void)file_offset;
	return (struct elf_symbol){ 0 };
}

bool elf_symbols_visit(int fd, const char *path, int root, const struct elf_visitor *visitor)
{
	(void)fd, (void)path, (void)root, (void)visitor;
	return false;
}
