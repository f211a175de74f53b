/* tiptop's configuration file, translated into INI text. It is text, and not a tree, because
 * --dump-config prints it with its comments: what runs is then exactly what a user can keep. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_TIPTOPRC_H
#define STALLTOP_COMPAT_TIPTOP_RC_TIPTOPRC_H

#include "stalltop/base/textfile.h"
#include "stalltop/metric/catalog.h"
#include "stalltop/model/machine.h"

#define TIPTOPRC_MAX_MIB 1

struct translation {
	char *ini;	 /* What was skipped is there as a comment. */
	char **messages; /* "path:line: cause", for each thing that was skipped or changed. */
	size_t message_count;
};

/* Keeps the counters that suit `cpu`, and gives no screen the ID of one in `builtin`. Fails, with
 * the line, if the text is not tiptop's XML. Release `translation` either way. */
int tiptoprc_translate(const struct textfile *file, const struct core_type *cpu,
		       const struct catalog *builtin, struct translation *translation,
		       struct error *err);
void translation_release(struct translation *translation);

#endif
