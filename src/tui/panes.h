/* The panes, the lines above them, and the tables of their keys. */
#ifndef STALLTOP_TUI_PANES_H
#define STALLTOP_TUI_PANES_H

#include "widgets.h"

/* Marks in the table and the timeline, which the help explains. */
#define MARK_LOW_IPC "!"
#define MARK_EXITED "x"
#define MARK_WATCHED "*"
#define MARK_PEAK "!"

#define HOST_MAX_WIDTH 20
#define NAME_MAX_WIDTH 32 /* Of a task or a user in a title. */

extern const struct action table_actions[], detail_actions[], setup_actions[], replay_actions[];
extern const struct action global_actions[]; /* For keys that the top pane does not handle. */

void detail_open(struct ui *ui);
void functions_open(struct ui *ui);
void grid_open(struct ui *ui);
void help_open(struct ui *ui);
void messages_open(struct ui *ui);
void setup_open(struct ui *ui);
void signal_menu_open(struct ui *ui);
void sort_menu_open(struct ui *ui);

void grid_move(
	struct ui *ui); /* Moves the selection. The table must be on top, or under a prompt. */

/* Returns whether the table's last drawing had no room for the column. */
bool grid_has_dropped(const struct pane *pane, const struct column *column);

/* Adds the inspected row's first few functions to the detail pane. */
void functions_add_section(struct report *report, struct ui *ui);

/* Both draw at the top of `area`, with fewer lines if it is short, and return the lines used. */
int header_draw(struct ui *ui, struct area area);
int replay_draw_timeline(struct ui *ui, struct area area);

/* Says which counters are in use and why, in the longest form that fits in `room` columns. */
const char *header_counters(struct ui *ui, const struct snapshot *snapshot, int room);

/* Goes to the sample under a click. Returns false if the click was outside the timeline. */
bool replay_click(struct ui *ui);

#endif
