/* The pane that sends a signal to the selected process. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "panes.h"
#include "stalltop/proc/task.h"

/* If one letter were enough, pressing k twice would choose KILL in place of TERM. */
#define MIN_LETTERS 2

struct signal_info {
	int number;
	char name[20]; /* Without "SIG". */
	const char *meaning;
};

/* The usual signals come first. The real-time signals follow these in the menu. */
static const struct signal_info standard[] = {
	{ SIGTERM, "TERM", "Ask it to end" },
	{ SIGKILL, "KILL", "End it at once, with no chance to clean up" },
	{ SIGINT, "INT", "Interrupt it, as Ctrl-C does" },
	{ SIGHUP, "HUP", "Hang up; many servers reload their configuration" },
	{ SIGQUIT, "QUIT", "End it with a core dump" },
	{ SIGSTOP, "STOP", "Suspend it" },
	{ SIGCONT, "CONT", "Let it go on after a suspension" },
	{ SIGUSR1, "USR1", "Whatever the program makes of it; by default it ends" },
	{ SIGUSR2, "USR2", "Whatever the program makes of it; by default it ends" },
	{ SIGABRT, "ABRT", "Abort it with a core dump" },
	{ SIGTSTP, "TSTP", "Ask it to suspend, as Ctrl-Z does" },
	{ SIGALRM, "ALRM", "A timer has run out" },
	{ SIGBUS, "BUS", "Bus error" },
	{ SIGCHLD, "CHLD", "A child has stopped or exited" },
	{ SIGFPE, "FPE", "Arithmetic error" },
	{ SIGILL, "ILL", "Illegal instruction" },
	{ SIGIO, "IO", "Input or output is possible" },
	{ SIGPIPE, "PIPE", "Broken pipe" },
	{ SIGPROF, "PROF", "The profiling timer has run out" },
	{ SIGPWR, "PWR", "Power failure" },
	{ SIGSEGV, "SEGV", "Invalid memory access" },
	{ SIGSYS, "SYS", "Bad system call" },
	{ SIGTRAP, "TRAP", "Breakpoint" },
	{ SIGTTIN, "TTIN", "Terminal input in the background" },
	{ SIGTTOU, "TTOU", "Terminal output in the background" },
	{ SIGURG, "URG", "Urgent data on a socket" },
	{ SIGVTALRM, "VTALRM", "The virtual timer has run out" },
	{ SIGWINCH, "WINCH", "The window has a new size" },
	{ SIGXCPU, "XCPU", "The limit on CPU time is exceeded" },
	{ SIGXFSZ, "XFSZ", "The limit on file size is exceeded" },
};

#define SIGNAL_COUNT ((int)ARRAY_LENGTH(standard) + SIGRTMAX - SIGRTMIN + 1)

static struct signal_info signal_at(int index)
{
	const int offset = index - (int)ARRAY_LENGTH(standard);

	if (offset < 0)
		return standard[index];

	struct signal_info info = { SIGRTMIN + offset, "RTMIN", "A real-time signal" };

	if (offset > 0)
		snprintf(info.name, sizeof(info.name), "RTMIN+%d", offset);
	return info;
}

/* Returns the index of a signal typed as a number, a name or the start of a name, or -1. Case and a
 * "SIG" prefix do not matter. */
static int find_signal(const char *typed)
{
	long long number;
	const bool numeric = text_to_integer(typed, &number);

	typed += strspn(typed, " ");
	if (strncasecmp(typed, "SIG", strlen("SIG")) == 0)
		typed += strlen("SIG");

	size_t length = strlen(typed);

	while (length > 0 && typed[length - 1] == ' ')
		length--;
	for (int i = 0; i < SIGNAL_COUNT; i++) {
		const struct signal_info info = signal_at(i);

		if (numeric ? info.number == number
			    : length >= MIN_LETTERS && strncasecmp(info.name, typed, length) == 0)
			return i;
	}
	return -1;
}

struct signal_menu {
	struct pane pane;
	struct menu menu;
	struct editor typed;
	struct process_handle handle;
	pid_t thread; /* The selected thread, or 0 for a process. */
	char name[NAME_MAX_BYTES + 1];
	char user[NAME_MAX_BYTES + 1];
};

static bool names_no_signal(const struct signal_menu *self)
{
	return self->typed.text[0] && find_signal(self->typed.text) < 0;
}

static void draw_title(const struct signal_menu *self, struct ui *ui, struct painter painter)
{
	const struct title_field fields[] = {
		{ "Send a signal to", ROLE_HEADING, 1, 0 },
		{ self->name, ROLE_SORTED, 3, NAME_MAX_WIDTH },
		{ ui_format(ui, "PID %d", (int)self->handle.pid), ROLE_HEADING, 4, 0 },
		{ ui_format(ui, "user %s", self->user), ROLE_HEADING, 2, NAME_MAX_WIDTH },
	};

	painter_fill(painter, ROLE_HEADING);
	painter_take(&painter, 2);
	painter_title(painter, fields, ARRAY_LENGTH(fields));
}

static void draw(struct pane *pane, struct ui *ui, struct area body)
{
	struct signal_menu *self = (struct signal_menu *)pane;
	struct painter note = painter_at(area_indent(body, 2), 1);
	const int end = menu_fit(&self->menu, area_below(body, 2));

	draw_title(self, ui, painter_at(body, 0));
	if (process_handle_has_exited(&self->handle))
		painter_text(&note, ROLE_ALARM, "It has exited.");
	else if (self->thread)
		painter_printf(&note, ROLE_WARNING,
			       "The signal goes to the whole process, not to thread %d alone.",
			       (int)self->thread);
	else
		painter_text(&note, ROLE_MUTED, "Choose one, or type its name or number.");
	for (int i = self->menu.top; i < end; i++) {
		const struct signal_info info = signal_at(i);
		struct painter painter = menu_line(&self->menu, i, !names_no_signal(self));

		painter_printf(&painter, ROLE_TEXT, "%2d  ", info.number);
		painter_printf(&painter, ROLE_STRONG, "%-10s", info.name);
		painter_text(&painter, ROLE_MUTED, info.meaning);
	}
}

static void draw_footer(struct ui *ui, struct painter painter)
{
	const struct signal_menu *self = (const struct signal_menu *)ui->top;
	const struct signal_info info = signal_at(self->menu.position);
	const char *name = names_no_signal(self) ? "?" : info.name;

	prompt_draw(ui, painter, ui_format(ui, "Signal [%s]", name), &self->typed);
}

static bool take_input(struct pane *pane, struct ui *ui)
{
	struct signal_menu *self = (struct signal_menu *)pane;

	if (menu_move(&self->menu, ui->input.key) || menu_click(&self->menu, &ui->input)) {
		editor_set(&self->typed, "");
		return true;
	}

	const struct editor before = self->typed;

	if (!editor_handle_key(&self->typed, ui->input.key))
		return false;
	if (strcmp(before.text, self->typed.text) != 0 && !names_no_signal(self))
		self->menu.position = self->typed.text[0] ? find_signal(self->typed.text) : 0;
	return true;
}

static void send_signal(struct ui *ui)
{
	const struct signal_menu *self = (const struct signal_menu *)ui->top;
	const struct signal_info info = signal_at(self->menu.position);

	if (names_no_signal(self)) {
		ui_say(ui, "There is no signal '%s'.", self->typed.text);
		return;
	}

	const int status = process_handle_signal(&self->handle, info.number);
	const char *cause = status == -ESRCH ? "it has exited" : strerror(-status);
	const char *what = ui_format(ui, "%s to %s (%d)", info.name, self->name, self->handle.pid);

	if (status == 0)
		ui_report(ui, ui_format(ui, "Sent %s.", what));
	else
		ui_report(ui, ui_format(ui, "Cannot send %s: %s.", what, cause));
	ui_close_pane(ui);
}

static void release(struct ui *ui)
{
	process_handle_close(&((struct signal_menu *)ui->top)->handle);
}

/* Returns why no signal can be sent to the row, or NULL if one can. */
static const char *why_cannot_signal(const struct row *row)
{
	if (!row)
		return "No row is selected.";
	if (row->source->id.kind == ROW_CGROUP)
		return "A signal goes to a process, not to a cgroup. Enter lists its processes.";
	if (row->source->id.kind == ROW_PROGRAM)
		return "A signal goes to a process, not to a program. m lists its processes.";
	if (row->source->id.kind == ROW_BRANCH)
		return "A signal goes to a process, not to a branch. v expands it.";
	if (row->source->id.kind == ROW_CPU)
		return "A signal goes to a process, not to a CPU. Press 1 for processes.";
	if (row->source->id.kind == ROW_SUM)
		return "This row is a sum of tasks that have exited.";
	return row->source->exited ? "This task has exited." : NULL;
}

void signal_menu_open(struct ui *ui)
{
	static const struct action actions[] = {
		{ { KEY_ENTER }, "Send", NULL, send_signal },
		{ { KEY_ESCAPE, KEY_F(9) }, "Cancel", NULL, ui_close_pane },
		{ .run = NULL },
	};
	static const struct pane_ops ops = {
		.actions = actions,
		.draw = draw,
		.draw_footer = draw_footer,
		.input = take_input,
		.release = release,
	};
	const struct row *row = view_state_selected(&ui->state);
	const char *objection = ui->options->readonly ? "Sending signals is forbidden (--readonly)."
						      : why_cannot_signal(row);
	struct process_handle handle;

	if (ui_refuse_in_replay(ui, "Sending a signal"))
		return;
	if (objection) {
		ui_say(ui, "%s", objection);
		return;
	}
	if (process_handle_open(&handle, row->source->id.task.pid, row->source->id.task.tid,
				row->source->id.task.start_ticks) < 0) {
		ui_say(ui, "%s has exited.", row->source->name);
		return;
	}

	struct signal_menu *self = ui_open_pane(ui, &ops, sizeof(*self));
	const struct task_sample *task = row->source->task;

	self->menu.count = SIGNAL_COUNT;
	self->handle = handle;
	self->thread = row->source->id.task.tid;
	text_copy(self->name, sizeof(self->name),
		  task->process_name ? task->process_name : task->name);
	text_copy(self->user, sizeof(self->user), task->user ? task->user : "unknown");
	view_state_select(&ui->state, ui->state.position);
}
