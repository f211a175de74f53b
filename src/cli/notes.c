#include "stalltop/cli/notes.h"

#include <string.h>

#include "stalltop/cli/complain.h"

static void mention_keys(const struct output_ops *ops, const struct sheet *sheet)
{
	struct arena arena = { 0 };
	const char *const *keys = output_column_keys(ops, sheet, &arena);

	for (size_t i = 0; i < sheet->column_count; i++)
		if (strcmp(keys[i], sheet->columns[i]->id) != 0)
			remark("The column %s is given as %s, since this output has a key of that "
			       "name.",
			       sheet->columns[i]->id, keys[i]);
	arena_free(&arena);
}

void notes_print(struct notes_given *given, const struct output_ops *ops, const struct sheet *sheet)
{
	if (!given->keys)
		mention_keys(ops, sheet);
	given->keys = true;
	if (ops->has_notes)
		return;
	if (!given->partial && sheet->snapshot->system.partial && sheet->view != VIEW_CPUS) {
		remark("The list is partial: hidepid or a PID namespace hides some processes.");
		given->partial = true;
	}
	if (!given->sort && sheet->sort_note && ops != output_ops(OUTPUT_PROMETHEUS)) {
		remark("%s", sheet->sort_note);
		given->sort = true;
	}
}
