/* The pane that reads one line of text in place of the key bar. */
#include <string.h>

#include "widgets.h"

struct prompt {
	struct pane pane;
	struct pane_ops ops;
	struct prompt_spec spec;
	struct editor editor;
};

void prompt_draw(struct ui *ui, struct painter painter, const char *label,
		 const struct editor *editor)
{
	int column;

	painter_printf(&painter, ROLE_ACCENT, "%s: ", label);

	const char *text = editor_visible(editor, painter_room(&painter), &column);

	ui->cursor_shown = painter_room(&painter) > 0;
	ui->cursor_x = painter.x + column;
	ui->cursor_y = painter.y;
	painter_text(&painter, ROLE_TEXT, text);
}

static void draw_footer(struct ui *ui, struct painter painter)
{
	const struct prompt *prompt = (const struct prompt *)ui->top;

	prompt_draw(ui, painter, prompt->spec.label, &prompt->editor);
}

static bool take_input(struct pane *pane, struct ui *ui)
{
	struct prompt *prompt = (struct prompt *)pane;
	const struct editor before = prompt->editor;

	if (input_is_wheel(&ui->input))
		return pane->below->ops->input(pane->below, ui);
	if (!editor_handle_key(&prompt->editor, ui->input.key))
		return false;
	if (prompt->spec.changed && strcmp(before.text, prompt->editor.text) != 0)
		prompt->spec.changed(ui, prompt->editor.text);
	return true;
}

void prompt_accept(struct ui *ui)
{
	const struct prompt *prompt = (const struct prompt *)ui->top;
	struct error err;

	if (prompt->spec.accept(ui, prompt->editor.text, &err) < 0)
		ui_say(ui, "%s.", err.message);
	else
		ui_close_pane(ui);
}

void prompt_open(struct ui *ui, struct prompt_spec spec)
{
	static const struct action done_or_cancel[] = {
		{ { KEY_ENTER }, "Done", NULL, prompt_accept },
		{ { KEY_ESCAPE }, "Cancel", NULL, ui_close_pane },
		{ .run = NULL },
	};
	struct prompt *prompt = ui_open_pane(ui, NULL, sizeof(*prompt));

	prompt->ops = (struct pane_ops){
		.actions = spec.actions ? spec.actions : done_or_cancel,
		.draw_footer = draw_footer,
		.input = take_input,
	};
	prompt->pane.ops = &prompt->ops;
	prompt->spec = spec;
	editor_set(&prompt->editor, spec.initial ? spec.initial : "");
}
