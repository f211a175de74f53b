/* The signals that end a command, received through a descriptor so that it can clean up first.
 *
 * A script's background job starts with SIGINT ignored, to shield it from Ctrl-C. It stays shielded
 * from the terminal, but a SIGINT from kill(1) ends it. */
#ifndef STALLTOP_CLI_SIGNAL_QUEUE_H
#define STALLTOP_CLI_SIGNAL_QUEUE_H

#include "stalltop/base/child.h"

/* Call it first. Unless a command is to be launched, which inherits the signals as they are, it
 * lets SIGINT end the program. */
void signal_queue_init(bool launches);

/* Both block their signals, so call them after child_prepare(). They return a descriptor that is
 * readable when one has come, or an error. The second adds those that are only passed on. */
int signal_queue_open_endings(struct error *err);
int signal_queue_open(struct error *err);

/* The next signal that has come, or 0. Never blocks. */
int signal_queue_take(int signals);

/* Passes on those that have come. Never blocks. Returns whether one of them asked for an end. */
bool signal_queue_forward(int signals, const struct child *child);

/* Ends the program by that signal. Should it survive, returns the exit status. */
int signal_queue_die_of(int number);

#endif
