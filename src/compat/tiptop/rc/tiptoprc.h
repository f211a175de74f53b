/* tiptop's configuration file, translated into INI text. It is text, and not a tree, because
 * --dump-config prints it with its comments: what runs is then exactly what a user can keep. */
#ifndef STALLTOP_COMPAT_TIPTOP_RC_TIPTOPRC_H
#define STALLTOP_COMPAT_TIPTOP_RC_TIPTOPRC_H

#include "stalltop/base/notes.h"
#include "stalltop/base/textfile.h"
#include "stalltop/model/machine.h"

#define TIPTOPRC_MAX_MIB 1

/* Keeps the counters that suit `cpu`. Whatever is skipped or changed gets a comment in the text,
 * and a note in `warnings`, which lives in `arena`. Returns NULL, with the line in `err`, if the
 * file is not tiptop's XML. The caller frees the result. */
char *tiptoprc_translate(const struct textfile *file, const struct core_type *cpu,
			 struct notes *warnings, struct arena *arena, struct error *err);

#endif
