/* Signals that are meant for a launched command, and must not end the program that reports on it.
 */
#ifndef STALLTOP_CLI_RELAY_H
#define STALLTOP_CLI_RELAY_H

#include "stalltop/child.h"

/* Blocks them, so call it after child_prepare(). Returns a descriptor that is readable when one has
 * come, or an error. */
int relay_open(struct error *err);

/* Passes on those that have come. Never blocks. Returns whether one of them asked for an end. */
bool relay_forward(int signals, const struct child *child);

#endif
