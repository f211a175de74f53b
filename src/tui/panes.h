/* The panes, and the lines above them. */
#ifndef STALLTOP_TUI_PANES_H
#define STALLTOP_TUI_PANES_H

#include <curses.h>
#include <signal.h>

#include "stalltop/base/error.h"
#include "ui.h"
#include "view_state.h"
#include "widgets.h"

/* Marks in the table, which the help explains. */
#define MARK_LOW_IPC "!"
#define MARK_EXITED "x"
#define MARK_WATCHED "*"

#define HOST_MAX_WIDTH 20

#define PHRASE_SIZE 320
#define CLOCK_TEXT_SIZE 40

#define MARK_PEAK "!"

extern const struct action table_actions[];
extern const struct action detail_actions[];
extern const struct action setup_actions[];
extern const struct action replay_actions[];
extern const struct action global_actions[]; /* For keys that the top pane does not handle. */

void grid_open(struct ui *ui);
void grid_move(struct ui *ui, int key); /* Only while the table is the top pane. */

/* Whether the table's last drawing had no room for the column. */
bool grid_has_dropped(const struct pane *pane, const struct column *column);

void detail_open(struct ui *ui, int key);
void functions_open(struct ui *ui, int key);
void help_open(struct ui *ui, int key);
void messages_open(struct ui *ui, int key);
void setup_open(struct ui *ui, int key);
void signal_menu_open(struct ui *ui, int key);
void sort_menu_open(struct ui *ui, int key);

void search_open(struct ui *ui, int key);
void search_again(struct ui *ui, int key);
void filter_open(struct ui *ui, int key);
void user_prompt_open(struct ui *ui, int key);
void tasks_prompt_open(struct ui *ui, int key);
void watch_prompt_open(struct ui *ui, int key);
void interval_prompt_open(struct ui *ui, int key);

/* Draws at the top of `area`, less of it where the area is low. Returns the lines used. */
int header_draw(struct ui *ui, struct area area);

/* The line that says that the figures are frozen, above any pane. Returns the lines used. */
int header_draw_frozen(const struct ui *ui, struct area area);

/* Which counters are in use and why, in the longest way that fits in `room` columns. */
void header_counters(char phrase[static PHRASE_SIZE], const struct snapshot *snapshot, int room);

enum time_form {
	TIME_OF_DAY,
	TIME_OF_YEAR,
	TIME_IN_FULL
};

/* In local time. Returns `buffer`. */
const char *header_time(uint64_t wall_time_ns, enum time_form form,
			char buffer[static CLOCK_TEXT_SIZE]);

/* Draws at the top of `area`, with fewer lines if it is short. Returns the lines used. */
int timeline_draw(struct ui *ui, struct area area);

/* Goes to the sample under a click. Returns false if the click was outside the timeline. */
bool timeline_click(struct ui *ui, int x, int y);

/* Adds a section to the report, with its heading. An empty section is not drawn. */
typedef void section_builder(struct report *report, const struct inspection *inspection);

section_builder section_finding, section_advice, section_tree, section_misses;
section_builder section_scheduling, section_threads, section_counting;
section_builder section_functions; /* In functions.c. */

/* A report has no element for a sparkline, so this section draws itself. */
void section_trend(struct page *page, const struct inspection *inspection);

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
