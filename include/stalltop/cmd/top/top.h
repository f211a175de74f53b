/* The live table, for the command that records it. */
#ifndef STALLTOP_CMD_TOP_TOP_H
#define STALLTOP_CMD_TOP_TOP_H

#include "stalltop/cli/settings.h"
#include "stalltop/record/recorder.h"

/* Unless `recording` is NULL, it keeps what a script would get there, and shows nothing. The model
 * and the scope are filled in. Returns the exit status. */
int live_run(const struct settings *settings, const struct recorder_options *recording);

#endif
