/* A pane that asks for a line of text in place of the key bar, while the table stays visible. */
#ifndef STALLTOP_TUI_PROMPT_H
#define STALLTOP_TUI_PROMPT_H

#include "editor.h"
#include "ui.h"

struct prompt_spec {
	const char *label;
	const struct action *actions;			  /* One of them closes the pane. */
	void (*changed)(struct ui *ui, const char *text); /* May be NULL. */
};

/* `question` must outlive the pane. */
void prompt_open(struct ui *ui, const struct prompt_spec *question, const char *initial);

/* Returns what has been typed into the open prompt. The text is freed when the prompt closes. */
const char *prompt_text(const struct ui *ui);

/* These two serve other panes that read text. prompt_edit() returns whether it handled the key. */
bool prompt_edit(struct editor *editor, int key);
void prompt_draw(struct ui *ui, struct painter painter, const char *label,
		 const struct editor *editor);

#endif
