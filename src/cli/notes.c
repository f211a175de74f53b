#include "stalltop/cli/notes.h"

#include <string.h>

#include "stalltop/cli/complain.h"

static void mention_keys(const struct output_ops *ops, const struct table *table)
{
	struct arena arena = { 0 };
	const char *const *keys = output_column_keys(ops, table, &arena);

	for (size_t i = 0; i < table->column_count; i++)
		if (strcmp(keys[i], table->columns[i]->id) != 0)
			remark("The column %s is given as %s, since this output has a key of that "
			       "name.",
			       table->columns[i]->id, keys[i]);
	arena_free(&arena);
}

void notes_print(struct notes_given *given, const struct output_ops *ops, const struct table *table)
{
	if (!given->keys)
		mention_keys(ops, table);
	given->keys = true;
	if (ops->has_notes)
		return;
	if (!given->partial && table->snapshot->system.partial && table->view != VIEW_CPUS) {
		remark("The list is partial: hidepid or a PID namespace hides some processes.");
		given->partial = true;
	}
	if (!given->sort && table->sort_note && ops != output_ops(OUTPUT_PROMETHEUS)) {
		remark("%s", table->sort_note);
		given->sort = true;
	}
}
