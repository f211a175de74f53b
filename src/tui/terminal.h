/* Takes over the terminal, with the signals that concern it, and gives it back. */
#ifndef STALLTOP_TUI_TERMINAL_H
#define STALLTOP_TUI_TERMINAL_H

#include <curses.h>
#include <signal.h>

#include "stalltop/base/error.h"

struct terminal {
	SCREEN *screen;
	int signal_fd; /* Readable when a signal is pending. */
	sigset_t old_mask;
};

int terminal_open(struct terminal *terminal, struct error *err);
void terminal_close(struct terminal *terminal);

/* Handles resizing, suspending and resuming, after which the caller must draw. Returns the number
 * of a signal that should end the program, or 0. */
int terminal_take_signals(const struct terminal *terminal);

/* After poll() has reported standard input, tells end of file from waiting keys. */
bool terminal_input_ended(void);

#endif
