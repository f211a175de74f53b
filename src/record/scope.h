/* What a file holds when several runs of the recorder have added to it. */
#ifndef STALLTOP_RECORD_SCOPE_H
#define STALLTOP_RECORD_SCOPE_H

#include "stalltop/record/recorder.h"

/* Makes `scope` cover `other` too. */
void scope_widen(struct recording_scope *scope, const struct recording_scope *other);

/* Whether a run may add to a file. It may not if the file would then show more kinds of task, or
 * more about them, than the user of that run has selected. Only the PIDs may differ. */
bool scope_may_continue(const struct recording_scope *file, const struct recording_scope *run);

#endif
