/* The signals that end a command, received through a descriptor so that it can clean up first.
 * SIGINT counts even if it was ignored at the start, as it is in a script's background job. */
#ifndef STALLTOP_CLI_RELAY_H
#define STALLTOP_CLI_RELAY_H

#include "stalltop/child.h"

/* Both block their signals, so call them after child_prepare(). They return a descriptor that is
 * readable when one has come, or an error. The second adds those that are only passed on. */
int relay_open_endings(struct error *err);
int relay_open(struct error *err);

/* The next signal that has come, or 0. Never blocks. */
int relay_take(int signals);

/* Passes on those that have come. Never blocks. Returns whether one of them asked for an end. */
bool relay_forward(int signals, const struct child *child);

#endif
