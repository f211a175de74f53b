/* Walks a .tiptoprc and translates each element. */
#include "tiptoprc.h"

#include <errno.h>
#include <stdlib.h>

#include "translate.h"

#define MAX_SCREENS 32

/* In tiptop, a screen that is named like a built-in one does not replace it. */
static void reserve_ids(struct rc_writer *writer, const struct catalog *builtin)
{
	for (size_t i = 0; catalog_screen(builtin, i); i++)
		*ARRAY_PUSH(writer->ids, writer->id_count) = catalog_screen(builtin, i)->id;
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

int tiptoprc_translate(const struct textfile *file, const struct core_type *cpu,
		       const struct catalog *builtin, struct translation *translation,
		       struct error *err)
{
	struct rc_writer writer = { .path = file->name, .translation = translation };
	const struct element *root = xml_parse(&writer.arena, file, err);
	int result = root ? 0 : err->code;
	size_t length;

	*translation = (struct translation){ 0 };
	if (root && !element_is(root, "tiptop"))
		result = error_set(err, -EINVAL, "%s:%lu: expected <tiptop>, not <%.40s>",
				   file->name, root->line, root->name);
	if (root && result == 0) {
		writer.out = xopen_memstream(&translation->ini, &length);
		reserve_ids(&writer, builtin);
		tiptoprc_translate_options(&writer, root);
		translate_screens(&writer, root, cpu);
		fclose(writer.out);
	}
	free(writer.ids);
	arena_free(&writer.arena);
	return result;
}

void translation_release(struct translation *translation)
{
	for (size_t i = 0; i < translation->message_count; i++)
		free(translation->messages[i]);
	free(translation->messages);
	free(translation->ini);
}
