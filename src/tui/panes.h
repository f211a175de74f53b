/* The panes, and the actions that open them. */
#ifndef STALLTOP_TUI_PANES_H
#define STALLTOP_TUI_PANES_H

#include "ui.h"

/* Marks in the table, which the help explains. */
#define MARK_LOW_IPC "!"
#define MARK_EXITED "x"
#define MARK_WATCHED "*"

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

#endif
