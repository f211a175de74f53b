/* Searches sorted ranges of addresses, and demangles C++ names. */
#include "symtab.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/memory.h"

/* A range is found only if fewer smaller ones than this lie in it before the address. */
#define MAX_NESTED 8

/* Each reference to an earlier part of a name can double what it expands to. */
#define MAX_MANGLED_BYTES 1024
#define MAX_BACK_REFERENCES 32

void symtab_add(struct symtab *symtab, struct symtab_entry entry)
{
	if (entry.size > 0)
		*ARRAY_PUSH(symtab->entries, symtab->count) = entry;
}

static int by_start(const void *left, const void *right)
{
	const struct symtab_entry *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->rank > b->rank) - (a->rank < b->rank);
}

void symtab_sort(struct symtab *symtab)
{
	if (symtab->count > 0)
		qsort(symtab->entries, symtab->count, sizeof(*symtab->entries), by_start);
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

void symtab_free(struct symtab *symtab)
{
	free(symtab->entries);
	*symtab = (struct symtab){ 0 };
}

static char *(*cxa_demangle)(const char *name, char *buffer, size_t *size, int *status);

static void find_demangler(void)
{
	void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL);

	if (library)
		*(void **)&cxa_demangle = dlsym(library, "__cxa_demangle");
}

/* Back references look like "S_", "S1A_" and "T0_". */
static unsigned count_back_references(const char *name)
{
	unsigned count = 0;

	for (const char *at = name; (at = strpbrk(at, "ST")); at++) {
		const size_t digits = strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");

		if (at[1 + digits] == '_') {
			count++;
			at += digits;
		}
	}
	return count;
}

char *symtab_demangle(const char *name)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int status;

	if (strncmp(name, "_Z", 2) != 0 || strlen(name) > MAX_MANGLED_BYTES ||
	    count_back_references(name) > MAX_BACK_REFERENCES)
		return NULL;
	pthread_once(&once, find_demangler);
	return cxa_demangle ? cxa_demangle(name, NULL, NULL, &status) : NULL;
}
