#include "stalltop/analysis/cumulatives.h"

#include <stdlib.h>

#include "stalltop/analysis/row_store.h"

/* Only a task says when it has gone. Other rows are forgotten after so many refreshes away. */
#define MAX_ABSENCES 1000

struct accrual_entry {
	struct task_id id;
	unsigned absences;
	struct accrual *accrual;
};

static void carry_over(struct accruals *next, struct accrual_entry entry, bool gone)
{
	if (gone)
		free(entry.accrual);
	else
		*ARRAY_PUSH(next->entries, next->count) = entry;
}

void accruals_advance(struct accruals *accruals, const struct model *model,
		      struct row_source *sources, size_t count, struct arena *arena)
{
	struct accruals next = { 0 };
	size_t old = 0, new = 0;

	if (model_total_count(model) == 0)
		return;
	while (old < accruals->count || new < count) {
		int order = old < accruals->count ? -1 : 1;

		if (old < accruals->count && new < count)
			order = task_id_compare(&accruals->entries[old].id, &sources[new].task->id);

		struct accrual_entry entry =
			order > 0 ? (struct accrual_entry){ sources[new].task->id, 0,
							    accrual_new(model) }
				  : accruals->entries[old++];

		entry.absences = order < 0 ? entry.absences + 1 : 0;
		if (order < 0) {
			carry_over(&next, entry,
				   entry.id.pid == 0 && entry.absences > MAX_ABSENCES);
			continue;
		}
		accrual_advance(entry.accrual, model, &sources[new].counts, arena);
		carry_over(&next, entry, sources[new ++].task->exited);
	}
	free(accruals->entries);
	*accruals = next;
}

void accruals_clear(struct accruals *accruals)
{
	for (size_t i = 0; i < accruals->count; i++)
		free(accruals->entries[i].accrual);
	free(accruals->entries);
	*accruals = (struct accruals){ 0 };
}
