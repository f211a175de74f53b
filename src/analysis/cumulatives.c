#include "stalltop/analysis/cumulatives.h"

#include <stdlib.h>

#include "stalltop/analysis/row_store.h"

/* Only a task says when it has gone. Other rows are forgotten after so many refreshes away. */
#define MAX_ABSENCES 1000

struct cumulative_entry {
	struct task_id id;
	unsigned absences;
	struct cumulative *cumulative;
};

static void carry_over(struct cumulatives *next, struct cumulative_entry entry, bool gone)
{
	if (gone)
		free(entry.cumulative);
	else
		*ARRAY_PUSH(next->entries, next->count) = entry;
}

void cumulatives_advance(struct cumulatives *cumulatives, const struct model *model,
			 struct row_source *sources, size_t count, struct arena *arena)
{
	struct cumulatives next = { 0 };
	size_t old = 0, new = 0;

	if (model_total_count(model) == 0)
		return;
	while (old < cumulatives->count || new < count) {
		int order = old < cumulatives->count ? -1 : 1;

		if (old < cumulatives->count && new < count)
			order = task_id_compare(&cumulatives->entries[old].id,
						&sources[new].task->id);

		struct cumulative_entry entry =
			order > 0 ? (struct cumulative_entry){ sources[new].task->id, 0,
							       cumulative_new(model) }
				  : cumulatives->entries[old++];

		entry.absences = order < 0 ? entry.absences + 1 : 0;
		if (order < 0) {
			carry_over(&next, entry,
				   entry.id.pid == 0 && entry.absences > MAX_ABSENCES);
			continue;
		}
		cumulative_advance(entry.cumulative, model, &sources[new].counts, arena);
		carry_over(&next, entry, sources[new ++].task->exited);
	}
	free(cumulatives->entries);
	*cumulatives = next;
}

void cumulatives_clear(struct cumulatives *cumulatives)
{
	for (size_t i = 0; i < cumulatives->count; i++)
		free(cumulatives->entries[i].cumulative);
	free(cumulatives->entries);
	*cumulatives = (struct cumulatives){ 0 };
}
