/* A user's files, taken as far as a start of the program takes them, and then into a table. */
#include <stdlib.h>
#include <string.h>

#include "../../src/compat/tiptop/rc/tiptoprc.h"
#include "fuzz.h"
#include "stalltop/cli/command.h"
#include "stalltop/cli/config.h"
#include "stalltop/cli/table_options.h"
#include "stalltop/cmd/commands.h"
#include "stalltop/tui/tui.h"

/* Release the invocation either way. */
static int load(struct invocation *call, const char *path, const char *text, struct error *err)
{
	*call = (struct invocation){ .commands = all_commands, .command = all_commands[0] };
	if (config_add_text(&call->config, path, text, err) < 0 ||
	    invocation_read_options(call, err) < 0 || invocation_resolve(call, err) < 0)
		return err->code;
	return invocation_prepare(call, err);
}

/* On the last screen unless one is chosen, since that is the user's own. */
static void show(const struct invocation *call, size_t choice)
{
	const struct catalog *catalog = call->config.catalog;
	const struct processor processor = some_processor(catalog, choice);
	const struct column *column;
	struct query query;
	struct error err;

	for (size_t i = 0; (column = catalog_column(catalog, i)); i++) {
		require_inert(column->title);
		require_inert(column->help);
	}
	REQUIRE(table_options_query(call, &query, &err) == 0, err.message);
	for (size_t i = 0; !invocation_find(call, "screen") && catalog_screen(catalog, i); i++)
		query.screen = catalog_screen(catalog, i);
	show_made_up_tasks(catalog, &processor.machine, &query);
}

static void require_loads(const char *text, size_t choice)
{
	struct invocation call;
	struct error err;

	if (load(&call, "written.ini", text, &err) < 0)
		fail(err.message, text);
	show(&call, choice);
	invocation_release(&call);
}

static void require_dump_loads(struct invocation *call, size_t choice)
{
	const struct scratch dump = scratch_with("", 0);
	struct textfile file = { .name = "dump" };
	struct error err;

	call->output_path = dump.path;
	if (invocation_dump(call) != EXIT_SUCCESS)
		return;
	REQUIRE(textfile_read(&file, dump.path, CONFIG_MAX_MIB, &err) == 0, err.message);
	require_loads(file.text, choice);
	free(file.text);
}

void fuzz_config(struct input input)
{
	struct invocation call;
	struct error err;

	if (load(&call, "config.ini", input.text, &err) == 0) {
		show(&call, input.size);
		require_dump_loads(&call, input.size);
	} else {
		require_reason(&err);
	}
	invocation_release(&call);
}

/* A file has an effect only on the processors that it matches. */
void fuzz_cpu(struct input input)
{
	const size_t choice = strstr(input.text, "amd") ? 2 : strstr(input.text, "arm") ? 3 : 0;
	struct invocation call;
	struct error err;

	if (load(&call, "cpus/mine.ini", input.text, &err) == 0)
		show(&call, choice + (choice == 0 && input.size % 2));
	else
		require_reason(&err);
	invocation_release(&call);
}

void fuzz_theme(struct input input)
{
	static const char *const paths[] = { "themes/mine.ini", "config.ini" };

	for (size_t i = 0; i < ARRAY_LENGTH(paths); i++) {
		struct arena arena = { 0 };
		struct ini_file files[2] = { 0 };
		struct error err;
		struct themes *themes = ini_parse(files, &arena, paths[i], input.text, &err) < 0
						? NULL
						: themes_load(files, &err);
		const struct theme *theme;

		if (!themes)
			require_reason(&err);
		for (size_t j = 0; themes && (theme = themes_at(themes, j)); j++) {
			require_inert(theme_name(theme));
			REQUIRE(themes_find(themes, theme_name(theme), &err) == theme, err.message);
		}
		themes_free(themes);
		arena_free(&arena);
	}
}

void fuzz_tiptoprc(struct input input)
{
	const struct textfile file = { .name = ".tiptoprc",
				       .text = (char *)input.text,
				       .length = input.size };
	const struct processor processor = some_processor(builtin_catalog(), 0);
	struct notes warnings = { 0 };
	struct arena arena = { 0 };
	struct error err;
	char *text =
		tiptoprc_translate(&file, processor.machine.core_types, &warnings, &arena, &err);

	if (text) {
		require_inert(text);
		require_loads(text, 0);
	} else {
		require_reason(&err);
	}
	free(text);
	arena_free(&arena);
}
