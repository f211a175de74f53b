/* The value of -u, which is a name or a number. */
#ifndef STALLTOP_CLI_USER_OPTION_H
#define STALLTOP_CLI_USER_OPTION_H

#include "stalltop/cli/settings.h"
#include "stalltop/record/playback.h"

/* Adds the user, if one was chosen, to `filter`. A name is one of this machine's, or with a
 * `playback` one of the recorded machine's. */
int user_option_apply(const struct settings *settings, struct playback *playback,
		      struct task_filter *filter, struct error *err);

#endif
