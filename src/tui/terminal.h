/* Takes over the terminal, with the signals that concern it, and gives it back. */
#ifndef STALLTOP_TUI_TERMINAL_H
#define STALLTOP_TUI_TERMINAL_H

#include <curses.h>
#include <signal.h>

#include "stalltop/base/error.h"

struct terminal {
	SCREEN *screen;
	int signal_fd; /* Readable when terminal_take_signals() has something to do. */
	sigset_t old_mask;
};

int terminal_open(struct terminal *terminal, struct error *err);
void terminal_close(struct terminal *terminal);

/* Resizes, suspends and resumes; the caller then draws. Returns a signal that asks to end, or 0. */
int terminal_take_signals(const struct terminal *terminal);

/* Whether standard input, which poll() has reported, is at its end rather than holding keys. */
bool terminal_input_ended(void);

#endif
