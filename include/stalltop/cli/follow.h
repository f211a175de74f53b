/* Staying with one program until it ends, for the commands that report on one. */
#ifndef STALLTOP_CLI_FOLLOW_H
#define STALLTOP_CLI_FOLLOW_H

#include "stalltop/base/child.h"
#include "stalltop/cli/settings.h"

struct follower {
	int signals; /* From follow_prepare(). */
	int tick_ms;
	void (*tick)(void *context);
	void *context;
};

/* There must be one PID or a command, and no option that goes only with the other. */
int follow_check_usage(const char *name, const struct settings *settings, struct error *err);

/* Raises the limit on descriptors, and blocks the signals that would end this program. Returns a
 * descriptor that receives them, or -errno. */
int follow_prepare(struct error *err);

/* Until it exits, passing signals on to it. Returns whether one of them asked for an end. */
bool follow_command(struct child *child, const struct follower *follower);

/* Until the time of -d is up, a signal comes or the process of -p ends. */
void follow_process(const struct settings *settings, const struct follower *follower);

#endif
