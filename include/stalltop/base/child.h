/* A command launched to be watched. It waits before exec, so that counters see all of it. */
#ifndef STALLTOP_BASE_CHILD_H
#define STALLTOP_BASE_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "stalltop/base/error.h"

struct child;

/* Forks, so call it before any thread starts and before signals or limits change. With `capture`,
 * what the command would write to the terminal is kept for child_finish() and it reads nothing from
 * the terminal: a full-screen interface owns it. */
struct child *child_prepare(char *const argv[], bool capture, struct error *err);

/* The signal settings and limits that stalltop was started with. It changes them, and a command
 * must not inherit the changes. */
struct inherited_state {
	sigset_t blocked, ignored;
	struct rlimit descriptors;
};

void inherited_state_note(struct inherited_state *inherited);

/* For a command that is launched after signals or limits have changed. Nothing is captured. */
struct child *child_prepare_with(char *const argv[], const struct inherited_state *inherited,
				 struct error *err);

pid_t child_pid(const struct child *child);

/* Lets it exec. Fails if the command could not be run. */
int child_release(struct child *child, struct error *err);

/* Readable when child_has_exited() should be called. */
int child_fd(const struct child *child);

/* Never blocks. The process stays a zombie until child_finish(), so that its last counts can still
 * be read. */
bool child_has_exited(struct child *child);

/* Ends the command if it still runs, writes out what was captured, and frees `child`. Returns the
 * exit status as a shell would report it. */
int child_finish(struct child *child);

#endif
