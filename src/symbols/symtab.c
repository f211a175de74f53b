/* Searches sorted ranges of addresses, and parses the perf maps of JIT compilers. */
#include "symtab.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "open_in_root.h"
#include "stalltop/base/memory.h"
#include "stalltop/base/textfile.h"

/* Ranges can nest. A search looks back over at most this many that start before the address. */
#define MAX_NESTED 8

void symtab_add(struct symtab *symtab, struct symtab_entry entry)
{
	if (entry.size > 0)
		*ARRAY_PUSH(symtab->entries, symtab->count) = entry;
}

static int by_start(const void *left, const void *right)
{
	const struct symtab_entry *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->rank, b->rank);
}

void symtab_sort(struct symtab *symtab)
{
	ARRAY_SORT(symtab->entries, symtab->count, by_start);
}

const struct symtab_entry *symtab_find(const struct symtab *symtab, uint64_t address)
{
	size_t low = 0, high = symtab->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (symtab->entries[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= low && back <= MAX_NESTED; back++) {
		const struct symtab_entry *entry = &symtab->entries[low - back];

		if (address - entry->start < entry->size)
			return entry;
	}
	return NULL;
}

/* A line is "START SIZE name", in hexadecimal. Where code was replaced, the later line wins. */
static void add_line(struct symtab *symtab, const char *line)
{
	char *after_start, *after_size;
	const uint64_t start = strtoull(line, &after_start, 16);
	const uint64_t size = strtoull(after_start, &after_size, 16);
	const char *name = after_size + strspn(after_size, " \t");

	if (after_size != after_start && name != after_size && *name)
		symtab_add(symtab, (struct symtab_entry){ start, size, symtab->count, name });
}

char *symtab_read_perf_map(struct symtab *symtab, int fd)
{
	struct stat status;
	const size_t bytes = fd >= 0 && fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
	char *text = xcalloc(bytes + 1, 1);

	if (bytes > 0 && pread(fd, text, bytes, 0) > 0)
		for (char *cursor = text + textfile_find_bom(text, bytes).size; cursor;)
			add_line(symtab, strsep(&cursor, "\r\n"));
	symtab_sort(symtab);
	close_if_open(fd);
	return text;
}
