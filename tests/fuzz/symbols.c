/* The names of a profile: perf-PID.map, and ELF files. */
#include <stdlib.h>
#include <unistd.h>

#include "../../src/symbols/elf_symbols.h"
#include "../../src/symbols/symtab.h"
#include "fuzz.h"

#define OFFSET_STEP 61

void fuzz_perfmap(struct input input)
{
	struct symtab symtab = { 0 };
	char *text = symtab_read_perf_map(&symtab, dup(scratch_with(input.text, input.size).fd));

	for (size_t i = 0; i < symtab.count; i++) {
		const struct symtab_entry *entry = &symtab.entries[i];
		const struct symtab_entry *found = symtab_find(&symtab, entry->start);

		REQUIRE(found && found->start == entry->start && found->rank >= entry->rank,
			entry->name);
	}
	free(symtab.entries);
	free(text);
}

/* The linker puts this in place of the search for debug files, so that no name in an input opens
 * a file. */
int __wrap_open_in_root(int root, const char *path);

int __wrap_open_in_root(int root, const char *path)
{
	(void)root, (void)path;
	return -1;
}

void fuzz_elf(struct input input)
{
	for (enum symbol_part part = 0; part < SYMBOL_PARTS; part++) {
		struct elf_symbols *symbols = elf_symbols_open(
			dup(scratch_with(input.text, input.size).fd), "/input", -1, part);

		if (!symbols)
			return;
		for (size_t offset = 0; offset < input.size; offset += OFFSET_STEP) {
			const char *text = elf_symbols_find(symbols, offset).text;

			/* The sanitizer checks that each string ends. */
			free(xstrdup(text ? text : ""));
		}
		elf_symbols_close(symbols);
	}
}
