/* Keeps the entries of a histogram in a search tree. */
#include "histogram.h"

#include <search.h>
#include <stdlib.h>

#include "stalltop/base/memory.h"

static int compare_entries(const void *left, const void *right)
{
	const struct code_symbol *a = &((const struct histogram_entry *)left)->symbol;
	const struct code_symbol *b = &((const struct histogram_entry *)right)->symbol;

	if (a->dso != b->dso)
		return (uintptr_t)a->dso < (uintptr_t)b->dso ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

struct histogram_entry *histogram_get(struct histogram *histogram, struct dso *dso, uint64_t offset)
{
	const struct histogram_entry key = {
		.symbol = { dso, offset, .start = dso->kind == DSO_FILE ? offset : 0 },
	};
	struct histogram_entry **known = tfind(&key, &histogram->tree, compare_entries);

	if (known)
		return *known;

	struct histogram_entry *entry = xcalloc(1, sizeof(*entry));

	*entry = key;
	or_abort(tsearch(entry, &histogram->tree, compare_entries));
	*ARRAY_PUSH(histogram->entries, histogram->count) = entry;
	return entry;
}

struct histogram_entry *histogram_get_kernel(struct histogram *histogram)
{
	return histogram_get(histogram, dso_table_get_opaque(&histogram->dsos, "[kernel]"), 0);
}

void histogram_scale(struct histogram *histogram, double factor)
{
	for (size_t i = 0; i < histogram->count; i++) {
		struct weights *weights = &histogram->entries[i]->weights;

		*weights = (struct weights){ weights->samples * factor, weights->misses * factor,
					     weights->judged * factor, weights->waiting * factor };
	}
}

static void free_entry(void *node)
{
	struct histogram_entry *entry = node;

	free(entry->symbol.name);
	free(entry->symbol.file);
	free(entry);
}

void histogram_free(struct histogram *histogram)
{
	tdestroy(histogram->tree, free_entry);
	free(histogram->entries);
	dso_table_free(&histogram->dsos);
}
