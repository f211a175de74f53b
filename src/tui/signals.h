/* The signals that can be sent, the usual ones first. Knows nothing of curses. */
#ifndef STALLTOP_TUI_SIGNALS_H
#define STALLTOP_TUI_SIGNALS_H

struct signal_info {
	int number;
	char name[20]; /* Without "SIG". */
	const char *meaning;
};

int signals_count(void);
struct signal_info signals_at(int index); /* The first is TERM. */

/* The index for a number, or for a name or two or more of its first letters, in any case and with
 * or without "SIG". Otherwise -1. */
int signals_find(const char *typed);

#endif
