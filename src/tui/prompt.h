/* A pane that asks for a line of text in place of the key bar, with the table still in sight. */
#ifndef STALLTOP_TUI_PROMPT_H
#define STALLTOP_TUI_PROMPT_H

#include "editor.h"
#include "ui.h"

struct question {
	const char *label;
	const struct action *actions;			  /* One of them closes the pane. */
	void (*changed)(struct ui *ui, const char *text); /* May be NULL. */
};

/* `question` must outlive the pane. */
void prompt_open(struct ui *ui, const struct question *question, const char *initial);

/* For a question's actions: what has been typed. It goes when the pane is closed. */
const char *prompt_text(const struct ui *ui);

/* For other panes that take text. Editing returns whether it is a key for that. */
bool prompt_edit(struct editor *editor, int key);
void prompt_draw(struct ui *ui, struct painter painter, const char *label,
		 const struct editor *editor);

#endif
