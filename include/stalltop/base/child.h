/* A command that stalltop launches. It waits before exec, so that counters see its whole run. */
#ifndef STALLTOP_BASE_CHILD_H
#define STALLTOP_BASE_CHILD_H

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "stalltop/base/error.h"

struct child;

/* Records the signal settings and the limit on open files, which stalltop changes and a command
 * must get unchanged. Only the first call has any effect. child_prepare() calls it too, so it is
 * needed only if they change before a command is prepared. */
void child_note_inherited(void);

/* Forks, so call it before any thread starts. With `capture`, the command reads nothing from the
 * terminal, and what it would write there is kept for child_finish(). Returns NULL on failure. */
struct child *child_prepare(char *const argv[], bool capture, struct error *err);

pid_t child_pid(const struct child *child);

/* Lets the child exec. Fails if the command could not be run. */
int child_release(struct child *child, struct error *err);

/* Returns a descriptor that becomes readable when child_has_exited() should be called. */
int child_fd(const struct child *child);

/* Never blocks. The process stays a zombie until child_finish(), so that its last counts can still
 * be read. */
bool child_has_exited(struct child *child);

/* Returns the totals of a command that has exited, with those of the children that it reaped. */
struct rusage child_usage(const struct child *child);

/* Ends the command if it still runs, writes out what was captured, and frees `child`. Returns the
 * exit status as a shell would report it. */
int child_finish(struct child *child);

#endif
