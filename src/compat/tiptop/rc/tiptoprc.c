/* Walks a .tiptoprc and translates each element. */
#include "tiptoprc.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "stalltop/base/ini.h"
#include "translate.h"

#define MAX_SCREENS 32

/* In tiptop, a screen that is named like a built-in one does not replace it. */
static void reserve_ids(struct rc_writer *writer)
{
	struct ini_file builtin = { 0 };
	struct error impossible;

	ini_parse_embedded(&builtin, &writer->arena, "data/screens.ini", &impossible);
	for (const struct ini_section *section = builtin.sections; section; section = section->next)
		if (strcmp(section->kind, "screen") == 0)
			*ARRAY_PUSH(writer->ids, writer->id_count) = section->name;
	*ARRAY_PUSH(writer->ids, writer->id_count) = "tiptop_default";
	*ARRAY_PUSH(writer->ids, writer->id_count) = "tiptop_branch";
}

static void translate_screens(struct rc_writer *writer, const struct element *root,
			      const struct core_type *cpu)
{
	unsigned screens = 0;
	struct error excess;

	error_set(&excess, -E2BIG, "a file is limited to %d screens", MAX_SCREENS);
	for (const struct element *child = root->children; child; child = child->next) {
		if (element_is(child, "options"))
			continue;
		if (!element_is(child, "screen"))
			writer_comment(writer, child);
		else if (++screens > MAX_SCREENS)
			writer_skip(writer, child, "name", excess.message);
		else
			tiptoprc_translate_screen(writer, child, cpu);
	}
}

char *tiptoprc_translate(const struct textfile *file, const struct core_type *cpu,
			 struct notes *warnings, struct arena *arena, struct error *err)
{
	struct rc_writer writer = { .path = file->name,
				    .warnings = warnings,
				    .warning_arena = arena };
	const struct element *root = xml_parse(&writer.arena, file, err);
	char *text = NULL;
	size_t length;

	if (root && element_is(root, "tiptop")) {
		writer.out = xopen_memstream(&text, &length);
		reserve_ids(&writer);
		tiptoprc_translate_options(&writer, root);
		translate_screens(&writer, root, cpu);
		fclose(writer.out);
	} else if (root) {
		error_set(err, -EINVAL, "%s:%lu: expected <tiptop>, not <%.40s>", file->name,
			  root->line, root->name);
	}
	free(writer.ids);
	arena_free(&writer.arena);
	return text;
}
