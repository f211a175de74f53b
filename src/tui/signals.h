/* The signals that can be sent, the usual ones first. It does not use curses. */
#ifndef STALLTOP_TUI_SIGNALS_H
#define STALLTOP_TUI_SIGNALS_H

struct signal_info {
	int number;
	char name[20]; /* Without "SIG". */
	const char *meaning;
};

int signals_count(void);
struct signal_info signals_at(int index); /* The first is TERM. */

/* Returns the index of a signal that is typed as a number, a name, or at least two letters of a
 * name. Letter case and a "SIG" prefix do not matter. Returns -1 if there is none. */
int signals_find(const char *typed);

#endif
