/* The signals that end a command, received through a descriptor so that it can clean up first.
 *
 * A script's background job starts with SIGINT ignored, to shield it from Ctrl-C. It stays shielded
 * from the terminal, but a SIGINT from kill(1) ends it. */
#ifndef STALLTOP_CLI_SIGNAL_QUEUE_H
#define STALLTOP_CLI_SIGNAL_QUEUE_H

#include "stalltop/base/child.h"

/* Call it first. It lets SIGINT end the program, unless a command is to be launched, which has to
 * inherit the signal dispositions unchanged. */
void signal_queue_init(bool launches);

/* Both block their signals, so call them after child_prepare(). They return a descriptor that is
 * readable when one is pending, or -errno. The second also takes SIGQUIT, SIGUSR1 and SIGUSR2. */
int signal_queue_open_endings(struct error *err);
int signal_queue_open(struct error *err);

/* Returns the next pending signal, or 0. Never blocks. */
int signal_queue_take(int signals);

/* Passes pending signals on to the child. Returns whether any was a request to stop. */
bool signal_queue_forward(int signals, const struct child *child);

/* Ends the program by that signal. Should it survive, returns the exit status. */
int signal_queue_die_of(int number);

#endif
