/* Turns terminal input into keys, clicks and wheel movements. */
#include "input.h"

#define SEQUENCE_WAIT_MS 25
#define SEQUENCE_MAX_BYTES 32
#define WHEEL_LINES 3
#define FAR_LINES (1 << 24)

/* Mouse reports are decoded here. The decoder of curses blocks on a report that is cut short, and
 * knows only the encoding that terminfo names, which for tmux and screen ends at column 223. */
enum {
	KEY_SGR_REPORT = KEY_WHEEL_DOWN + 1,
	KEY_X10_REPORT,
};

void input_start(void)
{
	/* Mouse reports, and the many forms of Home and End that terminfo does not list. */
	static const struct {
		const char *sequence;
		int key;
	} sequences[] = {
		{ "\033[<", KEY_SGR_REPORT }, { "\033[M", KEY_X10_REPORT }, { "\033[H", KEY_HOME },
		{ "\033OH", KEY_HOME },	      { "\033[1~", KEY_HOME },	    { "\033[F", KEY_END },
		{ "\033OF", KEY_END },	      { "\033[4~", KEY_END },
	};

	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true); /* Loads terminfo's keys, which those below then replace. */
	set_escdelay(SEQUENCE_WAIT_MS);
	typeahead(-1);
	for (size_t i = 0; i < ARRAY_LENGTH(sequences); i++) {
		define_key(sequences[i].sequence, 0);
		define_key(sequences[i].sequence, sequences[i].key);
	}
}

void input_report_mouse(bool enabled)
{
	if (!tigetstr("kmous"))
		return;
	fputs(enabled ? "\033[?1000h\033[?1006h" : "\033[?1006l\033[?1000l", stdout);
	fflush(stdout);
}

static int next_key(int wait_ms)
{
	timeout(wait_ms);
	return getch();
}

/* Takes xterm's button numbers: 0 is the left button, and 64 and 65 are the wheel. */
static int key_of_button(int button)
{
	if (button == 64 || button == 65)
		return button == 64 ? KEY_WHEEL_UP : KEY_WHEEL_DOWN;
	return button == 0 ? KEY_CLICK : KEY_IGNORED;
}

/* Reads the rest of a control sequence, with up to three numbers. Returns its final byte. */
static int read_parameters(int numbers[static 3])
{
	size_t field = 0;

	for (int i = 0; i < SEQUENCE_MAX_BYTES; i++) {
		const int byte = next_key(SEQUENCE_WAIT_MS);

		if (byte < ' ' || byte >= '@')
			return byte;
		if (byte == ';')
			field++;
		else if (byte >= '0' && byte <= '9' && field < 3 && numbers[field] < 10000)
			numbers[field] = numbers[field] * 10 + byte - '0';
	}
	return ERR;
}

/* "BUTTON;X;Y", then M for a press or m for a release. */
static struct input read_sgr_report(void)
{
	int numbers[3] = { 0 };

	if (read_parameters(numbers) != 'M')
		return (struct input){ .key = KEY_IGNORED };
	return (struct input){ key_of_button(numbers[0]), numbers[1] - 1, numbers[2] - 1 };
}

static struct input read_x10_report(void)
{
	const int button = next_key(SEQUENCE_WAIT_MS) - ' ';
	const int x = next_key(SEQUENCE_WAIT_MS) - '!';
	const int y = next_key(SEQUENCE_WAIT_MS) - '!';

	return (struct input){ key_of_button(button), x, y };
}

/* The bytes of a sequence that curses does not know must not be taken for commands. */
static int escape_or_unknown_sequence(void)
{
	const int next = next_key(0);
	int numbers[3] = { 0 };

	if (next == '[' || next == 'O') {
		read_parameters(numbers);
		return KEY_IGNORED;
	}
	if (next != ERR)
		ungetch(next);
	return KEY_ESCAPE;
}

bool input_read(struct input *input)
{
	const int key = next_key(0);

	*input = (struct input){ .key = key };
	if (key == KEY_SGR_REPORT)
		*input = read_sgr_report();
	else if (key == KEY_X10_REPORT)
		*input = read_x10_report();
	else if (key == KEY_ESCAPE)
		input->key = escape_or_unknown_sequence();
	else if (key == '\r' || key == '\n')
		input->key = KEY_ENTER;
	else if (key == '\b' || key == 0x7f)
		input->key = KEY_BACKSPACE;
	else if (key == '\0' || key == KEY_RESIZE)
		input->key = KEY_IGNORED;
	return key != ERR;
}

const char *input_key_name(int key, struct arena *arena)
{
	static const struct {
		int key;
		const char *name;
	} names[] = {
		{ KEY_UP, "Up" },	{ KEY_DOWN, "Down" },  { KEY_LEFT, "Left" },
		{ KEY_RIGHT, "Right" }, { KEY_PPAGE, "PgUp" }, { KEY_NPAGE, "PgDn" },
		{ KEY_HOME, "Home" },	{ KEY_END, "End" },    { KEY_ENTER, "Enter" },
		{ KEY_ESCAPE, "Esc" },	{ '\t', "Tab" },       { KEY_BTAB, "Shift-Tab" },
		{ ' ', "Space" },	{ KEY_DC, "Del" },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (names[i].key == key)
			return names[i].name;
	if (key >= KEY_F(1) && key <= KEY_F(12))
		return arena_printf(arena, "F%d", key - KEY_F0);
	if (key < ' ')
		return arena_printf(arena, "Ctrl-%c", key + '@');
	return arena_printf(arena, "%c", key);
}

int input_movement(int key, int page)
{
	const struct {
		int back, forward, lines;
	} moves[] = {
		{ KEY_UP, KEY_DOWN, 1 },
		{ KEY_WHEEL_UP, KEY_WHEEL_DOWN, WHEEL_LINES },
		{ KEY_PPAGE, KEY_NPAGE, page > 1 ? page : 1 },
		{ KEY_HOME, KEY_END, FAR_LINES },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(moves); i++)
		if (key == moves[i].back || key == moves[i].forward)
			return key == moves[i].back ? -moves[i].lines : moves[i].lines;
	return 0;
}
