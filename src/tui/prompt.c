/* The pane that reads one line of text in place of the key bar. */
#include <limits.h>
#include <string.h>

#include "widgets.h"

struct prompt {
	struct pane pane;
	struct pane_ops ops;
	const struct prompt_spec *question;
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

static void draw_footer(struct pane *pane, struct ui *ui, struct painter painter)
{
	const struct prompt *prompt = (const struct prompt *)pane;

	prompt_draw(ui, painter, prompt->question->label, &prompt->editor);
}

bool prompt_edit(struct editor *editor, int key)
{
	static const struct {
		int key;
		enum edit edit;
	} edits[] = {
		{ KEY_LEFT, EDIT_LEFT },
		{ KEY_RIGHT, EDIT_RIGHT },
		{ KEY_HOME, EDIT_HOME },
		{ KEY_CONTROL('A'), EDIT_HOME },
		{ KEY_END, EDIT_END },
		{ KEY_CONTROL('E'), EDIT_END },
		{ KEY_BACKSPACE, EDIT_ERASE_BEFORE },
		{ KEY_DC, EDIT_ERASE_UNDER },
		{ KEY_CONTROL('W'), EDIT_ERASE_WORD },
		{ KEY_CONTROL('U'), EDIT_ERASE_TO_START },
		{ KEY_CONTROL('K'), EDIT_ERASE_TO_END },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(edits); i++) {
		if (edits[i].key == key) {
			editor_apply(editor, edits[i].edit);
			return true;
		}
	}
	if (key < ' ' || key > UCHAR_MAX)
		return false;
	editor_insert(editor, (unsigned char)key);
	return true;
}

static bool take_input(struct pane *pane, struct ui *ui, const struct input *input)
{
	struct prompt *prompt = (struct prompt *)pane;
	const struct editor before = prompt->editor;

	if (input_is_wheel(input))
		return pane->below->ops->input(pane->below, ui, input);
	if (!prompt_edit(&prompt->editor, input->key))
		return false;
	if (prompt->question->changed && strcmp(before.text, prompt->editor.text) != 0)
		prompt->question->changed(ui, prompt->editor.text);
	return true;
}

void prompt_open(struct ui *ui, const struct prompt_spec *question, const char *initial)
{
	struct prompt *prompt = xcalloc(1, sizeof(*prompt));

	prompt->ops = (struct pane_ops){
		.actions = question->actions,
		.draw_footer = draw_footer,
		.input = take_input,
	};
	prompt->pane.ops = &prompt->ops;
	prompt->question = question;
	editor_set(&prompt->editor, initial);
	ui_push(ui, &prompt->pane);
}

const char *prompt_text(const struct ui *ui)
{
	return ((const struct prompt *)ui->top)->editor.text;
}
